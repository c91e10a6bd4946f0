#ifndef BEZMAP_CORE_PENALTY_FUSED_CHAIN_H_
#define BEZMAP_CORE_PENALTY_FUSED_CHAIN_H_

#include <span>

#include "core/base/matrix.h"

namespace bezmap {

// One variable's own cost: curvature b^2 / 2 - pull b + l1 |b|, within bounds.
struct ChainCost {
  double curvature;  // Positive.
  double pull;
  double l1;
  double lower;
  double upper;
};

// Minimizes the costs plus strength * sum |b_j - b_(j+1)|, exactly and in
// linear time, by the dynamic programme of Johnson 2013, "A dynamic programming
// algorithm for the fused lasso and L0-segmentation", with more general costs.
Vector FuseChain(std::span<const ChainCost> costs, double strength);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PENALTY_FUSED_CHAIN_H_
