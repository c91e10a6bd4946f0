#ifndef BEZMAP_CORE_MAP_FIT_OBJECTIVE_FIT_H_
#define BEZMAP_CORE_MAP_FIT_OBJECTIVE_FIT_H_

#include <memory>

#include "core/map/objective_model.h"
#include "core/problem/problem.h"
#include "core/problem/sample.h"

namespace bezmap {

struct ObjectiveFit {
  std::shared_ptr<const ObjectiveModel> model;
  // About what is left of a sample's residual once the model is fitted to it.
  double slack = 1;
};

// Fits the model to samples of a problem without penalties, by linear least
// squares. There is none if they are too few, or the outputs too many.
ObjectiveFit FitObjectives(const Problem& problem, const Samples& samples);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_OBJECTIVE_FIT_H_
