#ifndef BEZMAP_CORE_LOSS_FAMILY_H_
#define BEZMAP_CORE_LOSS_FAMILY_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"

namespace bezmap {

// Multiplies a change of the predictors by a loss's Hessian in them.
using RowHessian = std::function<Vector(const VectorView&)>;

// A loss as a function of the whole linear predictor, so it need not be a sum
// over rows. `weights` have an entry for each row and sum to 1; rows that are
// held out have none. A family with K responses takes them, and its K linear
// predictors, one after another in `targets` and `predictors`.
//
// All results are finite. Immutable, and so thread-safe.
class Family {
 public:
  enum class Link { kIdentity, kLog, kLogit, kSoftmax };

  struct Traits {
    const char* name;
    // Under the identity, the target may be centred and scaled.
    Link link;
    // Whether the loss is half the squared error.
    bool least_squares = false;
    // Whether its curvature is continuous. If not, some rows may have none.
    bool smooth = true;
    // Whether the target is the share of the second of two classes or, under a
    // softmax, the number of one of several.
    bool has_classes = false;
    // Whether its likelihood has a variance or a dispersion to estimate.
    bool has_dispersion = false;
    // If positive, it has a threshold on the residuals, by default this many
    // of their standard deviations.
    double threshold_sigmas = 0;
    // How many of each a row has.
    int targets = 1;
    int predictors = 1;
    // Whether the loss compares rows with each other. It then has no intercept,
    // and the second target says which rows are events.
    bool ranks_rows = false;

    // Whether the Hessian in the predictors is more than a weight for each row.
    bool is_coupled() const { return predictors > 1 || ranks_rows; }
    // The target by which rows are spread evenly over folds, if any.
    std::optional<int> stratum() const {
      return has_classes || ranks_rows ? std::optional(ranks_rows ? 1 : 0)
                                       : std::nullopt;
    }
  };

  // A way in which each split's rows must differ, or its intercept is infinite.
  struct Outcome {
    std::string description;  // As the start of a sentence, up to "in N rows".
    std::function<bool(double)> holds;
    int target = 0;  // The one that it is asked of.
  };

  explicit Family(Traits traits) : traits_(traits) {}
  virtual ~Family() = default;

  const Traits& traits() const { return traits_; }

  // The same family with this threshold; null for one that has none.
  virtual std::shared_ptr<const Family> WithThreshold(
      double /*threshold*/) const {
    return nullptr;
  }

  // The same family, made quicker for these targets and unfit for any others.
  // Null for one that gains nothing by it.
  virtual std::shared_ptr<const Family> ForTargets(
      const VectorView& /*targets*/) const {
    return nullptr;
  }

  // The rule that a value of one of a row's targets breaks, or null.
  virtual const char* FaultOfTarget(int /*index*/, double /*target*/) const {
    return nullptr;
  }
  virtual std::vector<Outcome> NeededOutcomes() const { return {}; }

  // The expected targets, or probabilities: the inverse of the link.
  virtual Vector Means(const VectorView& predictors) const {
    return predictors;
  }

  // What Means should have been, for these targets.
  virtual Vector Observed(const VectorView& targets) const { return targets; }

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

  // Where rows are ranked, the whole of that Hessian.
  virtual RowHessian HessianAt(const VectorView& /*targets*/,
                               const VectorView& /*weights*/,
                               const VectorView& /*predictors*/) const {
    return nullptr;
  }

  // How far a predictor may move before the quadratic model says little.
  virtual double StepLimit() const { return 1; }
  // Value for held-out rows. As in glmnet, a probability counts as at least
  // kLeastProbability, so that one confident miss does not outweigh a fold.
  virtual double HeldOutValue(const VectorView& targets,
                              const VectorView& weights,
                              const VectorView& predictors) const {
    return Value(targets, weights, predictors);
  }

  // Where rows are ranked, the weighted share of pairs that are in the wrong
  // order. Ties count half.
  virtual double Discordance(const VectorView& /*targets*/,
                             const VectorView& /*weights*/,
                             const VectorView& /*predictors*/) const {
    return kUndefined;
  }

  // -2 log likelihood for each row. Both losses include the Constant, and
  // `deviance` is twice their gap, in the target's own units.
  virtual double MinusTwoLogLikelihood(double loss, double /*least_loss*/,
                                       double /*deviance*/) const {
    return 2 * loss;
  }

 protected:
  static constexpr double kLeastProbability = 1e-5;

  // These two stay finite: far past any real predictor, and at zero.
  static Vector Exp(Vector exponents);
  static Vector Log(const VectorView& values);

 private:
  Traits traits_;
};

// Each is in a file of its name.
std::shared_ptr<const Family> MakeGaussian(int responses = 1);
std::shared_ptr<const Family> MakeBinomial();
std::shared_ptr<const Family> MakePoisson();
std::shared_ptr<const Family> MakeGamma();
std::shared_ptr<const Family> MakeHuber();
std::shared_ptr<const Family> MakeMultinomial(std::vector<std::string> classes);
enum class Ties { kBreslow, kEfron };
std::shared_ptr<const Family> MakeCox(Ties ties);

// What only some families need to know.
struct FamilyOptions {
  int responses = 1;
  std::vector<std::string> classes;
  Ties ties = Ties::kBreslow;
};

// InvalidArgument lists the names, or says which option does not suit.
absl::StatusOr<std::shared_ptr<const Family>> FindFamily(
    const std::string& name, const FamilyOptions& options = {});

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_FAMILY_H_
