#include "core/model/regularizer.h"

#include <algorithm>
#include <cmath>

namespace bezmap {
namespace {

// Branch-free, and never a negative zero.
double SoftThreshold(double value, double threshold) {
  return value - std::max(-threshold, std::min(value, threshold)) + 0.0;
}

double Square(double value) { return value * value; }

}  // namespace

Regularizer::Regularizer(const Penalties& penalties)
    : penalties_(&penalties), factors_(penalties.factors) {
  for (const std::vector<int>& members : penalties.groups) {
    groups_.push_back({members});
  }
}

void Regularizer::SetWeight(const VectorView& weight) {
  double l1 = 0;
  double l2 = 0;
  for (Group& group : groups_) group.strength = 0;
  Index objective = 0;
  for (const PenaltyTerm& term : penalties_->terms) {
    const double ratio = weight[++objective] / weight[0];
    switch (term.kind) {
      case PenaltyTerm::Kind::kL1:
        l1 += ratio;
        break;
      case PenaltyTerm::Kind::kL2:
        l2 += ratio;
        break;
      case PenaltyTerm::Kind::kGroups:
        for (Group& group : groups_) {
          group.strength += ratio * std::sqrt(group.members.size());
        }
        break;
      case PenaltyTerm::Kind::kOneGroup:
        groups_[term.group].strength += ratio;
        break;
    }
  }
  l1_ = l1 * factors_;
  ridge_ = l2 * factors_.array().square() + penalties_->epsilon / weight[0];
}

Regularizer Regularizer::Restrict(const std::vector<int>& features) const {
  Regularizer part;
  part.factors_ = factors_(features);
  part.l1_ = l1_(features);
  part.ridge_ = ridge_(features);
  if (groups_.empty()) return part;
  std::vector<int> position(factors_.size(), -1);
  for (int i = 0; i < std::ssize(features); ++i) position[features[i]] = i;
  for (const Group& group : groups_) {
    if (group.members.empty() || position[group.members[0]] < 0) continue;
    for (int& j : part.groups_.emplace_back(group).members) j = position[j];
  }
  return part;
}

double Regularizer::NormOf(const Group& group, const VectorView& beta) const {
  double square = 0;
  for (const int j : group.members) square += Square(factors_[j] * beta[j]);
  return std::sqrt(square);
}

double Regularizer::PullOn(const Group& group, const Vector& gradient) const {
  double square = 0;
  for (const int j : group.members) {
    square += Square(SoftThreshold(gradient[j], l1_[j]) / factors_[j]);
  }
  return std::sqrt(square);
}

// `z` holds the prox without the group's term. With it, entry j shrinks by
// v / (v + c_j), where v is the norm of the result. Newton's method on the
// reciprocal norm finds v from below, in one step if the c_j are equal (More
// and Sorensen 1983, "Computing a trust region step").
void Regularizer::ShrinkGroup(const Group& group, double step,
                              Eigen::Ref<Vector> z) const {
  if (group.strength == 0) return;
  const auto drag = [&](int j) {
    return group.strength * Square(factors_[j]) / (1 / step + ridge_[j]);
  };
  double norm = 0;
  for (int iteration = 0; iteration < 50; ++iteration) {
    double sum = 0;
    double slope = 0;
    for (const int j : group.members) {
      const double inverse = 1 / (norm + drag(j));
      const double term = Square(factors_[j] * z[j] * inverse);
      sum += term;
      slope += term * inverse;
    }
    if (!(sum > 1 + 1e-15)) break;
    norm += sum * (std::sqrt(sum) - 1) / slope;
  }
  for (const int j : group.members) {
    z[j] = norm > 0 ? z[j] * norm / (norm + drag(j)) : 0;
  }
}

void Regularizer::Prox(double step, Eigen::Ref<Vector> z) const {
  const auto threshold = step * l1_.array();
  z = (z.array() - z.array().min(threshold).max(-threshold)) /
      (1 + step * ridge_.array());
  for (const Group& group : groups_) ShrinkGroup(group, step, z);
}

void Regularizer::ProxGroup(const Group& group, double step,
                            Eigen::Ref<Vector> z) const {
  for (const int j : group.members) {
    z[j] = SoftThreshold(z[j], step * l1_[j]) / (1 + step * ridge_[j]);
  }
  ShrinkGroup(group, step, z);
}

double Regularizer::ProxTrace(double step, const VectorView& beta) const {
  if (groups_.empty()) {
    return ((beta.array() != 0).cast<double>() / (1 + step * ridge_.array()))
        .sum();
  }
  const Curvature curvature = CurvatureAt(beta, 1 / step);
  double trace = curvature.diagonal.cwiseInverse().sum();
  for (const Curvature::Bend& bend : curvature.bends) {
    trace += bend.direction.cwiseQuotient(curvature.diagonal(bend.positions))
                 .squaredNorm() /
             bend.slack;
  }
  return trace / step;
}

Vector Regularizer::Subgradient(const Vector& beta,
                                const Vector& gradient) const {
  Vector result(beta.size());
  for (Index j = 0; j < beta.size(); ++j) {
    result[j] = beta[j] == 0 ? SoftThreshold(gradient[j], l1_[j])
                             : gradient[j] + ridge_[j] * beta[j] +
                                   std::copysign(l1_[j], beta[j]);
  }
  for (const Group& group : groups_) {
    if (const double norm = NormOf(group, beta); norm > 0) {
      for (const int j : group.members) {
        result[j] += group.strength * Square(factors_[j]) * beta[j] / norm;
      }
      continue;
    }
    const double pull = PullOn(group, gradient);
    const double left = pull > group.strength ? 1 - group.strength / pull : 0;
    for (const int j : group.members) result[j] *= left;
  }
  return result;
}

Vector Regularizer::Excess(const Vector& beta, const Vector& gradient) const {
  Vector excess =
      (beta.array() != 0).select(kInfinity, gradient.cwiseAbs() - l1_);
  for (const Group& group : groups_) {
    const double shared = NormOf(group, beta) > 0
                              ? kInfinity
                              : PullOn(group, gradient) - group.strength;
    for (const int j : group.members) excess[j] = shared;
  }
  return excess;
}

Curvature Regularizer::CurvatureAt(const Vector& beta, double shift) const {
  Curvature curvature;
  std::vector<int> position(beta.size());
  curvature.support.reserve(beta.size());
  for (int j = 0; j < beta.size(); ++j) {
    position[j] = static_cast<int>(curvature.support.size());
    if (beta[j] != 0) curvature.support.push_back(j);
  }
  curvature.diagonal = ridge_(curvature.support).array() + shift;
  for (const Group& group : groups_) {
    const double norm = NormOf(group, beta);
    if (norm == 0 || group.strength == 0) continue;
    std::vector<int> nonzero = group.members;
    std::erase_if(nonzero, [&](int j) { return beta[j] == 0; });
    Curvature::Bend bend{{}, Vector(nonzero.size()), 0};
    const double stiffness = group.strength / norm;
    for (const int j : nonzero) {
      const double unit = factors_[j] * beta[j] / norm;
      double& diagonal = curvature.diagonal[position[j]];
      const double flat = diagonal;
      diagonal += stiffness * Square(factors_[j]);
      bend.direction[std::ssize(bend.positions)] =
          std::sqrt(stiffness) * factors_[j] * unit;
      bend.positions.push_back(position[j]);
      bend.slack += Square(unit) * flat / diagonal;
    }
    curvature.bends.push_back(std::move(bend));
  }
  return curvature;
}

}  // namespace bezmap
