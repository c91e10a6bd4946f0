#include "core/map/one_simplex.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status.h"
#include "core/bezier/design.h"
#include "core/bezier/fit.h"
#include "core/map/error_field.h"
#include "core/map/output_scales.h"
#include "core/problem/draws.h"

namespace bezmap {
namespace {

constexpr int kProbes = 2000;

// It pins down the corners, which random weights leave loose.
absl::StatusOr<Matrix> Lattice(int vertices, int degree) {
  return MakeDesign(
      {DesignKind::kLattice, vertices,
       std::max(kProbes, 8 * static_cast<int>(
                                 BernsteinBasis::SizeOf(vertices, degree)))});
}

Matrix OutputsAt(const Map& map, const Matrix& weights) {
  const Index first = map.channels.intercept ? map.problem->predictors() : 0;
  Matrix outputs(weights.rows(), first + map.problem->outputs());
  ForEachAnswer(
      map, weights,
      [&](Index row, const Answer& answer) {
        outputs.row(row).head(first) = answer.intercepts;
        outputs.row(row).tail(answer.solution.size()) = answer.solution;
      },
      Reading::kWithoutFolds);
  return outputs;
}

Vector ScalesOf(const Problem& problem, const Matrix& weights,
                const Matrix& solutions) {
  if (problem.data) return problem.data->scales;
  if (problem.has_loss()) return Vector::Ones(problem.outputs());
  return InverseOutputSizes(
      solutions.colwise().norm(), solutions.rows(), [&](Index i) {
        return std::pair<Vector, Vector>(weights.row(i), solutions.row(i));
      });
}

// Adds the map's own errors on the face to those of the simplex.
absl::Status AddErrors(const Map& map, const Face& face, OneSimplex& one) {
  // Stands for an error that is unknown, which a polynomial cannot.
  constexpr double kUnknownError = 10;
  constexpr int kLevelDegree = 4;
  const Problem& problem = *map.problem;
  const BernsteinBasis& basis = one.simplex.basis;
  BEZMAP_ASSIGN_OR_RETURN(const Matrix weights,
                          Lattice(basis.vertices(), basis.degree()));
  Matrix truth(weights.rows(), problem.outputs());
  Vector squares(weights.rows());
  ForEachAnswer(
      map, Embed(weights, face, problem.objectives()),
      [&](Index row, const Answer& answer) {
        truth.row(row) = answer.solution;
        squares[row] = std::pow(std::min(answer.error, kUnknownError), 2);
      },
      Reading::kWithoutFolds);
  one.map_error = std::sqrt(squares.mean());
  const Vector scales = ScalesOf(problem, weights, truth);
  const Matrix misses =
      ValuesAt(one.simplex, weights).rightCols(problem.outputs()) - truth;
  if (const double size =
          (truth * scales.asDiagonal()).rowwise().squaredNorm().mean();
      size > 0)
    squares += (misses * scales.asDiagonal()).rowwise().squaredNorm() / size;
  absl::StatusOr<BezierSimplex> field =
      FitErrorField(weights, squares, {.degree = basis.degree()}, kLevelDegree);
  if (field.ok()) one.error_field = *std::move(field);
  return absl::OkStatus();
}

double MeasureError(const Map& map, const Face& face,
                    const BezierSimplex& simplex) {
  const Problem& problem = *map.problem;
  Random random(1);
  double worst = 0;
  for (const Draw& draw : DrawsOf(problem)) {
    if (draw.codimension() > 0 || (draw.tuning && face[0] != 0)) continue;
    Matrix weights = !draw.tuning
                         ? random.OnSimplex(kProbes, std::ssize(face))
                         : Matrix(DrawPool(problem, draw, kProbes, random)
                                      .weights(Eigen::all, face));
    ScaleOntoSimplex(weights);
    const Matrix truth =
        OutputsAt(map, Embed(weights, face, problem.objectives()))
            .rightCols(problem.outputs());
    const Matrix misses =
        ValuesAt(simplex, weights).rightCols(problem.outputs()) - truth;
    const Vector scales = ScalesOf(problem, weights, truth);
    const double miss = (misses * scales.asDiagonal()).norm();
    if (miss > 0)
      worst = std::max(worst, miss / (truth * scales.asDiagonal()).norm());
  }
  return worst;
}

}  // namespace

absl::StatusOr<OneSimplex> ToOneSimplex(const Map& map, Face face,
                                        std::optional<int> degree) {
  const Problem& problem = *map.problem;
  const int objectives = static_cast<int>(problem.objectives());
  if (face.empty()) face = WholeFace(objectives);
  if (face.size() < 2) return Invalid("a face needs at least two objectives");
  if (!degree) {
    if (map.mesh || problem.has_loss() || map.objective_model) {
      return NotReady(
          "this map is ",
          map.mesh ? "a mesh of many cells" : "not a polynomial in the weights",
          ", which one Bezier simplex cannot hold exactly; `bezmap export "
          "--degree D` "
          "writes the nearest simplex of degree D and reports its error");
    }
    BezierSimplex simplex = Restrict(map.net, face);
    std::vector<Index> columns(problem.outputs());
    std::ranges::iota(columns, 0);
    if (map.channels.intercept)
      columns.insert(columns.begin(),
                     ChannelLayout(problem, map.channels).intercept);
    simplex.control_points = simplex.control_points(Eigen::all, columns).eval();
    OneSimplex one{std::move(simplex)};
    if (std::ssize(face) < objectives)
      BEZMAP_RETURN_IF_ERROR(AddErrors(map, face, one));
    return one;
  }
  const int vertices = static_cast<int>(face.size());
  const FitOptions options{.degree = degree};
  BEZMAP_RETURN_IF_ERROR(CheckFitOptions(options, vertices, 0));
  BEZMAP_ASSIGN_OR_RETURN(const Matrix weights, Lattice(vertices, *degree));
  BEZMAP_ASSIGN_OR_RETURN(
      SimplexFit fit,
      FitSimplex(weights, OutputsAt(map, Embed(weights, face, objectives)),
                 options));
  const double error = MeasureError(map, face, fit.simplex);
  OneSimplex one{std::move(fit.simplex), error};
  BEZMAP_RETURN_IF_ERROR(AddErrors(map, face, one));
  return one;
}

}  // namespace bezmap
