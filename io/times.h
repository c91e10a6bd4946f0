#ifndef BEZMAP_IO_TIMES_H_
#define BEZMAP_IO_TIMES_H_

#include "absl/status/statusor.h"
#include "core/base/matrix.h"
#include "io/labels.h"

namespace bezmap {

// Each row's time, in any unit that keeps their order. The labels are all
// numbers, or all dates with or without a time of day. InvalidArgument if one
// is neither, or if days and months could change places and that would matter.
absl::StatusOr<Vector> ParseTimes(const Labels& labels, PlaceOfRow place);

}  // namespace bezmap

#endif  // BEZMAP_IO_TIMES_H_
