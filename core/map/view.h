#ifndef BEZMAP_CORE_MAP_VIEW_H_
#define BEZMAP_CORE_MAP_VIEW_H_

#include <optional>
#include <vector>

#include "core/bezier/faces.h"
#include "core/map/map.h"

namespace bezmap {

// The weights that share out, among the two or three objectives of `face`, what
// `rest` leaves. `rest` has an entry for each objective, and 0 for those.
struct Slice {
  Face face;
  Vector rest;

  // The slice of `face` that holds `weight`.
  static Slice Through(const Vector& weight, Face face);
  bool Holds(const Vector& weight) const;
};

// A slice laid out in two dimensions, as View.Plane in view.proto describes.
class Plane {
 public:
  enum class Kind { kLambdaAlpha, kTriangle };

  // The kinds that suit the slice.
  static std::vector<Kind> KindsOf(const Problem& problem, const Slice& slice);

  // Lambda spans the tuning range, and the lambdas of the weights in
  // `including`.
  Plane(const Problem& problem, Slice slice, Kind kind, int resolution,
        const std::vector<Vector>& including);

  const Vector& x() const { return x_; }
  const Vector& y() const { return y_; }

  // Empty outside the triangle.
  std::optional<Vector> WeightAt(double x, double y) const;
  // NaN for a weight off the slice. What lies beyond the grid is put on its
  // rim.
  Eigen::Vector2d PointOf(const Vector& weight) const;

  // The weights at which the line through `weight` along x (0) or y (1) meets
  // the grid's lines. None if the plane has no place for it.
  std::vector<Vector> LineThrough(const Vector& weight, int axis) const;

  // Rows of x and y along the mesh's edges on the slice, with NaNs between
  // edges.
  Matrix TraceMesh(const Map& map, Index most_edges) const;

 private:
  // As PointOf, beyond the grid too.
  Eigen::Vector2d Coordinates(const Vector& weight) const;

  Slice slice_;
  Kind kind_;
  double lambda_unit_;
  Vector x_;
  Vector y_;
};

// The `count` outputs that are largest over the map, in that order. For a
// regression they are compared standardized, and `models` count most.
std::vector<int> LeadingOutputs(const Map& map,
                                const std::vector<Answer>& models, Index count);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_VIEW_H_
