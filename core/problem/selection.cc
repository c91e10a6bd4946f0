#include "core/problem/selection.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bezmap {

const char* RuleName(Rule rule) {
  constexpr std::array kNames = {"min", "1se", "aicc"};
  return kNames[std::to_underlying(rule)];
}

bool IsLess(const Answer& a, const Answer& b, double Answer::* figure) {
  if (std::isnan(a.*figure) || std::isnan(b.*figure))
    return !std::isnan(a.*figure);
  for (const auto key : {figure, &Answer::cv_deviance}) {
    // Equal counts in other folds have means that differ by rounding.
    if (std::abs(a.*key - b.*key) > 1e-12 * std::abs(a.*key))
      return a.*key < b.*key;
  }
  return a.strength > b.strength;
}

const Answer* Least(std::span<const Answer> answers, double Answer::* figure) {
  const auto best = std::ranges::min_element(
      answers,
      [&](const Answer& a, const Answer& b) { return IsLess(a, b, figure); });
  return best == answers.end() || std::isnan(*best.*figure) ? nullptr : &*best;
}

bool IsSimpler(const Answer& a, const Answer& b, bool fixed_alpha) {
  if (!fixed_alpha && a.selected != b.selected) return a.selected < b.selected;
  return a.strength > b.strength;
}

const Answer* Simplest(std::span<const Answer> answers, double ceiling,
                       bool fixed_alpha) {
  const Answer* best = nullptr;
  for (const Answer& answer : answers) {
    if (!(answer.cv_mean <= ceiling)) continue;
    if (best == nullptr || IsSimpler(answer, *best, fixed_alpha)) {
      best = &answer;
    }
  }
  return best;
}

const Answer* Choose(Rule rule, std::span<const Answer> answers,
                     bool fixed_alpha) {
  if (rule == Rule::kAicc) return Least(answers, &Answer::aicc);
  const Answer* least = Least(answers, &Answer::cv_mean);
  if (rule == Rule::kMin || least == nullptr) return least;
  return Simplest(answers, least->cv_mean + least->cv_se, fixed_alpha);
}

}  // namespace bezmap
