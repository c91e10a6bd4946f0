#include "core/penalty/regularizer.h"

#include <cmath>
#include <utility>

#include "core/penalty/fused_chain.h"

namespace bezmap {
namespace {

// As a share of the inverse curvature, a step that crosses next to no kinks.
constexpr double kShortStep = 1e-3;

double Square(double value) { return value * value; }

}  // namespace

Regularizer::Regularizer(const Penalties& penalties)
    : penalties_(&penalties),
      units_(penalties.units),
      scales_(penalties.units.cwiseProduct(penalties.factors)),
      lower_(penalties.lower),
      upper_(penalties.upper),
      chain_(penalties.chain),
      unit_square_(chain_.empty() ? 0 : units_(chain_).cwiseAbs2().mean()) {
  for (const std::vector<int>& members : penalties.groups)
    groups_.push_back({members});
}

void Regularizer::SetWeight(const VectorView& weight) {
  const bool has_loss = weight[0] >= kLeastLossWeight;
  double l1 = 0;
  fused_ = smooth_ = 0;
  ridge_.setConstant(units_.size(),
                     penalties_->epsilon / (has_loss ? weight[0] : 1) +
                         penalties_->loss_ridge);
  for (Group& group : groups_) group.strength = 0;
  for (Index objective = 0; const PenaltyTerm& term : penalties_->terms) {
    const double ratio = has_loss ? weight[++objective] / weight[0] : 0;
    switch (term.kind) {
      case PenaltyTerm::Kind::kL1:
        l1 += ratio;
        break;
      case PenaltyTerm::Kind::kL2:
        ridge_ += ratio * scales_.cwiseProduct(units_);
        break;
      case PenaltyTerm::Kind::kGroups:
        for (Group& group : groups_)
          group.strength +=
              ratio * penalties_->WeightOfGroup(group.members.size());
        break;
      case PenaltyTerm::Kind::kOneGroup:
        groups_[term.group].strength += ratio;
        break;
      case PenaltyTerm::Kind::kOneGroupRidge:
        for (const int j : groups_[term.group].members)
          ridge_[j] += 2 * ratio * scales_[j] * units_[j];
        break;
      case PenaltyTerm::Kind::kFused:
        fused_ += ratio;
        break;
      case PenaltyTerm::Kind::kSmooth:
        smooth_ += ratio;
        break;
    }
  }
  l1_ = l1 * scales_;
  grouped_ = std::ranges::any_of(
      groups_, [](const Group& group) { return group.strength > 0; });
}

Regularizer Regularizer::Restrict(const std::vector<int>& features) const {
  if (std::ssize(features) == units_.size()) return *this;
  Regularizer part;
  part.scales_ = scales_(features);
  part.units_ = units_(features);
  part.l1_ = l1_(features);
  part.ridge_ = ridge_(features);
  if (lower_.size() > 0) {
    part.lower_ = lower_(features);
    part.upper_ = upper_(features);
  }
  part.grouped_ = grouped_;
  if (!grouped_) return part;
  std::vector<int> position(units_.size(), -1);
  for (int i = 0; i < std::ssize(features); ++i) position[features[i]] = i;
  for (const Group& group : groups_) {
    if (group.members.empty() || position[group.members[0]] < 0) continue;
    for (int& j : part.groups_.emplace_back(group).members) j = position[j];
  }
  return part;
}

void Regularizer::Merge(const std::vector<int>& copies) {
  // Finite, so that it adds nothing to the objective at zero.
  constexpr double kProhibitive = 1e150;
  const auto count = static_cast<double>(copies.size());
  ridge_[copies[0]] /= count;
  if (lower_.size() > 0) {
    lower_[copies[0]] *= count;
    upper_[copies[0]] *= count;
  }
  for (const int j : std::span(copies).subspan(1)) l1_[j] = kProhibitive;
}

// The cost of a shift t is convex, with the slope
// l1 (below t - above t) + ridge (count t - sum), which is found between kinks.
void Regularizer::ShiftToLeast(Index count, Vector& beta) const {
  if (!IsSeparable() || lower_.size() > 0) return;
  Vector sorted(count);
  for (Index first = 0; first < beta.size(); first += count) {
    auto own = beta.segment(first, count);
    if (own.isZero(0)) continue;
    sorted = own;
    std::ranges::sort(sorted);
    double shift = sorted[0];
    for (Index below = 1; below < count; ++below) {
      const double level =
          own.mean() - l1_[first] * static_cast<double>(2 * below - count) /
                           (ridge_[first] * static_cast<double>(count));
      if (level > shift) shift = std::min(level, sorted[below]);
    }
    own.array() -= shift;
  }
}

double Regularizer::Rounding(const Vector& beta, double step) const {
  // A few units in the last place. Subgradient divides a short step by its
  // length, which magnifies those of beta.
  constexpr double kUlps = 4e-15;
  constexpr double kMagnified = 0.25 / kShortStep;
  return kUlps * ((kMagnified / step + smooth_ * unit_square_) * beta.norm() +
                  fused_ * std::sqrt(unit_square_ *
                                     static_cast<double>(chain_.size())));
}

double Regularizer::NormOf(const Group& group, const VectorView& beta) const {
  double square = 0;
  for (const int j : group.members) square += Square(scales_[j] * beta[j]);
  return std::sqrt(square);
}

double Regularizer::Value(const Vector& beta) const {
  if (lower_.size() > 0 &&
      (beta.array() < lower_.array() || beta.array() > upper_.array()).any()) {
    return kInfinity;
  }
  double value = l1_.dot(beta.cwiseAbs()) + ridge_.dot(beta.cwiseAbs2()) / 2;
  for (const Group& group : groups())
    value += group.strength * NormOf(group, beta);
  for (size_t i = 1; i < chain_.size(); ++i) {
    const double before = units_[chain_[i - 1]] * beta[chain_[i - 1]];
    const double after = units_[chain_[i]] * beta[chain_[i]];
    if (AreFused(before, after)) continue;
    value += fused_ * std::abs(after - before);
  }
  return value;
}

void Regularizer::AddSmoothGradient(double factor, const VectorView& beta,
                                    Eigen::Ref<Vector> sum) const {
  for (size_t i = 1; smooth_ > 0 && i < chain_.size(); ++i) {
    const int j = chain_[i - 1];
    const int k = chain_[i];
    const double tension =
        factor * smooth_ * (units_[j] * beta[j] - units_[k] * beta[k]);
    sum[j] += units_[j] * tension;
    sum[k] -= units_[k] * tension;
  }
}

// `z` holds the prox without the group's term. With it, entry j shrinks by
// v / (v + c_j), where v is the norm of the result. Newton's method on the
// reciprocal norm finds v from below, in one step if the c_j are equal (More
// and Sorensen 1983, "Computing a trust region step").
void Regularizer::ShrinkGroup(const Group& group, double step,
                              Eigen::Ref<Vector> z) const {
  if (group.strength == 0) return;
  const auto drag = [&](int j) {
    return group.strength * Square(scales_[j]) / (1 / step + ridge_[j]);
  };
  double norm = 0;
  for (int iteration = 0; iteration < 50; ++iteration) {
    double sum = 0;
    double slope = 0;
    for (const int j : group.members) {
      const double inverse = 1 / (norm + drag(j));
      const double term = Square(scales_[j] * z[j] * inverse);
      sum += term;
      slope += term * inverse;
    }
    if (!(sum > 1 + 1e-15)) break;
    norm += sum * (std::sqrt(sum) - 1) / slope;
  }
  for (const int j : group.members)
    z[j] = norm > 0 ? z[j] * norm / (norm + drag(j)) : 0;
}

void Regularizer::ProxChain(double step, Eigen::Ref<Vector> z) const {
  std::vector<ChainCost> costs;
  costs.reserve(chain_.size());
  const bool bounded = lower_.size() > 0;
  for (const int j : chain_) {
    const double unit = units_[j];
    costs.push_back({(1 / step + ridge_[j]) / Square(unit),
                     z[j] / (step * unit), l1_[j] / unit,
                     bounded ? lower_[j] * unit : -kInfinity,
                     bounded ? upper_[j] * unit : kInfinity});
  }
  for (int j = 0; j < z.size(); ++j) z[j] = ProxOne(j, z[j] / step, 1 / step);
  z(chain_) = FuseChain(costs, fused_).cwiseQuotient(units_(chain_));
}

void Regularizer::Prox(double step, Eigen::Ref<Vector> z) const {
  if (fused_ > 0) {
    ProxChain(step, z);
  } else {
    const auto threshold = step * l1_.array();
    z = (z.array() - z.array().min(threshold).max(-threshold)) /
        (1 + step * ridge_.array());
  }
  KeepWithinBounds(z);
  for (const Group& group : groups()) ShrinkGroup(group, step, z);
}

void Regularizer::ProxGroup(const Group& group, double step,
                            Eigen::Ref<Vector> z) const {
  for (const int j : group.members) z[j] = ProxOne(j, z[j] / step, 1 / step);
  ShrinkGroup(group, step, z);
}

double Regularizer::ProxTrace(double step, const VectorView& beta) const {
  if (!grouped_ && fused_ == 0 && lower_.size() == 0) {
    return ((beta.array() != 0).cast<double>() / (1 + step * ridge_.array()))
        .sum();
  }
  std::vector<int> direction;
  const Curvature curvature = CurvatureOfP(beta, 1 / step, direction);
  double trace = curvature.diagonal.cwiseInverse().sum();
  for (const Curvature::RankOneTerm& term : curvature.rank_one_terms) {
    trace += term.direction.cwiseQuotient(curvature.diagonal(term.positions))
                 .squaredNorm() /
             term.slack;
  }
  return trace / step;
}

// A proximal gradient step, divided by its length, tends to it as that shrinks.
Vector Regularizer::Subgradient(const Vector& beta, const Vector& gradient,
                                double step) const {
  const double length = kShortStep / (1 / step + ridge_.minCoeff());
  Vector moved = beta - length * gradient;
  Prox(length, moved);
  return (beta - moved) / length;
}

Vector Regularizer::KktViolation(const Vector& beta,
                                 const Vector& gradient) const {
  Vector violation = gradient.cwiseAbs();
  for (Index j = 0; j < lower_.size(); ++j) {
    if ((gradient[j] > 0 ? lower_[j] : upper_[j]) == 0)
      violation[j] = -violation[j];
  }
  violation = (beta.array() != 0).select(kInfinity, violation - l1_);
  for (const Group& group : groups()) {
    double square = 0;
    for (const int j : group.members)
      square += Square(std::max(violation[j], 0.0) / scales_[j]);
    for (const int j : group.members)
      violation[j] = std::sqrt(square) - group.strength;
  }
  return violation;
}

bool Regularizer::IsFree(int j, double beta) const {
  return beta != 0 && (lower_.size() == 0 || !(AreFused(beta, lower_[j]) ||
                                               AreFused(beta, upper_[j])));
}

void Regularizer::FindDirections(const Vector& beta, Curvature& curvature,
                                 std::vector<int>& direction) const {
  std::vector<int>& support = curvature.support;
  constexpr int kUnseen = -2;
  direction.assign(beta.size(), kUnseen);
  std::vector<double> basis;
  std::vector<int> starts;
  const auto add = [&](std::span<const int> block) {
    const bool free =
        std::ranges::all_of(block, [&](int j) { return IsFree(j, beta[j]); });
    for (const int j : block)
      direction[j] = free ? static_cast<int>(starts.size()) : -1;
    if (!free) return;
    starts.push_back(static_cast<int>(support.size()));
    double square = 0;
    for (const int j : block) square += 1 / Square(units_[j]);
    for (const int j : block) {
      support.push_back(j);
      basis.push_back(1 / (units_[j] * std::sqrt(square)));
    }
  };
  const auto level = [&](size_t i) {
    return units_[chain_[i]] * beta[chain_[i]];
  };
  for (size_t begin = 0, end = 0; begin < chain_.size(); begin = end) {
    ++end;
    while (fused_ > 0 && end < chain_.size() &&
           AreFused(level(end - 1), level(end)))
      ++end;
    add(std::span(chain_).subspan(begin, end - begin));
  }
  for (int j = 0; j < beta.size(); ++j) {
    if (direction[j] != kUnseen) continue;
    direction[j] = IsFree(j, beta[j]) ? static_cast<int>(starts.size()) : -1;
    if (direction[j] < 0) continue;
    starts.push_back(static_cast<int>(support.size()));
    support.push_back(j);
    basis.push_back(1);
  }
  curvature.diagonal.resize(std::ssize(starts));
  if (starts.size() == support.size()) return;
  curvature.starts = std::move(starts);
  curvature.starts.push_back(static_cast<int>(support.size()));
  curvature.basis = Eigen::Map<const Vector>(basis.data(), std::ssize(basis));
}

Curvature Regularizer::CurvatureOfP(const Vector& beta, double shift,
                                    std::vector<int>& direction) const {
  Curvature curvature;
  FindDirections(beta, curvature, direction);
  Vector own = ridge_(curvature.support).array() + shift;
  if (!curvature.starts.empty()) own.array() *= curvature.basis.array();
  curvature.diagonal = curvature.Reduce(own);
  for (const Group& group : groups()) {
    const double norm = NormOf(group, beta);
    if (norm == 0 || group.strength == 0) continue;
    std::vector<int> nonzero = group.members;
    std::erase_if(nonzero, [&](int j) { return beta[j] == 0; });
    Curvature::RankOneTerm term{{}, Vector(nonzero.size()), 0};
    const double stiffness = group.strength / norm;
    for (const int j : nonzero) {
      const double unit = scales_[j] * beta[j] / norm;
      double& diagonal = curvature.diagonal[direction[j]];
      const double flat = diagonal;
      diagonal += stiffness * Square(scales_[j]);
      term.direction[std::ssize(term.positions)] =
          std::sqrt(stiffness) * scales_[j] * unit;
      term.positions.push_back(direction[j]);
      term.slack += Square(unit) * flat / diagonal;
    }
    curvature.rank_one_terms.push_back(std::move(term));
  }
  return curvature;
}

Curvature Regularizer::CurvatureAt(const Vector& beta, double shift) const {
  std::vector<int> direction;
  Curvature curvature = CurvatureOfP(beta, shift, direction);
  if (smooth_ == 0) return curvature;
  // How far each feature's (d b)_j moves with its direction.
  const Vector reach =
      curvature.Expand(Vector::Ones(curvature.size()), beta.size())
          .cwiseProduct(units_);
  for (size_t i = 1; i < chain_.size(); ++i) {
    const int j = chain_[i - 1];
    const int k = chain_[i];
    if (direction[j] == direction[k]) continue;
    for (const int end : {j, k}) {
      if (direction[end] >= 0)
        curvature.diagonal[direction[end]] += smooth_ * Square(reach[end]);
    }
    if (direction[j] >= 0 && direction[k] >= 0) {
      curvature.links.push_back(
          {direction[j], direction[k], -smooth_ * reach[j] * reach[k]});
    }
  }
  return curvature;
}

}  // namespace bezmap
