#ifndef BEZMAP_IO_RAW_DATA_H_
#define BEZMAP_IO_RAW_DATA_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/dataset.h"
#include "proto/coding.h"

namespace bezmap {

// The rows of a file of any kind, before classes are coded and folds dealt.
struct RawData {
  // Without folds. Its target is zeros if that was not read as numbers.
  Dataset data;
  std::vector<Input> inputs;
  Labels classes;  // A binomial target.
  Labels units;    // The fold column or the cv group, if there is one.
  std::vector<int64_t> lines;
};

// What a file is read for.
enum class Purpose {
  kNewProblem,  // Finds the inputs, and spells the recipe as the file does.
  kTraining,    // With the problem's inputs.
  kPrediction,  // The same, with no target, weights or units.
};

}  // namespace bezmap

#endif  // BEZMAP_IO_RAW_DATA_H_
