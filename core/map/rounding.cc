#include "core/map/rounding.h"

#include <bit>
#include <cmath>

#include "core/base/parallel.h"

namespace bezmap {
namespace {

constexpr int kMantissaBits = 52;
// A smaller map is under a megabyte as it is.
constexpr Index kLeastEntries = 125'000;
// An entry then moves by at most this share of the tolerance.
constexpr double kShareOfTolerance = 0.05;

// The rank of the nearest number with so many bits of mantissa, among all such.
int64_t RankOf(double value, int bits) {
  const auto dropped = static_cast<unsigned>(kMantissaBits - bits);
  const auto size =
      static_cast<int64_t>((std::bit_cast<uint64_t>(std::abs(value)) +
                            (uint64_t{1} << (dropped - 1))) >>
                           dropped);
  return value < 0 ? -size : size;
}

double OfRank(int64_t rank, int bits) {
  const auto size =
      std::bit_cast<double>(static_cast<uint64_t>(std::abs(rank))
                            << static_cast<unsigned>(kMantissaBits - bits));
  return rank < 0 ? -size : size;
}

// Calls visit(node, output, predicted rank), after the nodes that predict it.
void ForEachEntry(const Mesh& mesh, int bits, Index outputs,
                  const Matrix& points, auto visit) {
  constexpr Index kColumns = 1024;
  ParallelFor(outputs, kColumns, [&](Index begin, Index end) {
    for (Index node = 0; node < points.rows(); ++node) {
      const auto [a, b] = mesh.nodes()[node].ends;
      for (Index j = begin; j < end; ++j)
        visit(node, j,
              a < 0 ? 0 : RankOf((points(a, j) + points(b, j)) / 2, bits));
    }
  });
}

}  // namespace

void RoundEntries(double tolerance, Map& map) {
  auto entries = map.net.control_points.leftCols(map.problem->outputs());
  const double bits = std::ceil(-std::log2(2 * kShareOfTolerance * tolerance));
  if (!map.mesh || !map.problem->data || entries.size() < kLeastEntries ||
      bits > kMostKeptBits)
    return;
  map.kept_bits = std::max(static_cast<int>(bits), 1);
  for (auto row : entries.rowwise()) {
    for (double& entry : row)
      entry = OfRank(RankOf(entry, map.kept_bits), map.kept_bits);
  }
}

void EncodeEntries(const Map& map, std::span<int32_t> codes) {
  const Matrix& points = map.net.control_points;
  const Index outputs = map.problem->outputs();
  ForEachEntry(*map.mesh, map.kept_bits, outputs, points,
               [&](Index node, Index j, int64_t predicted) {
                 codes[node * outputs + j] = static_cast<int32_t>(
                     RankOf(points(node, j), map.kept_bits) - predicted);
               });
}

void DecodeEntries(std::span<const int32_t> codes, const Mesh& mesh,
                   int kept_bits, Index outputs, Matrix& points) {
  ForEachEntry(mesh, kept_bits, outputs, points,
               [&](Index node, Index j, int64_t predicted) {
                 points(node, j) =
                     OfRank(predicted + codes[node * outputs + j], kept_bits);
               });
}

}  // namespace bezmap
