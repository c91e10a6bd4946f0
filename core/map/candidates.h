#ifndef BEZMAP_CORE_MAP_CANDIDATES_H_
#define BEZMAP_CORE_MAP_CANDIDATES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/map/map.h"
#include "core/model/sample.h"

// The weights that a selection rule may choose from, and what the map says of
// them. Answers here carry figures only, without their solutions.

namespace bezmap {

struct SearchOptions {
  uint64_t seed = 0;
  std::optional<double> alpha;  // Only models with this alpha count.
};

// The ratios of the penalties to the loss.
Vector RatiosOf(const Vector& weight);

// Whether the penalties of `weight` are in the proportions of `mix`.
bool HasMix(const Vector& weight, const Vector& mix);

// The one mix of the penalties that counts, if there is only one.
std::optional<Vector> FixedMix(const Problem& problem,
                               const SearchOptions& options);

// The mix with no ridge in it, where the sparsest models are.
std::optional<Vector> SparseMix(const Problem& problem);

// The least sum of ratios that a selected model may have. It is positive where
// features outnumber training rows: with less, the data would leave the choice
// among perfect fits to epsilon.
double LeastStrength(const Problem& problem);

std::vector<Answer> PredictFigures(const Map& map, const MatrixView& weights);

// Along one mix, from the null model down past the tuning range. The answers
// are as from PredictValidation.
std::vector<Answer> PredictPath(const Map& map, const Vector& mix);

// A seeded set of weights that covers the tuning range.
Matrix CandidateWeights(const Problem& problem, const SearchOptions& options);

std::vector<Answer> PredictCandidates(const Map& map,
                                      const SearchOptions& options);

// The samples that the rules may pick from. A built-in problem's nodes are not
// among them, since those are solved only as closely as the map needs.
Samples Eligible(const Problem& problem, const SearchOptions& options,
                 Samples samples);

std::vector<Answer> FiguresOf(const Problem& problem, const Samples& samples);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_CANDIDATES_H_
