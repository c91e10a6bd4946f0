#ifndef BEZMAP_CORE_SOLVER_SUMMARY_H_
#define BEZMAP_CORE_SOLVER_SUMMARY_H_

#include <array>
#include <cstdint>
#include <utility>

namespace bezmap {

// What a solve may run, each counted in its own steps.
enum class Method {
  kFloatSweep,
  kProximalNewton,
  kCoordinateSweep,
  kActiveSet,
  kSemismoothNewton,
  kAugmentedLagrangian,
  // These solve the Newton systems of the last three.
  kCholesky,
  kRowCholesky,
  kElimination,
  kConjugateGradients,
};

// By Method.
inline constexpr std::array kMethodNames = {
    "float sweeps",       "proximal Newton",   "coordinate sweeps",
    "active set",         "semismooth Newton", "augmented Lagrangian",
    "Cholesky",           "row Cholesky",      "elimination",
    "conjugate gradients"};

// What some solves ran, their folds included.
struct SolveSummary {
  std::array<int64_t, kMethodNames.size()> steps{};
  double seconds = 0;

  void Add(const SolveSummary& other) {
    for (size_t k = 0; k < steps.size(); ++k) steps[k] += other.steps[k];
    seconds += other.seconds;
  }
  void Count(Method method) { ++steps[std::to_underlying(method)]; }
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_SUMMARY_H_
