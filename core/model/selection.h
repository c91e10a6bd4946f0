#ifndef BEZMAP_CORE_MODEL_SELECTION_H_
#define BEZMAP_CORE_MODEL_SELECTION_H_

#include <array>
#include <optional>
#include <span>

#include "core/model/answer.h"

namespace bezmap {

enum class Rule {
  kMin,    // The least cv_mean.
  kOneSe,  // The simplest model within one cv_se of that.
  kAicc,   // The least AICc.
};

inline constexpr std::array kRules = {Rule::kMin, Rule::kOneSe, Rule::kAicc};

// "min", "1se" or "aicc".
const char* RuleName(Rule rule);

// A model for each rule that could be applied.
struct Selection {
  std::array<std::optional<Answer>, kRules.size()> models;

  std::optional<Answer>& operator[](Rule rule) {
    return models[static_cast<size_t>(rule)];
  }
  const std::optional<Answer>& operator[](Rule rule) const {
    return models[static_cast<size_t>(rule)];
  }
};

// The answer with the least defined `figure`, or null. Ties go to the first.
const Answer* Least(std::span<const Answer> answers, double Answer::* figure);

// Among answers whose cv_mean is at most `ceiling`, the one with the fewest
// nonzeros and then the largest lambda, or null. On a path of `fixed_alpha`
// only lambda counts, as in glmnet.
const Answer* Simplest(std::span<const Answer> answers, double ceiling,
                       bool fixed_alpha);

// The answer that `rule` picks, or null if none has the figures that it needs.
const Answer* Choose(Rule rule, std::span<const Answer> answers,
                     bool fixed_alpha);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_SELECTION_H_
