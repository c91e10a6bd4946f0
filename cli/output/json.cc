#include "cli/output/json.h"

#include <iomanip>
#include <iostream>

#include "cli/output/print.h"
#include "nlohmann/json.hpp"
#include "proto/answers.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

using Json = nlohmann::ordered_json;

template <typename Value>
Json IfDefined(bool defined, const Value& value) {
  return defined ? Json(value) : Json();
}

Json ToJson(const v1::Answer& model, const std::vector<std::string>& outputs) {
  // Appended directly, since inserting by name searches all that came before.
  Json::object_t coefficients;
  coefficients.reserve(outputs.size());
  for (int j = 0; j < model.solution_size(); ++j) {
    coefficients.push_back({outputs[j], model.solution(j)});
  }
  return {{"weight", ListOf(model.weight())},
          {"lambda", IfDefined(model.has_lambda(), model.lambda())},
          {"alpha", IfDefined(model.has_alpha(), model.alpha())},
          {"intercept", IfDefined(model.has_intercept(), model.intercept())},
          {"coefficients", std::move(coefficients)},
          {"objectives", ListOf(model.objectives())},
          {"cv_mean", IfDefined(model.has_cv_mean(), model.cv_mean())},
          {"cv_se", IfDefined(model.has_cv_se(), model.cv_se())},
          {"aicc", IfDefined(model.has_aicc(), model.aicc())},
          {"nonzero", model.nonzero()},
          {"error", model.error()},
          {"exact", model.exact()},
          {"far", model.far()}};
}

Json ProgressJson(const v1::Session& session) {
  const v1::SessionStatus& status = session.status();
  return {{"session", session.name()},
          {"paused", session.paused()},
          {"phase", NameOf(status.phase())},
          {"stop_reason",
           IfDefined(status.stop_reason() != v1::STOP_REASON_UNSPECIFIED,
                     NameOf(status.stop_reason()))},
          {"samples", status.samples()},
          {"converged", status.converged()},
          {"error", IfDefined(status.has_error(), status.error())},
          {"cells", status.cells()},
          {"degree", status.degree()},
          {"map_version", status.map_version()},
          {"open_tasks", status.open_tasks()},
          {"workers", status.workers()},
          {"notice", IfDefined(!status.notice().empty(), status.notice())}};
}

void Print(const Json& json) { std::cout << json.dump(2) << '\n'; }

}  // namespace

void PrintJson(const v1::Session& session) {
  Json json = ProgressJson(session);
  json["tolerance"] = session.spec().tolerance();
  const v1::BuiltinProblem& problem = session.spec().builtin();
  json["classes"] =
      IfDefined(!problem.classes().empty(), ListOf(problem.classes()));
  json["huber_delta"] =
      IfDefined(problem.huber_delta() > 0, problem.huber_delta());
  json["objectives"] = ListOf(session.objectives());
  const std::vector<std::string> outputs = ListOf(session.outputs());
  for (const Rule rule : kRules) {
    const v1::Answer* model = FindModel(session.status().selected(), rule);
    json["selected"][RuleName(rule)] =
        model != nullptr ? ToJson(*model, outputs) : Json();
  }
  Print(json);
}

void PrintJson(const RiskPlan& plan) {
  Print({{"all_at_once_risk", plan.all_at_once_risk},
         {"skeleton_risk", plan.skeleton_risk},
         {"skeleton_coefficients", plan.skeleton_coefficients},
         {"skeleton_samples", plan.skeleton_samples},
         {"recommended", MethodName(plan.recommended)}});
}

void PrintJson(const std::vector<v1::Session>& sessions) {
  Json list = Json::array();
  for (const v1::Session& session : sessions)
    list.push_back(ProgressJson(session));
  Print({{"sessions", list}});
}

void PrintJson(const v1::Answer& model,
               const std::vector<std::string>& outputs) {
  Print(ToJson(model, outputs));
}

}  // namespace bezmap
