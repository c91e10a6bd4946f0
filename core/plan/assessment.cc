#include "core/plan/assessment.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "core/base/status.h"
#include "core/map/fit/objective_fit.h"
#include "core/map/rounding.h"
#include "core/plan/audit.h"

namespace bezmap {
namespace {

// Weights from each draw that measure the cells' probabilities.
constexpr Index kProbes = 1024;

// Errors are heavy-tailed, so a cell's is not scaled down by an audit's mean.
constexpr double kLeastCalibration = 2;
// What a coefficient costs. The search for the least AICc ends far closer.
constexpr double kAiccMargin = 2;
// A polynomial is simpler and can be exported, so a model must at least halve
// its error, and that must be over half the tolerance.
constexpr double kWorthAModel = 0.5;
// Of the level of one simplex's error.
constexpr int kErrorDegree = 3;

void TryObjectiveModel(const Settings& settings, const Samples& samples,
                       MapFit& fit) {
  if (fit.held_out_square <=
      std::pow(kWorthAModel * settings.tolerance, 2) * fit.sample_square)
    return;
  const auto [model, slack] = FitObjectives(*fit.map.problem, samples);
  if (!model) return;
  absl::StatusOr<MapFit> other =
      FitSimplexMap(fit.map.problem, fit.map.chart, samples, settings.map,
                    {.objective_model = model});
  if (!other.ok()) return;
  other->held_out_square /= slack * slack;
  for (Miss& miss : other->sample_misses) miss.square /= slack * slack;
  if (other->held_out_square <
      kWorthAModel * kWorthAModel * fit.held_out_square)
    fit = *std::move(other);
}

}  // namespace

absl::Status CheckFinite(const Map& map) {
  bool finite = map.net.control_points.allFinite();
  for (Index node = 0; finite && node < map.packed.rows(); ++node)
    finite = map.packed.Row(node).allFinite();
  if (finite) return absl::OkStatus();
  return NotReady("the fit overflowed; the samples are too large");
}

absl::StatusOr<MapFit> FitMap(const std::shared_ptr<const Problem>& problem,
                              const Settings& settings, const Plan& plan,
                              std::shared_ptr<const Mesh> mesh,
                              const Samples& samples) {
  const Samples fitted = Filter(
      samples, [](const Task& task) { return task.role != Role::kSelection; });
  if (fitted.empty()) return NotReady("no weight has been solved");
  const Coding coding{
      .by_loss_model = plan.modelled && !problem->stand_in,
      .kept_bits =
          mesh ? ChooseKeptBits(*problem, *mesh, settings.tolerance) : 0};
  BEZMAP_ASSIGN_OR_RETURN(
      MapFit fit,
      mesh ? FitMeshMap(problem, plan.chart, std::move(mesh), fitted,
                        settings.map, coding)
           : FitSimplexMap(problem, plan.chart, fitted, settings.map, coding));
  if (!fit.map.mesh && !problem->has_loss() && settings.map.LeavesShapeOpen())
    TryObjectiveModel(settings, fitted, fit);
  fit.map.exact = plan.modelled && problem->stand_in;
  BEZMAP_RETURN_IF_ERROR(CheckFinite(fit.map));
  // They crowd around the best models, which would unbalance a fit, but show
  // how good it is where users look.
  if (!fit.map.mesh) return fit;
  const Samples searched = Filter(
      samples, [](const Task& task) { return task.role == Role::kSelection; });
  std::ranges::move(MissesOf(fit.map, fit.importance, searched),
                    std::back_inserter(fit.sample_misses));
  return fit;
}

Assessment::Assessment(MapFit& fit, const Settings& settings,
                       const Selection& selection)
    : fit_(fit), settings_(settings), draws_(DrawsOf(*fit.map.problem)) {
  const std::optional<Answer>& least = selection[Rule::kMin];
  Random random(settings.seed, ~uint64_t{0});
  for (size_t k = 0; k < draws_.size(); ++k) {
    const Pool probes = DrawPool(*fit.map.problem, draws_[k], kProbes, random);
    scales_.emplace_back(fit, least, probes);
    on_map_.emplace_back(fit, probes);
    estimates_.push_back(on_map_[k].Estimate(scales_[k], Quantity::kSolution));
    if (draws_[k].tuning && least && fit.map.channels.validation)
      validated_draws_.push_back(k);
  }
  AddValidationEstimate();
  if (const auto& best = selection[Rule::kAicc]; best && !settings.alpha)
    least_aicc_ = best->aicc - kAiccMargin;
}

void Assessment::AddValidationEstimate() {
  const std::vector<double> zeros(estimates_[0].squares.size());
  ErrorEstimate pooled{zeros, zeros, zeros};
  const auto draws = static_cast<double>(validated_draws_.size());
  for (const size_t k : validated_draws_) {
    const ErrorEstimate own =
        on_map_[k].Estimate(scales_[k], Quantity::kValidation);
    for (size_t c = 0; c < zeros.size(); ++c) {
      pooled.squares[c] = std::max(pooled.squares[c], own.squares[c]);
      pooled.counted[c] = std::max(pooled.counted[c], own.counted[c]);
      pooled.parts[c] += own.parts[c] / draws;
    }
    pooled.total += own.total / draws;
  }
  estimates_.push_back(std::move(pooled));
}

double Assessment::ExpectedSquare(const Plan& plan, size_t estimate) const {
  return estimates_[estimate].total * plan.calibration[estimate];
}

void Assessment::Forecast(double caution, Plan& plan) const {
  plan.error = 0;
  for (size_t k = 0; k < draws_.size(); ++k)
    plan.error =
        std::max(plan.error, caution * std::sqrt(ExpectedSquare(plan, k)));
  plan.validation_error =
      caution * std::sqrt(ExpectedSquare(plan, validation()));
}

void Assessment::ScoreAudit(const Map& audited, const Samples& audit,
                            Plan& plan) const {
  const auto calibrate = [&](size_t k, const std::vector<double>& terms) {
    const double bound = BoundMean(terms);
    if (std::isfinite(bound) && std::isnormal(estimates_[k].total))
      plan.calibration[k] = bound / estimates_[k].total;
    return std::sqrt(bound);
  };
  plan.error = 0;
  std::vector<double> pooled;
  for (size_t k = 0; k < draws_.size(); ++k) {
    std::vector<double> terms;
    std::vector<double> with_folds;
    const Samples own = Filter(audit, [&](const Task& task) {
      return task.role == Role::kAudit && std::cmp_equal(task.index, k);
    });
    for (size_t i = 0;
         const Miss& miss : MissesOf(audited, fit_.importance, own)) {
      const double share =
          own[i++]->task.share *
          scales_[k].Weight(miss, std::isnan(miss.validation) ? kMapDoubt : 0);
      terms.push_back(share *
                      scales_[k].SquaredError(miss, Quantity::kSolution));
      if (!std::isnan(miss.validation))
        with_folds.push_back(
            share * scales_[k].SquaredError(miss, Quantity::kValidation));
    }
    plan.error = std::max(plan.error, calibrate(k, terms));
    if (!std::ranges::contains(validated_draws_, k)) continue;
    for (const double term : with_folds)
      pooled.push_back(
          term * static_cast<double>(terms.size()) /
          static_cast<double>(with_folds.size() * validated_draws_.size()));
  }
  plan.validation_error = calibrate(validation(), pooled);
}

bool Assessment::IsValidated(size_t cell, const Plan& plan) const {
  const double error = std::sqrt(estimates_[validation()].squares[cell] *
                                 std::max(plan.calibration[validation()], 1.0));
  if (error <= kMapDoubt) return true;
  if (!map().mesh || plan.validation_error > kValidationTolerance) return false;
  // The audit speaks for the models that count in full.
  return std::ranges::any_of(validated_draws_, [&](size_t k) {
    return on_map_[k].Reaches(cell) &&
           !on_map_[k].IsOverfit(scales_[k], cell, error);
  });
}

void Assessment::CompleteMap(const Plan& plan) {
  Map& map = fit_.map;
  map.least_aicc = least_aicc_;
  for (size_t c = 0; c < estimates_[0].squares.size(); ++c) {
    const size_t main = MainDraw(*map.problem);
    double square =
        map.mesh ? kLeastCalibration * estimates_[main].squares[c] : 0;
    for (size_t k = main; k < draws_.size(); ++k)
      square = std::max(square, estimates_[k].squares[c] * plan.calibration[k]);
    map.cell_errors.push_back(std::sqrt(square));
    if (!IsValidated(c, plan))
      map.unvalidated_cells.push_back(static_cast<int>(c));
  }
  for (const int cell : fit_.unsolved_cells) map.cell_errors[cell] = kInfinity;
  if (map.mesh) return;
  Vector squares(fit_.sample_misses.size());
  for (Index i = 0; const Miss& miss : fit_.sample_misses)
    squares[i++] = std::isnan(miss.square)
                       ? kUndefined
                       : scales_[0].SquaredError(miss, Quantity::kSolution);
  AddErrorField(squares, settings_.map.fit, kErrorDegree, fit_);
}

}  // namespace bezmap
