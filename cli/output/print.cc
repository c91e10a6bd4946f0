#include "cli/output/print.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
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

// What a thread formats at a time: about a millisecond of work.
constexpr Index kNumbersPerSlice = 8192;
// Seventeen digits, a sign, a point and a comma.
constexpr Index kBytesPerNumber = 20;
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
    case v1::STOP_REASON_INTERRUPTED:
      return "Not converged: interrupted";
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

std::string DescribeLabels(
    const google::protobuf::Map<std::string, std::string>& labels) {
  if (labels.empty()) return "";
  const std::map<std::string, std::string> sorted(labels.begin(), labels.end());
  return absl::StrCat(" [",
                      absl::Utf8SafeCEscape(
                          absl::StrJoin(sorted, " ", absl::PairFormatter("="))),
                      "]");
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
  // The search's solves are not counted as samples.
  if (status.phase() == v1::PHASE_SELECTING && status.samples() == 0)
    return fmt::format("selecting, {} open tasks, {} workers",
                       status.open_tasks(), status.workers());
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
      "{}. With {} samples, the map's {} differ from exact solves by {} "
      "(tolerance {}).{}",
      Explain(status), status.samples(),
      session.spec().has_builtin() ? "coefficients" : "answers",
      ErrorOf(status), Percent(session.spec().tolerance()),
      session.spec().has_builtin() ? "\nThat is not an error of prediction."
                                   : "");
}

}  // namespace bezmap
