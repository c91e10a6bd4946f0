// Tunes an elastic net for y = 2 x0 - x1, and prints the best model's first two
// coefficients: 2.00 -1.00.
#include <cstdio>

#include "core/tune.h"

int main() {
  const bezmap::Matrix x = bezmap::Matrix::Random(100, 20);
  const auto tuned = bezmap::Tune(x, 2 * x.col(0) - x.col(1));
  if (!tuned.ok()) return 1;
  const auto& best = tuned->selected[bezmap::Rule::kMin];
  if (best) std::printf("%.2f %.2f\n", best->solution[0], best->solution[1]);
}
