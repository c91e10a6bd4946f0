#include "cli/pairs.h"

#include <malloc.h>

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "cli/flag_values.h"
#include "core/base/status.h"
#include "io/control_points.h"
#include "io/weights.h"
#include "proto/fields.h"
#include "proto/samples.h"

namespace bezmap {
namespace {

// The numbers in one request to a server.
constexpr Index kBatchValues = 1'000'000;
// A sample's id and framing take about the room of this many numbers.
constexpr Index kIdValues = 8;
// More outputs than this are hardly the objectives of a Pareto front.
constexpr int kMostGuessedObjectives = 8;

struct Tables {
  std::optional<Table> params;
  Table values;
};

absl::Status CopyNames(const Table& table, absl::string_view prefix,
                       google::protobuf::RepeatedPtrField<std::string>* names) {
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> columns, table.DataColumns());
  for (const int column : columns) {
    names->Add(
        std::string(absl::StripPrefix(table.header().names[column], prefix)));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::FitSettings> SettingsOf(const PairFiles& files) {
  using Fit = v1::FitSettings;
  Fit fit = files.settings;
  fit.set_unknown_weights(files.params.empty());
  fit.set_smoothness(files.smoothness);
  if (files.degree) fit.set_degree(*files.degree);
  BEZMAP_ASSIGN_OR_RETURN(
      const int method,
      At(ParseChoice(*Fit::Method_descriptor(), "METHOD_", files.method),
         "--method"));
  BEZMAP_ASSIGN_OR_RETURN(const int normalization,
                          At(ParseChoice(*Fit::Normalization_descriptor(),
                                         "NORMALIZATION_", files.normalize),
                             "--normalize"));
  fit.set_method(static_cast<Fit::Method>(method));
  fit.set_normalization(static_cast<Fit::Normalization>(normalization));
  if (files.init.empty()) {
    if (!files.freeze.empty())
      return Invalid("--freeze needs --init, for the points to hold");
    return fit;
  }
  BEZMAP_ASSIGN_OR_RETURN(const BezierSimplex initial,
                          ReadControlPoints(files.init));
  if (files.degree && files.degree != initial.basis.degree()) {
    return Invalid(files.init, " has degree ", initial.basis.degree(),
                   ", not that of --degree");
  }
  BEZMAP_ASSIGN_OR_RETURN(
      const std::vector<int> frozen,
      At(ParseIndexList(files.freeze, initial.basis), "--freeze"));
  fit.set_degree(initial.basis.degree());
  Assign(initial.control_points, fit.mutable_initial_control_points());
  Assign(frozen, fit.mutable_frozen());
  return fit;
}

// A custom problem named after the files' columns.
absl::StatusOr<v1::CustomProblem> DescribeProblem(const PairFiles& files,
                                                  const Tables& tables) {
  v1::CustomProblem problem;
  BEZMAP_RETURN_IF_ERROR(
      CopyNames(tables.values, "value.", problem.mutable_outputs()));
  if (tables.params) {
    if (files.objectives)
      return Invalid("--objectives is for a fit without --params");
    BEZMAP_RETURN_IF_ERROR(
        CopyNames(*tables.params, "w.", problem.mutable_objectives()));
    return problem;
  }
  const int count = files.objectives.value_or(problem.outputs_size());
  if (!files.objectives && count > kMostGuessedObjectives) {
    return Invalid(
        "without --params, say with --objectives how many objectives these ",
        count, " outputs trade off");
  }
  for (int m = 0; m < std::min(count, BernsteinBasis::kMaxVertices + 1); ++m) {
    problem.add_objectives(count == problem.outputs_size()
                               ? problem.outputs(m)
                               : std::to_string(m + 1));
  }
  return problem;
}

absl::StatusOr<std::vector<v1::SubmitSamplesRequest>> ReadBatches(
    Tables tables, const Problem& problem, bool one_batch) {
  BEZMAP_ASSIGN_OR_RETURN(const Matrix solutions,
                          ReadSolutions(tables.values, problem));
  Matrix weights(solutions.rows(), 0);
  if (tables.params) {
    BEZMAP_ASSIGN_OR_RETURN(weights, ReadWeights(*tables.params, problem));
    if (weights.rows() != solutions.rows()) {
      return Invalid(tables.params->path(), " has ", weights.rows(),
                     " rows but ", tables.values.path(), " has ",
                     solutions.rows());
    }
  }
  const Index size =
      one_batch
          ? weights.rows()
          : kBatchValues / (weights.cols() + solutions.cols() + kIdValues);
  std::vector<v1::SubmitSamplesRequest> batches((weights.rows() + size - 1) /
                                                size);
  // By the id of the first, which its sample holds.
  absl::flat_hash_map<absl::string_view, int> copies;
  for (Index i = 0; i < weights.rows(); ++i) {
    v1::Sample& sample = *batches[i / size].add_samples();
    Assign(weights.row(i), sample.mutable_weight());
    Assign(solutions.row(i), sample.mutable_solution());
    BEZMAP_RETURN_IF_ERROR(At(ParseSample(problem, sample).status(),
                              tables.values.path(), ", row ", i + 1));
    // A repeated row counts again in a fit, and a file sent twice does not.
    sample.set_id(IdOf(sample));
    if (const int earlier = copies[sample.id()]++; earlier > 0)
      sample.set_id(absl::StrCat(sample.id(), "-", earlier));
  }
  return batches;
}

}  // namespace

std::vector<Flag> PairFiles::Flags(std::vector<Flag> more) {
  more.insert(
      more.begin(),
      {{"--params", &params,
        "A file with a weight in each row; without it, weights are estimated"},
       {"--values", &values, "A file with a solution in each row", kRequired},
       {"--header", &header, "Lines to skip at the top of each file"},
       {"--objectives", &objectives,
        "Without --params, their number (default: one for each output)"},
       {"--degree", &degree,
        "The degree (default: the one that predicts best)"},
       {"--method", &method, "all-at-once (the default) or inductive-skeleton"},
       {"--init", &init, "Control points to start from"},
       {"--freeze", &freeze, "Those of them to hold fixed, as '[[3,0],[0,3]]'"},
       {"--smoothness_weight,--smoothness-weight", &smoothness,
        "Pulls neighbouring control points together"},
       {"--normalize", &normalize,
        "How outputs are compared: none, max, std or quantile"}});
  return more;
}

absl::StatusOr<v1::SubmitSamplesResponse> PairFiles::Send(
    SessionHandle& handle) const {
  BEZMAP_ASSIGN_OR_RETURN(Table solutions, Table::OpenNumbers(values, header));
  Tables tables{std::nullopt, std::move(solutions)};
  if (!params.empty()) {
    BEZMAP_ASSIGN_OR_RETURN(tables.params, Table::OpenNumbers(params, header));
  }
  v1::CreateSessionRequest creation;
  v1::Session& session = *creation.mutable_session();
  if (auto existing = handle.api().FindSession(handle.name());
      absl::IsNotFound(existing.status())) {
    session.set_name(handle.name());
    session.mutable_spec()->set_data_version(data_version);
    BEZMAP_ASSIGN_OR_RETURN(*session.mutable_spec()->mutable_custom(),
                            DescribeProblem(*this, tables));
  } else {
    BEZMAP_ASSIGN_OR_RETURN(session, std::move(existing));
  }
  if (session.spec().has_builtin()) {
    return NotReady("session '", handle.name(),
                    "' has a built-in problem, which `bezmap worker` solves");
  }
  // Settings that an existing session does not have make the creation fail.
  BEZMAP_ASSIGN_OR_RETURN(const v1::FitSettings fit, SettingsOf(*this));
  if (fit.ByteSizeLong() > 0) {
    v1::FitSettings& own =
        *session.mutable_spec()->mutable_custom()->mutable_fit();
    own.clear_initial_control_points();
    own.clear_frozen();
    own.MergeFrom(fit);
  }
  BEZMAP_ASSIGN_OR_RETURN(const Spec spec, ParseSpec(session.spec()));
  BEZMAP_ASSIGN_OR_RETURN(
      auto batches,
      ReadBatches(std::move(tables), *spec.problem, handle.is_local()));
  BEZMAP_ASSIGN_OR_RETURN(const v1::Session created,
                          handle.api().CreateSession(creation, {}));
  handle.Pin(created);

  v1::SubmitSamplesResponse total;
  v1::SubmitSamplesRequest address;
  address.set_session(handle.name());
  address.set_data_version(data_version);
  for (v1::SubmitSamplesRequest& batch : batches) {
    batch.MergeFrom(address);
    BEZMAP_ASSIGN_OR_RETURN(const auto response,
                            handle.api().SubmitSamples(batch, {}));
    total.set_stored(total.stored() + response.stored());
    total.set_duplicates(total.duplicates() + response.duplicates());
  }
  // A fit in this process runs on another thread, whose heap is its own.
  batches.clear();
  malloc_trim(0);
  address.set_await_refit(true);
  BEZMAP_RETURN_IF_ERROR(handle.api().SubmitSamples(address, {}).status());
  return total;
}

}  // namespace bezmap
