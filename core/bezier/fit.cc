#include "core/bezier/fit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/bezier/design_matrix.h"
#include "core/bezier/least_squares.h"

namespace bezmap {
namespace {

constexpr double kMaxDesignEntries = 3e8;
constexpr double kMaxFittedSize = 5000;

// How many samples are exact copies of each, itself included.
Vector CountCopies(const MatrixView& points, const MatrixView& values) {
  const auto less = [&](int a, int b) {
    if (points.row(a) != points.row(b)) {
      return std::ranges::lexicographical_compare(points.row(a), points.row(b));
    }
    return std::ranges::lexicographical_compare(values.row(a), values.row(b));
  };
  // Keys beside their rows sort without looking far away.
  std::vector<std::pair<double, int>> order(points.rows());
  for (int i = 0; i < points.rows(); ++i) order[i] = {points(i, 0), i};
  std::ranges::sort(order, [&](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : less(a.second, b.second);
  });
  Vector copies(points.rows());
  for (auto run = order.begin(); run != order.end();) {
    const auto end = std::find_if(run + 1, order.end(), [&](const auto& next) {
      return less(run->second, next.second);
    });
    for (const auto count = static_cast<double>(end - run); run != end; ++run) {
      copies[run->second] = count;
    }
  }
  return copies;
}

// A row for each pair of indices that differ by moving one unit.
Matrix NeighbourDifferences(const BernsteinBasis& basis) {
  std::vector<std::pair<Index, Index>> pairs;
  for (Index k = 0; k < basis.size(); ++k) {
    std::vector<int> index = basis.indices()[k];
    for (int from = 0; from < basis.vertices(); ++from) {
      for (int to = from + 1; index[from] > 0 && to < basis.vertices(); ++to) {
        --index[from];
        ++index[to];
        pairs.emplace_back(k, basis.PositionOf(index));
        ++index[from];
        --index[to];
      }
    }
  }
  Matrix differences = Matrix::Zero(std::ssize(pairs), basis.size());
  for (Index row = 0; const auto& [first, second] : pairs) {
    differences(row, first) = 1;
    differences(row++, second) = -1;
  }
  return differences;
}

// Fits one degree, a set of control points at a time.
class Fitter {
 public:
  Fitter(const BernsteinBasis& basis, const MatrixView& points,
         const MatrixView& values, const Vector& copies, const Vector& weights,
         const FitOptions& options)
      : points_(points),
        values_(values),
        copies_(copies),
        weights_(weights),
        options_(options),
        fit_{{basis, Matrix::Zero(basis.size(), values.cols())},
             Vector::Zero(values.cols()),
             Vector::Ones(values.rows())} {
    for (const int k : options.frozen) {
      fit_.simplex.control_points.row(k) = options.initial.row(k);
    }
  }

  absl::StatusOr<SimplexFit> AllAtOnce() && {
    const BernsteinBasis& basis = fit_.simplex.basis;
    std::vector<int> free(basis.size());
    std::ranges::iota(free, 0);
    RemoveFrozen(free);
    std::vector<int> all(values_.rows());
    std::ranges::iota(all, 0);
    if (Solve(all, values_, free, /*may_interpolate=*/false)) return Finish();
    if (values_.rows() < std::ssize(free)) {
      return NotReady("a fit of degree ", basis.degree(), " needs at least ",
                      free.size(), " samples, and has ", values_.rows());
    }
    return NotReady(
        "the weights do not fix all ", free.size(),
        " control points of degree ", basis.degree(),
        "; add samples away from the face or the few places that they share");
  }

  absl::StatusOr<SimplexFit> InductiveSkeleton() && {
    const BernsteinBasis& basis = fit_.simplex.basis;
    struct Members {
      std::vector<int> samples;
      std::vector<int> control_points;
    };
    // Smaller faces come first.
    std::map<std::pair<size_t, Face>, Members> faces;
    const auto members = [&](const Face& face) -> Members& {
      return faces[{face.size(), face}];
    };
    for (int k = 0; k < basis.size(); ++k) {
      members(SupportOf(basis.indices()[k])).control_points.push_back(k);
    }
    for (int i = 0; i < points_.rows(); ++i) {
      members(SupportOf(points_.row(i))).samples.push_back(i);
    }
    for (auto& [key, on_face] : faces) {
      RemoveFrozen(on_face.control_points);
      // A vertex is commonly solved just once.
      if (Solve(on_face.samples, Matrix(values_(on_face.samples, Eigen::all)),
                on_face.control_points, key.first == 1))
        continue;
      Face numbers = key.second;
      for (int& vertex : numbers) ++vertex;
      return NotReady(
          "the inductive skeleton of degree ", basis.degree(), " needs ",
          on_face.control_points.size(),
          " well-spread samples whose weight is positive for objectives ",
          absl::StrJoin(numbers, ", "), " alone, and has ",
          on_face.samples.size());
    }
    return Finish();
  }

 private:
  void RemoveFrozen(std::vector<int>& control_points) const {
    std::erase_if(control_points, [&](int k) {
      return std::ranges::contains(options_.frozen, k);
    });
  }

  // The weighted basis at these samples, which must outlive it.
  DesignMatrix DesignOf(const std::vector<int>& samples) const {
    return {std::ssize(samples), fit_.simplex.basis.size(),
            [this, &samples](Index first, Index count) {
              const auto own = std::span(samples).subspan(first, count);
              Matrix rows =
                  fit_.simplex.basis.Evaluate(Matrix(points_(own, Eigen::all)));
              if (weights_.size() > 0)
                rows.array().colwise() *= Vector(weights_(own)).array();
              return rows;
            }};
  }

  // Fits the `free` control points to the `values` of these `samples`. False if
  // they do not fix them.
  bool Solve(const std::vector<int>& samples, const MatrixView& values,
             const std::vector<int>& free, bool may_interpolate) {
    const DesignMatrix design = DesignOf(samples);
    Matrix& control_points = fit_.simplex.control_points;
    const std::optional<LeastSquares> solved =
        options_.smoothness == 0 && std::ssize(free) == design.cols()
            ? SolveLeastSquares(design, values)
            : SolveConstrained(design, values, free);
    if (!solved) return false;
    control_points(free, Eigen::all) = solved->solution;
    // Leaving a sample out divides its residual by one minus its leverage.
    const Eigen::ArrayXd slack =
        1 - copies_(samples).array() *
                solved->leverages.head(design.rows()).array();
    fit_.slack(samples) = (slack > 1e-9).select(slack, 0);
    held_out_ += (slack > 1e-9).count();
    fit_.held_out_squares +=
        ResidualSquares(design, control_points, values,
                        (slack > 1e-9).select(slack.square().inverse(), 0));
    if (!may_interpolate && !(slack > 1e-9).all())
      fit_.held_out_squares.setConstant(kInfinity);
    return true;
  }

  // With the other control points as they are, and the smoothness term.
  std::optional<LeastSquares> SolveConstrained(
      const DesignMatrix& design, const MatrixView& values,
      const std::vector<int>& free) const {
    Matrix penalty(0, design.cols());
    if (options_.smoothness > 0) {
      penalty =
          NeighbourDifferences(fit_.simplex.basis) *
          std::sqrt(options_.smoothness * static_cast<double>(values_.size()));
    }
    // The penalty's rows follow those of the samples.
    const auto stacked = [&](Index first, Index count) {
      const Index upper = std::clamp<Index>(design.rows() - first, 0, count);
      return Stack(design.Rows(first, upper),
                   penalty.middleRows(std::max<Index>(first - design.rows(), 0),
                                      count - upper));
    };
    const Index rows = design.rows() + penalty.rows();
    const Matrix targets =
        Residuals({rows, design.cols(), stacked}, fit_.simplex.control_points,
                  Stack(values, Matrix::Zero(penalty.rows(), values.cols())));
    return SolveLeastSquares(
        {rows, std::ssize(free),
         [&](Index first, Index count) {
           return Matrix(stacked(first, count)(Eigen::all, free));
         }},
        targets);
  }

  static Matrix Stack(const MatrixView& top, const MatrixView& bottom) {
    Matrix both(top.rows() + bottom.rows(), top.cols());
    both.topRows(top.rows()) = top;
    both.bottomRows(bottom.rows()) = bottom;
    return both;
  }

  SimplexFit Finish() {
    if (held_out_ == 0) fit_.held_out_squares.setConstant(kInfinity);
    fit_.held_out_squares /= static_cast<double>(std::max<Index>(held_out_, 1));
    return std::move(fit_);
  }

  const MatrixView& points_;
  const MatrixView& values_;
  const Vector& copies_;
  const Vector& weights_;
  const FitOptions& options_;
  SimplexFit fit_;
  Index held_out_ = 0;
};

absl::StatusOr<SimplexFit> FitDegree(const MatrixView& points,
                                     const MatrixView& values,
                                     const Vector& copies,
                                     const Vector& weights,
                                     const FitOptions& options, int degree) {
  BEZMAP_ASSIGN_OR_RETURN(
      const BernsteinBasis basis,
      BernsteinBasis::Create(static_cast<int>(points.cols()), degree));
  const Index pairs =
      options.smoothness > 0 ? basis.size() * degree * points.cols() / 2 : 0;
  if (static_cast<double>((points.rows() + pairs) * basis.size()) >
      kMaxDesignEntries) {
    return Invalid(
        points.rows(), " samples and ", basis.size(),
        " control points are too many for one fit; lower the degree");
  }
  Fitter fitter(basis, points, values, copies, weights, options);
  return options.method == FitMethod::kAllAtOnce
             ? std::move(fitter).AllAtOnce()
             : std::move(fitter).InductiveSkeleton();
}

}  // namespace

const char* MethodName(FitMethod method) {
  return method == FitMethod::kAllAtOnce ? "all-at-once" : "inductive-skeleton";
}

bool IsWorthTrying(int vertices, int degree) {
  return BernsteinBasis::SizeOf(vertices, degree) <= 1000;
}

absl::Status CheckFitOptions(const FitOptions& options, Index vertices,
                             Index outputs) {
  if (!(options.smoothness >= 0 && options.smoothness < 1e100)) {
    return Invalid("the smoothness weight is ", options.smoothness,
                   " but must be at least 0");
  }
  const bool skeleton = options.method == FitMethod::kInductiveSkeleton;
  if (skeleton && (options.smoothness > 0 || options.degree == 0)) {
    return Invalid(
        "the inductive skeleton takes no smoothness weight, and a degree of at "
        "least 1");
  }
  Index size = 0;
  if (options.degree) {
    BEZMAP_ASSIGN_OR_RETURN(
        const BernsteinBasis basis,
        BernsteinBasis::Create(static_cast<int>(vertices), *options.degree));
    size = basis.size();
  }
  if (static_cast<double>(size) > kMaxFittedSize) {
    return Invalid("a fit may have ", kMaxFittedSize,
                   " control points, and this has ", size);
  }
  const Matrix& initial = options.initial;
  if (initial.size() > 0 &&
      (initial.rows() != size || initial.cols() != outputs ||
       !initial.allFinite())) {
    return Invalid("the initial control points must be ", size, " rows of ",
                   outputs,
                   " finite values, for the fit's degree and objectives");
  }
  for (const int k : options.frozen) {
    if (k < 0 || k >= initial.rows())
      return Invalid("a frozen control point has no initial value");
  }
  return absl::OkStatus();
}

absl::StatusOr<SimplexFit> FitSimplex(const MatrixView& points,
                                      const MatrixView& values,
                                      const FitOptions& options,
                                      const Vector& importance,
                                      const Vector& weights) {
  if (points.rows() != values.rows()) {
    return Invalid("there are ", points.rows(), " weights but ", values.rows(),
                   " solutions");
  }
  BEZMAP_RETURN_IF_ERROR(
      CheckFitOptions(options, points.cols(), values.cols()));
  const Vector copies = CountCopies(points, values);
  const Matrix scaled =
      weights.size() > 0 ? Matrix(weights.asDiagonal() * values) : Matrix();
  const MatrixView targets = weights.size() > 0 ? MatrixView(scaled) : values;
  BEZMAP_ASSIGN_OR_RETURN(SimplexFit best,
                          FitDegree(points, targets, copies, weights, options,
                                    options.degree.value_or(1)));
  if (options.degree) return best;

  const auto score = [&](const Vector& squares) {
    return importance.size() == 0 ? squares.sum()
                                  : squares.dot(importance.cwiseAbs2());
  };
  // Errors this small are rounding, which a higher degree cannot lower.
  const double rounding =
      1e-26 * score(targets.array().square().colwise().mean());
  // Symmetric problems gain at every other degree only, so look past one.
  for (int degree = 2; degree <= std::min(options.max_degree,
                                          best.simplex.basis.degree() + 3) &&
                       score(best.held_out_squares) > rounding &&
                       IsWorthTrying(best.simplex.basis.vertices(), degree);
       ++degree) {
    absl::StatusOr<SimplexFit> fit =
        FitDegree(points, targets, copies, weights, options, degree);
    if (!fit.ok()) break;
    if (score(fit->held_out_squares) < score(best.held_out_squares))
      best = *std::move(fit);
  }
  return best;
}

}  // namespace bezmap
