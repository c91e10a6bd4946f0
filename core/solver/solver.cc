#include "core/solver/solver.h"

#include <algorithm>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/solver/methods.h"
#include "core/solver/wide_solver.h"

namespace bezmap {
namespace {

// These put lambda_max past rounding, and past the error of a solve.
constexpr double kRoundingMargin = 1e-12;
constexpr double kSolveMargin = 1e-5;

}  // namespace

Solver::Solver(std::shared_ptr<const FoldedData> data, const Options& options) {
  const Family& family = *options.family;
  const int count = family.traits().predictors;
  if (UsesCovariance(*data, family)) {
    loss_ = MakeCovarianceLoss(data, options.measure);
  } else if (std::optional<SparseProducts> products =
                 SparseProducts::Of(*data, MostSparseProducts(*data, family))) {
    loss_ = MakeSparseCovarianceLoss(data, *std::move(products));
  } else {
    data_ = data;
    loss_ = MakeDataLoss(data, options.family);
  }
  if (UsesFloatSweeps(*data, family))
    wide_solver_ = std::make_shared<WideSolver>(*data, family);
  for (const FoldedData::Split& rows : data->splits) {
    const Vector scales = Repeat(rows.scales, count);
    splits_.push_back(
        {ForScaledColumns(options.penalties, scales, data->target_scale,
                          options.standardize),
         (scales.array() > 0).cast<double>(),
         {static_cast<int>(splits_.size()), Vector::Zero(scales.size())}});
    const int own = splits_.back().null.split;
    if (own > 0)
      (rows.trained_as == own ? trained_ : splits_[rows.trained_as].alike)
          .push_back(own);
  }
  for (size_t first = 0; first < splits_.size(); first += kMostFoldsTogether) {
    std::vector<Iterate*> batch;
    for (size_t t = first;
         t < std::min(first + kMostFoldsTogether, splits_.size()); ++t)
      batch.push_back(&splits_[t].null);
    loss_->Evaluate(batch);
    for (Iterate* null : batch) {
      if (data->splits[null->split].constant_target) null->gradient.setZero();
      splits_[null->split].gradient_scale = null->gradient.norm();
      if (null->split == 0 && family.traits().link != Family::Link::kIdentity)
        curvature_ = null->row_curvatures.sum() / count;
      null->row_curvatures = null->predictors = {};
    }
  }
  for (Split& split : splits_)
    split.penalties.loss_ridge = options.relative_epsilon * curvature_;
  folds_per_batch_ = FoldsPerBatch(*data, family);
  // Where rows are many, a fold's own duplicates differ in too few to matter.
  const Index searched =
      IsWide(data->rows(), data->features->count()) || !data->has_folds()
          ? std::ssize(splits_)
          : 1;
  ParallelFor(searched, 1, [&](Index t, Index /*end*/) {
    splits_[t].duplicates =
        DuplicateColumns(*data, static_cast<int>(t), splits_[t].penalties);
  });
  for (Split& split : std::span(splits_).subspan(searched))
    split.duplicates = splits_[0].duplicates;
}

absl::StatusOr<std::vector<double>> Solver::FindLambdaMax() const {
  Vector gradient = null().gradient;
  double margin = kRoundingMargin;
  if (penalties().has_unpenalized) {
    Penalties held = penalties();
    if (held.lower.size() == 0) {
      held.upper.setConstant(gradient.size(), kInfinity);
      held.lower = -held.upper;
    }
    held.lower = (held.factors.array() == 0).select(held.lower, 0);
    held.upper = (held.factors.array() == 0).select(held.upper, 0);
    Regularizer regularizer(held);
    regularizer.SetWeight(Vector::Unit(std::ssize(held.terms) + 1, 0));
    SolveSummary summary;
    ProximalNewton newton(*loss_, std::move(regularizer), null(),
                          {1 / curvature_, splits_[0].gradient_scale}, summary);
    BEZMAP_RETURN_IF_ERROR(ProximalNewton::Run({&newton, 1}));
    gradient = newton.point().gradient;
    margin = kSolveMargin;
  }
  std::vector<double> lambda_max;
  for (const PenaltyTerm& term : penalties().terms) {
    const double least = LambdaMax(penalties(), term, gradient);
    // Any larger value is safe too, and a chart needs a positive one.
    lambda_max.push_back(least > 1e-200 ? least * (1 + margin) : 1);
  }
  return lambda_max;
}

Regularizer Solver::RegularizerAt(const Vector& weight, int split) const {
  Regularizer regularizer(splits_[split].penalties);
  regularizer.SetWeight(weight);
  return regularizer;
}

ProximalNewton Solver::Start(const Vector& weight, Iterate start,
                             double accuracy, SolveSummary& summary) const {
  const Split& own = splits_[start.split];
  const bool has_loss = weight[0] >= kLeastLossWeight;
  Regularizer regularizer = RegularizerAt(weight, start.split);
  start.beta.array() *= own.varies.array();
  if (!regularizer.IsQuadratic()) own.duplicates.Merge(regularizer, start.beta);
  return {*loss_,
          std::move(regularizer),
          std::move(start),
          {1 / curvature_, has_loss ? own.gradient_scale : 0, accuracy},
          summary};
}

absl::Status Solver::Run(const Vector& weight,
                         std::span<ProximalNewton> newtons,
                         const Vector& hint) const {
  if (wide_solver_) ProximalNewton::WarmStart(*wide_solver_, newtons, hint);
  for (ProximalNewton& newton : newtons) {
    if (splits_[0].duplicates.has_near_duplicates()) newton.RequireKktCheck();
  }
  BEZMAP_RETURN_IF_ERROR(ProximalNewton::Run(newtons));
  for (ProximalNewton& newton : newtons) {
    const int split = newton.point().split;
    const Family::Traits& traits = loss_->family().traits();
    const bool shifts = traits.link == Family::Link::kSoftmax;
    if (splits_[split].duplicates.empty() && !shifts) continue;
    Vector beta = newton.point().beta;
    Regularizer regularizer = RegularizerAt(weight, split);
    splits_[split].duplicates.Balance(beta);
    // A lasso is flat along such a shift, where only epsilon says which is
    // best.
    if (shifts && newton.is_rough())
      regularizer.ShiftToLeast(traits.predictors, beta);
    if (beta == newton.point().beta && splits_[split].duplicates.empty())
      continue;
    BEZMAP_RETURN_IF_ERROR(
        newton.MoveToEquivalent(std::move(regularizer), std::move(beta)));
  }
  return absl::OkStatus();
}

absl::StatusOr<ProximalNewton> Solver::SolveWhole(const Vector& weight,
                                                  const Vector& start,
                                                  double accuracy,
                                                  SolveSummary& summary) const {
  const bool is_warm = start.size() == null().beta.size();
  ProximalNewton whole =
      Start(weight, {0, is_warm ? start : null().beta, null().intercepts},
            accuracy, summary);
  const absl::Status status = Run(weight, {&whole, 1}, {});
  if (status.ok()) return whole;
  // A wild guess can saturate the loss, where it has no curvature to go by.
  return is_warm ? SolveWhole(weight, {}, accuracy, summary) : status;
}

absl::Status Solver::SolveFolds(
    const Vector& weight, const ProximalNewton& whole, double accuracy,
    SolveSummary& summary,
    absl::FunctionRef<void(const Iterate&)> visit) const {
  const bool reuses = data_ && FoldsReuseHessian(*data_, whole.hessian_size());
  const Index folds = std::ssize(trained_);
  std::vector<SolveSummary> summaries(folds);
  std::vector<absl::Status> statuses(folds);
  ParallelFor(folds, folds_per_batch_, [&](Index begin, Index end) {
    std::vector<ProximalNewton> batch;
    batch.reserve(end - begin);
    for (const int t : std::span(trained_).subspan(begin, end - begin)) {
      batch.push_back(Start(weight,
                            {t, whole.point().beta, whole.point().intercepts},
                            accuracy, summaries[begin]));
      if (reuses && splits_[t].varies == splits_[0].varies)
        batch.back().ReuseHessian(whole);
    }
    statuses[begin] = Run(weight, batch, whole.point().gradient);
    if (!statuses[begin].ok()) return;
    for (const ProximalNewton& newton : batch) {
      visit(newton.point());
      for (const int t : splits_[newton.point().split].alike)
        visit({t, newton.point().beta, newton.point().intercepts});
    }
  });
  for (const SolveSummary& part : summaries) summary.Add(part);
  for (const absl::Status& status : statuses) BEZMAP_RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

}  // namespace bezmap
