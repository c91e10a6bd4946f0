// Times the evaluation of a Bezier simplex on each instruction set. Prints a
// line of "NAME POINTS_PER_SECOND" for each.
// Usage: bezmap_bench OBJECTIVES DEGREE OUTPUTS POINTS
#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <vector>

#include "absl/strings/numbers.h"
#include "core/base/kernels.h"
#include "core/base/random.h"
#include "core/bezier/simplex.h"

namespace bezmap {
namespace {

void Run(const BernsteinBasis& basis, int outputs, int count) {
  Random random(1);
  const BezierSimplex simplex{basis, Matrix::Random(basis.size(), outputs)};
  const Matrix points = random.OnSimplex(count, basis.vertices());
  Matrix values = Matrix::Zero(count, outputs);
  for (const std::string& name : kernels::InstructionSets()) {
    kernels::UseInstructionSet(name);
    std::vector<double> seconds(15);
    for (double& time : seconds) {
      const auto start = std::chrono::steady_clock::now();
      Evaluate(simplex, points, values);
      time = std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                           start)
                 .count();
    }
    std::ranges::sort(seconds);
    std::cout << name << ' ' << count / seconds[seconds.size() / 2] << '\n';
  }
}

}  // namespace

}  // namespace bezmap

int main(int argc, char** argv) {
  std::array<int, 4> shape{};
  for (int i = 0; i < 4; ++i) {
    if (argc != 5 || !absl::SimpleAtoi(argv[i + 1], &shape[i])) return 2;
  }
  const auto basis = bezmap::BernsteinBasis::Create(shape[0], shape[1]);
  if (!basis.ok()) return 2;
  bezmap::Run(*basis, shape[2], shape[3]);
}
