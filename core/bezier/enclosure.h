#ifndef BEZMAP_CORE_BEZIER_ENCLOSURE_H_
#define BEZMAP_CORE_BEZIER_ENCLOSURE_H_

#include "core/base/matrix.h"

namespace bezmap {

// The points in the rows of `weights`, in the barycentric coordinates of the
// simplex that they were most likely drawn from: a locally smallest one that
// holds them, with a margin where they look randomly scattered.
Matrix Enclose(const Matrix& weights);

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_ENCLOSURE_H_
