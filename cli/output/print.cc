#include "cli/output/print.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/parallel.h"
#include "io/csv.h"
#include "io/number.h"
#include "proto/answers.h"
#include "proto/fields.h"
#include "spdlog/fmt/fmt.h"

namespace bezmap {
namespace {

// As many as leave a summary within one screen.
constexpr Index kSummaryCoefficients = 20;
// What a thread formats at a time: about a millisecond of work.
constexpr Index kNumbersPerSlice = 8192;
// Seventeen digits, a sign, a point and a comma.
constexpr Index kBytesPerNumber = 20;
// Room for "intercept" and the other fixed labels.
constexpr size_t kLeastLabelWidth = 12;

std::string Figure(bool defined, double value) {
  return defined ? fmt::format("{:.6g}", value) : "-";
}

using NamedModels = std::vector<std::pair<std::string, const v1::Answer*>>;

// A column for each model, and a row for each figure and `shown` coefficient.
void PrintModels(const NamedModels& models,
                 const std::vector<std::string>& objectives,
                 const std::vector<std::string>& outputs,
                 const std::vector<int>& shown) {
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
  row("lambda", [](Model m) { return Figure(m.has_lambda(), m.lambda()); });
  row("alpha", [](Model m) { return Figure(m.has_alpha(), m.alpha()); });
  for (int i = 0; i < std::ssize(weight_labels); ++i)
    row(weight_labels[i], [&](Model m) { return Figure(true, m.weight(i)); });
  for (int i = 0; i < std::ssize(objective_labels); ++i) {
    row(objective_labels[i], [&](Model m) {
      return i < m.objectives_size() ? Figure(true, m.objectives(i)) : "-";
    });
  }
  row("cv_mean", [](Model m) { return Figure(m.has_cv_mean(), m.cv_mean()); });
  row("cv_se", [](Model m) { return Figure(m.has_cv_se(), m.cv_se()); });
  row("aicc", [](Model m) { return Figure(m.has_aicc(), m.aicc()); });
  row("nonzero", [](Model m) { return std::to_string(m.nonzero()); });
  row("exact", [](Model m) { return m.exact() ? "yes" : "no"; });
  row("error", [](Model m) -> std::string {
    if (m.exact()) return "-";
    return std::isfinite(m.error()) ? Percent(m.error()) : "unknown";
  });
  row("far", [](Model m) { return m.far() ? "yes" : "-"; });
  std::cout << '\n';
  row("intercept",
      [](Model m) { return Figure(m.has_intercept(), m.intercept()); });
  for (size_t i = 0; i < shown.size(); ++i) {
    row(labels[i], [&](Model m) { return Figure(true, m.solution(shown[i])); });
  }
}

// The outputs that matter most to any of the models, in their own order.
std::vector<int> LeadingOutputs(const v1::Session& session,
                                const NamedModels& models) {
  Vector size = Vector::Zero(session.outputs_size());
  for (const auto& [title, model] : models)
    size += ViewOf(model->solution()).cwiseAbs();
  if (session.spec().has_builtin()) {
    size.array() *= ViewOf(session.spec().builtin().summary().scales()).array();
  }
  std::vector<int> shown(size.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, std::greater(),
                           [&](int j) { return size[j]; });
  shown.resize(std::min(size.size(), kSummaryCoefficients));
  std::ranges::sort(shown);
  return shown;
}

const char* Explain(const v1::SessionStatus& status) {
  switch (status.stop_reason()) {
    case v1::STOP_REASON_CONVERGED:
      return status.converged()
                 ? "Converged"
                 : "Not converged: submitted samples contradict the map";
    case v1::STOP_REASON_BUDGET:
      return "Not converged: --max-samples ran out";
    case v1::STOP_REASON_NO_PROGRESS:
      return "Not converged: more samples no longer lower the error";
    case v1::STOP_REASON_FAILED_SOLVES:
      return "Not converged: solves failed";
    case v1::STOP_REASON_SIZE_LIMIT:
      return "Not converged: the map is at its size limit";
    default:
      return "Not finished";
  }
}

std::string ErrorOf(const v1::SessionStatus& status) {
  return status.has_error() ? Percent(status.error()) : "unknown";
}

}  // namespace

std::string Percent(double fraction) {
  // From 1000% on, three significant digits would take an exponent.
  return fraction < 1 ? fmt::format("{:.3g}%", 100 * fraction)
                      : fmt::format("{:.0f}%", 100 * fraction);
}

void PrintCsvHeader(const v1::BatchQueryResponse& table) {
  std::cout << absl::StrJoin(table.columns(), ",",
                             [](std::string* out, const std::string& name) {
                               *out += CsvCell(name);
                             })
            << '\n';
}

void PrintCsvRows(const v1::BatchQueryResponse& table, Index first,
                  Index count) {
  const Index width = table.columns_size();
  // The flags are the last columns, from "exact" on.
  const Index first_flag =
      std::ranges::find(table.columns(), "exact") - table.columns().begin();
  const Index rows = table.values_size() / width;
  const Index grain = 1 + kNumbersPerSlice / width;
  std::vector<std::string> slices(rows / grain + 1);
  ParallelFor(rows, grain, [&](Index begin, Index end) {
    std::string text;
    text.reserve((end - begin) * count * kBytesPerNumber);
    for (Index row = begin; row < end; ++row) {
      const double* const values = table.values().data() + row * width;
      for (Index column = first; column < first + count; ++column) {
        if (column < first_flag) {
          AppendNumber(values[column], text);
        } else {
          text += values[column] != 0 ? "true" : "false";
        }
        text += ',';
      }
      text.back() = '\n';
    }
    slices[begin / grain] = std::move(text);
  });
  for (const std::string& slice : slices) std::cout << slice;
}

void PrintPredictions(const Vector& expected,
                      const std::vector<std::string>& classes) {
  std::string text = "prediction";
  std::vector<std::string> cells;
  for (const std::string& name : classes) {
    text += "," + CsvCell("probability." + name);
    cells.push_back(CsvCell(name));
  }
  for (const double value : expected) {
    text += '\n';
    if (!classes.empty()) {
      absl::StrAppend(&text, cells[value > 0.5 ? 1 : 0], ",",
                      FullPrecision(1 - value), ",");
    }
    AppendNumber(value, text);
  }
  std::cout << text << '\n';
}

std::string NameOf(v1::Phase phase) {
  return absl::AsciiStrToLower(
      absl::StripPrefix(v1::Phase_Name(phase), "PHASE_"));
}

std::string NameOf(v1::StopReason reason) {
  return absl::AsciiStrToLower(
      absl::StripPrefix(v1::StopReason_Name(reason), "STOP_REASON_"));
}

std::string DescribeProgress(const v1::SessionStatus& status) {
  return fmt::format("{}, {} samples, error {}, {} workers",
                     status.converged() && status.phase() == v1::PHASE_FINISHED
                         ? "converged"
                         : NameOf(status.phase()),
                     status.samples(), ErrorOf(status), status.workers());
}

std::string DescribeProgress(const v1::Session& session) {
  return absl::StrCat(session.name(), ": ", session.paused() ? "paused, " : "",
                      DescribeProgress(session.status()));
}

std::string DescribeOutcome(const v1::Session& session) {
  const v1::SessionStatus& status = session.status();
  if (session.spec().skip_map()) {
    return fmt::format(
        "{} No map was made; --out saves one, for queries at any weight.",
        status.converged() ? "The models are settled."
                           : std::string(Explain(status)) + ".");
  }
  if (status.map_version() == 0)
    return fmt::format("No map yet, with {} samples.", status.samples());
  if (status.stop_reason() == v1::STOP_REASON_FIXED_DESIGN) {
    return fmt::format(
        "Fitted {} of degree {} to {} samples. The held-out error is {}.",
        status.cells() == 1 ? "one simplex"
                            : fmt::format("{} cells", status.cells()),
        status.degree(), status.samples(), ErrorOf(status));
  }
  return fmt::format(
      "{}. The map has {} samples and an error of {} (tolerance {}).",
      Explain(status), status.samples(), ErrorOf(status),
      Percent(session.spec().tolerance()));
}

void PrintSummary(const v1::Session& session) {
  const v1::SessionStatus& status = session.status();
  std::cout << DescribeOutcome(session) << '\n';
  if (status.phase() != v1::PHASE_FINISHED) {
    std::cout << fmt::format("It is {}, with {} open tasks and {} workers.\n",
                             NameOf(status.phase()), status.open_tasks(),
                             status.workers());
  }
  if (!status.notice().empty()) {
    std::cout << "Notice: " << absl::Utf8SafeCEscape(status.notice()) << '\n';
  }
  NamedModels models;
  for (const Rule rule : kRules) {
    const v1::Answer* model = FindModel(status.selected(), rule);
    if (model != nullptr) models.emplace_back(RuleName(rule), model);
  }
  if (models.empty()) return;
  const v1::BuiltinProblem& problem = session.spec().builtin();
  if (problem.classes_size() == 2) {
    std::cout << "Coefficients are log odds of '"
              << absl::Utf8SafeCEscape(problem.classes(1)) << "'.\n";
  }
  if (problem.measure() == v1::BuiltinProblem::MEASURE_AUC)
    std::cout << "cv_mean is 1 - AUC.\n";
  if (problem.huber_delta() > 0)
    std::cout << "Huber's delta is " << problem.huber_delta() << ".\n";
  std::cout << '\n';
  const std::vector<int> shown = LeadingOutputs(session, models);
  PrintModels(models, ListOf(session.objectives()), ListOf(session.outputs()),
              shown);
  if (const Index rest = session.outputs_size() - std::ssize(shown); rest > 0) {
    std::cout << "... and " << rest << " more, which --json prints\n";
  }
}

void PrintModel(const std::string& title, const v1::Answer& model,
                const Problem& problem) {
  std::vector<int> all(problem.outputs());
  std::iota(all.begin(), all.end(), 0);
  PrintModels({{title, &model}}, problem.objective_names, problem.output_names,
              all);
}

}  // namespace bezmap
