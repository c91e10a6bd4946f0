#include "cli/output/json.h"

#include <iomanip>
#include <iostream>
#include <map>

#include "cli/output/print.h"
#include "google/protobuf/util/time_util.h"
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
          {"intercepts",
           IfDefined(!model.intercepts().empty(), ListOf(model.intercepts()))},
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

using google::protobuf::util::TimeUtil;

Json LabelsJson(const google::protobuf::Map<std::string, std::string>& labels) {
  return std::map<std::string, std::string>(labels.begin(), labels.end());
}

Json ProvenanceJson(const v1::Provenance& provenance) {
  const auto text = [](const std::string& value) {
    return IfDefined(!value.empty(), value);
  };
  return {
      {"create_time", IfDefined(provenance.has_create_time(),
                                TimeUtil::ToString(provenance.create_time()))},
      {"version", text(provenance.version())},
      {"file", text(provenance.file())},
      {"file_sha256", text(provenance.file_sha256())},
      {"labels", LabelsJson(provenance.labels())}};
}

Json ProgressJson(const v1::Session& session) {
  const v1::SessionStatus& status = session.status();
  return {{"session", session.name()},
          {"create_time", IfDefined(session.has_create_time(),
                                    TimeUtil::ToString(session.create_time()))},
          {"labels", LabelsJson(session.labels())},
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
  json["targets"] = IfDefined(!problem.recipe().targets().empty(),
                              ListOf(problem.recipe().targets()));
  json["huber_delta"] =
      IfDefined(problem.huber_delta() > 0, problem.huber_delta());
  json["rows"] =
      IfDefined(problem.summary().rows() > 0, problem.summary().rows());
  json["null_cv_mean"] = IfDefined(problem.summary().has_null_cv_mean(),
                                   problem.summary().null_cv_mean());
  json["provenance"] = ProvenanceJson(session.spec().provenance());
  json["objectives"] = ListOf(session.objectives());
  const std::vector<std::string> outputs = ListOf(session.outputs());
  for (const Rule rule : kRules) {
    const v1::Answer* model = FindModel(session.status().selected(), rule);
    json["selected"][RuleName(rule)] =
        model != nullptr ? ToJson(*model, outputs) : Json();
  }
  Print(json);
}

void PrintJson(const v1::ScoreResponse& scores) {
  Json json = {{"rows", scores.rows()}};
  Json null;
  for (const v1::ScoreResponse::Measure& measure : scores.measures()) {
    json[measure.name()] = IfDefined(measure.has_value(), measure.value());
    null[measure.name()] =
        IfDefined(measure.has_null_value(), measure.null_value());
  }
  json["null"] = std::move(null);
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
