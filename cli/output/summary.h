#ifndef BEZMAP_CLI_OUTPUT_SUMMARY_H_
#define BEZMAP_CLI_OUTPUT_SUMMARY_H_

#include <string>

#include "bezmap/v1/session.pb.h"
#include "core/problem/problem.h"

namespace bezmap {

// These write to standard output, for people.

// A session's data, selected models and outcome.
void PrintSummary(const v1::Session& session);

void PrintProvenance(const v1::Provenance& provenance);

void PrintModel(const std::string& title, const v1::Answer& model,
                const Problem& problem);

}  // namespace bezmap

#endif  // BEZMAP_CLI_OUTPUT_SUMMARY_H_
