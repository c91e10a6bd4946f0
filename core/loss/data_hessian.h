#ifndef BEZMAP_CORE_LOSS_DATA_HESSIAN_H_
#define BEZMAP_CORE_LOSS_DATA_HESSIAN_H_

#include <memory>
#include <vector>

#include "core/base/matrix.h"
#include "core/data/features.h"
#include "core/data/folded_data.h"
#include "core/loss/hessian.h"

namespace bezmap {

// Z' diag(curvatures) Z, where Z holds the `chosen` features, divided by the
// split's scales and, with an intercept, centred under those curvatures. It
// works from `data`, which must outlive it.
std::unique_ptr<Hessian> MakeDataHessian(const FoldedData& data,
                                         const std::vector<int>& chosen,
                                         int split, Vector curvatures);

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_DATA_HESSIAN_H_
