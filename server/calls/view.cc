// GetView.
#include "core/map/view.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/map/columns.h"
#include "proto/answers.h"
#include "proto/fields.h"
#include "proto/questions.h"
#include "server/calls/queries.h"

namespace bezmap {
namespace {

// As service.proto promises.
constexpr int kDefaultResolution = 101;
constexpr int kMaxResolution = 200;
constexpr int kMaxSolvedResolution = 41;
// As many curves as a plot can tell apart.
constexpr Index kLeadingOutputs = 12;
// Drawn for each line of the grid. More would hide the map.
constexpr Index kEdges = 40;
constexpr Index kSamples = 30;
// Samples are read whole, so wide ones are read fewer.
constexpr Index kMaxSampleValues = 10'000'000;

absl::StatusOr<Slice> ParseSlice(const Problem& problem,
                                 const v1::GetViewRequest& request) {
  BEZMAP_ASSIGN_OR_RETURN(Face face,
                          FindObjectives(problem, ListOf(request.face())));
  if (face.empty())
    face =
        WholeFace(static_cast<int>(std::min<Index>(problem.objectives(), 3)));
  std::ranges::sort(face);
  if (face.size() < 2 || face.size() > 3)
    return Invalid("face must name two or three objectives");
  const Vector rest = request.rest().empty()
                          ? Vector::Zero(problem.objectives())
                          : Vector(ViewOf(request.rest()));
  if (rest.size() != problem.objectives() || !(rest.array() >= 0).all() ||
      !rest(face).isZero(0) || !(rest.sum() < 1)) {
    return Invalid(
        "rest needs a weight for each objective, 0 for those of the face, and "
        "a sum below 1");
  }
  return Slice{std::move(face), rest};
}

absl::StatusOr<std::vector<Vector>> SampledWeights(Session& session,
                                                   const Map& map, Index most) {
  std::vector<Vector> weights;
  if (!map.problem->weights_known) return weights;
  const Index readable =
      std::min(most, kMaxSampleValues / map.problem->outputs());
  BEZMAP_RETURN_IF_ERROR(session.context().store->ReadSamples(
      session.uid(), "", [&](const StoredSample& stored) {
        weights.push_back(stored.sample->task.weight);
        return std::ssize(weights) < readable;
      }));
  if (!weights.empty()) return weights;
  // A map file has no samples, but knows where most of them were.
  for (const auto& site : map.coverage.sites.rowwise())
    weights.emplace_back(site);
  if (map.mesh && weights.empty()) {
    for (const Mesh::Node& node : map.mesh->nodes())
      weights.push_back(map.chart.WeightOf(node.point));
  }
  weights.resize(std::min<size_t>(weights.size(), most));
  return weights;
}

template <typename Number>
std::string BytesOf(const Matrix& matrix) {
  std::string bytes(matrix.size() * sizeof(Number), '\0');
  Eigen::Map<Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic>>(
      reinterpret_cast<Number*>(bytes.data()), matrix.cols(), matrix.rows()) =
      matrix.transpose().cast<Number>();
  return bytes;
}

// Picks the view's columns out of answers.
class Picker {
 public:
  Picker(const Map& map, const std::vector<int>& leading, v1::View& view)
      : layout_(LayoutOf(map)) {
    const std::vector<std::string> names = layout_.Names();
    const Index first = layout_.FirstOutput();
    for (Index column = 0; column < std::ssize(names); ++column) {
      const Index output = column - first;
      if (output >= 0 && output < map.problem->outputs() &&
          std::ranges::count(leading, output) == 0)
        continue;
      columns_.push_back(column);
      view.add_columns(names[column]);
    }
    for (const int output : leading) view.add_leading(names[first + output]);
    width_ = std::ssize(names);
  }

  Index size() const { return std::ssize(columns_); }

  Vector Pick(const Answer& answer) const {
    Vector row(width_);
    layout_.Write(answer, row.data());
    return row(columns_);
  }

 private:
  ColumnLayout layout_;
  std::vector<Index> columns_;
  Index width_;
};

void Tabulate(const Map& map, const Plane& plane, const Picker& picker,
              v1::View::Plane& message) {
  Assign(plane.x(), message.mutable_x());
  Assign(plane.y(), message.mutable_y());
  Matrix weights(plane.x().size() * plane.y().size(),
                 map.problem->objectives());
  Index count = 0;
  for (const double y : plane.y()) {
    for (const double x : plane.x()) {
      const std::optional<Vector> weight = plane.WeightAt(x, y);
      message.mutable_inside()->push_back(weight ? '\1' : '\0');
      if (weight) weights.row(count++) = *weight;
    }
  }
  Matrix values(count, picker.size());
  ForEachAnswer(
      map, weights.topRows(count),
      [&](Index row, const Answer& answer) {
        values.row(row) = picker.Pick(answer);
      },
      SurveyReading(map, /*needs_folds=*/true));
  message.set_values(BytesOf<double>(values));
}

Matrix PointsOf(const Plane& plane, const std::vector<Vector>& weights) {
  Matrix points(weights.size(), 2);
  for (Index i = 0; i < points.rows(); ++i)
    points.row(i) = plane.PointOf(weights[i]);
  return points;
}

}  // namespace

absl::StatusOr<v1::View> Respond(Session& session,
                                 const v1::GetViewRequest& request,
                                 const Caller& caller) {
  const Problem& problem = *session.spec().problem;
  BEZMAP_ASSIGN_OR_RETURN(const Slice slice, ParseSlice(problem, request));
  int resolution =
      request.resolution() == 0 ? kDefaultResolution : request.resolution();
  if (resolution < 2 || resolution > kMaxResolution)
    return Invalid("resolution must be 2 to ", kMaxResolution);
  const std::shared_ptr<const State> state = session.state();
  BEZMAP_RETURN_IF_ERROR(CheckHasMap(session, *state));
  const Map& map = *state->map;
  if (map.channels.gradient ||
      (map.exact && SurveyReading(map, true) != Reading::kNone))
    resolution = std::min(resolution, kMaxSolvedResolution);

  v1::View view;
  view.set_session(session.name());
  view.set_map_version(state->map_version);
  view.set_outputs(static_cast<int>(problem.outputs()));
  Assign(problem.objective_names, view.mutable_objectives());
  for (const int objective : slice.face)
    view.add_face(problem.objective_names[objective]);
  Assign(slice.rest, view.mutable_rest());
  std::vector<Answer> models;
  std::vector<Vector> weights;
  std::vector<Vector> solutions;
  for (const Rule rule : kRules) {
    const v1::Answer* model = FindModel(state->selected, rule);
    if (model == nullptr || model->weight().empty()) continue;
    view.add_selected()->set_rule(RuleName(rule));
    weights.push_back(models.emplace_back(FromProto(*model)).weight);
    solutions.push_back(models.back().solution);
  }
  const Picker picker(map, LeadingOutputs(map, solutions, kLeadingOutputs),
                      view);
  for (int i = 0; i < view.selected_size(); ++i)
    Assign(picker.Pick(models[i]), view.mutable_selected(i)->mutable_values());

  BEZMAP_ASSIGN_OR_RETURN(const std::vector<Vector> sampled,
                          SampledWeights(session, map, kSamples * resolution));
  for (const Plane::Kind kind : Plane::KindsOf(problem, slice)) {
    BEZMAP_RETURN_IF_ERROR(caller.CheckWaiting());
    const Plane plane(problem, slice, kind, resolution, weights);
    v1::View::Plane& message = *view.add_planes();
    message.set_kind(kind == Plane::Kind::kTriangle
                         ? v1::View::Plane::KIND_TRIANGLE
                         : v1::View::Plane::KIND_LAMBDA_ALPHA);
    Tabulate(map, plane, picker, message);
    message.set_mesh(BytesOf<float>(plane.TraceMesh(map, kEdges * resolution)));
    message.set_samples(BytesOf<float>(PointsOf(plane, sampled)));
    Assign(PointsOf(plane, weights), message.mutable_selected());
  }
  return view;
}

}  // namespace bezmap
