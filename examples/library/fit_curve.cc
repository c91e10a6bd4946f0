// Fits a quadratic Bezier curve to points of a parabola, and prints its value
// between them: 0.3 0.09.
#include <iostream>

#include "core/bezier/fit.h"

int main() {
  const bezmap::Vector t = bezmap::Vector::LinSpaced(5, 0, 1);
  bezmap::Matrix weights(5, 2);
  weights << 1 - t.array(), t;
  bezmap::Matrix points(5, 2);
  points << t, t.cwiseAbs2();

  const auto fit = bezmap::FitSimplex(weights, points, {.degree = 2});
  if (!fit.ok()) {
    std::cerr << fit.status() << '\n';
    return 1;
  }
  std::cout << bezmap::ValuesAt(fit->simplex, Eigen::RowVector2d(0.7, 0.3))
            << '\n';
}
