#include "cli/output/map_files.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "cli/flag_values.h"
#include "cli/output/print.h"
#include "core/base/status.h"
#include "io/control_points.h"
#include "io/files.h"
#include "proto/fields.h"
#include "proto/map_file.h"
#include "proto/questions.h"
#include "proto/spec.h"
#include "spdlog/spdlog.h"

namespace bezmap {

absl::Status CheckOutput(const std::string& path,
                         const std::vector<std::string>& inputs) {
  const std::filesystem::path file = std::filesystem::absolute(path);
  std::error_code absent;
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(file, input, absent)) {
      return Invalid("the output ", path, " is one of the input files");
    }
  }
  const std::filesystem::file_status status =
      std::filesystem::status(file, absent);
  if (exists(status) && !is_regular_file(status)) {
    return Invalid("cannot write over ", path, ", which is not a plain file");
  }
  if (access(file.parent_path().c_str(), W_OK) != 0) {
    return absl::ErrnoToStatus(errno, "cannot write " + path);
  }
  return absl::OkStatus();
}

absl::Status CheckMapOutput(const std::string& path,
                            const std::vector<std::string>& inputs) {
  BEZMAP_RETURN_IF_ERROR(CheckOutput(path, inputs));
  const std::string extension = ExtensionOf(path);
  // These name no format, and nor does the end of "alpha-0.5".
  if (extension.size() < 2 || absl::ascii_isdigit(extension[1]) ||
      std::set<std::string>{".bezmap", ".map", ".bin", ".tmp"}.contains(
          extension) ||
      IsControlPointFile(path)) {
    return absl::OkStatus();
  }
  return Invalid(
      "cannot write a map as ", extension,
      "; name the file .bezmap or, for control points, .csv, .tsv, "
      ".json or .yml",
      extension == ".onnx" || extension == ".sql"
          ? "; `bezmap export MAP --rule R` then writes one of its models so"
          : "");
}

absl::StatusOr<NamedSimplex> Flatten(const std::string& map_file,
                                     const Flattening& how) {
  BEZMAP_ASSIGN_OR_RETURN(const v1::MapFile file, DecodeMapFile(map_file));
  BEZMAP_ASSIGN_OR_RETURN(const Spec spec, ParseSpec(file.spec()));
  BEZMAP_ASSIGN_OR_RETURN(const auto map, FromProto(file.map(), spec.problem));
  std::vector<std::string> objectives =
      how.face.empty() ? spec.problem->objective_names : SplitList(how.face);
  BEZMAP_ASSIGN_OR_RETURN(const Face face,
                          FindObjectives(*spec.problem, objectives));
  if (!std::ranges::is_sorted(face))
    return Invalid("--face must list objectives in the map's order");
  BEZMAP_ASSIGN_OR_RETURN(OneSimplex one, ToOneSimplex(*map, face, how.degree));
  if (how.degree) {
    spdlog::warn("the simplex of degree {} differs from the map by {}",
                 *how.degree, Percent(one.error));
  }
  if (!std::isnan(one.map_error))
    spdlog::warn("the map's own error there is about {}",
                 Percent(one.map_error));
  std::vector<std::string> outputs = spec.problem->output_names;
  std::vector<std::string> intercepts = spec.problem->predictor_names;
  for (std::string& name : intercepts) name.insert(0, "(intercept).");
  if (map->channels.intercept && intercepts.empty())
    intercepts = {"(intercept)"};
  outputs.insert(outputs.begin(), intercepts.begin(), intercepts.end());
  return NamedSimplex{std::move(one.simplex), std::move(objectives),
                      std::move(outputs), std::move(one.error_field)};
}

absl::Status SaveSimplex(const std::string& path, const NamedSimplex& named) {
  return IsControlPointFile(path) ? WriteControlPoints(path, named.simplex)
                                  : WriteFile(path, MapFileOf(named));
}

absl::Status SaveMap(const std::string& path, const std::string& map_file,
                     const Flattening& how) {
  if (!IsControlPointFile(path) && how.face.empty() && !how.degree) {
    return WriteFile(path, map_file);
  }
  BEZMAP_ASSIGN_OR_RETURN(const NamedSimplex named, Flatten(map_file, how));
  return SaveSimplex(path, named);
}

}  // namespace bezmap
