#include "core/map/view.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>
#include <utility>

#include "core/problem/draws.h"

namespace bezmap {
namespace {

constexpr double kHeight = std::numbers::sqrt3 / 2;
// An edge is straight in the chart, and curved here.
constexpr int kEdgePoints = 7;

}  // namespace

Slice Slice::Through(const Vector& weight, Face face) {
  Vector rest = weight;
  rest(face).setZero();
  return {std::move(face), rest};
}

bool Slice::Holds(const Vector& weight) const {
  return (Through(weight, face).rest - rest).lpNorm<1>() <= 1e-9;
}

std::vector<Plane::Kind> Plane::KindsOf(const Problem& problem,
                                        const Slice& slice) {
  if (problem.has_loss() && slice.face[0] == 0)
    return {Kind::kLambdaAlpha, Kind::kTriangle};
  return {Kind::kTriangle};
}

Plane::Plane(const Problem& problem, Slice slice, Kind kind, int resolution,
             const std::vector<Vector>& including)
    : slice_(std::move(slice)),
      kind_(kind),
      lambda_unit_(problem.lambda_unit()) {
  const bool flat = slice_.face.size() == 2;
  y_ = flat ? Vector::Zero(1)
            : Vector(Vector::LinSpaced(resolution, 0,
                                       kind == Kind::kTriangle ? kHeight : 1));
  x_ = Vector::LinSpaced(resolution, 0, 1);
  if (kind == Kind::kTriangle) return;
  double least = kInfinity;
  double most = 0;
  for (const int objective : std::span(slice_.face).subspan(1)) {
    const double top = TopStrength(
        problem, Vector::Unit(problem.objectives() - 1, objective - 1));
    least = std::min(least, problem.lambda_max[objective - 1] *
                                problem.tuning_depth() *
                                UnitRatios(problem)[objective - 1]);
    most = std::max(most, top);
  }
  for (const Vector& weight : including) {
    const double strength =
        weight(std::span(slice_.face).subspan(1)).sum() / weight[0];
    if (!std::isnormal(strength) || !slice_.Holds(weight)) continue;
    least = std::min(least, strength / 2);
    most = std::max(most, strength);
  }
  x_ = Vector::LinSpaced(resolution, std::log10(least * lambda_unit_),
                         std::log10(most * lambda_unit_));
}

std::optional<Vector> Plane::WeightAt(double x, double y) const {
  Eigen::Vector3d shares(1 - x - y / kHeight / 2, x - y / kHeight / 2,
                         y / kHeight);
  if (kind_ == Kind::kLambdaAlpha) {
    const double strength = std::pow(10, x) / lambda_unit_;
    const double alpha = slice_.face.size() == 2 ? 1 : y;
    shares << 1, strength * alpha, strength * (1 - alpha);
  }
  if (shares.minCoeff() < -1e-12) return std::nullopt;
  shares = shares.cwiseMax(0);
  Vector weight = slice_.rest;
  weight(slice_.face) =
      shares.head(slice_.face.size()) / shares.sum() * (1 - slice_.rest.sum());
  return weight;
}

Eigen::Vector2d Plane::Coordinates(const Vector& weight) const {
  if (!slice_.Holds(weight)) return {kUndefined, kUndefined};
  Eigen::Vector3d shares = Eigen::Vector3d::Zero();
  shares.head(slice_.face.size()) =
      weight(slice_.face) / weight(slice_.face).sum();
  if (kind_ == Kind::kTriangle)
    return {shares[1] + shares[2] / 2, shares[2] * kHeight};
  const double penalty = shares[1] + shares[2];
  return {std::log10(penalty / shares[0] * lambda_unit_),
          slice_.face.size() == 2 ? 0 : shares[1] / penalty};
}

Eigen::Vector2d Plane::PointOf(const Vector& weight) const {
  Eigen::Vector2d point = Coordinates(weight);
  point[0] = std::clamp(point[0], x_[0], x_[x_.size() - 1]);
  return point;
}

std::vector<Vector> Plane::LineThrough(const Vector& weight, int axis) const {
  Eigen::Vector2d point = Coordinates(weight);
  std::vector<Vector> line;
  for (const double place : axis == 0 ? x_ : y_) {
    point[axis] = place;
    if (std::optional<Vector> met = WeightAt(point[0], point[1]);
        met && met->allFinite())
      line.push_back(*std::move(met));
  }
  return line;
}

Matrix Plane::TraceMesh(const Map& map, Index most_edges) const {
  if (!map.mesh) return {};
  std::set<int> traced;
  std::vector<double> points;
  const std::vector<Mesh::Node>& nodes = map.mesh->nodes();
  for (const Mesh::Cell& cell : map.mesh->cells()) {
    for (const int middle :
         std::span(cell.nodes).first(map.mesh->nodes_per_cell())) {
      const auto [a, b] = nodes[middle].ends;
      const auto place = [&](double t) {
        return PointOf(
            map.chart.WeightOf((1 - t) * nodes[a].point + t * nodes[b].point));
      };
      if (!cell.is_leaf() || a < 0 ||
          std::ranges::contains(
              std::span(cell.vertices).first(map.mesh->dimension() + 1),
              middle) ||
          std::ssize(traced) >= most_edges || std::isnan(place(0.5)[0]) ||
          !traced.insert(middle).second) {
        continue;
      }
      for (int i = 0; i < kEdgePoints; ++i) {
        const Eigen::Vector2d point =
            place(std::clamp(i / (kEdgePoints - 1.0), 1e-6, 1 - 1e-6));
        points.insert(points.end(), {point[0], point[1]});
      }
      points.insert(points.end(), 2, kUndefined);
    }
  }
  return Eigen::Map<const Matrix>(points.data(), std::ssize(points) / 2, 2);
}

std::vector<int> LeadingOutputs(const Map& map,
                                const std::vector<Answer>& models,
                                Index count) {
  const Problem& problem = *map.problem;
  std::vector<int> order(problem.outputs());
  std::ranges::iota(order, 0);
  if (problem.has_loss()) {
    Random random(0);
    Vector sizes =
        PredictSolutions(
            map, DrawPool(problem, {.tuning = true}, 32, random).weights)
            .cwiseAbs()
            .colwise()
            .mean();
    for (const Answer& answer : models) {
      const Vector& model = answer.solution;
      sizes +=
          problem.data
              ? Vector(model.cwiseAbs().cwiseProduct(problem.data->scales) /
                       problem.data->target_scale)
              : Vector(model.cwiseAbs());
    }
    std::ranges::stable_sort(order, std::greater(),
                             [&](int j) { return sizes[j]; });
  }
  order.resize(std::min(count, problem.outputs()));
  return order;
}

}  // namespace bezmap
