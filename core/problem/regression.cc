#include "core/problem/regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/status.h"
#include "core/data/folds.h"
#include "core/problem/loss_modelling.h"
#include "core/problem/residual_scale.h"
#include "core/problem/ridge_range.h"
#include "core/solver/solver.h"

namespace bezmap {
namespace {

// Empirical: held-out errors change little with a fold's coefficients.
constexpr double kFoldSlack = 10;
// The nonzeros up to which degrees of freedom cost little.
constexpr Index kCheapFreedom = 200;
// Past this, doubles are too coarse to tell a count from any other number.
constexpr double kMaxCount = 1e8;
// No real ratio of exposures or odds is e^100, and the losses would overflow.
constexpr double kMaxOffsetRange = 100;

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

DataSummary Summarize(const FoldedData& data, const Family& family) {
  DataSummary summary{
      .means = data.splits[0].means + data.features->origin(),
      .scales = data.splits[0].scales,
      .target_means = family.traits().link == Family::Link::kIdentity
                          ? data.target_means
                          : Vector::Zero(family.traits().predictors),
      .target_scale = data.target_scale,
      .target_spread = data.target_spread};
  summary.rows = (data.weights.array() > 0).count();
  summary.effective_rows = EffectiveRows(data.weights);
  const double rows_per_weight = summary.effective_rows / data.weights.sum();
  for (const FoldedData::Split& split : std::span(data.splits).subspan(1)) {
    const Vector weights = data.weights(split.scored);
    summary.fold_sizes.push_back(
        static_cast<int>((weights.array() > 0).count()));
    summary.fold_weights.push_back(weights.sum() * rows_per_weight);
  }
  return summary;
}

// The folds in which some row with weight has an outcome, and those rows.
std::pair<Index, Index> Tally(const Dataset& data,
                              const Family::Outcome& outcome) {
  std::vector<bool> found(kMaxFolds);
  Index rows = 0;
  for (Index i = 0; i < data.rows(); ++i) {
    if ((data.weights.size() > 0 && data.weights[i] == 0) ||
        !outcome.holds(data.targets(outcome.target, i)))
      continue;
    found[data.folds[i]] = true;
    ++rows;
  }
  return {std::ranges::count(found, true), rows};
}

bool ComparesPairs(Measure measure) {
  return measure == Measure::kAuc || measure == Measure::kConcordance;
}

absl::Status CheckSplits(const Dataset& data, const Family& family,
                         Measure measure) {
  BEZMAP_RETURN_IF_ERROR(CheckFoldCount(data.splits.rows()));
  std::vector<Family::Outcome> outcomes = family.NeededOutcomes();
  outcomes.insert(outcomes.begin(),
                  {"a weight is", [](double /*target*/) { return true; }});
  for (Index t = 0; t < data.splits.rows(); ++t) {
    for (const Family::Outcome& outcome : outcomes) {
      bool trained = false;
      bool held = &outcome != outcomes.data() && !ComparesPairs(measure);
      for (Index i = 0; i < data.rows() && !(trained && held); ++i) {
        if ((data.weights.size() > 0 && data.weights[i] == 0) ||
            !outcome.holds(data.targets(outcome.target, i)))
          continue;
        trained = trained || data.splits(t, i) > 0;
        held = held || data.splits(t, i) < 0;
      }
      if (!trained || !held)
        return Invalid(outcome.description, " in none of the rows that split ",
                       t + 1, trained ? " holds out" : " trains on");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckFolds(const Dataset& data, const Family& family,
                        Measure measure) {
  if (data.splits.rows() > 0) return CheckSplits(data, family, measure);
  if (data.rows() == 0 || std::ssize(data.folds) != data.rows() ||
      std::ranges::min(data.folds) < 0)
    return Invalid("every row needs a fold, numbered from 0");
  const Index folds = Index{1} + std::ranges::max(data.folds);
  BEZMAP_RETURN_IF_ERROR(CheckFoldCount(folds));
  if (Tally(data, {"", [](double /*target*/) { return true; }}).first < folds)
    return Invalid("a fold has no rows");
  const std::vector<Family::Outcome> outcomes = family.NeededOutcomes();
  if (outcomes.empty()) return absl::OkStatus();
  const Family::Outcome rarest = std::ranges::min(
      outcomes, {},
      [&](const Family::Outcome& outcome) { return Tally(data, outcome); });
  const auto [spread, rows] = Tally(data, rarest);
  if (spread >= (ComparesPairs(measure) ? folds : 2)) return absl::OkStatus();
  if (rows == 0) return Invalid(rarest.description, " in none of the rows");
  return Invalid(rarest.description, " in only ", rows,
                 rows == 1 ? " row" : " rows", ", in ", spread, " of the ",
                 folds, " folds; ",
                 ComparesPairs(measure)
                     ? (measure == Measure::kAuc ? "auc needs it in each"
                                                 : "c-index needs it in each")
                     : "cross-validation needs it in two");
}

FoldedData::TargetScaling ScalingOf(const Solver::Options& options) {
  using enum FoldedData::TargetScaling;
  if (options.family->traits().link != Family::Link::kIdentity) return kNone;
  // As in glmnet, several targets keep their own units.
  return options.standardize && options.family->traits().targets == 1
             ? kStandardized
             : kCentred;
}

}  // namespace

absl::Status CheckDataset(const Dataset& data, const Family& family,
                          Measure measure) {
  BEZMAP_RETURN_IF_ERROR(CheckMeasure(measure, family));
  BEZMAP_RETURN_IF_ERROR(CheckValues(data));
  if (data.targets.rows() != family.traits().targets)
    return Invalid("the data has ", data.targets.rows(),
                   " target columns but needs ", family.traits().targets);
  if (family.traits().predictors > 1 && data.offsets.size() > 0)
    return Invalid(
        "an offset cannot be combined with several classes or targets");
  if (family.traits().link != Family::Link::kIdentity &&
      data.offsets.size() > 0 &&
      data.offsets.maxCoeff() - data.offsets.minCoeff() > kMaxOffsetRange) {
    return Invalid(
        "the offsets run from ", data.offsets.minCoeff(), " to ",
        data.offsets.maxCoeff(),
        ", but they are added to a logarithm; for an exposure, give its log");
  }
  for (int t = 0; t < data.targets.rows(); ++t) {
    for (Index i = 0; i < data.rows(); ++i) {
      if (const char* fault = family.FaultOfTarget(t, data.targets(t, i)))
        return Invalid("the target of row ", i + 1, " is ", data.targets(t, i),
                       ", but ", fault);
    }
  }
  return CheckFolds(data, family, measure);
}

absl::StatusOr<std::shared_ptr<const Regression>> Regression::Create(
    Dataset data, const RegressionSpec& spec) {
  BEZMAP_ASSIGN_OR_RETURN(Penalties penalties, CheckSpec(spec));
  BEZMAP_RETURN_IF_ERROR(CheckDataset(data, *spec.family, spec.measure));
  if (data.features() != std::ssize(spec.features))
    return Invalid("the data has ", data.features(),
                   " features but the problem has ", spec.features.size());
  Solver::Options options{std::move(penalties), spec.family, spec.measure,
                          spec.standardize, spec.relative_epsilon()};
  const auto folded = std::make_shared<FoldedData>(
      std::move(data), ScalingOf(options),
      spec.intercept || spec.family->traits().ranks_rows);
  if (auto bound = spec.family->ForTargets(folded->target))
    options.family = std::move(bound);
  auto regression = std::make_shared<Regression>();
  DataSummary& summary = regression->summary_ =
      Summarize(*folded, *spec.family);
  if (spec.family->traits().threshold_sigmas > 0) {
    BEZMAP_ASSIGN_OR_RETURN(summary.huber_delta,
                            spec.huber_delta > 0
                                ? spec.huber_delta
                                : EstimateThreshold(folded, options));
    options.family =
        spec.family->WithThreshold(summary.huber_delta / folded->target_scale);
  }
  const Vector shares = folded->RowWeights(0);
  regression->loss_constant_ = options.family->Constant(folded->target, shares);
  summary.least_loss = options.family->LeastValue(folded->target, shares) +
                       regression->loss_constant_;
  regression->spec_ = spec;
  for (const FoldedData::Split& split : folded->splits)
    regression->constant_targets_.push_back(split.constant_target);

  regression->solver_ = std::make_shared<Solver>(folded, options);
  const Solver& solver = *regression->solver_;
  regression->has_folds_ = folded->has_folds();
  summary.null_intercepts = summary.target_means;
  if (!spec.family->traits().least_squares)
    summary.null_intercepts += summary.target_scale * solver.null().intercepts;
  summary.null_cv_mean = 0;
  const double held =
      std::reduce(summary.fold_weights.begin(), summary.fold_weights.end());
  for (int t = 1; const double weight : summary.fold_weights)
    summary.null_cv_mean +=
        weight / held *
        solver.loss().HeldOutError(solver.null(t++), spec.measure);
  summary.curvature = solver.curvature();
  BEZMAP_ASSIGN_OR_RETURN(summary.lambda_max, solver.FindLambdaMax());
  return regression;
}

DataSummary Regression::Summary(Detail detail) const {
  DataSummary summary = summary_;
  if (detail == Detail::kForSelection) return summary;
  const absl::StatusOr<Problem> problem = MakeProblem(spec_, summary);
  if (!problem.ok()) return summary;
  summary.span = FindRidgeRange(*solver_, summary.rows);
  if (detail == Detail::kWithLossModel)
    summary.loss_model = ModelLoss(
        *solver_, *problem,
        has_folds_ && spec_.measure != Measure::kAbsoluteError, loss_constant_);
  return summary;
}

absl::Status Regression::CrossValidate(const ProximalNewton& whole,
                                       Sample& sample) const {
  const Eigen::Map<const Vector> shares(summary_.fold_weights.data(),
                                        std::ssize(summary_.fold_weights));
  sample.fold_losses.resize(shares.size());
  Vector deviances(shares.size());
  const Loss& loss = solver_->loss();
  BEZMAP_RETURN_IF_ERROR(solver_->SolveFolds(
      sample.task.weight, whole, kFoldSlack * sample.task.accuracy,
      sample.summary, [&](const Iterate& fold) {
        sample.fold_losses[fold.split - 1] =
            loss.HeldOutError(fold, spec_.measure);
        if (IsStepwise(spec_.measure))
          deviances[fold.split - 1] =
              loss.HeldOutError(fold, Measure::kDeviance);
      }));
  if (IsStepwise(spec_.measure))
    sample.cv_deviance = shares.dot(deviances) / shares.sum();
  return absl::OkStatus();
}

absl::StatusOr<Sample> Regression::Solve(const Task& task,
                                         const Vector& start) const {
  Sample sample{task};
  BEZMAP_ASSIGN_OR_RETURN(
      ProximalNewton whole,
      solver_->SolveWhole(task.weight, start, task.accuracy, sample.summary));
  const Iterate& point = whole.point();
  sample.solution = point.beta;
  // A centred target needs none, and rounding would only blur that.
  sample.intercepts = point.intercepts;
  if (solver_->loss().family().traits().least_squares)
    sample.intercepts.setZero();
  if (task.weight[0] < kLeastLossWeight || solver_->null().gradient.isZero(0)) {
    sample.gradient = solver_->null().gradient;
    sample.degrees_of_freedom = sample.residual = 0;
  } else {
    sample.gradient = point.gradient;
    sample.residual = whole.residual();
    if (task.needs_freedom ||
        (point.beta.array() != 0).count() <= kCheapFreedom)
      sample.degrees_of_freedom = whole.DegreesOfFreedom(
          /*rough=*/!task.needs_freedom && task.accuracy > 0);
  }

  sample.objectives.resize(task.weight.size());
  sample.objectives[0] = point.value + loss_constant_;
  for (Index m = 1; const PenaltyTerm& term : solver_->penalties().terms)
    sample.objectives[m++] =
        TermValue(solver_->penalties(), term, sample.solution);
  if (task.cross_validate) BEZMAP_RETURN_IF_ERROR(CrossValidate(whole, sample));
  return sample;
}

}  // namespace bezmap
