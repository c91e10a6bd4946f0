#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/base/kernels.h"
#include "core/loss/family.h"

namespace bezmap {
namespace {

// The rows of each stratum from the latest time back, so that the risk set only
// grows. A row's targets are its time, 1 for an event, and its stratum.
struct Timeline {
  // The rows of one stratum and time, as a range of `order`.
  struct Moment {
    Index begin;
    Index end;
    bool starts_stratum;
  };

  explicit Timeline(const VectorView& targets) : order(targets.size() / 3) {
    const Index rows = std::ssize(order);
    const auto key = [&](int i) {
      return std::pair(targets[2 * rows + i], -targets[i]);
    };
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {}, key);
    events = targets.segment(rows, rows)(order);
    for (Index at = 0; at < rows; ++at) {
      if (at > 0 && key(order[at]) == key(order[at - 1])) {
        ++moments.back().end;
      } else {
        moments.push_back(
            {at, at + 1,
             at == 0 || key(order[at]).first != key(order[at - 1]).first});
      }
    }
  }

  std::vector<int> order;
  Vector events;  // In that order.
  std::vector<Moment> moments;
};

// The risk sets at some predictors. With R the sum of weight * exp(predictor)
// over a moment's risk set, and D that over its m events of weight d, the
// moment has one term d log(R) by Breslow's rule, and by Efron's m terms
//
//   (d / m) log(R - f D),  f = 0, 1 / m, ..., (m - 1) / m.
//
// Sums are relative to the greatest predictor in the risk set, so none
// overflows or vanishes.
class RiskSets {
 public:
  RiskSets(std::shared_ptr<const Timeline> timeline, Ties ties,
           const VectorView& weights, const VectorView& predictors)
      : timeline_(std::move(timeline)),
        weights_(weights(timeline_->order)),
        risks_(predictors(timeline_->order)),
        terms_(timeline_->moments.size()) {
    value_ = -(weights_.array() > 0)
                  .select(risks_, 0)
                  .cwiseProduct(weights_)
                  .dot(timeline_->events);
    const Vector levels = FindRisks();
    double at_risk = 0;
    for (Index t = 0; const Timeline::Moment& moment : timeline_->moments) {
      Terms& terms = terms_[t];
      double dying = 0;
      double weight = 0;
      int count = 0;
      at_risk *= terms.carry;
      for (Index at = moment.begin; at < moment.end; ++at) {
        at_risk += risks_[at];
        if (timeline_->events[at] == 0 || weights_[at] == 0) continue;
        dying += risks_[at];
        weight += weights_[at];
        ++count;
      }
      if (ties == Ties::kBreslow) count = std::min(count, 1);
      for (int r = 0; r < count; ++r) {
        const double f = 1.0 * r / count;
        const double share = weight / count;
        const double left = at_risk - f * dying;
        value_ += share * (std::log(left) + levels[t]);
        least_value_ += share * std::log(weight * (1 - f));
        terms.first += share / left * Eigen::Array2d(1, f);
        terms.second += share / (left * left) * Eigen::Array3d(1, f, f * f);
      }
      ++t;
    }
  }

  double value() const { return value_; }
  // That of predictors which leave each event alone in its risk set, with its
  // ties.
  double least_value() const { return least_value_; }

  // Each row's expected events, in the timeline's order.
  Vector Expected() const {
    return Spread([&](size_t t) { return terms_[t].first; });
  }
  Vector Observed() const { return weights_.cwiseProduct(timeline_->events); }

  // Takes and gives vectors in the rows' own order.
  Vector HessianTimes(const Vector& expected, const VectorView& change) const {
    const Vector own = change(timeline_->order);
    std::vector<Eigen::Array2d> pulls(terms_.size());
    double sum = 0;
    for (size_t t = 0; const Timeline::Moment& moment : timeline_->moments) {
      double dying = 0;
      sum *= terms_[t].carry;
      for (Index at = moment.begin; at < moment.end; ++at) {
        sum += risks_[at] * own[at];
        dying += risks_[at] * own[at] * timeline_->events[at];
      }
      pulls[t] =
          sum * terms_[t].second.head<2>() - dying * terms_[t].second.tail<2>();
      ++t;
    }
    return InRowOrder(expected.cwiseProduct(own) -
                      Spread([&](size_t t) { return pulls[t]; }));
  }

  Vector InRowOrder(const Vector& values) const {
    Vector moved(values.size());
    moved(timeline_->order) = values;
    return moved;
  }

 private:
  // Sums over a moment's terms.
  struct Terms {
    double carry = 0;  // Takes the last moment's sums to this one's level.
    Eigen::Array2d first = Eigen::Array2d::Zero();  // (1, f) share / left.
    Eigen::Array3d second =
        Eigen::Array3d::Zero();  // (1, f, f^2) share / left^2.
  };

  // Turns risks_ from predictors into risks, and returns each moment's level.
  Vector FindRisks() {
    // Far below it a risk is nothing, and the exponential need not say how
    // little.
    constexpr double kLeastExponent = -600;
    Vector levels(terms_.size());
    double level = -kInfinity;
    for (Index t = 0; const Timeline::Moment& moment : timeline_->moments) {
      const double before = level = moment.starts_stratum ? -kInfinity : level;
      for (Index at = moment.begin; at < moment.end; ++at) {
        if (weights_[at] > 0) level = std::max(level, risks_[at]);
      }
      for (Index at = moment.begin; at < moment.end; ++at)
        risks_[at] =
            weights_[at] > 0 ? std::max(risks_[at] - level, kLeastExponent) : 0;
      if (std::isfinite(before))
        terms_[t].carry = before == level ? 1 : std::exp(before - level);
      levels[t++] = level;
    }
    kernels::Exp(risks_.data(), risks_.size());
    risks_.array() *= weights_.array();
    return levels;
  }

  // Each row's risk, times the sum of factors(t)[0] over the moments at which
  // it is at risk, less factors(t)[1] of its own if it is an event.
  Vector Spread(auto factors) const {
    Vector spread(risks_.size());
    double sum = 0;
    for (size_t t = terms_.size(); t-- > 0;) {
      const Eigen::Array2d own = factors(t);
      sum += own[0];
      for (Index at = timeline_->moments[t].begin;
           at < timeline_->moments[t].end; ++at)
        spread[at] = risks_[at] * (sum - own[1] * timeline_->events[at]);
      sum *= terms_[t].carry;
    }
    return spread;
  }

  std::shared_ptr<const Timeline> timeline_;
  Vector weights_;
  Vector risks_;
  std::vector<Terms> terms_;
  double value_ = 0;
  double least_value_ = 0;
};

// Weights by rank, with sums over the lower ranks (Fenwick 1994, "A new data
// structure for cumulative frequency tables").
class RankSums {
 public:
  explicit RankSums(Index ranks) : tree_(ranks + 1) {}

  void Add(size_t rank, double weight) {
    for (++rank; rank < tree_.size(); rank += rank & -rank)
      tree_[rank] += weight;
  }

  double Below(size_t rank) const {
    double sum = 0;
    for (; rank > 0; rank -= rank & -rank) sum += tree_[rank];
    return sum;
  }

 private:
  std::vector<double> tree_;
};

// The negative log partial likelihood (Cox 1972, "Regression models and
// life-tables").
class Cox final : public Family {
 public:
  explicit Cox(Ties ties, std::shared_ptr<const Timeline> timeline = nullptr)
      : Family({.name = "cox",
                .link = Link::kLog,
                .targets = 3,
                .ranks_rows = true}),
        ties_(ties),
        timeline_(std::move(timeline)) {}

  std::shared_ptr<const Family> ForTargets(
      const VectorView& targets) const override {
    return std::make_shared<Cox>(ties_, std::make_shared<Timeline>(targets));
  }

  const char* FaultOfTarget(int index, double target) const override {
    if (index == 0 && target < 0) return "a time cannot be negative";
    return index == 1 && target != 0 && target != 1 ? "an event is 0 or 1"
                                                    : nullptr;
  }

  std::vector<Outcome> NeededOutcomes() const override {
    return {{"there is an event", [](double event) { return event > 0; }, 1}};
  }

  // The relative risks.
  Vector Means(const VectorView& predictors) const override {
    return Exp(predictors);
  }

  double Value(const VectorView& targets, const VectorView& weights,
               const VectorView& predictors) const override {
    return SetsAt(targets, weights, predictors).value();
  }

  double LeastValue(const VectorView& targets,
                    const VectorView& weights) const override {
    return SetsAt(targets, weights, Vector::Zero(weights.size())).least_value();
  }

  // The curvatures are a little over the diagonal.
  void Differentiate(const VectorView& targets, const VectorView& weights,
                     const VectorView& predictors, Vector& gradient,
                     Vector& curvatures) const override {
    const RiskSets sets = SetsAt(targets, weights, predictors);
    const Vector expected = sets.Expected();
    gradient = sets.InRowOrder(expected - sets.Observed());
    curvatures = sets.InRowOrder(expected);
  }

  RowHessian HessianAt(const VectorView& targets, const VectorView& weights,
                       const VectorView& predictors) const override {
    RiskSets sets = SetsAt(targets, weights, predictors);
    Vector expected = sets.Expected();
    return [sets = std::move(sets),
            expected = std::move(expected)](const VectorView& change) {
      return sets.HessianTimes(expected, change);
    };
  }

  // One minus Harrell's C. An event is compared with the rows of its stratum
  // that outlast it, or are censored at its time.
  double Discordance(const VectorView& targets, const VectorView& weights,
                     const VectorView& predictors) const override {
    const Timeline timeline(targets);
    Vector sorted = predictors;
    std::ranges::sort(sorted);
    const auto rank = [&](Index at) -> size_t {
      return std::ranges::lower_bound(sorted, predictors[timeline.order[at]]) -
             sorted.begin();
    };
    RankSums later(sorted.size());
    double pairs = 0;
    double right = 0;
    for (Index first = 0;
         const auto& [begin, end, starts_stratum] : timeline.moments) {
      for (; starts_stratum && first < begin; ++first)
        later.Add(rank(first), -weights[timeline.order[first]]);
      for (Index at = begin; at < end; ++at)
        later.Add(rank(at),
                  weights[timeline.order[at]] * (1 - timeline.events[at]));
      for (Index at = begin; at < end; ++at) {
        const double weight = weights[timeline.order[at]] * timeline.events[at];
        pairs += weight * later.Below(sorted.size());
        right +=
            weight * (later.Below(rank(at)) + later.Below(rank(at) + 1)) / 2;
      }
      for (Index at = begin; at < end; ++at)
        later.Add(rank(at), weights[timeline.order[at]] * timeline.events[at]);
    }
    // Rounding is all that is left of the earlier strata.
    return pairs > 1e-14 * std::pow(weights.sum(), 2) ? 1 - right / pairs : 0.5;
  }

 private:
  RiskSets SetsAt(const VectorView& targets, const VectorView& weights,
                  const VectorView& predictors) const {
    return {timeline_ ? timeline_ : std::make_shared<Timeline>(targets), ties_,
            weights, predictors};
  }

  Ties ties_;
  std::shared_ptr<const Timeline>
      timeline_;  // Null unless the targets are known.
};

}  // namespace

std::shared_ptr<const Family> MakeCox(Ties ties) {
  return std::make_shared<Cox>(ties);
}

}  // namespace bezmap
