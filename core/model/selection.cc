#include "core/model/selection.h"

#include <cmath>
#include <utility>

namespace bezmap {

const char* RuleName(Rule rule) {
  constexpr std::array kNames = {"min", "1se", "aicc"};
  return kNames[static_cast<size_t>(rule)];
}

const Answer* Least(std::span<const Answer> answers, double Answer::* figure) {
  const Answer* best = nullptr;
  for (const Answer& answer : answers) {
    if (std::isnan(answer.*figure)) continue;
    if (best == nullptr || answer.*figure < best->*figure) best = &answer;
  }
  return best;
}

const Answer* Simplest(std::span<const Answer> answers, double ceiling,
                       bool fixed_alpha) {
  const auto complexity = [&](const Answer& answer) {
    return std::pair(fixed_alpha ? 0 : answer.selected, -answer.lambda);
  };
  const Answer* best = nullptr;
  for (const Answer& answer : answers) {
    if (!(answer.cv_mean <= ceiling)) continue;
    if (best == nullptr || complexity(answer) < complexity(*best)) {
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
