#ifndef BEZMAP_CORE_MODEL_SPAN_H_
#define BEZMAP_CORE_MODEL_SPAN_H_

#include "core/model/folded_data.h"
#include "core/model/loss.h"
#include "core/model/problem.h"

namespace bezmap {

// Probes the loss on all rows for its Span. `null` is its evaluation at zero,
// where its typical curvature is `curvature`.
Span FindSpan(const Loss& loss, const FoldedData& data, const Iterate& null,
              double curvature);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MODEL_SPAN_H_
