#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/solver/methods.h"
#include "core/solver/quadratic.h"

namespace bezmap {
namespace {

// Sweeps of the nonzeros between those of everything.
constexpr int kSupportSweeps = 3;
// Stands in for a rate of convergence that is slower, or not yet known.
constexpr double kSlowestRate = 0.97;
// Steps converge while the curvature is over half of the truth.
constexpr double kCurvatureShare = 0.7;

class CoordinateDescent {
 public:
  CoordinateDescent(const Quadratic& problem, const QuadraticPoint& start)
      : problem_(problem),
        hessian_(problem.hessian),
        regularizer_(problem.regularizer),
        start_(start),
        now_{start.beta, hessian_.ImageOfZero()},
        scratch_(start.beta.size()),
        gradients_(start.beta.size()) {
    std::vector<bool> grouped(start.beta.size());
    for (const Regularizer::Group& group : regularizer_.groups()) {
      if (group.members.empty()) continue;
      for (const int j : group.members) grouped[j] = true;
      blocks_.push_back({&group, hessian_.diagonal()(group.members).maxCoeff() +
                                     1e-12 / problem.step});
    }
    for (int j = 0; j < start.beta.size(); ++j) {
      if (!grouped[j]) singles_.push_back(j);
    }
  }

  bool Run(QuadraticPoint& result) {
    const auto size = static_cast<double>(hessian_.size());
    double spent = 0;
    double movement_before = kInfinity;
    while (true) {
      const double movement = Cycle();
      const Index support = (now_.beta.array() != 0).count();
      const double cost = size + kSupportSweeps * static_cast<double>(support);
      spent += cost;
      const double newton = NewtonCost(hessian_, regularizer_, support);
      const double rate = movement / std::exchange(movement_before, movement);
      const double cycles_left = std::log(problem_.bound / movement) /
                                 std::log(std::min(rate, kSlowestRate));
      const bool give_up =
          spent > 2 * newton || cycles_left * cost > newton + 2 * cost;
      if (!give_up && movement > problem_.bound) continue;
      QuadraticPoint point{
          now_.beta, start_.gradient + hessian_.ProductEntries(now_.image)};
      const bool done =
          regularizer_.Subgradient(point.beta, point.gradient, problem_.step)
              .norm() <= problem_.bound;
      if (!done && !give_up) continue;
      result = std::move(point);
      return done;
    }
  }

 private:
  struct State {
    Vector beta;
    Vector image;  // Of the way from the start.
  };

  struct Block {
    const Regularizer::Group* group;
    double curvature;  // The most that has been seen.
  };

  double GradientAt(int j) const {
    return start_.gradient[j] + hessian_.ProductEntry(j, now_.image);
  }

  void MoveTo(int j, double beta) {
    if (beta == now_.beta[j]) return;
    hessian_.Move(j, beta - now_.beta[j], now_.image);
    now_.beta[j] = beta;
  }

  // These return the square of the residual that they took away.
  double StepSingle(int j) {
    const double curvature = hessian_.diagonal()[j];
    const double before = now_.beta[j];
    MoveTo(j, regularizer_.ProxOne(j, curvature * before - GradientAt(j),
                                   curvature));
    return std::pow(
        (now_.beta[j] - before) * (curvature + regularizer_.ridge()[j]), 2);
  }

  // A proximal gradient step, which shows whether it was too long.
  double StepBlock(Block& block) {
    const std::vector<int>& members = block.group->members;
    for (const int j : members) {
      gradients_[j] = GradientAt(j);
      scratch_[j] = now_.beta[j] - gradients_[j] / block.curvature;
    }
    regularizer_.ProxGroup(*block.group, 1 / block.curvature, scratch_);
    double square = 0;
    for (const int j : members) {
      const double beta =
          std::exchange(scratch_[j], scratch_[j] - now_.beta[j]);
      square += scratch_[j] * scratch_[j];
      MoveTo(j, beta);
    }
    if (square == 0) return 0;
    double energy = 0;
    for (const int j : members)
      energy += scratch_[j] * (GradientAt(j) - gradients_[j]);
    // The rounding in a tiny step says nothing.
    const double most = hessian_.diagonal()(members).sum();
    block.curvature = std::max(
        block.curvature, std::min(kCurvatureShare * energy / square, most));
    return square *
           std::pow(block.curvature + regularizer_.ridge()[members[0]], 2);
  }

  double Sweep(bool with_zeros) {
    problem_.summary.Count(Method::kCoordinateSweep);
    const auto is_nonzero = [&](int j) { return now_.beta[j] != 0; };
    double square = 0;
    for (const int j : singles_) {
      if (with_zeros || is_nonzero(j)) square += StepSingle(j);
    }
    for (Block& block : blocks_) {
      if (with_zeros || std::ranges::any_of(block.group->members, is_nonzero))
        square += StepBlock(block);
    }
    return std::sqrt(square);
  }

  // Sweeps the nonzeros a few times, and then everything. Returns how much that
  // last sweep had to do.
  double Cycle() {
    if (std::exchange(fresh_, false)) return Sweep(/*with_zeros=*/true);
    for (int k = 0; k < kSupportSweeps; ++k) {
      if (Sweep(/*with_zeros=*/false) < problem_.bound) break;
    }
    return Sweep(/*with_zeros=*/true);
  }

  const Quadratic& problem_;
  const Hessian& hessian_;
  const Regularizer& regularizer_;
  const QuadraticPoint& start_;
  std::vector<int> singles_;
  std::vector<Block> blocks_;
  State now_;

  bool fresh_ = true;
  Vector scratch_;
  Vector gradients_;
};

}  // namespace

bool DescendCoordinates(const Quadratic& problem, QuadraticPoint& point) {
  return CoordinateDescent(problem, point).Run(point);
}

}  // namespace bezmap
