#include "client/constant_columns.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/penalty/penalty.h"
#include "io/files.h"
#include "io/names.h"
#include "proto/coding.h"

namespace bezmap {
namespace {

// So few cost next to nothing, and keep each coefficient in its column's place.
constexpr size_t kMaxConstantColumns = 100;

bool IsGiven(const FeatureValues& values) {
  return !values.text.empty() || !values.named.empty() ||
         values.each.size() > 0;
}

bool TreatsColumnsAlike(const PenaltyOptions& options) {
  if (options.per_group || !options.groups_path.empty() ||
      !options.groups.empty() || !options.unpenalized.empty() ||
      IsGiven(options.factors) || IsGiven(options.lower) ||
      IsGiven(options.upper))
    return false;
  const auto terms = ParsePenalty(options.penalty, /*per_group=*/false, 1);
  return terms.ok() &&
         std::ranges::none_of(*terms, [](const PenaltyTerm& term) {
           return term.kind == PenaltyTerm::Kind::kFused ||
                  term.kind == PenaltyTerm::Kind::kSmooth;
         });
}

}  // namespace

absl::Status OmitConstantColumns(const PenaltyOptions& options,
                                 v1::BuiltinProblem& problem, Dataset& data) {
  // Without an intercept such a column stands for one, and its missing cells
  // may be why rows were dropped.
  if (data.dense.rows() == 0 || problem.no_intercept() ||
      problem.recipe().drop_missing() || !TreatsColumnsAlike(options))
    return absl::OkStatus();
  BEZMAP_ASSIGN_OR_RETURN(Schema schema, SchemaOf(problem));
  std::vector<Input> inputs;
  std::vector<Index> features;
  std::vector<std::string> omitted;
  for (Index next = 0; Input& input : schema.inputs) {
    const Index first = std::exchange(next, next + input.width());
    const auto values = data.dense.row(first).array();
    if (input.levels.empty() && (values == values[0]).all()) {
      omitted.push_back(std::move(input.name));
      continue;
    }
    for (Index j = first; j < next; ++j) features.push_back(j);
    inputs.push_back(std::move(input));
  }
  if (omitted.size() <= kMaxConstantColumns || inputs.empty())
    return absl::OkStatus();

  Warn(absl::StrCat(omitted.size(), " columns are constant, and are left out: ",
                    ListSome(omitted)));
  for (Index row = 0; const Index j : features)
    data.dense.row(row++) = data.dense.row(j);
  data.dense.conservativeResize(std::ssize(features), Eigen::NoChange);
  schema.inputs = std::move(inputs);
  if (schema.impute) schema.fills = Vector(schema.fills(features));
  SetSchema(schema, problem);
  return absl::OkStatus();
}

}  // namespace bezmap
