#ifndef BEZMAP_CORE_PLAN_SEARCH_CURVE_H_
#define BEZMAP_CORE_PLAN_SEARCH_CURVE_H_

#include <cstddef>
#include <vector>

namespace bezmap {

// A function of one variable, known at some points.
class Curve {
 public:
  struct Point {
    double x;
    double y;
  };

  // In ascending order of x.
  void Add(double x, double y) { points_.push_back({x, y}); }

  size_t size() const { return points_.size(); }
  const Point& operator[](size_t i) const { return points_[i]; }

  // The least value between points i and i + 1, if the function has a kink
  // there and bends as it does at either of them. Minus infinity while there
  // are too few points to show a bend.
  double LeastBetween(size_t i) const;

  // These two need a point.
  const Point& Lowest() const;
  // The vertex of the parabola through that and its neighbours, if it has two.
  Point Vertex() const;

 private:
  // The size of the second divided difference at point i; 0 at the ends.
  double BendAt(size_t i) const;

  std::vector<Point> points_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_SEARCH_CURVE_H_
