#ifndef BEZMAP_CLI_OUTPUT_PREDICTIONS_H_
#define BEZMAP_CLI_OUTPUT_PREDICTIONS_H_

#include "bezmap/v1/service.pb.h"
#include "core/problem/model.h"
#include "io/schema.h"

namespace bezmap {

// These write to standard output.

// As CSV, after the kept columns. A row with a fault has empty predictions.
void PrintPredictions(const Model& model, const FileRows& rows,
                      bool with_header);

void PrintScores(const v1::ScoreResponse& scores);

// As CSV, with a row for the intercept and for each feature, of each linear
// predictor in turn. `scales` are as in a Problem's data, or empty.
void PrintCoefficients(const Model& model, const Vector& scales);

}  // namespace bezmap

#endif  // BEZMAP_CLI_OUTPUT_PREDICTIONS_H_
