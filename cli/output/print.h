#ifndef BEZMAP_CLI_OUTPUT_PRINT_H_
#define BEZMAP_CLI_OUTPUT_PRINT_H_

#include <string>

#include "bezmap/v1/service.pb.h"
#include "core/problem/problem.h"

// Everything here writes to standard output.

namespace bezmap {

void PrintCsvHeader(const v1::BatchQueryResponse& table);

// `count` columns of each row, from `first` on.
void PrintCsvRows(const v1::BatchQueryResponse& table, Index first,
                  Index count);

// "0.25%" for 0.0025.
std::string Percent(double fraction);

// One line on how a session ended.
std::string DescribeOutcome(const v1::Session& session);

// One line on how far a session has come.
std::string DescribeProgress(const v1::SessionStatus& status);
// The same, after its name.
std::string DescribeProgress(const v1::Session& session);

// Such as " [a=1 b=2]", or nothing.
std::string DescribeLabels(
    const google::protobuf::Map<std::string, std::string>& labels);

// "refining" for PHASE_REFINING, and likewise for a stop reason.
std::string NameOf(v1::Phase phase);
std::string NameOf(v1::StopReason reason);

}  // namespace bezmap

#endif  // BEZMAP_CLI_OUTPUT_PRINT_H_
