#ifndef BEZMAP_IO_CONTROL_POINTS_H_
#define BEZMAP_IO_CONTROL_POINTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/bezier/simplex.h"

// The control-point files of PyTorch-BSF 0.18, which map each multi-index to a
// vector. The extension picks the form: .csv, .tsv, .json, .yml or .yaml.

namespace bezmap {

bool IsControlPointFile(const std::string& path);

// InvalidArgument names an index that is missing, repeated or of another
// degree.
absl::StatusOr<BezierSimplex> ReadControlPoints(const std::string& path);

absl::Status WriteControlPoints(const std::string& path,
                                const BezierSimplex& simplex);

// The positions in `basis` of the indices in a list such as "[[3,0],[0,3]]".
absl::StatusOr<std::vector<int>> ParseIndexList(const std::string& text,
                                                const BernsteinBasis& basis);

}  // namespace bezmap

#endif  // BEZMAP_IO_CONTROL_POINTS_H_
