#include "core/bezier/unknown_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/base/cholesky.h"
#include "core/base/linear.h"
#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/status.h"
#include "core/bezier/enclosure.h"
#include "core/bezier/projection.h"
#include "core/bezier/sliding.h"

namespace bezmap {
namespace {

constexpr int kFolds = 5;
// Points enough to choose a degree by.
constexpr int kMaxValidated = 600;
constexpr int kMaxAlternations = 200;
// Free weights let a higher degree chase noise, so it must gain this much.
constexpr double kWorthwhile = 0.85;
// A curved fit may stray from its points this much more than the linear one.
constexpr double kMostExcursion = 1.5;

// The corners of a cloud: each is the farthest from the span of those before.
Matrix ExtremePoints(const Matrix& values, int vertices) {
  Matrix corners(vertices, values.cols());
  Index best = 0;
  if (values.cols() == vertices) {
    for (int m = 0; m < vertices; ++m) {
      // Ties, as along a front's edge, go to the point that is best overall.
      (values.col(m) + 1e-9 * values.rowwise().sum()).minCoeff(&best);
      corners.row(m) = values.row(best);
    }
    // Where an objective is least on a whole edge, the corners may coincide.
    const Matrix edges =
        corners.bottomRows(vertices - 1).rowwise() - corners.row(0);
    Matrix spread = RowProducts(edges);
    spread.diagonal().array() -= 0.02 * spread.diagonal().maxCoeff();
    if (Cholesky::Factor(spread)) return corners;
  }
  Matrix rest = values.rowwise() - values.colwise().mean();
  for (int m = 0; m < vertices; ++m) {
    rest.rowwise().squaredNorm().maxCoeff(&best);
    corners.row(m) = values.row(best);
    const Vector direction = rest.row(best).normalized();
    if (m == 0) rest = values.rowwise() - corners.row(0);
    if (m > 0) rest -= DotRows(rest, direction) * direction.transpose();
  }
  return corners;
}

// For each point, the smallest face in whose objectives no other
// point dominates it; the whole simplex if there is none of up to `largest`
// vertices.
// Of several, the one that holds most of its row of `weights`.
std::vector<Face> ParetoFaces(const Matrix& values, const Matrix& weights,
                              int largest) {
  const int vertices = static_cast<int>(values.cols());
  std::vector<Face> faces(values.rows(), WholeFace(vertices));
  for (int size = std::min(largest, vertices - 1); size >= 1; --size) {
    for (const Face& face : FacesOf(vertices, size)) {
      const Matrix part = values(Eigen::all, face);
      for (Index i = 0; i < part.rows(); ++i) {
        if (face.size() == faces[i].size() &&
            weights(i, face).sum() <= weights(i, faces[i]).sum())
          continue;
        const auto dominates = [&](const auto& other) {
          return (other.array() <= part.row(i).array()).all() &&
                 other != part.row(i);
        };
        if (std::none_of(part.rowwise().begin(), part.rowwise().end(),
                         dominates))
          faces[i] = face;
      }
    }
  }
  return faces;
}

// A fit to some points, on the scale of their importance, a degree at a time.
class Cloud {
 public:
  Cloud(Matrix values, int vertices, const FitOptions& options)
      : values_(std::move(values)),
        options_(options),
        simplex_{BernsteinBasis::Create(vertices, 1).value(),
                 ExtremePoints(values_, vertices)} {
    if (options.initial.size() > 0) {
      StartFrom(
          {BernsteinBasis::Create(vertices, options.degree.value_or(1)).value(),
           options.initial});
    } else {
      weights_ = Matrix::Constant(values_.rows(), vertices, 1.0 / vertices);
    }
  }

  void StartFrom(BezierSimplex simplex) {
    simplex_ = std::move(simplex);
    weights_ = GuessWeights(simplex_, values_);
  }

  // Goes on from the fit of a lower degree. That may have bent into a shape
  // that leads nowhere, so a fresh start from the linear fit's weights
  // competes.
  absl::Status Fit(int degree) {
    options_.degree = degree;
    if (options_.method == FitMethod::kInductiveSkeleton ||
        !options_.frozen.empty() || options_.smoothness > 0) {
      return Alternate();
    }
    Project(simplex_, values_, weights_);
    double least = kInfinity;
    for (Matrix weights : {weights_, first_weights_}) {
      if (weights.size() == 0) continue;
      BEZMAP_ASSIGN_OR_RETURN(SimplexFit fit,
                              FitSimplex(weights, values_, options_));
      Slide(values_, most_excursion_, fit.simplex, weights);
      const double total = Project(fit.simplex, values_, weights).sum();
      if (total >= least || Excursion(fit.simplex, values_) > most_excursion_)
        continue;
      least = total;
      simplex_ = std::move(fit.simplex);
      weights_ = std::move(weights);
    }
    while (simplex_.basis.degree() < degree) simplex_ = Elevate(simplex_);
    if (std::isinf(least)) return absl::OkStatus();
    // Any domain that holds the weights gives the same surface, but for its
    // rim.
    weights_ = Enclose(weights_);
    if (auto fit = FitSimplex(weights_, values_, options_); fit.ok())
      simplex_ = std::move(fit->simplex);
    if (first_weights_.size() == 0) {
      first_weights_ = weights_;
      most_excursion_ = kMostExcursion * Excursion(simplex_, values_);
    }
    return absl::OkStatus();
  }

  absl::Status FitUpTo(int degree) {
    for (int lower = simplex_.basis.degree(); lower <= degree; ++lower) {
      BEZMAP_RETURN_IF_ERROR(Fit(lower));
    }
    return absl::OkStatus();
  }

  const BezierSimplex& simplex() const { return simplex_; }

  Vector SquaredDistances(const Matrix& points) const {
    Matrix weights = GuessWeights(simplex_, points);
    return Project(simplex_, points, weights);
  }

 private:
  // Far slower to converge than sliding, but it keeps to any options.
  absl::Status Alternate() {
    if (options_.method == FitMethod::kInductiveSkeleton) {
      Project(simplex_, values_, weights_);
      faces_ = ParetoFaces(values_, weights_, options_.degree.value_or(1));
    }
    KeepInsideFaces();
    double previous = Project(simplex_, values_, weights_, faces_).sum();
    for (int round = 0; round < kMaxAlternations; ++round) {
      KeepInsideFaces();
      BEZMAP_ASSIGN_OR_RETURN(SimplexFit fit,
                              FitSimplex(weights_, values_, options_));
      simplex_ = std::move(fit.simplex);
      const double total = Project(simplex_, values_, weights_, faces_).sum();
      if (round > 0 && std::abs(total - previous) <= 1e-4 * previous) break;
      previous = total;
    }
    return absl::OkStatus();
  }

  // The skeleton tells a sample's face by which of its weights are zero.
  void KeepInsideFaces() {
    for (Index i = 0; i < std::ssize(faces_); ++i) {
      const Matrix inside = weights_(i, faces_[i]).cwiseMax(1e-9);
      weights_.row(i) =
          Embed(inside / inside.sum(), faces_[i], weights_.cols());
    }
  }

  Matrix values_;
  FitOptions options_;
  BezierSimplex simplex_;
  Matrix weights_;
  Matrix first_weights_;
  double most_excursion_ = kInfinity;
  std::vector<Face> faces_;
};

struct Validation {
  int degree = 1;
  double mean_distance = kInfinity;
  double mean_square = kInfinity;
};

// The options' degree, or else the best, with its held-out distances.
Validation Validate(const Matrix& values, int vertices,
                    const FitOptions& options) {
  std::vector<Cloud> clouds;
  std::vector<Matrix> held;
  for (int fold = 0; fold < kFolds; ++fold) {
    std::vector<int> kept(values.rows());
    std::ranges::iota(kept, 0);
    std::erase_if(kept, [&](int i) { return i % kFolds == fold; });
    clouds.emplace_back(values(kept, Eigen::all), vertices, options);
    held.emplace_back(
        values(Eigen::seq(fold, Eigen::last, kFolds), Eigen::all));
  }
  Validation best{options.degree.value_or(1)};
  // Curves are cheap, and may need many degrees before they follow any detail.
  const int patience = vertices == 2 ? 12 : 3;
  const int last = options.degree.value_or(options.max_degree);
  for (int degree = clouds[0].simplex().basis.degree(); degree <= last;
       ++degree) {
    // Each point spends some of its outputs on finding its own weight.
    if (!options.degree &&
        (degree > best.degree + patience || !IsWorthTrying(vertices, degree) ||
         (degree > 1 && 3 * BernsteinBasis::SizeOf(vertices, degree) >
                            static_cast<double>(values.rows())))) {
      break;
    }
    Vector squares = Vector::Constant(values.rows(), kInfinity);
    ParallelFor(kFolds, 1, [&](Index fold, Index /*end*/) {
      if (!clouds[fold].Fit(degree).ok()) return;
      squares(Eigen::seq(fold, Eigen::last, kFolds)) =
          clouds[fold].SquaredDistances(held[fold]);
    });
    // Means of distances, since a few points beyond the edges rule the squares.
    const Validation now{degree, squares.cwiseSqrt().mean(), squares.mean()};
    if (options.degree || now.mean_distance < kWorthwhile * best.mean_distance)
      best = now;
  }
  return best;
}

}  // namespace

absl::StatusOr<CloudFit> FitCloud(const MatrixView& values, int vertices,
                                  const FitOptions& options,
                                  const Vector& importance) {
  BEZMAP_RETURN_IF_ERROR(CheckFitOptions(options, vertices, values.cols()));
  if (options.degree == 0)
    return Invalid("without weights, the degree must be at least 1");
  if (vertices > values.cols() + 1) {
    return Invalid(vertices, " objectives cannot be told apart in ",
                   values.cols(), " outputs");
  }
  if (options.method == FitMethod::kInductiveSkeleton &&
      vertices != values.cols()) {
    return Invalid(
        "without weights, the inductive skeleton needs a Pareto front: "
        "an output for each objective");
  }
  const int least = std::max(kFolds, 2 * vertices);
  if (values.rows() < least) {
    return NotReady("a fit without weights needs at least ", least,
                    " points, and has ", values.rows());
  }
  const Eigen::RowVectorXd centre = values.colwise().mean();
  const auto rescale = [&](const MatrixView& rows) -> Matrix {
    return (rows.rowwise() - centre) * importance.asDiagonal();
  };
  const Matrix scaled = rescale(values);
  FitOptions own = options;
  if (own.initial.size() > 0) own.initial = rescale(options.initial);

  std::vector<int> order =
      Random(0).Permutation(static_cast<int>(values.rows()));
  order.resize(std::min<size_t>(order.size(), kMaxValidated));
  const Matrix some = scaled(order, Eigen::all);
  const Validation validation = Validate(some, vertices, own);
  Cloud cloud(some, vertices, own);
  BEZMAP_RETURN_IF_ERROR(cloud.FitUpTo(validation.degree));
  if (some.rows() < scaled.rows()) {
    const BezierSimplex start = cloud.simplex();
    cloud = Cloud(scaled, vertices, own);
    cloud.StartFrom(start);
    BEZMAP_RETURN_IF_ERROR(cloud.Fit(validation.degree));
  }
  CloudFit fit{cloud.simplex(), validation.mean_square};
  Matrix& points = fit.simplex.control_points;
  points = (points * importance.cwiseInverse().asDiagonal()).rowwise() + centre;
  for (const int k : options.frozen) points.row(k) = options.initial.row(k);
  return fit;
}

}  // namespace bezmap
