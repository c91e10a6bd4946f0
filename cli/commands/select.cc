#include <cmath>

#include "absl/strings/ascii.h"
#include "cli/command.h"
#include "cli/flag_values.h"
#include "cli/output/json.h"
#include "cli/output/map_files.h"
#include "cli/output/predictions.h"
#include "cli/output/print.h"
#include "cli/output/summary.h"
#include "cli/requests.h"
#include "cli/session_handle.h"
#include "core/base/status.h"
#include "io/number.h"
#include "proto/fields.h"
#include "proto/prediction.h"

namespace bezmap {
namespace {

// "name OPERATOR number", such as "nonzero<=5".
struct Comparison {
  std::string column;
  std::string relation;
  double value = 0;
};

absl::StatusOr<Comparison> ParseComparison(const std::string& text) {
  // A column's own name may hold these signs, so the last run of them counts.
  const size_t end = text.find_last_of("<>=") + 1;
  const size_t begin = end == 0 ? 0 : text.find_last_not_of("<>=", end - 1) + 1;
  const auto part = [&](size_t from, size_t to) {
    return std::string(
        absl::StripAsciiWhitespace(text.substr(from, to - from)));
  };
  const std::optional<Number> number = ParseNumber(part(end, text.size()));
  if (!number) return Invalid("'", text, "' does not end in a number");
  return Comparison{part(0, begin), part(begin, end), number->value};
}

absl::Status AddBound(const std::string& text,
                      v1::FindTradeOffRequest& request) {
  BEZMAP_ASSIGN_OR_RETURN(const Comparison parsed, ParseComparison(text));
  const auto& [column, relation, value] = parsed;
  auto& bound = *request.add_bounds();
  bound.set_column(column);
  const bool equal = relation == "=" || relation == "==";
  if (equal || relation == ">=") bound.set_least(value);
  if (equal || relation == "<=") bound.set_most(value);
  if (relation == ">") bound.set_least(std::nextafter(value, kInfinity));
  if (relation == "<") bound.set_most(std::nextafter(value, -kInfinity));
  if (bound.has_least() || bound.has_most()) return absl::OkStatus();
  return Invalid("'", text, "' is not a comparison such as nonzero<=5");
}

absl::Status AddTargets(const std::string& text, const Problem& problem,
                        v1::FindTradeOffRequest& request) {
  const std::vector<std::string> parts = SplitList(text);
  for (size_t j = 0; j < parts.size(); ++j) {
    BEZMAP_ASSIGN_OR_RETURN(Comparison target, ParseComparison(parts[j]));
    if (target.relation.empty() &&
        parts.size() == problem.output_names.size()) {
      target.column =
          (problem.has_loss() ? "coef." : "value.") + problem.output_names[j];
    } else if (target.relation != std::string("=")) {
      return Invalid("give name=value pairs, or a value for each of the ",
                     problem.outputs(), " outputs");
    }
    auto& entry = *request.add_nearest();
    entry.set_column(target.column);
    entry.set_value(target.value);
  }
  return absl::OkStatus();
}

class Select final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional({
        {"map", &map_, "A map file, unless --session is given"},
        {"--rule", &rule_, "min (the default), 1se or aicc"},
        {"--alpha", &alpha_, "Apply the rule to models with this alpha only"},
        {"--minimize", &minimize_,
         "Find the least value of this column of `query`"},
        {"--maximize", &maximize_, "Find its greatest value"},
        {"--nearest", &nearest_,
         "Come nearest to these values, as name=value,... or one for each "
         "output"},
        {"--where", &bounds_,
         "A bound for any of those three, such as 'nonzero<=5'; may be "
         "repeated"},
        {"--face", &face_, "Give weight to these objectives only, as a,b"},
        {"--data", &data_, "The training data, to settle a new choice exactly"},
        {"--json", &json_, "Print the model as JSON"},
        {"--csv", &csv_, "Print its coefficients as a table"},
    });
  }

  absl::Status Run() override {
    if (json_ && csv_) return Invalid("give --json or --csv, not both");
    const bool by_rule =
        minimize_.empty() && maximize_.empty() && nearest_.empty();
    if (by_rule ? !bounds_.empty() || !face_.empty()
                : !rule_.empty() || alpha_) {
      return Invalid(
          "--where and --face go with --minimize, --maximize or --nearest, "
          "and --rule and --alpha do not");
    }
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::OpenMap(map_, remote_));
    if (!data_.empty()) BEZMAP_RETURN_IF_ERROR(handle->StartWorkers(data_));
    if (rule_.empty()) rule_ = by_rule ? "min" : "best";
    BEZMAP_ASSIGN_OR_RETURN(
        const v1::Answer model,
        by_rule ? SelectModel(*handle, rule_, alpha_) : FindTradeOff(*handle));
    const Problem& problem = *handle->spec().problem;
    if (csv_) {
      BEZMAP_ASSIGN_OR_RETURN(const Model table,
                              ModelOf(handle->spec(), model));
      PrintCoefficients(table, problem.data ? problem.data->scales : Vector());
      return absl::OkStatus();
    }
    json_ ? PrintJson(model, problem.output_names)
          : PrintModel(rule_, model, problem);
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<v1::Answer> FindTradeOff(SessionHandle& handle) const {
    v1::FindTradeOffRequest request;
    request.set_session(handle.name());
    request.set_minimize(minimize_);
    request.set_maximize(maximize_);
    Assign(SplitList(face_), request.mutable_face());
    BEZMAP_RETURN_IF_ERROR(
        At(AddTargets(nearest_, *handle.spec().problem, request), "--nearest"));
    for (const std::string& bound : bounds_) {
      BEZMAP_RETURN_IF_ERROR(At(AddBound(bound, request), "--where"));
    }
    BEZMAP_ASSIGN_OR_RETURN(const v1::QueryResponse response,
                            handle.api().FindTradeOff(request, {}));
    return response.answer();
  }

  RemoteFlags remote_;
  std::string map_;
  std::string rule_;
  std::optional<double> alpha_;
  std::string minimize_;
  std::string maximize_;
  std::string nearest_;
  std::vector<std::string> bounds_;
  std::string face_;
  std::string data_;
  bool json_ = false;
  bool csv_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSelect() { return std::make_unique<Select>(); }

}  // namespace bezmap
