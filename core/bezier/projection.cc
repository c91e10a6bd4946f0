#include "core/bezier/projection.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/base/cholesky.h"
#include "core/base/linear.h"
#include "core/base/parallel.h"
#include "core/bezier/design.h"

namespace bezmap {
namespace {

constexpr int kMaxSteps = 60;
constexpr int kGuesses = 512;

// The Gauss-Newton step that keeps the sum at 1 and stays on `face`.
Vector StepOn(const Face& face, const VectorView& derivatives,
              const Vector& miss, Index vertices) {
  Vector step = Vector::Zero(vertices);
  if (face.size() < 2) return step;
  const Matrix tangents = Tangents(derivatives, vertices, face);
  Matrix normal = RowProducts(tangents);
  normal.diagonal().array() += 1e-12 * normal.trace();
  const std::optional<Cholesky> factor = Cholesky::Factor(normal);
  if (!factor) return step;
  const Vector moves = factor->Solve(-DotRows(tangents, miss));
  for (Index i = 0; i < moves.size(); ++i) step[face[i + 1]] = moves[i];
  step[face[0]] = -moves.sum();
  return step;
}

// The same with the face chosen, and cut short at the simplex's boundary.
Vector Step(const Vector& weight, const VectorView& derivatives,
            const Vector& miss, const Face& allowed) {
  const Index vertices = weight.size();
  const Vector gradient = DotRows(
      Eigen::Map<const Matrix>(derivatives.data(), vertices, miss.size()),
      miss);
  Face face = allowed;
  std::erase_if(face, [&](int m) {
    return weight[m] == 0 && gradient[m] >= gradient.dot(weight);
  });
  Vector step = StepOn(face, derivatives, miss, vertices);
  while (std::erase_if(
             face, [&](int m) { return weight[m] == 0 && step[m] < 0; }) > 0) {
    step = StepOn(face, derivatives, miss, vertices);
  }
  double length = 1;
  for (const int m : face) {
    if (step[m] < 0) length = std::min(length, weight[m] / -step[m]);
  }
  return length * step;
}

// Projects a few targets, whose evaluations share the vector lanes.
void ProjectBatch(const BezierSimplex& derivatives, int degree,
                  const MatrixView& targets, Eigen::Ref<Matrix> weights,
                  std::span<const Face> faces, Eigen::Ref<Vector> squares) {
  const Index vertices = weights.cols();
  const Face whole = WholeFace(vertices);
  std::vector<int> moving(targets.rows());
  std::ranges::iota(moving, 0);
  Matrix trials = weights;
  Matrix slopes(targets.rows(), derivatives.control_points.cols());
  squares.setConstant(kInfinity);
  for (int round = 0; round < kMaxSteps && !moving.empty(); ++round) {
    EvaluatePatches(derivatives.basis, derivatives.control_points,
                    Matrix(trials(moving, Eigen::all)), {},
                    slopes.topRows(std::ssize(moving)));
    std::vector<int> still;
    for (Index row = 0; const int i : moving) {
      const auto slope = slopes.row(row++);
      // By Euler's theorem the derivatives also give the value.
      const Vector miss = SumRows(Eigen::Map<const Matrix>(
                                      slope.data(), vertices, targets.cols()),
                                  trials.row(i)) /
                              degree -
                          targets.row(i).transpose();
      Vector step = (trials.row(i) - weights.row(i)) / 4;
      if (miss.squaredNorm() < squares[i]) {
        squares[i] = miss.squaredNorm();
        weights.row(i) = trials.row(i);
        step =
            Step(weights.row(i), slope, miss, faces.empty() ? whole : faces[i]);
      }
      const Vector trial = weights.row(i).transpose() + step;
      trials.row(i) = (trial.array() > 1e-14).select(trial, 0);
      trials.row(i) /= trials.row(i).sum();
      if (step.lpNorm<Eigen::Infinity>() > 1e-9) still.push_back(i);
    }
    moving = std::move(still);
  }
}

}  // namespace

BezierSimplex Derivatives(const BezierSimplex& simplex) {
  const BernsteinBasis& basis = simplex.basis;
  const Index outputs = simplex.control_points.cols();
  BernsteinBasis lower =
      BernsteinBasis::Create(basis.vertices(), basis.degree() - 1).value();
  Matrix points(lower.size(), basis.vertices() * outputs);
  for (Index k = 0; k < lower.size(); ++k) {
    for (int m = 0; m < basis.vertices(); ++m) {
      std::vector<int> index = lower.indices()[k];
      ++index[m];
      points.row(k).segment(m * outputs, outputs) =
          basis.degree() * simplex.control_points.row(basis.PositionOf(index));
    }
  }
  return {std::move(lower), std::move(points)};
}

Matrix Tangents(const VectorView& derivatives, Index vertices,
                const Face& face) {
  const Eigen::Map<const Matrix> rows(derivatives.data(), vertices,
                                      derivatives.size() / vertices);
  return rows(std::span(face).subspan(1), Eigen::all).rowwise() -
         rows.row(face[0]);
}

Vector Project(const BezierSimplex& simplex, const MatrixView& targets,
               Matrix& weights, const std::vector<Face>& faces) {
  const BezierSimplex derivatives = Derivatives(simplex);
  Vector squares(targets.rows());
  ParallelFor(targets.rows(), 256, [&](Index begin, Index end) {
    const Index count = end - begin;
    ProjectBatch(derivatives, simplex.basis.degree(),
                 targets.middleRows(begin, count),
                 weights.middleRows(begin, count),
                 faces.empty() ? std::span(faces)
                               : std::span(faces).subspan(begin, count),
                 squares.segment(begin, count));
  });
  return squares;
}

Matrix GuessWeights(const BezierSimplex& simplex, const MatrixView& targets) {
  const Matrix guesses =
      MakeDesign({DesignKind::kSobol, simplex.basis.vertices(), kGuesses})
          .value();
  const Matrix values = ValuesAt(simplex, guesses);
  Matrix weights(targets.rows(), guesses.cols());
  for (Index i = 0; i < targets.rows(); ++i) {
    Index best = 0;
    (values.rowwise() - targets.row(i)).rowwise().squaredNorm().minCoeff(&best);
    weights.row(i) = guesses.row(best);
  }
  return weights;
}

}  // namespace bezmap
