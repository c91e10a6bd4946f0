#ifndef BEZMAP_CORE_MAP_CHART_H_
#define BEZMAP_CORE_MAP_CHART_H_

#include <vector>

#include "core/base/matrix.h"
#include "core/problem/problem.h"

namespace bezmap {

// Coordinates u in [0, 1]^(M-1) in which solutions change at an even pace.
//
// With a loss, u_m is a function of the ratio r = w_m / w_0:
//   for a term that zeroes everything at R, log(1 + min(r, R) / a);
//   for any other, log((1 + r / a) / (1 + r / b)), up to a large finite r;
// each scaled to end at 1. Without a loss, u_m = w_m + ... + w_(M-1), so the
// simplex is the part of the box where the coordinates descend.
class Chart {
 public:
  struct Axis {
    double low;      // a
    double high;     // b, or infinity
    double end = 0;  // The ratio at u = 1.

    double Stretch(double ratio) const;
  };

  Chart() = default;
  // With an axis for each dimension or, for the plain simplex, none.
  Chart(int dimension, std::vector<Axis> axes);

  const std::vector<Axis>& axes() const { return axes_; }

  int dimension() const { return dimension_; }
  bool is_box() const { return !axes_.empty(); }

  void PointOf(const VectorView& weight, Eigen::Ref<Vector> point) const;
  Vector PointOf(const VectorView& weight) const;
  Vector WeightOf(const VectorView& point) const;

  // Barycentric coordinates in one simplex that holds the whole chart.
  void InOneSimplex(const VectorView& weight,
                    Eigen::Ref<Vector> barycentric) const;

 private:
  int dimension_ = 0;
  std::vector<Axis> axes_;
  std::vector<double> lengths_;  // Each axis's Stretch(end).
};

// The chart that suits a problem.
Chart ChooseChart(const Problem& problem);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_CHART_H_
