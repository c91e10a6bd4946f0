#ifndef BEZMAP_CORE_PLAN_SEARCH_SIMPLEST_H_
#define BEZMAP_CORE_PLAN_SEARCH_SIMPLEST_H_

#include "core/plan/search/survey.h"

namespace bezmap {

// Wants the places that could hold the simplest model within one standard error
// of `best`, the place of the least cv_mean. Once none is left, it wants those
// two models exactly. It bisects the first `scanned` paths, and the one with
// the simplest model so far. `one_mix` is as for IsSimpler.
void Simplify(Survey::Place best, int scanned, bool one_mix, Survey& survey);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_SEARCH_SIMPLEST_H_
