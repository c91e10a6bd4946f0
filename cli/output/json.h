#ifndef BEZMAP_CLI_OUTPUT_JSON_H_
#define BEZMAP_CLI_OUTPUT_JSON_H_

#include <string>
#include <vector>

#include "bezmap/v1/service.pb.h"
#include "bezmap/v1/session.pb.h"
#include "core/bezier/risk.h"

// The --json output. Zeros are printed, and what is undefined is null.

namespace bezmap {

void PrintJson(const v1::Session& session);
void PrintJson(const RiskPlan& plan);
void PrintJson(const v1::ScoreResponse& scores);
void PrintJson(const std::vector<v1::Session>& sessions);
void PrintJson(const v1::Answer& model,
               const std::vector<std::string>& outputs);

}  // namespace bezmap

#endif  // BEZMAP_CLI_OUTPUT_JSON_H_
