#ifndef BEZMAP_CLI_OUTPUT_SOLVER_WORK_H_
#define BEZMAP_CLI_OUTPUT_SOLVER_WORK_H_

#include <string>

#include "proto/api.h"

namespace bezmap {

// Totals the summaries of a session's samples by role, on standard error.
absl::Status PrintSolverWork(Api& api, const std::string& session);

}  // namespace bezmap

#endif  // BEZMAP_CLI_OUTPUT_SOLVER_WORK_H_
