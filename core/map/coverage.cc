#include "core/map/coverage.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/base/random.h"

namespace bezmap {
namespace {

constexpr size_t kMostSites = 2000;
// Empirical: evenly random samples then leave next to nothing far.
constexpr double kReachOverGap = 2.2;
constexpr double kGapQuantile = 0.95;

template <typename Place>
bool IsNear(const Matrix& sites, const Place& place, double reach) {
  for (Index i = 0; i < sites.rows(); ++i) {
    if ((sites.row(i) - place).squaredNorm() <= reach * reach) return true;
  }
  return false;
}

}  // namespace

bool Coverage::IsFar(const VectorView& weight,
                     const VectorView& solution) const {
  if (sites.rows() == 0) return false;
  if (scales.size() == 0) return !IsNear(sites, weight.transpose(), reach);
  return !IsNear(sites, solution.cwiseProduct(scales).transpose(), reach);
}

Coverage Cover(const Matrix& places) {
  const std::vector<int> order =
      Random(0).Permutation(static_cast<int>(places.rows()));
  const std::span<const int> first =
      std::span(order).first(std::min(order.size(), kMostSites));
  Coverage coverage{places(first, Eigen::all)};
  std::vector<double> gaps;
  for (const auto& site : coverage.sites.rowwise()) {
    double least = kInfinity;
    for (const auto& other : coverage.sites.rowwise()) {
      const double square = (other - site).squaredNorm();
      if (square > 0) least = std::min(least, square);
    }
    gaps.push_back(std::isinf(least) ? 0 : std::sqrt(least));
  }
  std::ranges::sort(gaps);
  coverage.reach =
      kReachOverGap * gaps[static_cast<size_t>(
                          kGapQuantile * static_cast<double>(gaps.size()))];
  // No sample may itself be far.
  std::vector<int> kept(first.begin(), first.end());
  for (const int i : std::span(order).subspan(first.size())) {
    if (!IsNear(coverage.sites, places.row(i), coverage.reach))
      kept.push_back(i);
  }
  coverage.sites = places(kept, Eigen::all);
  return coverage;
}

}  // namespace bezmap
