#ifndef BEZMAP_IO_SCHEMA_H_
#define BEZMAP_IO_SCHEMA_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/data/coding.h"
#include "core/data/dataset.h"
#include "core/data/schema.h"
#include "io/labels.h"
#include "io/source.h"

namespace bezmap {

// What users say about the columns of a new problem's file, by name.
struct ColumnChoices {
  std::vector<std::string> excluded;
  // Text columns, whatever they look like.
  std::vector<std::string> categorical;
  // Columns of more than two levels get no reference level.
  bool all_levels = false;
  // Nor do those of two, since there is no intercept to stand for one.
  bool no_reference = false;
  // The loss has solvers for dense features that are far quicker.
  bool prefers_dense = false;
  // No column is left out for its name.
  bool keep_ids = false;
  // For kPrediction: columns to hand on as they are.
  std::vector<std::string> kept;
};

// What a file is read for.
enum class Purpose {
  kNewProblem,  // Finds the inputs and classes, and respells the roles' names.
  kTraining,    // With the schema's inputs and classes.
  // These two take no units, and leave a row that they cannot read as a fault.
  kScoring,     // With the target, and the weights if they are there.
  kPrediction,  // With neither.
};

// The rows of a file of any kind.
struct FileRows {
  Dataset data;    // Without folds.
  Labels classes;  // A target of classes, or the column of events.
  Labels units;    // The column of folds, groups, times or the held-out set.
  std::string
      place;  // What comes before a row's line, to name it in a message.
  std::vector<int64_t> lines;
  RowFaults faults;
  std::vector<Labels> kept;
  Labels strata;

  std::string PlaceOf(Index row) const {
    return place + std::to_string(lines[row]);
  }
};

inline bool IsFresh(Purpose purpose) {
  return purpose == Purpose::kScoring || purpose == Purpose::kPrediction;
}

}  // namespace bezmap

#endif  // BEZMAP_IO_SCHEMA_H_
