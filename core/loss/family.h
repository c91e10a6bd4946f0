#ifndef BEZMAP_CORE_LOSS_FAMILY_H_
#define BEZMAP_CORE_LOSS_FAMILY_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"

namespace bezmap {

// A loss as a function of the whole linear predictor, so it need not be a sum
// over rows. `weights` have an entry for each row and sum to 1; rows that are
// held out have none. A family with K responses takes them, and its K linear
// predictors, one after another in `targets` and `predictors`.
//
// All results are finite. Immutable, and so thread-safe.
class Family {
 public:
  enum class Link { kIdentity, kLog, kLogit };

  struct Traits {
    const char* name;
    // Under the identity, the target may be centred and scaled.
    Link link;
    // Whether the loss is half the squared error.
    bool least_squares = false;
    // Whether its curvature is continuous. If not, some rows may have none.
    bool smooth = true;
    // Whether the target is the share of the second of two classes.
    bool has_classes = false;
    // Whether its likelihood has a variance or a dispersion to estimate.
    bool has_dispersion = false;
    // If positive, it has a threshold on the residuals, by default this many
    // of their standard deviations.
    double threshold_sigmas = 0;
  };

  // A way in which each split's rows must differ, or its intercept is infinite.
  struct Outcome {
    const char* description;  // As the start of a sentence, up to "in N rows".
    bool (*holds)(double target);
  };

  explicit Family(Traits traits) : traits_(traits) {}
  virtual ~Family() = default;

  const Traits& traits() const { return traits_; }

  // The same family with this threshold; null for one that has none.
  virtual std::shared_ptr<const Family> WithThreshold(
      double /*threshold*/) const {
    return nullptr;
  }

  // The rule that a target's value breaks, or null.
  virtual const char* FaultOfTarget(double /*target*/) const { return nullptr; }
  virtual std::vector<Outcome> NeededOutcomes() const { return {}; }

  // The expected targets, or probabilities: the inverse of the link.
  virtual Vector Means(const VectorView& predictors) const {
    return predictors;
  }

  // The mean loss, less any part that depends on the targets alone.
  virtual double Value(const VectorView& targets, const VectorView& weights,
                       const VectorView& predictors) const = 0;
  // That part.
  virtual double Constant(const VectorView& /*targets*/,
                          const VectorView& /*weights*/) const {
    return 0;
  }
  // The least that Value can be.
  virtual double LeastValue(const VectorView& /*targets*/,
                            const VectorView& /*weights*/) const {
    return 0;
  }
  // Value's gradient in the predictors, and the diagonal of its Hessian.
  virtual void Differentiate(const VectorView& targets,
                             const VectorView& weights,
                             const VectorView& predictors, Vector& gradient,
                             Vector& curvatures) const = 0;

  // How far a predictor may move before the quadratic model says little.
  virtual double StepLimit() const { return 1; }
  // Held-out predictors are clipped to this size before they are scored.
  virtual double ScoredLimit() const { return kInfinity; }

  // -2 log likelihood for each row. Both losses include the Constant, and
  // `deviance` is twice their gap, in the target's own units.
  virtual double MinusTwoLogLikelihood(double loss, double /*least_loss*/,
                                       double /*deviance*/) const {
    return 2 * loss;
  }

 protected:
  // These two stay finite: far past any real predictor, and at zero.
  static Vector Exp(Vector exponents);
  static Vector Log(const VectorView& values);

 private:
  Traits traits_;
};

// Each is in a file of its name.
std::shared_ptr<const Family> MakeGaussian();
std::shared_ptr<const Family> MakeBinomial();
std::shared_ptr<const Family> MakePoisson();
std::shared_ptr<const Family> MakeGamma();
std::shared_ptr<const Family> MakeHuber();

// InvalidArgument lists the names.
absl::StatusOr<std::shared_ptr<const Family>> FindFamily(
    const std::string& name);

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_FAMILY_H_
