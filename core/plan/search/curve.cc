#include "core/plan/search/curve.h"

#include <algorithm>
#include <cmath>

#include "core/base/matrix.h"

namespace bezmap {
namespace {

// A kink sags twice as far as the parabola through the points around it.
constexpr double kKinkSag = 2;

}  // namespace

double Curve::BendAt(size_t i) const {
  if (i == 0 || i + 1 == size()) return 0;
  const auto slope = [&](size_t k) {
    return (points_[k + 1].y - points_[k].y) /
           (points_[k + 1].x - points_[k].x);
  };
  return std::abs(slope(i) - slope(i - 1)) /
         (points_[i + 1].x - points_[i - 1].x);
}

double Curve::LeastBetween(size_t i) const {
  if (size() < 3) return -kInfinity;
  const auto [low, high] = std::minmax(points_[i].y, points_[i + 1].y);
  const double width = points_[i + 1].x - points_[i].x;
  // From the lower end, the parabola is low + (high - low) t - sag t (1 - t).
  const double sag =
      kKinkSag * std::max(BendAt(i), BendAt(i + 1)) * width * width;
  const double descent = sag - (high - low);
  return descent > 0 ? low - descent * descent / (4 * sag) : low;
}

const Curve::Point& Curve::Lowest() const {
  return *std::ranges::min_element(points_, {}, &Point::y);
}

Curve::Point Curve::Vertex() const {
  const Point& at = Lowest();
  const size_t i = &at - points_.data();
  const double bend = BendAt(i);
  if (bend == 0) return at;
  const Point& after = points_[i + 1];
  const double slope =
      (after.y - at.y) / (after.x - at.x) - bend * (after.x - at.x);
  return {at.x - slope / (2 * bend), at.y - slope * slope / (4 * bend)};
}

}  // namespace bezmap
