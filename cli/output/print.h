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

// As CSV. With two classes, `expected` holds the second's probabilities.
void PrintPredictions(const Vector& expected,
                      const std::vector<std::string>& classes);

// "0.25%" for 0.0025.
std::string Percent(double fraction);

// One line on how a session ended.
std::string DescribeOutcome(const v1::Session& session);

// One line on how far a session has come.
std::string DescribeProgress(const v1::SessionStatus& status);
// The same, after its name.
std::string DescribeProgress(const v1::Session& session);

// A session's outcome and selected models, for people.
void PrintSummary(const v1::Session& session);

// One model, for people.
void PrintModel(const std::string& title, const v1::Answer& model,
                const Problem& problem);

// "refining" for PHASE_REFINING, and likewise for a stop reason.
std::string NameOf(v1::Phase phase);
std::string NameOf(v1::StopReason reason);

}  // namespace bezmap

#endif  // BEZMAP_CLI_OUTPUT_PRINT_H_
