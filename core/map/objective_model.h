#ifndef BEZMAP_CORE_MAP_OBJECTIVE_MODEL_H_
#define BEZMAP_CORE_MAP_OBJECTIVE_MODEL_H_

#include "core/base/matrix.h"

namespace bezmap {

// A quadratic model of each of a custom problem's objectives, learnt from its
// solutions. Were the objectives quadratic, with Hessians A_m, then
//
//   (sum_m w_m A_m) x(w)
//
// would be linear in w. So a map fits that in place of x, and the objectives
// less their models.
struct ObjectiveModel {
  // The model is of (x - centre) / scales.
  Vector centre;
  Vector scales;
  // Row m is A_m, row by row, up to a factor that all share.
  Matrix hessians;
  // Row m has objective m's coefficients of the QuadraticTerms. May be empty.
  Matrix quadratics;

  Vector Standardize(const VectorView& solution) const {
    return (solution - centre).cwiseQuotient(scales);
  }

  // The entries that a map fits, and back. The second may not be finite.
  Vector Encode(const VectorView& weight, const VectorView& solution) const;
  Vector Decode(const VectorView& weight, const VectorView& entries) const;

  // Zero without `quadratics`.
  Vector Objectives(const VectorView& solution) const;
};

// 1, each entry, and the product of each pair.
Vector QuadraticTerms(const VectorView& entries);
inline Index CountQuadraticTerms(Index entries) {
  return (entries + 1) * (entries + 2) / 2;
}

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_OBJECTIVE_MODEL_H_
