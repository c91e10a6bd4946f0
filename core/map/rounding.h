#ifndef BEZMAP_CORE_MAP_ROUNDING_H_
#define BEZMAP_CORE_MAP_ROUNDING_H_

#include <cstdint>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "core/map/map.h"

namespace bezmap {

// A large map of a built-in problem keeps its solutions' entries only to the
// precision that its tolerance needs. They are rounded as it is fitted, so its
// audits include that, and storing it loses nothing more.

// A fit works with this many bits more than its map keeps.
inline constexpr int kGuardBits = 2;
inline constexpr int kMostKeptBits = PackedMatrix::kMostBits - kGuardBits;

// Map::kept_bits for a map on this mesh.
int ChooseKeptBits(const Problem& problem, const Mesh& mesh, double tolerance);

// Rounds map.packed to map.kept_bits.
void RoundEntries(Map& map);

// Calls write with the codes of each node in turn. A code is an entry less what
// its edge's ends predict, in steps of its precision. Most are small.
void EncodeEntries(const Map& map,
                   absl::FunctionRef<void(std::span<const int32_t>)> write);
// Likewise calls read, which is false if it cannot fill its argument. Empty in
// that case, or if an entry is not finite.
std::optional<PackedMatrix> DecodeEntries(
    const Mesh& mesh, int kept_bits, Index outputs,
    absl::FunctionRef<bool(std::span<int32_t>)> read);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_ROUNDING_H_
