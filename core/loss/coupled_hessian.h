#ifndef BEZMAP_CORE_LOSS_COUPLED_HESSIAN_H_
#define BEZMAP_CORE_LOSS_COUPLED_HESSIAN_H_

#include <cstdlib>
#include <optional>
#include <vector>

#include "core/base/cholesky.h"
#include "core/loss/loss.h"
#include "core/loss/weighted_gram.h"

namespace bezmap {

// Z' W Z, where W is more than a weight for each row. Z has a standardized
// column for each coefficient, in the place of its predictor, and W is the
// family's Hessian with the intercepts minimized out. An image is W Z v.
class CoupledHessian : public Hessian {
 public:
  Form form() const final;
  bool has_cheap_moves() const final { return false; }
  Vector ImageOfZero() const final { return Vector::Zero(count_ * rows_); }
  void Move(int c, double step, Vector& image) const final;
  Vector ImageOf(const Vector& vector) const final;
  double ProductEntry(int c, const Vector& image) const final;
  Vector ProductEntries(const Vector& image) const final {
    return ProductEntries(image, AllEntries());
  }
  Vector ProductEntries(const Vector& image,
                        const std::vector<int>& entries) const final;
  Vector DiagonalAt(const std::vector<int>& entries) const final;
  Matrix Block(const std::vector<int>& entries) const override;
  std::optional<Vector> SolveByRows(const Curvature& curvature,
                                    const Vector& right) final;
  double TraceByRows(const Curvature& curvature) final;

 protected:
  // `curvatures` is about W's diagonal.
  CoupledHessian(const FoldedData& data, int split,
                 const std::vector<int>& chosen, Vector curvatures);

  // W times a change of the predictors.
  virtual Vector Apply(const Vector& change) const = 0;

  // For an R with R' R = W: R times a change, and R' times a vector. They come
  // after the first Sandwich.
  virtual Vector RootTimes(const Vector& change) const = 0;
  virtual Vector TimesRoot(const Vector& by_row) const = 0;
  // The lower triangle of R M R', where M has this block for each predictor.
  virtual Matrix Sandwich(const std::vector<Matrix>& blocks) = 0;

  int FeatureOf(int c) const { return chosen_[c].quot; }
  int PredictorOf(int c) const { return chosen_[c].rem; }
  double ScalingOf(int c) const { return split_.inverse_scales[FeatureOf(c)]; }
  Vector ImageOfOne(int c) const;

  const Features& features_;
  const FoldedData::Split& split_;
  Index rows_;
  int count_;  // Of predictors.
  bool has_intercept_;

 private:
  bool AreMost(Index coefficients) const;
  Vector Combine(const Vector& vector) const;  // Z v.
  void AddColumn(int c, double factor, Vector& predictors) const;
  void AddGram(const Vector& weights, Matrix& sum) const;
  std::optional<Cholesky> FactorRowSystem(const Curvature& curvature);

  std::vector<std::div_t> chosen_;  // By the count of predictors.
  Vector curvatures_;
  Vector ones_;
  std::vector<WeightedGram> grams_;  // Of each predictor.
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_COUPLED_HESSIAN_H_
