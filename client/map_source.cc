#include "client/map_source.h"

#include "core/base/status.h"
#include "io/control_points.h"
#include "io/files.h"
#include "proto/fields.h"
#include "proto/map_file.h"

namespace bezmap {
namespace {

std::vector<std::string> Numbered(Index count) {
  std::vector<std::string> names(count);
  for (Index i = 0; i < count; ++i) names[i] = std::to_string(i + 1);
  return names;
}

}  // namespace

// Control points alone say nothing of their error, so it may be undefined.
std::string MapFileOf(const NamedSimplex& named) {
  v1::MapFile file;
  Assign(named.objectives,
         file.mutable_spec()->mutable_custom()->mutable_objectives());
  Assign(named.outputs,
         file.mutable_spec()->mutable_custom()->mutable_outputs());
  file.mutable_status()->set_map_version(1);
  const BezierSimplex net = named.error_field
                                ? Join(named.simplex, *named.error_field)
                                : named.simplex;
  file.mutable_map()->set_degree(net.basis.degree());
  file.mutable_map()->set_has_error(named.error_field.has_value());
  Assign(net.control_points, file.mutable_map()->mutable_control_points());
  file.mutable_map()->add_cell_errors(kUndefined);
  return EncodeMapFile(file);
}

absl::StatusOr<std::string> LoadMap(const std::string& path) {
  if (!IsControlPointFile(path)) return ReadFile(path);
  BEZMAP_ASSIGN_OR_RETURN(const BezierSimplex simplex, ReadControlPoints(path));
  return MapFileOf({simplex, Numbered(simplex.basis.vertices()),
                    Numbered(simplex.control_points.cols())});
}

}  // namespace bezmap
