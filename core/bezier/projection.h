#ifndef BEZMAP_CORE_BEZIER_PROJECTION_H_
#define BEZMAP_CORE_BEZIER_PROJECTION_H_

#include <vector>

#include "core/base/matrix.h"
#include "core/bezier/faces.h"
#include "core/bezier/simplex.h"

namespace bezmap {

// The derivatives of a simplex of degree at least 1, side by side: output
// m * outputs + j is the derivative of output j in t_m.
BezierSimplex Derivatives(const BezierSimplex& simplex);

// For each row of `targets`, moves the same row of `weights` to where the
// simplex is locally nearest to it, by Gauss-Newton steps that stay on the
// simplex, and on faces[row] if `faces` is given. Returns the squared
// distances.
Vector Project(const BezierSimplex& simplex, const MatrixView& targets,
               Matrix& weights, const std::vector<Face>& faces = {});

// Weights to start Project from: for each target, the best of a fixed set.
Matrix GuessWeights(const BezierSimplex& simplex, const MatrixView& targets);

// The directions in which a point at `weight` can move on the simplex, from its
// `derivatives` there: a row for each of `face`'s vertices after the first.
Matrix Tangents(const VectorView& derivatives, Index vertices,
                const Face& face);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_PROJECTION_H_
