#ifndef BEZMAP_CORE_MAP_FIT_MISS_H_
#define BEZMAP_CORE_MAP_FIT_MISS_H_

#include <vector>

#include "core/map/map.h"
#include "core/problem/sample.h"

namespace bezmap {

// How far a prediction was from the truth at one weight. Squares are of
// solutions times their outputs' importance.
struct Miss {
  Vector weight;
  double square = 0;
  double truth_square = 0;
  // The distance between the two cv_means, if the true one was measured.
  double validation = kUndefined;
  CrossValidation figures;  // Measured, or else predicted.
};

// By how much `map` misses each sample.
std::vector<Miss> MissesOf(const Map& map, const Vector& importance,
                           const Samples& samples);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_MISS_H_
