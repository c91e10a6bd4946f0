#ifndef BEZMAP_CLI_OUTPUT_MAP_FILES_H_
#define BEZMAP_CLI_OUTPUT_MAP_FILES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/map_source.h"
#include "core/map/one_simplex.h"

// Maps on disk, as map files or as PyTorch-BSF's control points.

namespace bezmap {

// Fails if `path` cannot be written, or is one of the `inputs`.
absl::Status CheckOutput(const std::string& path,
                         const std::vector<std::string>& inputs);

// The same for a map, whose extension must not promise some other format.
absl::Status CheckMapOutput(const std::string& path,
                            const std::vector<std::string>& inputs);

// How to make one plain simplex of a map.
struct Flattening {
  std::string face;  // Objectives, separated by commas; all, if empty.
  std::optional<int> degree;
};

// Says on standard error how far an approximation is from the map.
absl::StatusOr<NamedSimplex> Flatten(const std::string& map_file,
                                     const Flattening& how);

// These write the kind of file that the extension names.
absl::Status SaveSimplex(const std::string& path, const NamedSimplex& named);
absl::Status SaveMap(const std::string& path, const std::string& map_file,
                     const Flattening& how = {});

}  // namespace bezmap

#endif  // BEZMAP_CLI_OUTPUT_MAP_FILES_H_
