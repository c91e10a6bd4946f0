#ifndef BEZMAP_CLIENT_MAP_SOURCE_H_
#define BEZMAP_CLIENT_MAP_SOURCE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/bezier/simplex.h"

namespace bezmap {

// A plain simplex, with the names of its vertices and outputs.
struct NamedSimplex {
  BezierSimplex simplex;
  std::vector<std::string> objectives;
  std::vector<std::string> outputs;
  std::optional<BezierSimplex> error_field;  // As in OneSimplex.
};

// The bytes of its map file.
std::string MapFileOf(const NamedSimplex& named);

// The bytes of a map file, from one or from PyTorch-BSF's control points.
absl::StatusOr<std::string> LoadMap(const std::string& path);

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_MAP_SOURCE_H_
