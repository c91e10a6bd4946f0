#include "cli/output/outputs.h"

#include <filesystem>

#include "core/base/status.h"
#include "io/files.h"
#include "server/transport/page.h"

namespace bezmap {

absl::Status Outputs::Check(const std::vector<std::string>& inputs) const {
  if (!map.empty() && !report.empty() &&
      std::filesystem::weakly_canonical(std::filesystem::absolute(map)) ==
          std::filesystem::weakly_canonical(
              std::filesystem::absolute(report))) {
    return Invalid("--out and --report are the same file");
  }
  if (!map.empty()) BEZMAP_RETURN_IF_ERROR(CheckMapOutput(map, inputs));
  return report.empty() ? absl::OkStatus() : CheckOutput(report, inputs);
}

absl::Status Outputs::Save(SessionHandle& handle, const std::string& origin,
                           const Flattening& how) const {
  if (!map.empty()) {
    BEZMAP_ASSIGN_OR_RETURN(const std::string map_file, handle.Download());
    BEZMAP_RETURN_IF_ERROR(SaveMap(map, map_file, how));
  }
  if (report.empty()) return absl::OkStatus();
  const std::string title = handle.is_local()
                                ? std::filesystem::path(origin).stem().string()
                                : handle.plain_name();
  BEZMAP_ASSIGN_OR_RETURN(const std::string page,
                          MakeReport(handle.api(), handle.name(), title));
  return WriteFile(report, page);
}

}  // namespace bezmap
