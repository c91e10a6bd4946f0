#include "core/plan/curve.h"

#include <algorithm>
#include <cmath>

#include "core/base/matrix.h"

namespace bezmap {

double Curve::BendAt(size_t i) const {
  if (i == 0 || i + 1 == size()) return 0;
  const auto slope = [&](size_t k) {
    return (points_[k + 1].y - points_[k].y) /
           (points_[k + 1].x - points_[k].x);
  };
  return std::abs(slope(i) - slope(i - 1)) /
         (points_[i + 1].x - points_[i - 1].x);
}

double Curve::LeastBetween(size_t i, double caution) const {
  if (size() < 3) return -kInfinity;
  const auto [low, high] = std::minmax(points_[i].y, points_[i + 1].y);
  const double width = points_[i + 1].x - points_[i].x;
  // From the lower end, the parabola is low + (high - low) t - sag t (1 - t).
  const double sag =
      caution * std::max(BendAt(i), BendAt(i + 1)) * width * width;
  const double descent = sag - (high - low);
  return descent > 0 ? low - descent * descent / (4 * sag) : low;
}

double Curve::Least() const {
  const auto lowest = static_cast<size_t>(
      std::ranges::min_element(points_, {}, &Point::y) - points_.begin());
  if (lowest == 0 || lowest + 1 == size()) return points_[lowest].y;
  const auto& [before, at, after] =
      std::tie(points_[lowest - 1], points_[lowest], points_[lowest + 1]);
  const double bend = BendAt(lowest);
  const double slope =
      (after.y - at.y) / (after.x - at.x) - bend * (after.x - at.x);
  return bend > 0 ? at.y - slope * slope / (4 * bend) : at.y;
}

}  // namespace bezmap
