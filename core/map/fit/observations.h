#ifndef BEZMAP_CORE_MAP_FIT_OBSERVATIONS_H_
#define BEZMAP_CORE_MAP_FIT_OBSERVATIONS_H_

#include <functional>
#include <memory>
#include <vector>

#include "core/map/fit/options.h"
#include "core/map/map.h"
#include "core/map/objective_model.h"
#include "core/problem/sample.h"

namespace bezmap {

// Samples laid out as a map's channels.
struct Observations {
  // Neighbouring columns, and the samples that have a value for them.
  struct Block {
    Index first_column = 0;
    std::vector<int> samples;
    Matrix values;  // A row for each of `samples`.
    // Computes some of those rows. The samples and the problem must still be
    // there.
    std::function<Matrix(Index begin, Index count)> encode;
    Index width = 0;
  };

  Channels channels;
  // The first has every sample, and begins with the solution's entries.
  std::vector<Block> blocks;
};

// How a map's control points stand for solutions.
struct Coding {
  // The model that they only correct, if any.
  bool by_loss_model = false;
  std::shared_ptr<const ObjectiveModel> objective_model;
  int kept_bits = 0;  // As in Map, and only for a mesh.
};

// A channel is present if at least `least` samples have it. Solutions are
// thresholded only if every sample has a gradient.
Observations Observe(const Problem& problem, const Samples& samples,
                     Index least, const Coding& coding = {});

// The same without the blocks' values, for a fit that takes a few at a time.
Observations LayOut(const Problem& problem, const Samples& samples, Index least,
                    const Coding& coding);

// What each output is multiplied by, to compare it with the others.
Vector OutputImportance(const Problem& problem, const Samples& samples,
                        Scaling scaling);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_FIT_OBSERVATIONS_H_
