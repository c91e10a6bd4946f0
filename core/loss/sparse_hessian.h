#ifndef BEZMAP_CORE_LOSS_SPARSE_HESSIAN_H_
#define BEZMAP_CORE_LOSS_SPARSE_HESSIAN_H_

#include <memory>
#include <vector>

#include "core/base/matrix.h"
#include "core/data/sparse_products.h"
#include "core/loss/hessian.h"

namespace bezmap {

// Least squares' Hessian G - m m' on some coefficients, for each of `targets`.
// G and m are the values and the means of one split's standardized products.
// No two features that are `disjoint` may be partners. Only `coefficients` is
// copied.
std::unique_ptr<Hessian> MakeSparseHessian(
    const SparseProducts& products, int split,
    const std::vector<bool>& disjoint, int targets,
    const std::vector<int>& coefficients);

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_SPARSE_HESSIAN_H_
