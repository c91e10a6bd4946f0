#include "core/map/rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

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

// The mean of the entries at the ends of a node's edge, which come before it.
Vector PredictEntries(const Mesh& mesh, const PackedMatrix& entries,
                      Index node) {
  const auto [a, b] = mesh.nodes()[node].ends;
  if (a < 0) return Vector::Zero(entries.cols());
  return (entries.Row(a) + entries.Row(b)) / 2;
}

}  // namespace

int ChooseKeptBits(const Problem& problem, const Mesh& mesh, double tolerance) {
  const double bits = std::ceil(-std::log2(2 * kShareOfTolerance * tolerance));
  if (!problem.data || bits > kMostKeptBits ||
      std::ssize(mesh.nodes()) * problem.outputs() < kLeastEntries)
    return 0;
  return std::max(static_cast<int>(bits), 1);
}

void RoundEntries(Map& map) {
  const int bits = map.kept_bits;
  for (Index node = 0; node < map.packed.rows(); ++node) {
    Vector entries = map.packed.Row(node);
    for (double& entry : entries) entry = OfRank(RankOf(entry, bits), bits);
    map.packed.Write(node, 0, entries);
  }
}

void EncodeEntries(const Map& map,
                   absl::FunctionRef<void(std::span<const int32_t>)> write) {
  std::vector<int32_t> codes(map.packed.cols());
  for (Index node = 0; node < map.packed.rows(); ++node) {
    const Vector entries = map.packed.Row(node);
    const Vector predicted = PredictEntries(*map.mesh, map.packed, node);
    for (Index j = 0; j < entries.size(); ++j)
      codes[j] = static_cast<int32_t>(RankOf(entries[j], map.kept_bits) -
                                      RankOf(predicted[j], map.kept_bits));
    write(codes);
  }
}

std::optional<PackedMatrix> DecodeEntries(
    const Mesh& mesh, int kept_bits, Index outputs,
    absl::FunctionRef<bool(std::span<int32_t>)> read) {
  PackedMatrix packed(std::ssize(mesh.nodes()), outputs, kept_bits);
  std::vector<int32_t> codes(outputs);
  for (Index node = 0; node < packed.rows(); ++node) {
    if (!read(codes)) return std::nullopt;
    Vector entries = PredictEntries(mesh, packed, node);
    for (Index j = 0; j < outputs; ++j)
      entries[j] = OfRank(RankOf(entries[j], kept_bits) + codes[j], kept_bits);
    if (!entries.allFinite()) return std::nullopt;
    packed.Write(node, 0, entries);
  }
  return packed;
}

}  // namespace bezmap
