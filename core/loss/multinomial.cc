#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/kernels.h"
#include "core/base/linear.h"
#include "core/loss/family.h"

namespace bezmap {
namespace {

// A row's loss is log(sum_k exp(e_k)) - e_y, for its class y and a predictor
// e_k of each class. Adding one number to all of those changes nothing, so the
// penalties decide it.
class Multinomial final : public Family {
 public:
  explicit Multinomial(std::vector<std::string> classes)
      : Family({.name = "multinomial",
                .link = Link::kSoftmax,
                .has_classes = true,
                .predictors = std::max(static_cast<int>(classes.size()), 2)}),
        classes_(std::move(classes)) {}

  const char* FaultOfTarget(int /*index*/, double target) const override {
    return target >= 0 && target < count() && target == std::floor(target)
               ? nullptr
               : "a multinomial target is the number of a class, from 0";
  }

  std::vector<Outcome> NeededOutcomes() const override {
    std::vector<Outcome> outcomes;
    outcomes.reserve(classes_.size());
    for (int k = 0; const std::string& name : classes_)
      outcomes.push_back(
          {absl::StrCat("the class '", name, "' is"),
           [own = k++](double target) { return target == own; }});
    return outcomes;
  }

  Vector Means(const VectorView& predictors) const override {
    Vector means = Exp(BelowGreatest(predictors));
    const Vector inverses = SumOverClasses(means).cwiseInverse();
    return Weighted(std::move(means), inverses);
  }

  Vector Observed(const VectorView& targets) const override {
    Vector indicators = Vector::Zero(targets.size() * count());
    for (Index i = 0; i < targets.size(); ++i)
      indicators[Place(targets, i)] = 1;
    return indicators;
  }

  double Value(const VectorView& targets, const VectorView& weights,
               const VectorView& predictors) const override {
    return weights.dot(Losses(targets, predictors));
  }

  double HeldOutValue(const VectorView& targets, const VectorView& weights,
                      const VectorView& predictors) const override {
    return weights.dot(Losses(targets, predictors)
                           .cwiseMin(-std::log(kLeastProbability))
                           .cwiseMax(-std::log1p(-kLeastProbability)));
  }

  void Differentiate(const VectorView& targets, const VectorView& weights,
                     const VectorView& predictors, Vector& gradient,
                     Vector& curvatures) const override {
    const Vector means = Means(predictors);
    gradient = Weighted(means, weights);
    curvatures = gradient.array() * (1 - means.array());
    for (Index i = 0; i < targets.size(); ++i)
      gradient[Place(targets, i)] -= weights[i];
  }

 private:
  int count() const { return traits().predictors; }

  // Of row i's own class, among the predictors.
  static Index Place(const VectorView& targets, Index i) {
    return static_cast<Index>(targets[i]) * targets.size() + i;
  }

  Vector Weighted(Vector values, const VectorView& weights) const {
    for (auto row : AsRows(values, count()).rowwise())
      row.array() *= weights.transpose().array();
    return values;
  }

  Vector SumOverClasses(const VectorView& values) const {
    return SumRows(AsRows(values, count()), Vector::Ones(count()));
  }

  Vector BelowGreatest(Vector predictors) const {
    auto table = AsRows(predictors, count());
    Eigen::RowVectorXd greatest = table.row(0);
    for (const auto& row : table.rowwise()) greatest = greatest.cwiseMax(row);
    table.rowwise() -= greatest;
    return predictors;
  }

  Vector Losses(const VectorView& targets, const VectorView& predictors) const {
    const Vector below = BelowGreatest(predictors);
    Vector losses = (SumOverClasses(Exp(below)).array() - 1).max(0);
    kernels::Log1p(losses.data(), losses.size());
    for (Index i = 0; i < targets.size(); ++i)
      losses[i] -= below[Place(targets, i)];
    return losses;
  }

  std::vector<std::string> classes_;
};

}  // namespace

std::shared_ptr<const Family> MakeMultinomial(
    std::vector<std::string> classes) {
  return std::make_shared<Multinomial>(std::move(classes));
}

}  // namespace bezmap
