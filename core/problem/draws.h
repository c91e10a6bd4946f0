#ifndef BEZMAP_CORE_PROBLEM_DRAWS_H_
#define BEZMAP_CORE_PROBLEM_DRAWS_H_

#include <vector>

#include "core/base/matrix.h"
#include "core/base/random.h"
#include "core/problem/problem.h"

namespace bezmap {

// A way of drawing weights. A map's error is the greatest over its draws.
struct Draw {
  // A uniform mix of the penalties at a log-uniform strength, and otherwise
  // uniform on the simplex.
  bool tuning = false;
  // The objectives that have no weight on its face.
  std::vector<int> absent;
  // Or each weight has a face of its own, which lacks this many objectives.
  int least_missing = 0;
  int most_missing = 0;

  // The dimensions that its faces have fewer than the simplex, at least.
  Index codimension() const { return std::ssize(absent) + least_missing; }

  bool Reaches(const VectorView& weight) const {
    return weight(absent).isZero(0) &&
           (weight.array() == 0).count() >= codimension();
  }
};

// The uniform draw, then the tuning range if there is a loss, then each face if
// they are few, and otherwise the edges, the triangles and the larger faces.
// With a loss, those are the tuning ranges of fewer penalties.
std::vector<Draw> DrawsOf(const Problem& problem);

// The place in that list of the draw that users look at most.
inline size_t MainDraw(const Problem& problem) {
  return problem.has_loss() ? 1 : 0;
}

// Random weights from one draw, less those known to give the null model.
struct Pool {
  Matrix weights;
  double share = 0;  // The probability that each stands for.
  Draw draw;
};

// At most `count` weights; fewer where nearly all are null.
Pool DrawPool(const Problem& problem, const Draw& draw, Index count,
              Random& random);

// The strength at which the tuning range starts, for a mix of the penalties.
double TopStrength(const Problem& problem, const VectorView& mix);

// Whether the penalties of `weight` are weaker than any in the tuning range.
bool IsBelowTuningRange(const Problem& problem, const VectorView& weight);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_DRAWS_H_
