#include "cli/output/summary.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "cli/output/print.h"
#include "core/problem/selection.h"
#include "google/protobuf/util/time_util.h"
#include "proto/answers.h"
#include "proto/fields.h"
#include "proto/problem.h"
#include "spdlog/fmt/fmt.h"

namespace bezmap {
namespace {

// As many as leave a summary within one screen.
constexpr Index kSummaryCoefficients = 20;
// Room for "intercept" and the other fixed labels.
constexpr size_t kLeastLabelWidth = 12;

std::string Figure(bool defined, double value) {
  return defined ? fmt::format("{:.6g}", value) : "-";
}

using NamedModels = std::vector<std::pair<std::string, const v1::Answer*>>;

// A column for each model, and a row for each figure and `shown` coefficient.
// `root` names a row for the square root of cv_mean.
void PrintModels(const NamedModels& models,
                 const std::vector<std::string>& objectives,
                 const std::vector<std::string>& outputs,
                 const std::vector<std::string>& predictors,
                 const std::vector<int>& shown, const std::string& root = "") {
  const v1::Answer& first = *models[0].second;
  size_t width = kLeastLabelWidth;
  const auto label_of = [&](const std::string& name) {
    // Control characters in a name must not reach the terminal.
    std::string label = absl::Utf8SafeCEscape(name);
    width = std::max(width, label.size());
    return label;
  };
  std::vector<std::string> labels(shown.size());
  std::vector<std::string> weight_labels;
  std::vector<std::string> objective_labels;
  for (size_t i = 0; i < shown.size(); ++i)
    labels[i] = label_of(outputs[shown[i]]);
  std::vector<std::string> intercept_labels = predictors;
  for (std::string& label : intercept_labels)
    label = label_of(label.insert(0, "intercept."));
  for (const std::string& name : objectives) {
    // Lambda and alpha say all that a weight of three entries does.
    if (!first.has_lambda() || objectives.size() > 3)
      weight_labels.push_back(label_of("weight " + name));
    if (!first.has_lambda() && !first.objectives().empty())
      objective_labels.push_back(label_of("objective " + name));
  }
  const auto row = [&](const std::string& label, auto cell) {
    std::string line = fmt::format("{:<{}}", label, width);
    bool any = false;
    for (const auto& [title, model] : models) {
      const std::string text = label.empty() ? title : cell(*model);
      any = any || text != "-";
      line += fmt::format("{:>14}", text);
    }
    if (any) std::cout << line << '\n';
  };
  using Model = const v1::Answer&;
  row("", [](Model /*model*/) { return ""; });
  if (!root.empty())
    row(root, [](Model m) {
      return Figure(m.has_cv_mean(), std::sqrt(m.cv_mean()));
    });
  row("cv_mean", [](Model m) { return Figure(m.has_cv_mean(), m.cv_mean()); });
  row("cv_se", [](Model m) { return Figure(m.has_cv_se(), m.cv_se()); });
  row("nonzero", [](Model m) { return std::to_string(m.nonzero()); });
  row("lambda", [](Model m) { return Figure(m.has_lambda(), m.lambda()); });
  row("alpha", [](Model m) { return Figure(m.has_alpha(), m.alpha()); });
  for (int i = 0; i < std::ssize(weight_labels); ++i)
    row(weight_labels[i], [&](Model m) {
      return i < m.weight_size() ? Figure(true, m.weight(i)) : "-";
    });
  for (int i = 0; i < std::ssize(objective_labels); ++i) {
    row(objective_labels[i], [&](Model m) {
      return i < m.objectives_size() ? Figure(true, m.objectives(i)) : "-";
    });
  }
  row("aicc", [](Model m) { return Figure(m.has_aicc(), m.aicc()); });
  row("exact", [](Model m) { return m.exact() ? "yes" : "no"; });
  row("error", [](Model m) -> std::string {
    if (m.exact()) return "-";
    return std::isfinite(m.error()) ? Percent(m.error()) : "unknown";
  });
  row("far", [](Model m) { return m.far() ? "yes" : "-"; });
  std::cout << '\n';
  row("intercept",
      [](Model m) { return Figure(m.has_intercept(), m.intercept()); });
  for (int k = 0; k < std::ssize(intercept_labels); ++k)
    row(intercept_labels[k], [&](Model m) {
      return k < m.intercepts_size() ? Figure(true, m.intercepts(k)) : "-";
    });
  for (size_t i = 0; i < shown.size(); ++i) {
    row(labels[i], [&](Model m) { return Figure(true, m.solution(shown[i])); });
  }
}

// The outputs that any of the models has, with the most important first.
std::vector<int> LeadingOutputs(const v1::Session& session,
                                const NamedModels& models) {
  Vector size = Vector::Zero(session.outputs_size());
  for (const auto& [title, model] : models)
    size += ViewOf(model->solution()).cwiseAbs();
  if (session.spec().has_builtin()) {
    const auto scales = ViewOf(session.spec().builtin().summary().scales());
    size.array() *= Repeat(scales, size.size() / scales.size()).array();
  }
  std::vector<int> shown(size.size());
  std::ranges::iota(shown, 0);
  std::ranges::stable_sort(shown, std::greater(),
                           [&](int j) { return size[j]; });
  shown.resize((size.array() > 0).count());
  return shown;
}

// What cv_mean is, and the name of its square root if that is in the target's
// units.
std::pair<std::string, std::string> DescribeMeasure(
    const v1::BuiltinProblem& problem) {
  using Builtin = v1::BuiltinProblem;
  const char* root =
      problem.recipe().targets().empty() && problem.classes_size() <= 2 ? "rmse"
                                                                        : "";
  switch (problem.measure()) {
    case Builtin::MEASURE_ABSOLUTE_ERROR:
      return {"absolute error", ""};
    case Builtin::MEASURE_MISCLASSIFICATION:
      return {"share of wrong classes", ""};
    case Builtin::MEASURE_AUC:
      return {"1 - AUC", ""};
    case Builtin::MEASURE_C_INDEX:
      return {"1 - C-index", ""};
    case Builtin::MEASURE_SQUARED_ERROR:
      return {"squared error", root};
    default:
      break;
  }
  if (problem.family() == Builtin::FAMILY_GAUSSIAN)
    return {"squared error", root};
  return {"deviance", ""};
}

void PrintData(const v1::BuiltinProblem& problem) {
  const v1::DataSummary& summary = problem.summary();
  const int64_t rows =
      summary.rows() > 0
          ? summary.rows()
          : std::accumulate(summary.fold_sizes().begin(),
                            summary.fold_sizes().end(), int64_t{0});
  std::cout << fmt::format(
      "Read {} rows and {} features, to predict '{}'. cv_mean is the held-out "
      "{}.\n",
      rows, problem.features_size(),
      absl::Utf8SafeCEscape(problem.recipe().target() +
                            absl::StrJoin(problem.recipe().targets(), ", ")),
      DescribeMeasure(problem).first);
  if (problem.family() == v1::BuiltinProblem::FAMILY_COX)
    std::cout << "Coefficients are log hazard ratios, of the event '"
              << absl::Utf8SafeCEscape(problem.recipe().positive()) << "'.\n";
  if (problem.family() == v1::BuiltinProblem::FAMILY_BINOMIAL)
    std::cout << "Coefficients are log odds of '"
              << absl::Utf8SafeCEscape(problem.classes(1)) << "'.\n";
  if (problem.huber_delta() > 0)
    std::cout << "Huber's delta is " << problem.huber_delta() << ".\n";
  std::cout << '\n';
}

void PrintSelected(const v1::Session& session) {
  NamedModels models;
  for (const Rule rule : kRules) {
    const v1::Answer* model = FindModel(session.status().selected(), rule);
    if (model != nullptr) models.emplace_back(RuleName(rule), model);
  }
  if (models.empty()) return;
  std::vector<int> shown = LeadingOutputs(session, models);
  const Index rest = std::ssize(shown) - kSummaryCoefficients;
  if (rest > 0) shown.resize(kSummaryCoefficients);

  const v1::BuiltinProblem& problem = session.spec().builtin();
  v1::Answer null;
  if (problem.summary().has_null_cv_mean()) {
    null.set_cv_mean(problem.summary().null_cv_mean());
    SetIntercepts(ViewOf(problem.summary().null_intercepts()), null);
    null.mutable_solution()->Resize(session.outputs_size(), 0);
    null.set_exact(true);
    models.emplace_back("null", &null);
  }
  PrintModels(
      models, ListOf(session.objectives()), ListOf(session.outputs()),
      PredictorsOf(problem), shown,
      session.spec().has_builtin() ? DescribeMeasure(problem).second : "");
  if (rest > 0)
    std::cout << "... and " << rest
              << " less important, which --json and `select --csv` print\n";
  std::cout << '\n';
}

}  // namespace

void PrintSummary(const v1::Session& session) {
  const v1::SessionStatus& status = session.status();
  if (session.spec().has_builtin()) PrintData(session.spec().builtin());
  PrintSelected(session);
  std::cout << DescribeOutcome(session) << '\n';
  if (status.phase() != v1::PHASE_FINISHED) {
    std::cout << fmt::format("It is {}, with {} open tasks and {} workers.\n",
                             NameOf(status.phase()), status.open_tasks(),
                             status.workers());
  }
  if (!status.notice().empty()) {
    std::cout << "Notice: " << absl::Utf8SafeCEscape(status.notice()) << '\n';
  }
}

void PrintProvenance(const v1::Provenance& provenance) {
  if (!provenance.has_create_time()) return;
  std::string line = fmt::format(
      "Made at {} by bezmap {}",
      google::protobuf::util::TimeUtil::ToString(provenance.create_time()),
      provenance.version());
  if (!provenance.file().empty())
    line += fmt::format(" from {}, SHA-256 {}", provenance.file(),
                        provenance.file_sha256());
  std::cout << absl::Utf8SafeCEscape(line)
            << DescribeLabels(provenance.labels()) << '\n';
}

void PrintModel(const std::string& title, const v1::Answer& model,
                const Problem& problem) {
  std::vector<int> all(problem.outputs());
  std::ranges::iota(all, 0);
  PrintModels({{title, &model}}, problem.objective_names, problem.output_names,
              problem.predictor_names, all);
}

}  // namespace bezmap
