// A primal active-set method (Osborne, Presnell and Turlach 2000, "A new
// approach to variable selection in least squares problems"). With the signs of
// the free coefficients fixed, the objective is quadratic. Each step goes
// toward its minimum for as long as the true objective falls, and a coefficient
// that ends on a kink stops being free. At the minimum, those that violate the
// KKT conditions are set free. One Cholesky factor is updated throughout.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/base/cholesky.h"
#include "core/solver/methods.h"
#include "core/solver/quadratic.h"

namespace bezmap {
namespace {

// A coefficient seldom comes and goes more than twice.
constexpr Index kMaxStepsPerFeature = 6;
// The first batch of violators that are set free together. It doubles while
// they all stay free.
constexpr Index kFirstBatch = 4;

class ActiveSet {
 public:
  ActiveSet(const Quadratic& problem, QuadraticPoint& point)
      : problem_(problem),
        regularizer_(problem.regularizer),
        point_(point),
        beta_(point.beta),
        signs_(point.beta.cwiseSign()) {}

  bool Run() {
    for (int j = 0; j < beta_.size(); ++j) {
      if (regularizer_.IsFree(j, beta_[j])) free_.push_back(j);
    }
    Matrix system = problem_.hessian.Block(free_);
    system.diagonal() += regularizer_.ridge()(free_);
    problem_.summary.Count(Method::kCholesky);
    std::optional<Cholesky> factor = Cholesky::Factor(system);
    Index steps_left = kMaxStepsPerFeature * beta_.size();
    std::vector<int> entered;
    for (Index batch = kFirstBatch; factor && steps_left > 0;) {
      Vector slopes = point_.gradient(free_) +
                      regularizer_.ridge()(free_).cwiseProduct(beta_(free_)) +
                      regularizer_.l1()(free_).cwiseProduct(signs_(free_));
      while (--steps_left > 0 && !Step(*factor, slopes)) {
      }
      point_.gradient += problem_.Times(beta_ - point_.beta);
      point_.beta = beta_;
      const Vector pulls =
          regularizer_.Subgradient(beta_, point_.gradient, problem_.step);
      if (pulls.norm() <= problem_.bound) return true;
      if (!entered.empty())
        batch = std::max<Index>(
            1, 2 * std::ranges::count_if(
                       entered, [&](int j) { return signs_[j] != 0; }));
      entered = FindViolators(pulls, batch);
      // Only rounding is left, and one more solve is all that may mend it.
      if (entered.empty()) steps_left = std::min<Index>(steps_left, 2);
      if (!ChoosesActiveSet(problem_.hessian, regularizer_, std::ssize(free_)))
        break;
      for (const int j : entered) Enter(j, pulls[j], *factor);
    }
    return false;
  }

 private:
  // Where the step meets zero or a bound, and how much its slope rises there.
  struct Kink {
    double length;
    double rise;
    double value;
    Index position;  // In free_.
  };

  std::vector<Kink> FindKinks(const Vector& direction) const {
    std::vector<Kink> kinks;
    for (Index i = 0; i < direction.size(); ++i) {
      const int j = free_[i];
      const double way = direction[i];
      const double bound = regularizer_.BoundToward(j, way);
      if (std::abs(bound - beta_[j]) < std::abs(way))
        kinks.push_back({(bound - beta_[j]) / way, kInfinity, bound, i});
      if (way * signs_[j] < 0 && std::abs(beta_[j]) < std::abs(way) &&
          bound != 0)
        kinks.push_back({std::abs(beta_[j] / way),
                         2 * regularizer_.l1()[j] * std::abs(way), 0, i});
    }
    std::ranges::sort(kinks, {}, [](const Kink& kink) {
      return std::pair(kink.length, kink.position);
    });
    return kinks;
  }

  // `slopes` is the gradient of the quadratic. True if the step ends at its
  // minimum.
  bool Step(Cholesky& factor, Vector& slopes) {
    problem_.summary.Count(Method::kActiveSet);
    const Vector direction = -factor.Solve(slopes);
    const double curvature = -slopes.dot(direction);
    if (!(curvature > 0)) return true;
    const std::vector<Kink> kinks = FindKinks(direction);
    double length = 1;
    auto kink = kinks.begin();
    for (; kink != kinks.end() && kink->length < length; ++kink) {
      length = std::max(length - kink->rise / curvature, kink->length);
      if (length == kink->length) break;
    }
    beta_(free_) += length * direction;
    slopes *= 1 - length;
    for (auto passed = kinks.begin(); passed != kink; ++passed) {
      const int j = free_[passed->position];
      signs_[j] = -signs_[j];
      slopes[passed->position] += 2 * regularizer_.l1()[j] * signs_[j];
    }
    if (kink == kinks.end() || kink->length > length) return length == 1;
    const Index position = kink->position;
    const int j = free_[position];
    beta_[j] = kink->value;
    if (kink->value == 0) signs_[j] = 0;
    free_.erase(free_.begin() + position);
    factor.Remove(position);
    std::shift_left(slopes.begin() + position, slopes.end(), 1);
    slopes.conservativeResize(slopes.size() - 1);
    return false;
  }

  std::vector<int> FindViolators(Vector pulls, Index most) const {
    pulls(free_).setZero();
    std::vector<int> violators;
    for (int j = 0; j < pulls.size(); ++j) {
      if (pulls[j] != 0) violators.push_back(j);
    }
    const auto end = violators.begin() + std::min(most, std::ssize(violators));
    std::ranges::partial_sort(violators, end, {}, [&](int j) {
      return std::pair(-std::abs(pulls[j]), j);
    });
    violators.erase(end, violators.end());
    return violators;
  }

  void Enter(int j, double pull, Cholesky& factor) {
    const Hessian& hessian = problem_.hessian;
    Vector image = hessian.ImageOfZero();
    hessian.Move(j, 1, image);
    if (!factor.Append(
            hessian.ProductEntries(image, free_),
            hessian.ProductEntry(j, image) + regularizer_.ridge()[j]))
      return;
    free_.push_back(j);
    signs_[j] = std::copysign(1, beta_[j] != 0 ? beta_[j] : -pull);
  }

  const Quadratic& problem_;
  const Regularizer& regularizer_;
  QuadraticPoint& point_;  // Where the gradient was last computed.
  Vector beta_;
  Vector signs_;
  std::vector<int> free_;  // In the factor's order.
};

}  // namespace

bool UpdateActiveSet(const Quadratic& problem, QuadraticPoint& point) {
  return ActiveSet(problem, point).Run();
}

}  // namespace bezmap
