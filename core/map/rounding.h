#ifndef BEZMAP_CORE_MAP_ROUNDING_H_
#define BEZMAP_CORE_MAP_ROUNDING_H_

#include <cstdint>
#include <span>

#include "core/map/map.h"

namespace bezmap {

// A large map of a built-in problem keeps its solutions' entries only to the
// precision that its tolerance needs. They are rounded as it is fitted, so its
// audits include that, and storing it loses nothing more.

inline constexpr int kMostKeptBits = 18;

// Sets map.kept_bits, if the map is of that kind.
void RoundEntries(double tolerance, Map& map);

// For each node, each entry less what its edge's ends predict, in steps of its
// precision. Most are small.
void EncodeEntries(const Map& map, std::span<int32_t> codes);
// Fills the first `outputs` columns.
void DecodeEntries(std::span<const int32_t> codes, const Mesh& mesh,
                   int kept_bits, Index outputs, Matrix& points);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_ROUNDING_H_
