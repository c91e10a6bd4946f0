#ifndef BEZMAP_CORE_PROBLEM_DRAWS_H_
#define BEZMAP_CORE_PROBLEM_DRAWS_H_

#include <vector>

#include "core/base/matrix.h"
#include "core/base/random.h"
#include "core/problem/problem.h"

namespace bezmap {

// A map's error is sqrt(mean ||answer - solution||^2 / mean ||solution||^2),
// over whichever of these ways of drawing weights gives the larger figure.
enum class Draw {
  kUniform,  // On the simplex.
  kTuning,   // A uniform mix of the penalties, at a log-uniform strength.
};

// The draws that apply, in the order above: only the first without a loss.
std::vector<Draw> DrawsOf(const Problem& problem);

// Random weights from one draw, less those known to give the null model.
struct Pool {
  Matrix weights;
  double share = 0;  // The probability that each stands for.
  Draw draw = Draw::kUniform;
};

// At most `count` weights; fewer where nearly all are null.
Pool DrawPool(const Problem& problem, Draw draw, Index count, Random& random);

// A random mix of the penalties from the tuning range, even in UnitRatios.
Vector DrawMix(const Problem& problem, Random& random);

// The strength at which the tuning range starts, for a mix of the penalties.
double TopStrength(const Problem& problem, const VectorView& mix);

// Whether the penalties of `weight` are weaker than any in the tuning range.
bool IsBelowTuningRange(const Problem& problem, const VectorView& weight);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_DRAWS_H_
