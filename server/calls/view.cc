// GetView.
#include "core/map/view.h"

#include <algorithm>
#include <utility>
#include <vector>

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
constexpr int kDefaultLeading = 12;
constexpr int kMaxOutputsNamed = 64;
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

// The outputs to tabulate: the leading ones, and then those that were named.
absl::StatusOr<std::vector<int>> ChooseOutputs(
    const Map& map, const std::vector<Answer>& models,
    const v1::GetViewRequest& request, v1::View& view) {
  if (request.leading() < 0 ||
      std::max(request.leading(), request.outputs_size()) > kMaxOutputsNamed)
    return Invalid("leading and outputs may each ask for up to ",
                   kMaxOutputsNamed, " outputs");
  std::vector<int> outputs = LeadingOutputs(
      map, models,
      request.leading() == 0 ? kDefaultLeading : request.leading());
  const ColumnLayout layout = LayoutOf(map);
  const std::vector<std::string> columns = layout.Names();
  for (const int output : outputs)
    view.add_leading(columns[layout.FirstOutput() + output]);
  const std::vector<std::string>& names = map.problem->output_names;
  for (const std::string& name : request.outputs()) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) return Invalid("there is no output '", name, "'");
    outputs.push_back(static_cast<int>(found - names.begin()));
  }
  return outputs;
}

// The first samples on the slice, and those without a weight. Where a map file
// does not know a sample's weight or its solution, that is empty.
absl::StatusOr<std::vector<Answer>> ReadSamples(Session& session,
                                                const Map& map,
                                                const Slice& slice,
                                                Index most) {
  const Problem& problem = *map.problem;
  std::vector<Answer> samples;
  Index seen = 0;
  const auto keep = [&](Answer sample) {
    ++seen;
    if (std::ssize(samples) < most &&
        (sample.weight.size() == 0 || slice.Holds(sample.weight)))
      samples.push_back(std::move(sample));
  };
  BEZMAP_RETURN_IF_ERROR(session.context().store->ReadSamples(
      session.uid(), "", [&](const StoredSample& stored) {
        const Sample& sample = *stored.sample;
        keep(problem.has_loss() ? Answer{.weight = sample.task.weight}
                                : AnswerOf(problem, sample));
        return seen < std::min(most, kMaxSampleValues / problem.outputs());
      }));
  if (seen > 0) return samples;
  // A map file has no samples, but knows where most of them were.
  const Coverage& coverage = map.coverage;
  for (const auto& site : coverage.sites.rowwise()) {
    keep(coverage.scales.size() == 0
             ? Answer{.weight = site}
             : Answer{.solution =
                          site.transpose().cwiseQuotient(coverage.scales)});
  }
  if (map.mesh && seen == 0) {
    for (const Mesh::Node& node : map.mesh->nodes())
      keep({.weight = map.chart.WeightOf(node.point)});
  }
  return samples;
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
  Picker(const Map& map, const std::vector<int>& outputs, v1::View& view)
      : layout_(LayoutOf(map)) {
    const std::vector<std::string> names = layout_.Names();
    const Index first = layout_.FirstOutput();
    for (Index column = 0; column < std::ssize(names); ++column) {
      const Index output = column - first;
      if (output >= 0 && output < map.problem->outputs() &&
          !std::ranges::contains(outputs, output))
        continue;
      columns_.push_back(column);
      view.add_columns(names[column]);
    }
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

// The map's answers at `weights`, as a row of doubles for each.
std::string Tabulate(const Map& map, const std::vector<Vector>& weights,
                     const Picker& picker) {
  Matrix rows(weights.size(), map.problem->objectives());
  for (Index i = 0; i < rows.rows(); ++i) rows.row(i) = weights[i];
  Matrix values(rows.rows(), picker.size());
  ForEachAnswer(
      map, rows,
      [&](Index row, const Answer& answer) {
        values.row(row) = picker.Pick(answer);
      },
      SurveyReading(map, /*needs_folds=*/true));
  return BytesOf<double>(values);
}

void AddGrid(const Map& map, const Plane& plane, const Picker& picker,
             v1::View::Plane& message) {
  std::vector<Vector> weights;
  for (const double y : plane.y()) {
    for (const double x : plane.x()) {
      std::optional<Vector> weight = plane.WeightAt(x, y);
      message.mutable_inside()->push_back(weight ? '\1' : '\0');
      if (weight) weights.push_back(*std::move(weight));
    }
  }
  message.set_values(Tabulate(map, weights, picker));
}

void AddCross(const Map& map, const Plane& plane, const Vector& weight,
              const Picker& picker, v1::View::Plane& message) {
  v1::View::Cross& cross = *message.add_crosses();
  Assign(weight, cross.mutable_weight());
  cross.set_along_x(Tabulate(map, plane.LineThrough(weight, 0), picker));
  cross.set_along_y(Tabulate(map, plane.LineThrough(weight, 1), picker));
}

// Of those of the answers that have a weight.
Matrix PointsOf(const Plane& plane, const std::vector<Answer>& answers) {
  Matrix points(answers.size(), 2);
  Index count = 0;
  for (const Answer& answer : answers) {
    if (answer.weight.size() > 0)
      points.row(count++) = plane.PointOf(answer.weight);
  }
  return points.topRows(count);
}

// Of those of the answers that have a solution.
Matrix RowsOf(const Picker& picker, const std::vector<Answer>& answers) {
  Matrix rows(answers.size(), picker.size());
  Index count = 0;
  for (const Answer& answer : answers) {
    if (answer.solution.size() > 0) rows.row(count++) = picker.Pick(answer);
  }
  return rows.topRows(count);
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
  const Vector through = ViewOf(request.through());
  const bool whole = through.size() == 0;
  if (!whole) {
    BEZMAP_RETURN_IF_ERROR(CheckWeight(problem, through));
    if (!slice.Holds(through)) return Invalid("through is not on the slice");
  }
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
  view.set_lambda_unit(problem.lambda_unit());
  std::vector<Answer> models;
  std::vector<Vector> weights;
  for (const Rule rule : kRules) {
    const v1::Answer* model = FindModel(state->selected, rule);
    if (model == nullptr || model->weight().empty()) continue;
    view.add_selected()->set_rule(RuleName(rule));
    weights.push_back(models.emplace_back(FromProto(*model)).weight);
  }
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<int> outputs,
                          ChooseOutputs(map, models, request, view));
  const Picker picker(map, outputs, view);
  // Two planes, each as a matrix and as bytes.
  BEZMAP_RETURN_IF_ERROR(caller.Reserve(4 * sizeof(double) * picker.size() *
                                        resolution * (whole ? resolution : 2)));
  for (int i = 0; i < view.selected_size(); ++i)
    Assign(picker.Pick(models[i]), view.mutable_selected(i)->mutable_values());

  std::vector<Answer> samples;
  if (whole) {
    BEZMAP_ASSIGN_OR_RETURN(
        samples, ReadSamples(session, map, slice, kSamples * resolution));
    view.set_sample_values(BytesOf<double>(RowsOf(picker, samples)));
  }
  for (const Plane::Kind kind : Plane::KindsOf(problem, slice)) {
    BEZMAP_RETURN_IF_ERROR(caller.CheckWaiting());
    const Plane plane(problem, slice, kind, resolution, weights);
    v1::View::Plane& message = *view.add_planes();
    message.set_kind(kind == Plane::Kind::kTriangle
                         ? v1::View::Plane::KIND_TRIANGLE
                         : v1::View::Plane::KIND_LAMBDA_ALPHA);
    Assign(plane.x(), message.mutable_x());
    Assign(plane.y(), message.mutable_y());
    Assign(PointsOf(plane, models), message.mutable_selected());
    for (const Vector& weight : whole ? weights : std::vector{through}) {
      if (slice.Holds(weight)) AddCross(map, plane, weight, picker, message);
    }
    if (!whole) continue;
    AddGrid(map, plane, picker, message);
    message.set_mesh(BytesOf<float>(plane.TraceMesh(map, kEdges * resolution)));
    message.set_samples(BytesOf<float>(PointsOf(plane, samples)));
  }
  return view;
}

}  // namespace bezmap
