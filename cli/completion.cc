#include "cli/completion.h"

#include <map>

#include "absl/strings/str_split.h"

namespace bezmap {

std::vector<std::string> Complete(std::span<const Flag> flags,
                                  const std::string& previous,
                                  const std::string& start) {
  static const std::map<std::string, std::string> kChoices = {
      {"--class-weight", "balanced"},
      {"--design", "skeleton uniform sobol lattice elastic-net-grid"},
      {"--family", "gaussian binomial poisson gamma huber multinomial cox"},
      {"--measure",
       "deviance squared-error absolute-error misclassification auc c-index"},
      {"--method", "all-at-once inductive-skeleton"},
      {"--normalize", "none max std quantile"},
      {"--penalty",
       "elastic-net lasso ridge group-lasso group-ridge sparse-group-lasso "
       "fused-lasso smooth-lasso"},
      {"--rule", "min 1se aicc"},
      {"--ties", "breslow efron"}};
  std::vector<std::string> words;
  if (const auto found = kChoices.find(previous); found != kChoices.end()) {
    words = absl::StrSplit(found->second, ' ');
  } else if (start.starts_with('-')) {
    words = {"--help"};
    for (const Flag& flag : flags) {
      for (const absl::string_view name : absl::StrSplit(flag.name, ','))
        words.emplace_back(name);
    }
  }
  std::erase_if(
      words, [&](const std::string& word) { return !word.starts_with(start); });
  return words;
}

}  // namespace bezmap
