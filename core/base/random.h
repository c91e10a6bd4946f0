#ifndef BEZMAP_CORE_BASE_RANDOM_H_
#define BEZMAP_CORE_BASE_RANDOM_H_

#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "core/base/matrix.h"

namespace bezmap {

// Seeded random numbers. The standard distributions are avoided because their
// output differs between standard libraries, and a seed must name one map.
class Random {
 public:
  // Different streams of one seed are independent.
  explicit Random(uint64_t seed, uint64_t stream = 0)
      : engine_(seed + stream * 0x9E3779B97F4A7C15U) {}

  // In the open interval (0, 1).
  double Uniform() {
    return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52;
  }

  double Normal() {
    const double radius = std::sqrt(-2 * std::log(Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  int Below(int bound) { return static_cast<int>(engine_() % bound); }

  // Uniform on the simplex with `size` vertices.
  Vector OnSimplex(Index size) {
    Vector point(size);
    for (double& entry : point) entry = -std::log(Uniform());
    point /= point.sum();
    return point;
  }

  // `count` such points, one in each row.
  Matrix OnSimplex(Index count, Index size) {
    Matrix points(count, size);
    for (auto point : points.rowwise()) point = OnSimplex(size);
    return points;
  }

  std::vector<int> Permutation(int size) {
    std::vector<int> order(size);
    std::ranges::iota(order, 0);
    for (int i = size; i > 1; --i) std::swap(order[i - 1], order[Below(i)]);
    return order;
  }

  // Quicker than a Permutation, and all but uniform.
  template <typename T>
  void Shuffle(std::span<T> values) {
    // Knuth's linear congruential generator, whose high bits are good enough.
    uint64_t state = engine_();
    for (size_t i = values.size(); i > 1; --i) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      std::swap(values[i - 1], values[((state >> 32U) * i) >> 32U]);
    }
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_RANDOM_H_
