#include <malloc.h>

#include <iostream>

#include "absl/strings/match.h"
#include "cli/command.h"
#include "cli/flag_values.h"
#include "cli/output/json.h"
#include "cli/output/map_files.h"
#include "cli/output/outputs.h"
#include "cli/output/print.h"
#include "cli/output/solver_work.h"
#include "cli/output/summary.h"
#include "cli/progress.h"
#include "cli/session_handle.h"
#include "client/tuning.h"
#include "core/base/catching.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/data/folds.h"
#include "io/control_points.h"
#include "io/number.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

// By itself, glibc raises these limits with each large block that is freed,
// until every thread's heap keeps tens of megabytes that nothing uses.
void LimitIdleMemory() {
  constexpr int kLargestHeapBlock = 4'000'000;
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread has been started.
  mallopt(M_MMAP_THRESHOLD, kLargestHeapBlock);
  mallopt(M_TRIM_THRESHOLD, kLargestHeapBlock);
  // NOLINTEND(concurrency-mt-unsafe)
}

class TuneCommand final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional({
        {"data", &data_path_,
         "A CSV or svmlight file, gzipped or not, or - for standard input",
         kRequired},
        {"--target", recipe().mutable_target(),
         "The CSV file's column to predict, or several as a,b,c"},
        {"--family", &family_,
         "The loss: gaussian, binomial, multinomial, poisson, gamma, huber or "
         "cox"},
        {"--event-column", recipe().mutable_event_column(),
         "For cox, whether each row's time ended in the event"},
        {"--strata-column", recipe().mutable_strata_column(),
         "For cox, rows that differ in this have separate baselines"},
        {"--ties", &ties_,
         "For cox, the rule for tied times: breslow or efron"},
        {"--huber-delta", &huber_delta_,
         "Where the huber loss turns linear, if not estimated"},
        {"--weight-column", recipe().mutable_weight_column(),
         "The column that gives each row's weight"},
        {"--offset-column", recipe().mutable_offset_column(),
         "A column to add to the linear predictor, such as the log of an "
         "exposure"},
        {"--exclude", &excluded_, "Columns to leave out, as a,b"},
        {"--drop-missing", &drop_missing_,
         "Leave out rows with a missing value, such as NA"},
        {"--impute", &impute_,
         "Fill in missing numbers, and make a level of missing text"},
        {"--positive", recipe().mutable_positive(),
         "The class whose odds are modelled, or the label of an event"},
        {"--class-weight", &class_weight_, "How classes are weighed: balanced"},
        {"--no-intercept", &no_intercept_, "Fit no intercept"},
        {"--categorical", &categorical_,
         "Columns to read as text, whatever they look like"},
        {"--all-levels", &options_.columns.all_levels,
         "Give text columns no reference level, so that no name matters"},
        {"--penalty", &options_.penalties.penalty,
         "elastic-net, lasso, ridge, group-lasso, group-ridge, "
         "sparse-group-lasso, fused-lasso, "
         "smooth-lasso, or a list of l1, l2, group, fused and smooth"},
        {"--groups", &options_.penalties.groups_path,
         "A file of feature,group rows"},
        {"--per-group", &options_.penalties.per_group,
         "Give each group its own weight"},
        {"--penalty-factors", &options_.penalties.factors.text,
         "As name=value,... or a file of feature,factor rows"},
        {"--unpenalized", &unpenalized_, "Features with a factor of 0, as a,b"},
        {"--lower", &options_.penalties.lower.text,
         "Bounds on coefficients: one number, name=value,... or a file"},
        {"--upper", &options_.penalties.upper.text, "Likewise"},
        {"--measure", &measure_,
         "What cross-validation scores: deviance, squared-error, "
         "absolute-error, misclassification, auc or c-index"},
        {"--alpha", &alpha_, "Select among models with this alpha only"},
        {"--folds", &folds_,
         "The number of cross-validation folds (default 10)"},
        {"--fold-column", recipe().mutable_fold_column(),
         "The column that gives each row's fold"},
        {"--cv-group", recipe().mutable_cv_group(),
         "Keep rows that share this column's value in one fold"},
        {"--repeats", &repeats_, "Deal the folds this many times"},
        {"--time-column", recipe().mutable_time_column(),
         "Validate on later rows than are trained on, by this column"},
        {"--holdout", &holdout_,
         "Validate on one held-out set: a share of the rows, or COLUMN=VALUE"},
        {"--no-standardize", &raw_,
         "Penalize coefficients in the data's own units"},
        {"--tolerance", &tolerance_,
         "The relative error at which the map is done (default 0.01)"},
        {"--max-samples", &max_samples_,
         "The most weights to solve for the map (default 5000)"},
        {"--seed", &seed_, "Fixes the folds and the audits"},
        {"--label", &labels_,
         "KEY=VALUE to record with the session; may be repeated"},
        {"--out", &outputs_.map, "Save the map to this .bezmap file"},
        outputs_.ReportFlag(),
        {"--json", &json_, "Print the result as JSON"},
        {"--verbose", &verbose_,
         "Print what the solver ran, on standard error"},
        {"--threads", &threads_, "How many threads to use in this process"},
        {"--no-upload", &no_upload_,
         "Keep the data, and any model of its loss, from the server and the "
         "map"},
    });
  }

  absl::Status Run() override {
    LimitIdleMemory();
    BEZMAP_RETURN_IF_ERROR(CheckFlags());
    BEZMAP_RETURN_IF_ERROR(CompleteOptions());
    BEZMAP_RETURN_IF_ERROR(StartThreadPool(threads_));
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::Open(remote_));
    BEZMAP_ASSIGN_OR_RETURN(const v1::Session session, Tune(*handle));
    const bool interrupted =
        session.status().stop_reason() == v1::STOP_REASON_INTERRUPTED;
    const bool has_map = session.status().map_version() > 0;
    if (session.spec().skip_map() || interrupted
            ? !session.status().selected().has_min()
            : !has_map) {
      return absl::AbortedError(interrupted
                                    ? "interrupted before any model was solved"
                                    : session.status().notice());
    }
    // The result is shown even if the map cannot be saved.
    absl::Status saved =
        has_map ? outputs_.Save(*handle, data_path_) : absl::OkStatus();
    json_ ? PrintJson(session) : PrintSummary(session);
    if (verbose_) saved.Update(PrintSolverWork(handle->api(), handle->name()));
    if (interrupted)
      saved.Update(absl::CancelledError(
          has_map || session.spec().skip_map()
              ? "interrupted"
              : "interrupted before there was a map to save"));
    // The solves in progress may take a while to end.
    std::cout.flush();
    return saved;
  }

 private:
  v1::DataRecipe& recipe() {
    return *options_.spec.mutable_builtin()->mutable_recipe();
  }

  absl::Status CheckFlags() {
    if (!recipe().fold_column().empty() &&
        (folds_ || !recipe().cv_group().empty())) {
      return Invalid(
          "--fold-column fixes the folds, so leave out --folds and --cv-group");
    }
    BEZMAP_RETURN_IF_ERROR(outputs_.Check(
        {data_path_, options_.penalties.groups_path,
         options_.penalties.factors.text, options_.penalties.lower.text,
         options_.penalties.upper.text}));
    if (!IsControlPointFile(outputs_.map)) return absl::OkStatus();
    return Invalid(
        "control points cannot hold a map of many cells exactly; save a "
        ".bezmap file, and "
        "`bezmap export --degree D` will write the nearest simplex and report "
        "its error");
  }

  absl::Status CompleteRecipe() {
    recipe().set_drop_missing(drop_missing_);
    recipe().set_impute(impute_);
    recipe().set_folds(folds_.value_or(kDefaultFolds));
    if (repeats_ < 1) return Invalid("--repeats must be at least 1");
    if (repeats_ > 1) recipe().set_repeats(repeats_);
    recipe().set_balanced(absl::EqualsIgnoreCase(class_weight_, "balanced"));
    if (!class_weight_.empty() && !recipe().balanced())
      return Invalid(
          "--class-weight takes only balanced; other weights go in "
          "--weight-column");
    if (holdout_.empty()) return absl::OkStatus();
    if (const size_t sign = holdout_.find('=');
        sign != std::string::npos && sign > 0) {
      recipe().set_holdout_column(holdout_.substr(0, sign));
      recipe().set_holdout_value(holdout_.substr(sign + 1));
      return absl::OkStatus();
    }
    recipe().set_holdout_share(ParseNumber(holdout_).value_or(Number()).value);
    if (recipe().holdout_share() > 0) return absl::OkStatus();
    return Invalid("--holdout is '", holdout_,
                   "' but must be a share, such as 0.2, or COLUMN=VALUE");
  }

  absl::Status CompleteOptions() {
    using Builtin = v1::BuiltinProblem;
    Builtin& problem = *options_.spec.mutable_builtin();
    BEZMAP_ASSIGN_OR_RETURN(
        const int family,
        At(ParseChoice(*Builtin::Family_descriptor(), "FAMILY_", family_),
           "--family"));
    problem.set_family(static_cast<Builtin::Family>(family));
    if (!absl::EqualsIgnoreCase(measure_, "deviance")) {
      BEZMAP_ASSIGN_OR_RETURN(
          const int measure,
          At(ParseChoice(*Builtin::Measure_descriptor(), "MEASURE_", measure_),
             "--measure"));
      problem.set_measure(static_cast<Builtin::Measure>(measure));
    }
    if (huber_delta_ == 0.0) return Invalid("--huber-delta must be positive");
    problem.set_huber_delta(huber_delta_.value_or(0));
    problem.set_standardize(!raw_);
    problem.set_no_intercept(no_intercept_);
    problem.set_efron(absl::EqualsIgnoreCase(ties_, "efron"));
    if (!problem.efron() && !absl::EqualsIgnoreCase(ties_, "breslow"))
      return Invalid("--ties is '", ties_, "' but must be breslow or efron");
    BEZMAP_RETURN_IF_ERROR(CompleteRecipe());
    BEZMAP_ASSIGN_OR_RETURN(const auto labels, ParseLabels(labels_));
    options_.spec.mutable_provenance()->mutable_labels()->insert(labels.begin(),
                                                                 labels.end());

    options_.columns.excluded = SplitList(excluded_);
    options_.columns.categorical = SplitList(categorical_);
    options_.penalties.unpenalized = SplitList(unpenalized_);
    options_.upload = !remote_.session.empty() && !no_upload_;
    options_.with_loss_model = !no_upload_;
    if (tolerance_) options_.spec.set_tolerance(*tolerance_);
    if (max_samples_) options_.spec.set_max_samples(*max_samples_);
    options_.spec.set_skip_map(
        !tolerance_ && !max_samples_ && outputs_.map.empty() &&
        outputs_.report.empty() && remote_.session.empty());
    options_.spec.set_seed(seed_);
    if (alpha_) options_.spec.set_alpha(*alpha_);
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Session> Tune(SessionHandle& handle) const {
    ProgressLine line("reading and preparing the data");
    BEZMAP_ASSIGN_OR_RETURN(
        Tuning tuning,
        StartTuning(handle.api(), handle.name(), data_path_, options_));
    handle.Pin(tuning.session);
    if (handle.is_local()) {
      handle.StartWorkers(tuning.regression);
      line.OnInterrupt(
          [&] { Catching([&] { return handle.Interrupt(); }).IgnoreError(); });
    }
    tuning.regression.reset();
    bool hinted = handle.is_local();
    std::string notice;
    return AwaitFinish(
        handle.api(), handle.name(), [&](const v1::SessionStatus& status) {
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
  std::optional<double> tolerance_;
  std::optional<int> max_samples_;
  uint64_t seed_ = 0;
  std::string family_ = "gaussian";
  std::string measure_ = "deviance";
  std::string excluded_;
  std::string categorical_;
  std::string unpenalized_;
  std::optional<double> huber_delta_;
  Outputs outputs_;
  std::optional<int> folds_;
  std::optional<double> alpha_;
  std::string data_path_;
  std::string class_weight_;
  std::string holdout_;
  std::string ties_ = "breslow";
  std::vector<std::string> labels_;
  int repeats_ = 1;
  bool impute_ = false;
  bool no_intercept_ = false;
  bool drop_missing_ = false;
  bool raw_ = false;
  bool json_ = false;
  bool verbose_ = false;
  int threads_ = CoreCount();
  bool no_upload_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeTune() { return std::make_unique<TuneCommand>(); }

}  // namespace bezmap
