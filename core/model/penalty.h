#ifndef BEZMAP_CORE_MODEL_PENALTY_H_
#define BEZMAP_CORE_MODEL_PENALTY_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"

namespace bezmap {

// One objective after the loss. With b the coefficients times their factors:
struct PenaltyTerm {
  enum class Kind {
    kL1,        // sum |b_j|
    kL2,        // sum b_j^2 / 2
    kGroups,    // sum over groups of sqrt(size) ||b_g||
    kOneGroup,  // ||b_g|| for the one group g below
  };

  Kind kind;
  int group = 0;
};

// Whether a large enough multiple of the term makes every coefficient zero.
bool ZeroesEverything(const PenaltyTerm& term);

// The penalty terms of a problem, and the structure that they share.
struct Penalties {
  std::vector<PenaltyTerm> terms;
  // Disjoint lists of features. A feature need not be in any.
  std::vector<std::vector<int>> groups;
  // Positive, one for each feature.
  Vector factors;
  // Every weighted sum also has the term (epsilon / 2) ||beta||^2.
  double epsilon = 0;
};

// The terms that a preset such as "elastic-net", or a list such as "l1,l2",
// stands for. `per_group` makes an objective of each of the `groups`.
absl::StatusOr<std::vector<PenaltyTerm>> ParsePenalty(const std::string& text,
                                                      bool per_group,
                                                      int groups);

// The objective's name, such as "l1", or "group.age" for one group.
std::string TermName(const PenaltyTerm& term,
                     const std::vector<std::string>& group_names);

// The same penalties, for coefficients of columns that were divided by
// `scales`. Unless `standardize`, the terms go on measuring the coefficients of
// the undivided columns. Constant columns, of scale 0, leave their groups.
Penalties ForScaledColumns(const Penalties& penalties, const Vector& scales,
                           bool standardize);

double TermValue(const Penalties& penalties, const PenaltyTerm& term,
                 const VectorView& beta);

// The least multiple of the term that holds its own coefficients at zero
// against the loss's `gradient`. For kL2, where none does, that of kL1.
double LambdaMax(const Penalties& penalties, const PenaltyTerm& term,
                 const Vector& gradient);

// The nonzero groups where only whole groups vanish; otherwise the nonzero
// coefficients.
int CountSelected(const Penalties& penalties, const VectorView& beta);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_PENALTY_H_
