#ifndef BEZMAP_CORE_SOLVER_ROW_MULTIPLIERS_H_
#define BEZMAP_CORE_SOLVER_ROW_MULTIPLIERS_H_

#include "core/base/matrix.h"
#include "core/data/folded_data.h"
#include "core/loss/family.h"

namespace bezmap {

// The rows' side of the method of multipliers, for a loss sum_i f_i(z_i) under
// the constraint that z equals the predictors. With t the relaxation,
//
//   z = predictors - t (f'(z) - last slopes),  slopes = f'(z),
//   weights = f''(z) / (1 + t f''(z)).
//
// At t = 0 those are the slopes and weights of Newton's method. A softer
// constraint lets coefficients move further in the directions that the rows do
// not decide. The relaxation is that of approximate message passing (Rangan
// 2011, "Generalized approximate message passing for estimation with random
// linear mixing"), which only affects how soon the same minimum is reached.
class RowMultipliers {
 public:
  // `data` and `family` must outlive this. The predictors include offsets and
  // intercept.
  RowMultipliers(const FoldedData& data, int split, const Family& family,
                 const Vector& predictors);

  // Both include each row's share of the mean. The slopes sum to zero.
  const Vector& slopes() const { return slopes_; }
  const Vector& weights() const { return weights_; }
  // The intercept that goes with columns centred on the training rows.
  double Intercept() const;
  // The loss at the predictors.
  double Value() const;

  // Takes in a move of the predictors, as the change it made to the slopes.
  void Move(const Vector& slope_change);

  // Suits the relaxation to `nonzeros` coefficients that have `freedom` degrees
  // of freedom under the present weights. False while it lags behind them.
  bool Relax(double nonzeros, double freedom);
  void Tighten() { relaxation_ = 0; }

  // Solves for z, and sets the slopes and weights.
  void Update();

 private:
  // The sum of the weights at this relaxation.
  double CurvatureAt(double relaxation) const;

  const FoldedData& data_;
  const Family& family_;
  Vector shares_;
  double rows_;  // That have a share.
  double relaxation_ = 0;
  Vector predictors_;
  Vector z_;
  Vector curvatures_;  // f''(z).
  Vector slopes_;
  Vector weights_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_ROW_MULTIPLIERS_H_
