#include "core/solver/float_sweep.h"

#include <algorithm>
#include <utility>

namespace bezmap {

namespace {

constexpr int kStepsPerCheck = 4;

}  // namespace

FloatSweep::FloatSweep(const FloatColumns& columns, Index rows)
    : columns_(columns), slopes_(rows), weights_(rows) {}

void FloatSweep::SetRows(const Vector& slopes, const Vector& weights) {
  slope_unit_ = slopes.cwiseAbs().maxCoeff() + 1e-300;
  weight_unit_ = weights.maxCoeff();
  inverse_weight_ = weight_unit_ / weights.sum();
  slopes_.array() = first_slopes_ = (slopes * (1 / slope_unit_)).cast<float>();
  weights_.array() = (weights * (1 / weight_unit_)).cast<float>();
}

Vector FloatSweep::SlopeChange() const {
  return slope_unit_ * (slopes_.array() - first_slopes_).cast<double>();
}

void FloatSweep::SetFeatures(const std::vector<int>& features,
                             const Vector& scaling,
                             const Regularizer& regularizer) {
  regularizer_ = &regularizer;
  const auto feature = [&](int j) {
    return Feature{columns_.Column(features[j]), scaling[j], j};
  };
  std::vector<bool> grouped(features.size());
  blocks_.clear();
  for (const Regularizer::Group& group : regularizer.groups()) {
    if (group.members.empty()) continue;
    std::vector<Feature>& members = blocks_.emplace_back(Block{&group}).members;
    members.reserve(group.members.size() + 1);
    for (const int j : group.members) {
      grouped[j] = true;
      members.push_back(feature(j));
    }
    if (members.size() % 2 == 1) members.push_back(members.back());
  }
  singles_.clear();
  for (int j = 0; j < std::ssize(features); ++j) {
    if (!grouped[j]) singles_.push_back(feature(j));
  }
  scratch_.resize(std::ssize(features));
}

inline std::array<FloatSweep::Slope, 2> FloatSweep::Read(
    const Feature* pair, const Feature* next) const {
  const auto sums = kernels::SumFloats(
      {pair[0].values, pair[1].values}, slopes_.data(), weights_.data(),
      slopes_.padded_size(), {next[0].values, next[1].values});
  const auto slope = [&](int k) {
    const double scaling = pair[k].scaling;
    const double centre = sums[k].sum * inverse_weight_;
    // The margin covers the rounding in that difference.
    return Slope{slope_unit_ * scaling * sums[k].dot,
                 weight_unit_ * scaling * scaling *
                     (1.00001 * sums[k].squares - sums[k].sum * centre),
                 centre};
  };
  return {slope(0), slope(1)};
}

inline void FloatSweep::Move(const Feature* pair, const Slope* slopes,
                             std::array<double, 2> steps) {
  if (steps[0] == 0 && steps[1] == 0) return;
  const double unit = weight_unit_ / slope_unit_;
  const double first = steps[0] * (pair[0].scaling * unit);
  const double second = steps[1] * (pair[1].scaling * unit);
  kernels::AddWeightedFloats(
      {pair[0].values, pair[1].values},
      {static_cast<float>(first), static_cast<float>(second)},
      static_cast<float>(first * slopes[0].centre + second * slopes[1].centre),
      weights_.data(), slopes_.data(), slopes_.padded_size());
}

// A proximal gradient step, which shows whether it was too long.
void FloatSweep::StepGroup(Block& block, const Feature* next, Vector& beta) {
  const std::vector<int>& members = block.group->members;
  const size_t size = members.size();
  read_.resize(block.members.size());
  for (size_t k = 0; k < size; k += 2) {
    std::ranges::copy(
        Read(&block.members[k], k + 2 < size ? &block.members[k + 2] : next),
        &read_[k]);
  }
  const double own = std::ranges::max(read_, {}, &Slope::curvature).curvature;
  if (own == 0) return;
  const double length = 1 / (own * block.excess_curvature);
  for (size_t k = 0; k < size; ++k)
    scratch_[members[k]] = beta[members[k]] - length * read_[k].gradient;
  regularizer_->ProxGroup(*block.group, length, scratch_);
  double square = 0;
  for (const int j : members) {
    scratch_[j] -= std::exchange(beta[j], scratch_[j]);
    square += scratch_[j] * scratch_[j];
  }
  if (square == 0) return;
  for (size_t k = 0; k < size; k += 2) {
    Move(&block.members[k], &read_[k],
         {scratch_[members[k]], k + 1 < size ? scratch_[members[k + 1]] : 0});
  }
  ++block.steps;
  if (block.steps > kStepsPerCheck && block.steps % kStepsPerCheck != 0) return;
  double energy = 0;
  for (size_t k = 0; k < size; ++k) {
    const auto& [values, scaling, j] = block.members[k];
    const double dot =
        kernels::DotFloats(values, slopes_.data(), slopes_.padded_size());
    energy += scratch_[j] * (slope_unit_ * scaling * dot - read_[k].gradient);
  }
  block.excess_curvature =
      std::max(block.excess_curvature,
               std::min(energy / (square * own), static_cast<double>(size)));
}

void FloatSweep::Run(Vector& beta) {
  random_.Shuffle(std::span(blocks_));
  for (size_t b = 0; b < blocks_.size(); ++b) {
    StepGroup(blocks_[b], blocks_[(b + 1) % blocks_.size()].members.data(),
              beta);
  }
  random_.Shuffle(std::span(singles_));
  const size_t size = singles_.size();
  if (size == 0) return;
  // Each pair fetches the one after the next.
  constexpr size_t kAhead = 4;
  singles_.resize(size + kAhead + 1, singles_.back());
  // Two steps at once never raise the objective, however alike their columns.
  for (size_t k = 0; k < size; k += 2) {
    const Feature* pair = &singles_[k];
    const std::array<Slope, 2> slopes = Read(pair, pair + kAhead);
    const auto step = [&](int side) {
      const int j = pair[side].index;
      const auto [gradient, curvature, centre] = slopes[side];
      const double before = beta[j];
      beta[j] =
          regularizer_->ProxOne(j, curvature * before - gradient, curvature);
      return beta[j] - before;
    };
    Move(pair, slopes.data(), {step(0), k + 1 < size ? step(1) : 0});
  }
  singles_.resize(size);
}

}  // namespace bezmap
