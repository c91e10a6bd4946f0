#ifndef BEZMAP_CLI_OUTPUT_OUTPUTS_H_
#define BEZMAP_CLI_OUTPUT_OUTPUTS_H_

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/output/map_files.h"
#include "cli/session_handle.h"

namespace bezmap {

// The files that a command may write of its session: --out and --report.
struct Outputs {
  std::string map;
  std::string report;

  Flag ReportFlag() {
    return {"--report", &report,
            "Save the map's views as one HTML file that works offline"};
  }

  // Fails if one cannot be written, or is one of the `inputs`.
  absl::Status Check(const std::vector<std::string>& inputs) const;
  // A local session's report is named after the file `origin`.
  absl::Status Save(SessionHandle& handle, const std::string& origin,
                    const Flattening& how = {}) const;
};

}  // namespace bezmap

#endif  // BEZMAP_CLI_OUTPUT_OUTPUTS_H_
