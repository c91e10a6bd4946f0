#ifndef BEZMAP_CORE_MAP_CODER_H_
#define BEZMAP_CORE_MAP_CODER_H_

#include <memory>

#include "absl/status/status.h"
#include "core/map/channels.h"
#include "core/map/objective_model.h"
#include "core/penalty/regularizer.h"
#include "core/problem/problem.h"
#include "core/problem/sample.h"

namespace bezmap {

// Between a solution and what a map fits in its place. Not thread-safe.
class Coder {
 public:
  enum class Outcome { kDecoded, kKnownNull, kFailed };

  // `problem` and `model`, which may be null, must outlive it.
  Coder(const Problem& problem, const Channels& channels,
        const ObjectiveModel* model = nullptr);

  // These write the entries that decode to a sample's.
  void EncodeSolution(const Sample& sample, Eigen::Ref<Vector> entries);
  void EncodeObjectives(const Sample& sample, Eigen::Ref<Vector> entries) const;

  // Turns the interpolated channels into the solution, the intercept and the
  // objectives, in place.
  Outcome Decode(const VectorView& weight, Eigen::Ref<Vector> values);

  // Of uncorrelated columns. The first is at the last weight that was decoded,
  // unless that was known to be null.
  double UncorrelatedDegreesOfFreedom(const VectorView& solution) const;
  double UncorrelatedDegreesOfFreedom(const Sample& sample);

 private:
  double Step() const { return regularizer_->StepWithSmooth(problem_.step); }
  bool DecodeByObjectives(const VectorView& weight,
                          Eigen::Ref<Vector> values) const;
  bool DecodeByLoss(bool null, Eigen::Ref<Vector> values) const;

  const Problem& problem_;
  Channels channels_;
  ChannelLayout at_;
  const ObjectiveModel* model_;
  std::unique_ptr<Regularizer> regularizer_;  // Null without a loss.
};

// InvalidArgument unless a built-in problem's sample is a minimum by its own
// gradient, to within this relative error, and has its penalties' values.
absl::Status CheckOptimality(const Problem& problem, const Sample& sample,
                             double accuracy);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_CODER_H_
