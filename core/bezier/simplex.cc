#include "core/bezier/simplex.h"

#include <algorithm>
#include <vector>

#include "core/base/kernels.h"
#include "core/base/parallel.h"

namespace bezmap {

namespace {

// The simplex with vertex `moved` pulled a share of the way toward `fixed`.
BezierSimplex MoveVertex(BezierSimplex simplex, int moved, int fixed,
                         double share) {
  const BernsteinBasis& basis = simplex.basis;
  for (int level = 1; level <= basis.degree(); ++level) {
    const Matrix before = simplex.control_points;
    for (Index k = 0; k < basis.size(); ++k) {
      if (basis.indices()[k][moved] < level) continue;
      std::vector<int> neighbour = basis.indices()[k];
      --neighbour[moved];
      ++neighbour[fixed];
      simplex.control_points.row(k) =
          (1 - share) * before.row(k) +
          share * before.row(basis.PositionOf(neighbour));
    }
  }
  return simplex;
}

}  // namespace

void EvaluatePatches(const BernsteinBasis& basis,
                     const MatrixView& control_points, const MatrixView& points,
                     std::span<const int* const> nets,
                     Eigen::Ref<Matrix> values) {
  BernsteinBasis::Block block(basis);
  std::vector<const double*> rows(basis.size());
  for (Index k = 0; k < basis.size(); ++k) {
    rows[k] = control_points.row(k).data();
  }
  for (Index start = 0; start < points.rows(); start += kernels::kBlock) {
    const Index count = std::min(kernels::kBlock, points.rows() - start);
    const double* polynomials = block.Evaluate(points.middleRows(start, count));
    const Index run = nets.empty() ? count : 1;
    for (Index i = 0; i < count; i += run) {
      for (Index k = 0; !nets.empty() && k < basis.size(); ++k) {
        rows[k] = control_points.row(nets[start + i][k]).data();
      }
      kernels::CombineRows(
          polynomials + i, run, rows.data(), basis.size(), values.cols(),
          {values.row(start + i).data(), values.outerStride()});
    }
  }
}

void Evaluate(const BezierSimplex& simplex, const MatrixView& points,
              Eigen::Ref<Matrix> values) {
  // Enough products in a slice to pay for starting a thread.
  const Index blocks =
      1 + (Index{1} << 16) / std::max<Index>(simplex.control_points.size(), 1);
  ParallelFor(points.rows(), blocks * kernels::kBlock,
              [&](Index begin, Index end) {
                EvaluatePatches(simplex.basis, simplex.control_points,
                                points.middleRows(begin, end - begin), {},
                                values.middleRows(begin, end - begin));
              });
}

Matrix ValuesAt(const BezierSimplex& simplex, const MatrixView& points) {
  Matrix values(points.rows(), simplex.control_points.cols());
  Evaluate(simplex, points, values);
  return values;
}

BezierSimplex Elevate(const BezierSimplex& simplex) {
  const BernsteinBasis& low = simplex.basis;
  BernsteinBasis high =
      BernsteinBasis::Create(low.vertices(), low.degree() + 1).value();
  Matrix points = Matrix::Zero(high.size(), simplex.control_points.cols());
  for (Index k = 0; k < low.size(); ++k) {
    for (int m = 0; m < low.vertices(); ++m) {
      std::vector<int> index = low.indices()[k];
      const double share = ++index[m] / static_cast<double>(high.degree());
      points.row(high.PositionOf(index)) +=
          share * simplex.control_points.row(k);
    }
  }
  return {std::move(high), std::move(points)};
}

BezierSimplex Join(BezierSimplex left, BezierSimplex right) {
  while (left.basis.degree() < right.basis.degree()) left = Elevate(left);
  while (right.basis.degree() < left.basis.degree()) right = Elevate(right);
  Matrix both(left.basis.size(),
              left.control_points.cols() + right.control_points.cols());
  both << left.control_points, right.control_points;
  return {std::move(left.basis), std::move(both)};
}

BezierSimplex Restrict(const BezierSimplex& simplex, const Face& face) {
  // Dropping the other coordinates keeps the indices in order.
  std::vector<Index> kept;
  for (Index k = 0; k < simplex.basis.size(); ++k) {
    if (std::ranges::includes(face, SupportOf(simplex.basis.indices()[k])))
      kept.push_back(k);
  }
  return {BernsteinBasis::Create(static_cast<int>(face.size()),
                                 simplex.basis.degree())
              .value(),
          simplex.control_points(kept, Eigen::all)};
}

std::pair<BezierSimplex, BezierSimplex> Split(const BezierSimplex& simplex,
                                              int a, int b, double s) {
  return {MoveVertex(simplex, b, a, 1 - s), MoveVertex(simplex, a, b, s)};
}

}  // namespace bezmap
