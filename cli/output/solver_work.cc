#include "cli/output/solver_work.h"

#include <iostream>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

struct Total {
  int weights = 0;
  int with_folds = 0;
  double seconds = 0;
  std::map<std::string, int64_t> steps;
};

}  // namespace

absl::Status PrintSolverWork(Api& api, const std::string& session) {
  std::map<v1::Role, Total> totals;
  v1::ListSamplesRequest request;
  request.set_session(session);
  do {
    BEZMAP_ASSIGN_OR_RETURN(const auto page, api.ListSamples(request, {}));
    for (const v1::Sample& sample : page.samples()) {
      Total& total = totals[sample.role()];
      ++total.weights;
      total.with_folds += sample.fold_losses().empty() ? 0 : 1;
      total.seconds += sample.summary().seconds();
      for (const auto& method : sample.summary().methods())
        total.steps[method.name()] += method.steps();
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  for (const auto& [role, total] : totals) {
    std::cerr << absl::StreamFormat(
        "%s: %d weights, %d with folds, in %.3g s\n",
        absl::AsciiStrToLower(absl::StripPrefix(v1::Role_Name(role), "ROLE_")),
        total.weights, total.with_folds, total.seconds);
    for (const auto& [name, steps] : total.steps)
      std::cerr << absl::StreamFormat("%12d %s\n", steps, name);
  }
  return absl::OkStatus();
}

}  // namespace bezmap
