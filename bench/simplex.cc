// Times a Bezier simplex. `evaluate` prints a line of "NAME SECONDS" for each
// instruction set, and `fit` the seconds on the best one.
// Usage: bezmap_bench evaluate|fit OBJECTIVES DEGREE OUTPUTS POINTS
#include "core/bezier/simplex.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "core/base/kernels.h"
#include "core/base/random.h"
#include "core/bezier/fit.h"

namespace bezmap {
namespace {

double MedianSeconds(absl::FunctionRef<void()> work) {
  std::vector<double> seconds(15);
  for (double& time : seconds) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
            .count();
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

bool Run(const std::string& job, const BernsteinBasis& basis, int outputs,
         int count) {
  Random random(1);
  const BezierSimplex simplex{basis, Matrix::Random(basis.size(), outputs)};
  const Matrix points = random.OnSimplex(count, basis.vertices());
  Matrix values = ValuesAt(simplex, points);
  if (job == "fit") {
    absl::StatusOr<SimplexFit> fit;
    std::cout << MedianSeconds([&] {
      fit = FitSimplex(points, values, {.degree = basis.degree()});
    }) << '\n';
    return fit.ok() &&
           fit->simplex.control_points.isApprox(simplex.control_points, 1e-8);
  }
  for (const std::string& name : kernels::InstructionSets()) {
    kernels::UseInstructionSet(name);
    std::cout << name << ' '
              << MedianSeconds([&] { Evaluate(simplex, points, values); })
              << '\n';
  }
  return true;
}

}  // namespace

}  // namespace bezmap

int main(int argc, char** argv) {
  std::array<int, 4> shape{};
  for (int i = 0; i < 4; ++i) {
    if (argc != 6 || !absl::SimpleAtoi(argv[i + 2], &shape[i])) return 2;
  }
  const auto basis = bezmap::BernsteinBasis::Create(shape[0], shape[1]);
  return basis.ok() && bezmap::Run(argv[1], *basis, shape[2], shape[3]) ? 0 : 1;
}
