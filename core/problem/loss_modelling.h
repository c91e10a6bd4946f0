#ifndef BEZMAP_CORE_PROBLEM_LOSS_MODELLING_H_
#define BEZMAP_CORE_PROBLEM_LOSS_MODELLING_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/problem/loss_model.h"
#include "core/problem/problem.h"
#include "core/solver/solver.h"

namespace bezmap {

// The model of the loss that `solver` has, or null past LossModel's limits.
// `problem` is the solver's, and `constant` its Family::Constant.
// `folds_suffice` if the moments of folds would give a least-squares loss's
// held-out errors.
std::shared_ptr<const LossModel> ModelLoss(const Solver& solver,
                                           const Problem& problem,
                                           bool folds_suffice, double constant);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_LOSS_MODELLING_H_
