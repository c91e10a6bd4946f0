#include "core/problem/regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/status.h"
#include "core/problem/ridge_range.h"
#include "core/solver/wide_solver.h"

namespace bezmap {
namespace {

// Folds that advance together. More would save little, and take memory.
constexpr int kFoldBatch = 12;
// Empirical: held-out errors change little with a fold's coefficients.
constexpr double kFoldSlack = 10;
// The nonzeros up to which degrees of freedom cost little.
constexpr Index kCheapFreedom = 200;

// Past this, doubles are too coarse to tell a count from any other number.
constexpr double kMaxCount = 1e8;

double RoundToDigits(double value, int digits) {
  const double place =
      std::pow(10.0, std::floor(std::log10(value)) + 1 - digits);
  return place < 1 ? std::round(value / place) / std::round(1 / place)
                   : std::round(value / place) * place;
}

double WeightedMedian(const Vector& values, const Vector& weights) {
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) { return values[i]; });
  // The margin keeps the weights' rounding from choosing between two middles.
  double left = (1 - 1e-10) * weights.sum() / 2;
  return values[*std::find_if(order.begin(), order.end() - 1, [&](int i) {
    return (left -= weights[i]) <= 0;
  })];
}

// Either estimates the standard deviation of normal values.
double RobustScale(const Vector& values, const Vector& weights) {
  const Vector sizes = (values.array() - WeightedMedian(values, weights)).abs();
  const double median = WeightedMedian(sizes, weights);
  return median > 0 ? 1.4826 * median
                    : 1.2533 * sizes.dot(weights) / weights.sum();
}

// Weights that are whole multiples of the least one count rows. Any others are
// worth Kish's effective sample size. Neither depends on the weights' unit.
double EffectiveRows(const Vector& weights) {
  const Eigen::ArrayXd counts =
      weights / (weights.array() > 0).select(weights, kInfinity).minCoeff();
  if (counts.maxCoeff() < kMaxCount &&
      ((counts - counts.round()).abs() < 1e-6).all())
    return counts.round().sum();
  return std::pow(weights.sum() / weights.stableNorm(), 2);
}

DataSummary Summarize(const FoldedData& data, const RowLoss& row_loss,
                      double loss_constant) {
  const FoldedData::Split& whole = data.splits[0];
  DataSummary summary{
      .means = whole.means + data.features->origin(),
      .scales = whole.scales,
      .target_mean = data.target_mean,
      .target_scale = data.target_scale,
      .target_spread = data.target_spread,
      .least_loss =
          data.weights.dot(row_loss.LeastValues(data.target)) / whole.weight +
          loss_constant};
  const double rows_per_weight =
      EffectiveRows(data.weights) / data.weights.sum();
  for (const FoldedData::Split& split : std::span(data.splits).subspan(1)) {
    const auto weights =
        data.weights.segment(split.held.begin, split.held.size);
    summary.fold_sizes.push_back(
        static_cast<int>((weights.array() > 0).count()));
    summary.fold_weights.push_back(weights.sum() * rows_per_weight);
  }
  return summary;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Regression>> Regression::Create(
    Dataset data, const Options& options) {
  BEZMAP_RETURN_IF_ERROR(CheckDataset(data, options.family, options.measure));
  if (data.features() != options.penalties.factors.size()) {
    return Invalid("the data has ", data.features(),
                   " features but the problem has ",
                   options.penalties.factors.size());
  }
  const auto folded = std::make_shared<FoldedData>(
      std::move(data), options.family, options.standardize);
  double delta = options.huber_delta;
  if (options.family == Family::kHuber && delta == 0) {
    BEZMAP_ASSIGN_OR_RETURN(delta,
                            Regression().EstimateHuberDelta(folded, options));
  }
  const RowLoss row_loss{options.family, delta / folded->target_scale};

  auto regression = std::make_shared<Regression>();
  for (Index i = 0; options.family == Family::kPoisson && i < folded->rows();
       ++i) {
    int sign = 0;
    regression->loss_constant_ += lgamma_r(folded->target[i] + 1, &sign) *
                                  folded->weights[i] / folded->splits[0].weight;
  }
  regression->summary_ =
      Summarize(*folded, row_loss, regression->loss_constant_);
  regression->summary_.huber_delta = delta;
  regression->measure_ = options.measure;
  std::unique_ptr<const Loss> loss;
  if (options.family == Family::kGaussian)
    loss = MakeCovarianceLoss(folded, options.measure);
  if (!loss) {
    loss = MakeDataLoss(folded, row_loss);
    regression->wide_solver_ = WideSolver::Create(folded, row_loss);
  }
  regression->Prepare(*folded, options, std::move(loss));
  BEZMAP_RETURN_IF_ERROR(regression->FindLambdaMax());
  regression->duplicates_ =
      DuplicateColumns(*folded, regression->splits_[0].penalties);
  regression->summary_.span =
      FindRidgeRange(*regression->loss_, *folded, regression->splits_[0].null,
                     regression->summary_.curvature);
  return regression;
}

void Regression::Prepare(const FoldedData& data, const Options& options,
                         std::unique_ptr<const Loss> loss) {
  loss_ = std::move(loss);
  splits_.clear();
  for (const FoldedData::Split& rows : data.splits) {
    splits_.push_back(
        {ForScaledColumns(options.penalties, rows.scales, data.target_scale,
                          options.standardize),
         (rows.scales.array() > 0).cast<double>(),
         {static_cast<int>(splits_.size()), Vector::Zero(rows.scales.size())},
         rows.constant_target});
  }
  for (size_t first = 0; first < splits_.size(); first += kFoldBatch) {
    std::vector<Iterate*> batch;
    for (size_t t = first; t < std::min(first + kFoldBatch, splits_.size());
         ++t) {
      batch.push_back(&splits_[t].null);
    }
    loss_->Evaluate(batch);
    for (Iterate* null : batch) {
      if (HasConstantTarget(null->split)) null->gradient.setZero();
      splits_[null->split].gradient_scale = null->gradient.norm();
      const Vector curvatures = std::move(null->row_curvatures);
      if (null->split == 0 && !HasIdentityLink(options.family)) {
        summary_.curvature =
            curvatures.dot(data.weights) / data.splits[0].weight;
      }
    }
  }
  for (Split& split : splits_)
    split.penalties.loss_ridge = options.relative_epsilon * summary_.curvature;
}

absl::Status Regression::FindLambdaMax() {
  const Split& whole = splits_[0];
  Vector gradient = whole.null.gradient;
  double margin = 1e-12;
  if (whole.penalties.has_unpenalized) {
    Penalties held = whole.penalties;
    if (held.lower.size() == 0) {
      held.lower = -(held.upper = Vector::Constant(gradient.size(), kInfinity));
    }
    held.lower = (held.factors.array() == 0).select(held.lower, 0);
    held.upper = (held.factors.array() == 0).select(held.upper, 0);
    Regularizer regularizer(held);
    regularizer.SetWeight(Vector::Unit(std::ssize(held.terms) + 1, 0));
    ProximalNewton newton(*loss_, std::move(regularizer), whole.null,
                          {1 / summary_.curvature, whole.gradient_scale});
    BEZMAP_RETURN_IF_ERROR(ProximalNewton::Run({&newton, 1}));
    gradient = newton.point().gradient;
    // That fit is itself only so exact.
    margin = 1e-5;
  }
  summary_.lambda_max.clear();
  for (const PenaltyTerm& term : whole.penalties.terms) {
    const double least = LambdaMax(whole.penalties, term, gradient);
    // Any larger value is safe too, and a chart needs a positive one.
    summary_.lambda_max.push_back(least > 1e-200 ? least * (1 + margin) : 1);
  }
  return absl::OkStatus();
}

// Residuals on the training rows would vanish on wide data, so these are held
// out. They come from a short elastic-net path, which updates delta as it goes.
absl::StatusOr<double> Regression::EstimateHuberDelta(
    const std::shared_ptr<const FoldedData>& data, const Options& options) {
  double scale = RobustScale(data->target, data->weights);
  if (scale == 0) return 1;
  const double least_scale = 1e-4 * scale;
  Options pilot = options;
  pilot.penalties = {
      .terms = {{PenaltyTerm::Kind::kL1}, {PenaltyTerm::Kind::kL2}},
      .factors = Vector::Ones(data->features->count()),
      .epsilon = options.penalties.epsilon};
  pilot.standardize = true;
  Vector beta = Vector::Zero(data->features->count());
  for (int depth = 1, setbacks = 0; depth <= 8 && setbacks < 2; ++depth) {
    Prepare(*data, pilot,
            MakeDataLoss(data, {Family::kHuber, kHuberSigmas * scale}));
    BEZMAP_RETURN_IF_ERROR(FindLambdaMax());
    const double share = std::pow(0.4, depth);
    const Vector weight = WeightOfRatios(
        Eigen::Vector2d(share * summary_.lambda_max[0], 0.1 * share));
    ProximalNewton whole = StartNewton(0, weight, beta, 0, 1e-7);
    BEZMAP_RETURN_IF_ERROR(ProximalNewton::Run({&whole, 1}));
    beta = whole.point().beta;
    Vector residuals = data->target;
    BEZMAP_RETURN_IF_ERROR(
        SolveFolds(weight, whole, 1e-7, [&](const Iterate& fold) {
          const Range held = data->splits[fold.split].held;
          residuals.segment(held.begin, held.size) -=
              data->PredictHeld(fold.split, fold.intercept, fold.beta);
        }));
    const double found =
        std::max(RobustScale(residuals, data->weights), least_scale);
    setbacks = found < scale ? 0 : setbacks + 1;
    scale = std::min(scale, found);
  }
  // Rounded so that processors agree on it, and first in the target's own unit.
  return RoundToDigits(
      RoundToDigits(kHuberSigmas * scale / data->target_spread, 3) *
          data->target_spread * data->target_scale,
      9);
}

ProximalNewton Regression::StartNewton(int split, const Vector& weight,
                                       const Vector& beta, double intercept,
                                       double accuracy) const {
  const Split& own = splits_[split];
  const bool has_loss = weight[0] >= kLeastLossWeight;
  Regularizer regularizer(own.penalties);
  regularizer.SetWeight(has_loss ? weight : Vector::Unit(weight.size(), 0));
  return {
      *loss_,
      std::move(regularizer),
      {split, beta.cwiseProduct(own.varies), intercept},
      {1 / summary_.curvature, has_loss ? own.gradient_scale : 0, accuracy}};
}

void Regression::WarmStart(std::span<ProximalNewton> newtons,
                           const Vector& hint) const {
  if (!wide_solver_) return;
  ProximalNewton::WarmStart(*wide_solver_, newtons, hint);
  for (ProximalNewton& newton : newtons) {
    if (duplicates_.has_near_duplicates()) newton.RequireKktCheck();
  }
}

absl::Status Regression::SolveFolds(
    const Vector& weight, const ProximalNewton& whole, double accuracy,
    absl::FunctionRef<void(const Iterate&)> visit) const {
  const int count = static_cast<int>(splits_.size());
  for (int first = 1; first < count; first += kFoldBatch) {
    std::vector<ProximalNewton> batch;
    for (int t = first; t < std::min(first + kFoldBatch, count); ++t) {
      batch.push_back(StartNewton(t, weight, whole.point().beta,
                                  whole.point().intercept, accuracy));
      if (splits_[t].varies == splits_[0].varies)
        batch.back().ReuseHessian(whole);
    }
    WarmStart(batch, whole.point().gradient);
    BEZMAP_RETURN_IF_ERROR(ProximalNewton::Run(batch));
    for (const ProximalNewton& newton : batch) visit(newton.point());
  }
  return absl::OkStatus();
}

absl::StatusOr<Sample> Regression::Solve(const Task& task,
                                         const Vector& start) const {
  const double accuracy = task.accuracy;
  const Split& all = splits_[0];
  const Vector& beta =
      start.size() == all.varies.size() ? start : all.null.beta;
  ProximalNewton whole =
      StartNewton(0, task.weight, beta, all.null.intercept, accuracy);
  WarmStart({&whole, 1}, {});
  BEZMAP_RETURN_IF_ERROR(ProximalNewton::Run({&whole, 1}));
  const Iterate& point = whole.point();
  const bool held_at_zero =
      task.weight[0] < kLeastLossWeight || all.gradient_scale == 0;
  Sample sample{
      .task = task,
      .solution = point.beta,
      .gradient = held_at_zero ? all.null.gradient : point.gradient,
      .objectives = Vector(task.weight.size()),
      .intercept = loss_->family() == Family::kGaussian ? 0 : point.intercept,
      .degrees_of_freedom = held_at_zero ? 0 : kUndefined,
      .residual = held_at_zero ? 0 : whole.residual()};
  if (!held_at_zero && (task.needs_freedom ||
                        (point.beta.array() != 0).count() <= kCheapFreedom)) {
    sample.degrees_of_freedom = whole.DegreesOfFreedom();
  }
  if (accuracy > 0) duplicates_.Balance(sample.solution);
  sample.objectives[0] = point.value + loss_constant_;
  for (Index m = 1; const PenaltyTerm& term : all.penalties.terms) {
    sample.objectives[m++] = TermValue(all.penalties, term, sample.solution);
  }
  if (!task.cross_validate) return sample;
  sample.fold_losses.resize(std::ssize(splits_) - 1);
  const bool stepwise = measure_ >= Measure::kMisclassification;
  Vector deviances(sample.fold_losses.size());
  BEZMAP_RETURN_IF_ERROR(SolveFolds(
      task.weight, whole, kFoldSlack * accuracy, [&](const Iterate& fold) {
        sample.fold_losses[fold.split - 1] =
            loss_->HeldOutError(fold, measure_);
        if (stepwise)
          deviances[fold.split - 1] =
              loss_->HeldOutError(fold, Measure::kDeviance);
      }));
  if (stepwise) {
    const Eigen::Map<const Vector> shares(summary_.fold_weights.data(),
                                          deviances.size());
    sample.cv_deviance = shares.dot(deviances) / shares.sum();
  }
  return sample;
}

}  // namespace bezmap
