#include "core/bezier/faces.h"

#include <algorithm>
#include <numeric>

namespace bezmap {

Face WholeFace(Index vertices) {
  Face face(vertices);
  std::ranges::iota(face, 0);
  return face;
}

std::vector<Face> FacesOf(int vertices, int size) {
  std::vector<int> chosen(vertices);
  std::fill_n(chosen.begin(), size, 1);
  std::vector<Face> faces = {SupportOf(chosen)};
  while (std::ranges::prev_permutation(chosen).found)
    faces.push_back(SupportOf(chosen));
  return faces;
}

Matrix Embed(const MatrixView& weights, const Face& face, Index vertices) {
  Matrix embedded = Matrix::Zero(weights.rows(), vertices);
  embedded(Eigen::all, face) = weights;
  return embedded;
}

void ScaleOntoSimplex(Matrix& weights) {
  weights.array().colwise() /= weights.rowwise().sum().eval().array();
}

}  // namespace bezmap
