// The commands predict and score.
#include <iostream>
#include <utility>

#include "cli/command.h"
#include "cli/flag_values.h"
#include "cli/output/json.h"
#include "cli/output/predictions.h"
#include "cli/requests.h"
#include "cli/session_handle.h"
#include "core/base/status.h"
#include "io/data_file.h"
#include "io/files.h"
#include "proto/prediction.h"

namespace bezmap {
namespace {

// Reads fresh rows for one of a map's models. Those that cannot be read are
// named, and fail the command once it has dealt with the others.
class RowCommand : public Command {
 public:
  absl::Status Run() final {
    // With a server, the one positional argument is the data.
    if (!remote_.session.empty() && data_.empty()) std::swap(map_, data_);
    if (data_.empty()) return Invalid("give the file of rows");
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::OpenMap(map_, remote_));
    BEZMAP_RETURN_IF_ERROR(SchemaOf(handle->spec()).status());
    BEZMAP_ASSIGN_OR_RETURN(const v1::Answer answer, model_.Find(*handle));
    BEZMAP_ASSIGN_OR_RETURN(const Model model, ModelOf(handle->spec(), answer));
    BEZMAP_RETURN_IF_ERROR(Start(handle->spec(), model));
    Index count = 0;
    BEZMAP_RETURN_IF_ERROR(ReadInBlocks(data_, model.schema, purpose_,
                                        {.kept = SplitList(kept_)},
                                        [&](FileRows rows) {
                                          count += rows.data.rows();
                                          SetFaultsAside(rows);
                                          NameFaults(rows.faults);
                                          return Take(model, rows);
                                        }));
    BEZMAP_RETURN_IF_ERROR(Finish());
    if (faults_ == 0) return absl::OkStatus();
    return Invalid(faults_, " of ", count,
                   purpose_ == Purpose::kScoring ? " rows are left out"
                                                 : " rows are left empty",
                   model.schema.impute ? ""
                                       : "; a model tuned with --impute takes "
                                         "missing cells and new levels");
  }

 protected:
  explicit RowCommand(Purpose purpose) : purpose_(purpose) {}

  std::vector<Flag> FlagsWith(Flag own) {
    return remote_.Optional(
        model_.Flags({{"map", &map_, "A map file, unless --session is given"},
                      {"data", &data_,
                       "A CSV file with the model's columns, in any order, or "
                       "an svmlight file"},
                      own}));
  }

  // Take gets each block of rows in turn, between the other two.
  virtual absl::Status Start(const Spec& /*spec*/, const Model& /*model*/) {
    return absl::OkStatus();
  }
  virtual absl::Status Take(const Model& model, const FileRows& rows) = 0;
  virtual absl::Status Finish() const { return absl::OkStatus(); }

  std::string kept_;

 private:
  void NameFaults(const RowFaults& faults) {
    constexpr int kMaxNamed = 100;
    for (const auto& [row, why] : faults) {
      if (faults_++ < kMaxNamed) Warn(why);
    }
  }

  Index faults_ = 0;
  Purpose purpose_;
  RemoteFlags remote_;
  std::string map_;
  std::string data_;
  ModelFlags model_;
};

class Predict final : public RowCommand {
 public:
  Predict() : RowCommand(Purpose::kPrediction) {}

  std::vector<Flag> Flags() override {
    return FlagsWith(
        {"--keep", &kept_, "Columns to print before the predictions, as a,b"});
  }

 private:
  absl::Status Take(const Model& model, const FileRows& rows) override {
    PrintPredictions(model, rows,
                     /*with_header=*/!std::exchange(started_, true));
    return absl::OkStatus();
  }

  bool started_ = false;
};

class ScoreCommand final : public RowCommand {
 public:
  ScoreCommand() : RowCommand(Purpose::kScoring) {}

  std::vector<Flag> Flags() override {
    return FlagsWith({"--json", &json_, "Print the measures as JSON"});
  }

 private:
  absl::Status Start(const Spec& spec, const Model& model) override {
    sheet_ = ScoreSheet::Create(spec, model);
    return sheet_.status();
  }

  absl::Status Take(const Model& model, const FileRows& rows) override {
    BEZMAP_RETURN_IF_ERROR(CheckRows(rows, model.schema, *model.family));
    sheet_->Add(rows.data);
    return absl::OkStatus();
  }

  absl::Status Finish() const override {
    BEZMAP_ASSIGN_OR_RETURN(const v1::ScoreResponse scores, sheet_->Finish());
    json_ ? PrintJson(scores) : PrintScores(scores);
    return absl::OkStatus();
  }

  bool json_ = false;
  absl::StatusOr<ScoreSheet> sheet_;
};

}  // namespace

std::unique_ptr<Command> MakePredict() { return std::make_unique<Predict>(); }
std::unique_ptr<Command> MakeScore() {
  return std::make_unique<ScoreCommand>();
}

}  // namespace bezmap
