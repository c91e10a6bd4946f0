#include "core/penalty/fused_chain.h"

#include <algorithm>
#include <vector>

namespace bezmap {
namespace {

struct Line {
  double slope;
  double intercept;

  double Reaches(double level) const { return (level - intercept) / slope; }
};

// Where a piecewise linear function changes, and by how much.
struct Knot {
  double at;
  Line change;
};

// The derivative of the least cost of the chain so far, as a function of its
// last variable. Knots come and go at the ends only.
class Derivative {
 public:
  explicit Derivative(size_t size)
      : knots_(4 * size + 2), head_(2 * size + 1), tail_(head_) {}

  // `edge` is how far the derivative so far goes either way.
  void Add(const ChainCost& cost, double edge) {
    left_ = {cost.curvature, -cost.pull - cost.l1 - edge};
    right_ = {cost.curvature, -cost.pull + cost.l1 + edge};
    if (cost.l1 == 0) return;
    // A knot at zero that was dropped lay beyond all that were kept.
    if (zero_ < head_ || zero_ >= tail_ || knots_[zero_].at != 0) {
      zero_ = head_ < tail_ && knots_[head_].at >= 0 ? --head_ : tail_++;
      knots_[zero_] = {};
    }
    knots_[zero_].change.intercept += 2 * cost.l1;
  }

  // Where it rises to `level`, within bounds. Drops the knots before that.
  double CutLeft(double level, double lower, double upper) {
    while (true) {
      const double at = std::clamp(left_.Reaches(level), lower, upper);
      if (head_ == tail_ || knots_[head_].at > at) return at;
      const Knot& knot = knots_[head_++];
      left_ = {left_.slope + knot.change.slope,
               left_.intercept + knot.change.intercept};
      lower = std::max(lower, knot.at);
    }
  }

  double CutRight(double level, double lower, double upper) {
    while (true) {
      const double at = std::clamp(right_.Reaches(level), lower, upper);
      if (head_ == tail_ || knots_[tail_ - 1].at < at) return at;
      const Knot& knot = knots_[--tail_];
      right_ = {right_.slope - knot.change.slope,
                right_.intercept - knot.change.intercept};
      upper = std::min(upper, knot.at);
    }
  }

  // Makes it -edge before `low`, and edge after `high`.
  void Flatten(double low, double high, double edge) {
    knots_[--head_] = {low, {left_.slope, left_.intercept + edge}};
    knots_[tail_++] = {high, {-right_.slope, edge - right_.intercept}};
  }

 private:
  std::vector<Knot> knots_;
  size_t head_;
  size_t tail_;
  size_t zero_ = 0;
  Line left_{};   // Before the first knot.
  Line right_{};  // After the last.
};

}  // namespace

Vector FuseChain(std::span<const ChainCost> costs, double strength) {
  const Index size = std::ssize(costs);
  // Variable j follows the next one from low[j] to high[j], and no further.
  Vector low(size);
  Vector high(size);
  Derivative derivative(costs.size());
  for (Index j = 0; j < size; ++j) {
    const ChainCost& cost = costs[j];
    derivative.Add(cost, j == 0 ? 0 : strength);
    low[j] = derivative.CutLeft(j + 1 == size ? 0 : -strength, cost.lower,
                                cost.upper);
    high[j] = derivative.CutRight(strength, low[j], cost.upper);
    derivative.Flatten(low[j], high[j], strength);
  }
  for (Index j = size - 2; j >= 0; --j)
    low[j] = std::clamp(low[j + 1], low[j], high[j]);
  return low;
}

}  // namespace bezmap
