#ifndef BEZMAP_CORE_MODEL_DATA_HESSIAN_H_
#define BEZMAP_CORE_MODEL_DATA_HESSIAN_H_

#include <memory>
#include <vector>

#include "core/base/matrix.h"
#include "core/model/features.h"
#include "core/model/folded_data.h"
#include "core/model/hessian.h"

namespace bezmap {

// Z' diag(curvatures) Z, where Z holds the `chosen` features, divided by the
// training's scales and centred under those curvatures. Unless it is small
// enough to be a matrix, it works from `features`, which must outlive it.
std::unique_ptr<Hessian> MakeDataHessian(const Features& features,
                                         const std::vector<int>& chosen,
                                         const FoldedData::Training& training,
                                         Vector curvatures);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_DATA_HESSIAN_H_
