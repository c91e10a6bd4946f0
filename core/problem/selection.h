#ifndef BEZMAP_CORE_PROBLEM_SELECTION_H_
#define BEZMAP_CORE_PROBLEM_SELECTION_H_

#include <array>
#include <optional>
#include <span>
#include <utility>

#include "core/problem/answer.h"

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
    return models[std::to_underlying(rule)];
  }
  const std::optional<Answer>& operator[](Rule rule) const {
    return models[std::to_underlying(rule)];
  }
};

// Orders answers by a figure, with those that lack it last. Ties in a stepwise
// measure go to the least deviance, and any others to the greatest strength.
bool IsLess(const Answer& a, const Answer& b, double Answer::* figure);

// Orders answers by the fewest nonzeros and then the greatest strength. On a
// path of `fixed_alpha` only the strength counts, as in glmnet.
bool IsSimpler(const Answer& a, const Answer& b, bool fixed_alpha);

// Whether a cv_mean is so far above that of the `min` model that nobody should
// choose its model, if that is the larger one.
inline bool IsOverfit(double cv_mean, const Answer& least) {
  return cv_mean > least.cv_mean + 3 * least.cv_se;
}

// The answer with the least defined `figure`, or null.
const Answer* Least(std::span<const Answer> answers, double Answer::* figure);

// The simplest answer whose cv_mean is at most `ceiling`, or null.
const Answer* Simplest(std::span<const Answer> answers, double ceiling,
                       bool fixed_alpha);

// The answer that `rule` picks, or null if none has the figures that it needs.
const Answer* Choose(Rule rule, std::span<const Answer> answers,
                     bool fixed_alpha);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_SELECTION_H_
