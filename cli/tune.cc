#include <unistd.h>

#include <iostream>

#include "absl/strings/match.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/map_files.h"
#include "cli/print.h"
#include "cli/source.h"
#include "client/control_points.h"
#include "client/tuning.h"
#include "core/base/status.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

constexpr int kDefaultFolds = 10;

// One line on a terminal's standard error, rewritten in place.
class ProgressLine {
 public:
  ~ProgressLine() { Show(""); }

  void Show(const std::string& text) const {
    if (terminal_) std::cerr << "\r\x1B[K" << text << std::flush;
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
};

class Tune final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional({
        {"data", &options_.data_path, "A CSV file of numeric columns",
         kRequired},
        {"--target", &target_, "The column to predict", kRequired},
        {"--penalty", &options_.penalty,
         "elastic-net, group-lasso, lasso, ridge, group, or terms such as "
         "l1,group,l2"},
        {"--family", &family_, "The loss"},
        {"--groups", &options_.groups_path, "A file of feature,group rows"},
        {"--per-group", &options_.per_group,
         "With group-lasso, give each group its own weight"},
        {"--alpha", &alpha_, "Select among models with this alpha only"},
        {"--folds", &folds_,
         "The number of cross-validation folds (default 10)"},
        {"--fold-column", &fold_column_,
         "The column that gives each row's fold"},
        {"--cv-group", &cv_group_,
         "Keep rows that share this column's value in one fold"},
        {"--no-standardize", &raw_,
         "Penalize coefficients in the data's own units"},
        {"--tolerance", &settings_.tolerance,
         "The relative error at which the map is done"},
        {"--max-samples", &settings_.max_samples,
         "The most weights to solve for the map"},
        {"--seed", &settings_.seed, "Fixes the folds and the audits"},
        {"--out", &out_, "Save the map to this .bezmap file"},
        {"--json", &json_, "Print the result as JSON"},
        {"--no-upload", &no_upload_,
         "Leave the data with the server's workers"},
    });
  }

  absl::Status Run() override {
    BEZMAP_RETURN_IF_ERROR(CheckFlags());
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Source> source,
                            Source::Open(remote_));
    BEZMAP_ASSIGN_OR_RETURN(
        Tuning tuning, StartTuning(source->api(), source->name(), Options()));
    if (source->is_local()) source->StartWorkers(tuning.regression);
    tuning.regression.reset();
    BEZMAP_ASSIGN_OR_RETURN(const v1::Session session, Follow(*source));
    if (session.status().map_version() == 0) {
      return absl::AbortedError(session.status().notice());
    }
    // The result is shown even if the map cannot be saved.
    absl::Status saved = Save(*source);
    json_ ? PrintJson(session) : PrintSummary(session);
    return saved;
  }

 private:
  absl::Status CheckFlags() const {
    if (!absl::EqualsIgnoreCase(family_, "gaussian")) {
      return Invalid("--family is '", family_,
                     "', and only gaussian is available");
    }
    if (!fold_column_.empty() && (folds_ || !cv_group_.empty())) {
      return Invalid(
          "--fold-column fixes the folds, so leave out --folds and --cv-group");
    }
    if (out_.empty()) return absl::OkStatus();
    BEZMAP_RETURN_IF_ERROR(
        CheckOutput(out_, {options_.data_path, options_.groups_path}));
    if (!IsControlPointFile(out_)) return absl::OkStatus();
    return Invalid(
        "control points cannot hold a map of many cells exactly; save a "
        ".bezmap file, and "
        "`bezmap export --degree D` will write the nearest simplex and report "
        "its error");
  }

  absl::Status Save(Source& source) const {
    if (out_.empty()) return absl::OkStatus();
    BEZMAP_ASSIGN_OR_RETURN(const std::string map_file, source.Download());
    return SaveMap(out_, map_file);
  }

  TuningOptions Options() const {
    TuningOptions options = options_;
    options.recipe.set_target(target_);
    options.recipe.set_fold_column(fold_column_);
    options.recipe.set_cv_group(cv_group_);
    options.recipe.set_folds(folds_.value_or(kDefaultFolds));
    options.standardize = !raw_;
    options.upload = !remote_.session.empty() && !no_upload_;
    options.settings.set_tolerance(settings_.tolerance);
    options.settings.set_max_samples(settings_.max_samples);
    options.settings.set_seed(settings_.seed);
    if (alpha_) options.settings.set_alpha(*alpha_);
    return options;
  }

  absl::StatusOr<v1::Session> Follow(Source& source) const {
    const ProgressLine line;
    bool hinted = source.is_local();
    std::string notice;
    return AwaitFinish(
        source.api(), source.name(), [&](const v1::SessionStatus& status) {
          line.Show("");
          if (status.workers() == 0 && status.phase() != v1::PHASE_FINISHED &&
              !std::exchange(hinted, true)) {
            spdlog::warn(
                "waiting for workers, such as: bezmap worker --server {}{}",
                remote_.address(), no_upload_ ? " --data FILE" : "");
          }
          if (std::exchange(notice, status.notice()) != notice &&
              !notice.empty()) {
            spdlog::warn("{}", notice);
          }
          line.Show(DescribeProgress(status));
          return true;
        });
  }

  RemoteFlags remote_;
  TuningOptions options_;
  Settings settings_;
  std::string target_;
  std::string family_ = "gaussian";
  std::string fold_column_;
  std::string cv_group_;
  std::string out_;
  std::optional<int> folds_;
  std::optional<double> alpha_;
  bool raw_ = false;
  bool json_ = false;
  bool no_upload_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeTune() { return std::make_unique<Tune>(); }

}  // namespace bezmap
