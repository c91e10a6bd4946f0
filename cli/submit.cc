#include <iostream>

#include "absl/strings/strip.h"
#include "cli/command.h"
#include "cli/print.h"
#include "cli/source.h"
#include "client/table.h"
#include "client/weights.h"
#include "core/base/status.h"
#include "proto/fields.h"
#include "proto/samples.h"

namespace bezmap {
namespace {

// The numbers in one request.
constexpr Index kBatchValues = 1'000'000;

absl::Status ReadNames(const std::string& path, absl::string_view prefix,
                       google::protobuf::RepeatedPtrField<std::string>* names) {
  BEZMAP_ASSIGN_OR_RETURN(const Table table, Table::Open(path));
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> columns, table.DataColumns());
  for (const int column : columns) {
    names->Add(
        std::string(absl::StripPrefix(table.header().names[column], prefix)));
  }
  return absl::OkStatus();
}

class Submit final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Required(
        kRequired,
        {{"--params", &params_, "A file with a weight in each row", kRequired},
         {"--values", &values_, "A file with each weight's solution",
          kRequired},
         {"--data-version", &data_version_,
          "The label of the data that they were solved on"}});
  }

  absl::Status Run() override {
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<Source> source,
                            Source::Open(remote_));
    Api& api = source->api();
    absl::StatusOr<v1::Session> session = api.FindSession(remote_.session);
    const bool is_new = absl::IsNotFound(session.status());
    if (is_new) session = DescribeSession();
    BEZMAP_RETURN_IF_ERROR(session.status());
    if (session->spec().has_builtin()) {
      return NotReady("session '", remote_.session,
                      "' has a built-in problem, which `bezmap worker` solves");
    }
    // Everything is checked before anything is created or sent.
    BEZMAP_ASSIGN_OR_RETURN(const Spec spec, ParseSpec(session->spec()));
    BEZMAP_ASSIGN_OR_RETURN(const auto batches, ReadBatches(*spec.problem));
    if (is_new) {
      v1::CreateSessionRequest request;
      *request.mutable_session() = *session;
      BEZMAP_RETURN_IF_ERROR(api.CreateSession(request, {}).status());
    }
    int64_t stored = 0;
    int64_t duplicates = 0;
    for (const v1::SubmitSamplesRequest& batch : batches) {
      BEZMAP_ASSIGN_OR_RETURN(const auto response,
                              api.SubmitSamples(batch, {}));
      stored += response.stored();
      duplicates += response.duplicates();
    }
    std::cout << "Stored " << stored << " samples; " << duplicates
              << " were there already.\n";
    BEZMAP_ASSIGN_OR_RETURN(const v1::Session fitted,
                            api.FindSession(remote_.session));
    std::cout << (fitted.status().notice().empty()
                      ? DescribeProgress(fitted.status())
                      : fitted.status().notice())
              << '\n';
    return absl::OkStatus();
  }

 private:
  // A custom session named after the files' columns.
  absl::StatusOr<v1::Session> DescribeSession() const {
    v1::Session session;
    session.set_name(remote_.session);
    session.mutable_spec()->set_data_version(data_version_);
    v1::CustomProblem& problem = *session.mutable_spec()->mutable_custom();
    BEZMAP_RETURN_IF_ERROR(
        ReadNames(params_, "w.", problem.mutable_objectives()));
    BEZMAP_RETURN_IF_ERROR(
        ReadNames(values_, "value.", problem.mutable_outputs()));
    return session;
  }

  absl::StatusOr<std::vector<v1::SubmitSamplesRequest>> ReadBatches(
      const Problem& problem) const {
    BEZMAP_ASSIGN_OR_RETURN(const Matrix weights,
                            ReadWeights(params_, problem));
    BEZMAP_ASSIGN_OR_RETURN(const Matrix solutions,
                            ReadSolutions(values_, problem));
    if (weights.rows() != solutions.rows()) {
      return Invalid(params_, " has ", weights.rows(), " rows but ", values_,
                     " has ", solutions.rows());
    }
    const Index size = kBatchValues / (weights.cols() + solutions.cols());
    std::vector<v1::SubmitSamplesRequest> batches((weights.rows() + size - 1) /
                                                  size);
    for (Index i = 0; i < weights.rows(); ++i) {
      v1::Sample& sample = *batches[i / size].add_samples();
      Assign(weights.row(i), sample.mutable_weight());
      Assign(solutions.row(i), sample.mutable_solution());
      BEZMAP_RETURN_IF_ERROR(
          At(CheckSample(problem, sample), values_, ", row ", i + 1));
    }
    for (v1::SubmitSamplesRequest& batch : batches) {
      batch.set_session(remote_.session);
      batch.set_data_version(data_version_);
    }
    batches.back().set_await_refit(true);
    return batches;
  }

  RemoteFlags remote_;
  std::string params_;
  std::string values_;
  std::string data_version_;
};

}  // namespace

std::unique_ptr<Command> MakeSubmit() { return std::make_unique<Submit>(); }

}  // namespace bezmap
