#ifndef BEZMAP_CORE_BEZIER_FACES_H_
#define BEZMAP_CORE_BEZIER_FACES_H_

#include <vector>

#include "core/base/matrix.h"

namespace bezmap {

// Some of a simplex's vertices, in ascending order.
using Face = std::vector<int>;

// The face that a weight or a multi-index lies inside.
template <typename Entries>
Face SupportOf(const Entries& entries) {
  Face face;
  for (int m = 0; m < std::ssize(entries); ++m) {
    if (entries[m] != 0) face.push_back(m);
  }
  return face;
}

// The face of all the vertices.
Face WholeFace(Index vertices);

// The faces with `size` of the `vertices`, in lexicographic order.
std::vector<Face> FacesOf(int vertices, int size);

// Weights on a face, given by its own coordinates, as weights on the simplex.
Matrix Embed(const MatrixView& weights, const Face& face, Index vertices);

// Divides each row by its sum, which must be positive.
void ScaleOntoSimplex(Matrix& weights);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_FACES_H_
