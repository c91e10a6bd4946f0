#include "core/map/one_simplex.h"

#include <algorithm>
#include <cmath>

#include "core/base/linear.h"
#include "core/base/status.h"
#include "core/bezier/design.h"
#include "core/bezier/fit.h"
#include "core/problem/draws.h"

namespace bezmap {
namespace {

constexpr int kProbes = 2000;

Matrix OutputsAt(const Map& map, const Matrix& weights) {
  const Index first = map.channels.intercept ? 1 : 0;
  Matrix outputs(weights.rows(), first + map.problem->outputs());
  ForEachAnswer(map, weights, [&](Index row, const Answer& answer) {
    outputs(row, 0) = answer.intercept;
    outputs.row(row).tail(answer.solution.size()) = answer.solution;
  });
  return outputs;
}

double MeasureError(const Map& map, const Face& face,
                    const BezierSimplex& simplex) {
  const Problem& problem = *map.problem;
  Random random(1);
  double worst = 0;
  for (const Draw& draw : DrawsOf(problem)) {
    if (!draw.absent.empty() || (draw.tuning && face[0] != 0)) continue;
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
    Vector scales = Vector::Ones(problem.outputs());
    if (problem.data) scales = problem.data->scales;
    if (!problem.has_loss()) scales = InverseScales(truth.colwise().norm());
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
    if (map.mesh || problem.has_loss()) {
      return NotReady(
          "this map is ",
          map.mesh ? "a mesh of many cells" : "not a polynomial in the weights",
          ", which one Bezier simplex cannot hold exactly; `bezmap export "
          "--degree D` "
          "writes the nearest simplex of degree D and reports its error");
    }
    BezierSimplex simplex = Restrict(map.net, face);
    std::vector<Index> columns(problem.outputs());
    std::iota(columns.begin(), columns.end(), 0);
    if (map.channels.intercept)
      columns.insert(columns.begin(),
                     ChannelLayout(problem, map.channels).intercept);
    simplex.control_points = simplex.control_points(Eigen::all, columns).eval();
    return OneSimplex{std::move(simplex)};
  }
  const int vertices = static_cast<int>(face.size());
  const FitOptions options{.degree = degree};
  BEZMAP_RETURN_IF_ERROR(CheckFitOptions(options, vertices, 0));
  // A lattice pins down the corners, which random weights leave loose.
  const int samples = std::max(
      kProbes, 8 * static_cast<int>(BernsteinBasis::SizeOf(vertices, *degree)));
  BEZMAP_ASSIGN_OR_RETURN(
      const Matrix weights,
      MakeDesign({DesignKind::kLattice, vertices, samples}));
  BEZMAP_ASSIGN_OR_RETURN(
      SimplexFit fit,
      FitSimplex(weights, OutputsAt(map, Embed(weights, face, objectives)),
                 options));
  const double error = MeasureError(map, face, fit.simplex);
  return OneSimplex{std::move(fit.simplex), error};
}

}  // namespace bezmap
