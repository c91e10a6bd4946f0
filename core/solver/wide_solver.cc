#include "core/solver/wide_solver.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/solver/float_sweep.h"
#include "core/solver/row_multipliers.h"
#include "core/solver/working_set.h"

namespace bezmap {
namespace {

// The constants are empirical.

constexpr int kMaxSweeps = 400;
constexpr int kPolishingSweeps = 2;
constexpr size_t kSweepsPerRelaxation = 3;
// Between looks at all the features: the least sweeps, and how many features a
// look covers in the time of one step.
constexpr int kLeastSweeps = 4;
constexpr Index kLookedPerStep = 3;
// Sweeps over which the rate of convergence is measured.
constexpr Index kRateSpan = 3;
// Floats resolve no smaller relative move.
constexpr double kLeastMove = 1e-6;

// The progress of one job.
class Attempt {
 public:
  Attempt(const FoldedData& data, const FloatColumns& columns,
          const Family& family, WideSolver::Job& job, const Vector& predictors,
          double accuracy, SolveSummary& summary)
      : job_(job),
        summary_(summary),
        accuracy_(accuracy),
        scaling_(data.splits[0].scales.cwiseProduct(
            data.splits[job.point->split].inverse_scales)),
        rows_(data, job.point->split, family, predictors),
        sweep_(columns, data.rows()),
        beta_(job.point->beta),
        first_objective_(Objective()),
        least_size_(
            1e-3 * rows_.slopes().lpNorm<1>() /
            (rows_.weights().sum() + job.regularizer->ridge().maxCoeff())) {
    sweep_.SetRows(rows_.slopes(), rows_.weights());
  }

  const Floats& slopes() const { return sweep_.slopes(); }
  bool is_done() const { return done_; }

  // Goes on from the products of every column with slopes().
  void Look(const Eigen::VectorXf& products) {
    Continue(sweep_.slope_unit() *
             products.cast<double>().cwiseProduct(scaling_));
  }

  // Picks a working set by this gradient and sweeps it, unless that is
  // needless.
  void Continue(const Vector& gradient) {
    const Vector violation = job_.regularizer->KktViolation(beta_, gradient);
    if (error_ < kInfinity) {
      const double pull = (violation.array() < kInfinity)
                              .select(violation.cwiseMax(0), 0)
                              .norm();
      const double stiffness =
          rows_.weights().sum() + job_.regularizer->ridge().minCoeff();
      if (error_ + pull / stiffness <= accuracy_ * SizeOf(beta_)) {
        Finish(/*settled=*/true);
        return;
      }
    }
    features_ = ChooseWorkingSet(violation);
    part_ =
        std::make_unique<Regularizer>(job_.regularizer->Restrict(features_));
    sweep_.SetFeatures(features_, scaling_(features_), *part_);
    Advance();
  }

 private:
  double Objective() const {
    return rows_.Value() + job_.regularizer->Value(beta_);
  }

  // What errors are relative to. Near zero, the rounding of the gradient is.
  double SizeOf(const Vector& beta) const { return beta.norm() + least_size_; }

  // Sweeps until it is time for another look.
  void Advance() {
    Vector beta = beta_(features_);
    const bool whole = beta.size() == beta_.size();
    const Index cheap = beta_.size() / (kLookedPerStep * beta.size());
    for (Index done = 1; std::ssize(moves_) < kMaxSweeps; ++done) {
      const Vector before = beta;
      sweep_.Run(beta);
      summary_.Count(Method::kFloatSweep);
      moves_.push_back((beta - before).norm());
      if (!std::isfinite(moves_.back())) {
        done_ = true;
        return;
      }
      UpdateRows(beta);
      error_ = steady_ ? EstimateError(SizeOf(beta)) : kInfinity;
      // More accuracy is worth having while it costs less than a look.
      if (error_ <= (done < cheap ? 0.1 : 0.7) * accuracy_ * SizeOf(beta) ||
          (!whole && done >= std::max<Index>(cheap, kLeastSweeps) &&
           done >= std::ssize(moves_) / 2)) {
        break;
      }
    }
    beta_(features_) = beta;
    const bool settled = whole && error_ <= accuracy_ * SizeOf(beta);
    if (settled || std::ssize(moves_) == kMaxSweeps) Finish(settled);
  }

  void UpdateRows(const Vector& beta) {
    rows_.Move(sweep_.SlopeChange());
    if (!steady_ || moves_.size() % kSweepsPerRelaxation == 0) {
      steady_ = rows_.Relax(static_cast<double>((beta.array() != 0).count()),
                            part_->ProxTrace(1 / rows_.weights().sum(), beta));
    }
    rows_.Update();
    sweep_.SetRows(rows_.slopes(), rows_.weights());
  }

  // What the moves add up to, if they keep shrinking as they have.
  double EstimateError(double size) const {
    const Index count = std::ssize(moves_);
    const double move = moves_.back();
    if (count == 1) return kInfinity;
    if (move <= kLeastMove * size) return 0;
    const Index span = std::min(std::max(kRateSpan, count / 4), count - 1);
    const double rate = std::pow(move / moves_[count - 1 - span],
                                 1 / static_cast<double>(span));
    return rate < 1 ? move * std::max(1.0, rate / (1 - rate)) : kInfinity;
  }

  // Plain sweeps take out the errors that the gradient is most sensitive to.
  void Polish() {
    Vector beta = beta_(features_);
    rows_.Tighten();
    rows_.Update();
    sweep_.SetRows(rows_.slopes(), rows_.weights());
    for (int i = 0; i < kPolishingSweeps; ++i) sweep_.Run(beta);
    rows_.Move(sweep_.SlopeChange());
    beta_(features_) = beta;
  }

  void Finish(bool settled) {
    done_ = true;
    if (job_.needs_gradient) Polish();
    // A start that was all but right may be a little better.
    if (!(Objective() <= first_objective_ + 0.01 * std::abs(first_objective_)))
      return;
    job_.settled = settled;
    job_.point->beta = beta_;
    job_.point->intercepts[0] = rows_.Intercept();
  }

  WideSolver::Job& job_;
  SolveSummary& summary_;
  double accuracy_;
  Vector scaling_;  // From each stored column to the split's.
  RowMultipliers rows_;
  FloatSweep sweep_;
  Vector beta_;
  std::vector<int> features_;          // The working set.
  std::unique_ptr<Regularizer> part_;  // On those.
  double first_objective_;
  double least_size_;
  std::vector<double> moves_;  // The length of each sweep's.
  double error_ = kInfinity;   // On the working set.
  bool steady_ = false;  // The relaxation has caught up with the coefficients.
  bool done_ = false;
};

}  // namespace

void WideSolver::Run(std::span<Job> jobs, double accuracy, const Vector& hint,
                     SolveSummary& summary) const {
  if (jobs.empty()) return;
  const std::vector points(std::from_range,
                           std::views::transform(jobs, &Job::point));
  const Matrix combined = CombineCentred(data_, points);
  std::vector<std::unique_ptr<Attempt>> open;
  for (Index k = 0; Job& job : jobs) {
    const Vector predictors =
        (combined.row(k++).transpose() + data_.offsets).array() +
        job.point->intercepts[0];
    open.push_back(std::make_unique<Attempt>(data_, columns_, family_, job,
                                             predictors, accuracy, summary));
    if (hint.size() > 0) open.back()->Continue(hint);
  }
  while (true) {
    std::erase_if(open, [](const auto& attempt) { return attempt->is_done(); });
    if (open.empty()) return;
    std::vector<const Floats*> slopes(open.size());
    std::ranges::transform(open, slopes.begin(), [](const auto& attempt) {
      return &attempt->slopes();
    });
    columns_.Correlate(slopes, [&](Index k, const Eigen::VectorXf& products) {
      open[k]->Look(products);
    });
  }
}

}  // namespace bezmap
