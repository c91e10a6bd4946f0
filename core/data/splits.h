#ifndef BEZMAP_CORE_DATA_SPLITS_H_
#define BEZMAP_CORE_DATA_SPLITS_H_

#include <vector>

#include "absl/status/status.h"
#include "core/data/dataset.h"
#include "core/data/folds.h"

namespace bezmap {

// Ways to validate other than by one set of folds. Each sets the data's splits.
// `units` are as in DealFolds, and `folding` must have a number of folds.

// That many folds, dealt `repeats` times.
absl::Status RepeatFolds(const std::vector<int>& units, const Folding& folding,
                         int repeats, Dataset& data);

// Cuts the latest rows into blocks of equal size, and trains each on all that
// came before it. Rows of one time stay together.
absl::Status ChainForward(const Vector& times, int blocks, Dataset& data);

// One split, which holds out this share of the rows: the latest if there are
// `times`, and else a random one.
absl::Status HoldOut(double share, const Vector& times,
                     const std::vector<int>& units, const Folding& folding,
                     Dataset& data);

// Makes several splits of a single one, which each hold out a part of its rows.
// That gives their mean a standard error.
absl::Status CutSingleSplit(const std::vector<int>& units,
                            const Folding& folding, Dataset& data);

}  // namespace bezmap

#endif  // BEZMAP_CORE_DATA_SPLITS_H_
