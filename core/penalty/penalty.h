#ifndef BEZMAP_CORE_PENALTY_PENALTY_H_
#define BEZMAP_CORE_PENALTY_PENALTY_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"

namespace bezmap {

// One objective after the loss. With b the coefficients times their units, and
// v their penalty factors:
struct PenaltyTerm {
  enum class Kind {
    kL1,             // sum v_j |b_j|
    kL2,             // sum v_j b_j^2 / 2
    kGroups,         // sum over groups of sqrt(size) ||(v b)_g||
    kOneGroup,       // ||(v b)_g|| for the one group g below
    kOneGroupRidge,  // sum v_j b_j^2 in that group
    kFused,          // sum |b_j - b_k| over neighbours in the chain
    kSmooth,         // sum (b_j - b_k)^2 / 2 over the same
  };

  Kind kind;
  int group = 0;

  bool is_of_one_group() const {
    return kind == Kind::kOneGroup || kind == Kind::kOneGroupRidge;
  }
  bool is_quadratic() const {
    return kind == Kind::kL2 || kind == Kind::kOneGroupRidge ||
           kind == Kind::kSmooth;
  }
  bool needs_groups() const {
    return kind == Kind::kGroups || is_of_one_group();
  }
};

// Whether a large enough multiple of the term makes every penalized coefficient
// zero.
bool ZeroesEverything(const PenaltyTerm& term);

// The penalty terms of a problem, and the structure that they share. Vectors
// have an entry for each feature.
struct Penalties {
  std::vector<PenaltyTerm> terms;
  // Disjoint lists of features. A feature need not be in any.
  std::vector<std::vector<int>> groups;
  // Not negative. No term measures a feature whose factor is 0.
  Vector factors;
  // lower <= 0 <= upper, which may be infinite. Both are empty without bounds.
  Vector lower;
  Vector upper;
  // Every weighted sum also has the term ((epsilon + w_0 loss_ridge) / 2)
  // ||beta||^2. Only the second part keeps its meaning when units change.
  double epsilon = 0;
  double loss_ridge = 0;
  // With several linear predictors, "features" here are their coefficients, of
  // which each column has this many in a row.
  int predictors = 1;

  // Set by ForScaledColumns. Units are positive.
  Vector units;
  // The features that kFused and kSmooth join; empty without those terms.
  std::vector<int> chain;
  bool has_unpenalized = false;

  bool Has(PenaltyTerm::Kind kind) const;
  // What kGroups multiplies a group's norm by: the root of its columns' number.
  double WeightOfGroup(size_t size) const {
    return std::sqrt(static_cast<double>(size) / predictors);
  }
};

// The terms that a preset such as "elastic-net", or a list such as "l1,l2",
// stands for. `per_group` makes an objective of each of the `groups`. With
// `several_targets`, the lasso and the elastic net take whole columns or none.
absl::StatusOr<std::vector<PenaltyTerm>> ParsePenalty(
    const std::string& text, bool per_group, int groups,
    bool several_targets = false);

// InvalidArgument names the parts that cannot be solved together.
absl::Status CheckCombination(const Penalties& penalties);

// The objective's name, such as "l1", or "group.age" for one group.
std::string TermName(const PenaltyTerm& term,
                     const std::vector<std::string>& group_names);

// The same penalties, for a target that was divided by `target_scale` and
// columns that were divided by `scales`. Unless `standardize`, the terms go on
// measuring the coefficients of the undivided columns. Constant columns, of
// scale 0, and unpenalized ones leave their groups and the chain.
Penalties ForScaledColumns(const Penalties& penalties, const Vector& scales,
                           double target_scale, bool standardize);

// Penalties scale features unequally by their units and factors. This is the
// least such scale over the greatest, among the penalized features.
double ScaleSpread(const Penalties& penalties, bool quadratic);

double TermValue(const Penalties& penalties, const PenaltyTerm& term,
                 const VectorView& beta);

// The least multiple of the term that holds its own coefficients at zero
// against the loss's `gradient`, or for kFused, that holds them together. For a
// quadratic term, where none does, that of kL1.
double LambdaMax(const Penalties& penalties, const PenaltyTerm& term,
                 const Vector& gradient);

// Whether two coefficients, times their units, are equal but for rounding.
inline bool AreFused(double a, double b) {
  return std::abs(a - b) <= 1e-14 * std::abs(a);
}

// The nonzero groups where only whole groups vanish, the nonzero blocks where
// coefficients fuse, and otherwise the nonzero coefficients.
int CountSelected(const Penalties& penalties, const VectorView& beta);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PENALTY_PENALTY_H_
