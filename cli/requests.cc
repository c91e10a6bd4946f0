#include "cli/requests.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "cli/flag_values.h"
#include "cli/output/map_files.h"
#include "cli/output/print.h"
#include "core/base/status.h"
#include "core/map/columns.h"
#include "io/number.h"
#include "proto/answers.h"
#include "proto/enums.h"
#include "proto/fields.h"
#include "spdlog/spdlog.h"

namespace bezmap {

absl::Status QueryInBatches(
    SessionHandle& handle, const Problem& problem, const Matrix& weights,
    bool exact,
    const std::function<void(const v1::BatchQueryResponse&)>& visit) {
  // 8 MB of answers in a call.
  constexpr Index kBatchValues = 1'000'000;
  v1::BatchQueryRequest request;
  request.set_session(handle.name());
  request.set_exact(exact);
  const Index batch =
      std::clamp<Index>(kBatchValues / MaxColumns(problem), 1,
                        exact ? kMaxExactWeights : kBatchValues);
  double far = 0;
  for (Index first = 0; first < weights.rows(); first += batch) {
    const Index rows = std::min(batch, weights.rows() - first);
    Assign(weights.middleRows(first, rows), request.mutable_weights());
    BEZMAP_ASSIGN_OR_RETURN(const v1::BatchQueryResponse table,
                            handle.api().BatchQuery(request, {}));
    if (*table.columns().rbegin() == "far") {
      far += Eigen::Map<const Matrix>(table.values().data(), rows,
                                      table.columns_size())
                 .rightCols(1)
                 .sum();
    }
    visit(table);
  }
  if (far > 0)
    spdlog::warn("{} of {} answers are far from any sample", far,
                 weights.rows());
  return absl::OkStatus();
}

std::vector<Flag> WeightFlags::Flags(std::vector<Flag> more) {
  more.insert(
      more.end(),
      {{"--weight", &weight, "One weight, as a,b,c"},
       {"--lambda", &lambda, "The strength of the penalty, as in glmnet"},
       {"--alpha", &alpha, "The first of two penalties' share of it"}});
  return more;
}

absl::StatusOr<v1::QueryRequest> WeightFlags::Request() const {
  v1::QueryRequest request;
  for (const std::string& part : SplitList(weight)) {
    const std::optional<Number> number = ParseNumber(part);
    if (!number)
      return Invalid("--weight: '", part, "' is not a finite number");
    request.add_weight(number->value);
  }
  if (lambda) request.set_lambda(*lambda);
  if (alpha) request.set_alpha(*alpha);
  return request;
}

std::vector<Flag> ModelFlags::Flags(std::vector<Flag> more) {
  more.push_back({"--rule", &rule,
                  "Use the model that min (the default), 1se or aicc picks"});
  return at.Flags(std::move(more));
}

absl::StatusOr<v1::Answer> ModelFlags::Find(SessionHandle& handle) const {
  if (at.weight.empty() && !at.lambda)
    return SelectModel(handle, rule.empty() ? "min" : rule, at.alpha);
  if (!rule.empty())
    return Invalid("give --rule, or --weight or --lambda, not both");
  BEZMAP_ASSIGN_OR_RETURN(v1::QueryRequest request, at.Request());
  request.set_session(handle.name());
  BEZMAP_ASSIGN_OR_RETURN(const v1::QueryResponse response,
                          handle.api().Query(request, {}));
  if (!response.answer().exact())
    spdlog::warn(
        "this model is read off the map, with an estimated error of {}",
        Percent(response.answer().error()));
  return response.answer();
}

absl::StatusOr<v1::Answer> SelectModel(SessionHandle& handle,
                                       const std::string& rule,
                                       std::optional<double> alpha) {
  const auto* known = std::ranges::find_if(kRules, [&](Rule each) {
    return absl::EqualsIgnoreCase(rule, RuleName(each));
  });
  if (known == kRules.end()) {
    return Invalid("--rule is '", rule, "' but must be min, 1se or aicc");
  }
  v1::SelectModelRequest request;
  request.set_session(handle.name());
  request.set_rule(kSelectionRules.ToProto(*known));
  if (alpha) request.set_alpha(*alpha);
  BEZMAP_ASSIGN_OR_RETURN(const v1::QueryResponse response,
                          handle.api().SelectModel(request, {}));
  if (!response.answer().exact()) {
    spdlog::warn(
        "this model is read off the map, not solved; a worker or "
        "`select --data` would settle it");
  }
  return response.answer();
}

}  // namespace bezmap
