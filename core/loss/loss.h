#ifndef BEZMAP_CORE_LOSS_LOSS_H_
#define BEZMAP_CORE_LOSS_LOSS_H_

#include <memory>
#include <span>
#include <vector>

#include "core/base/matrix.h"
#include "core/data/folded_data.h"
#include "core/data/moments.h"
#include "core/data/sparse_products.h"
#include "core/loss/family.h"
#include "core/loss/hessian.h"
#include "core/loss/measure.h"

namespace bezmap {

// Coefficients of one split's standardized columns, and the loss there.
struct Iterate {
  int split = 0;  // As numbered in FoldedData.
  Vector beta;

  // Set by Loss::Evaluate.
  // The best for `beta`, one for each predictor. What they held is the first
  // guess.
  Vector intercepts;
  double value = 0;
  Vector gradient;
  Vector row_curvatures;  // Times the rows' weights, if the Hessian needs them.
  Vector predictors;      // Likewise, for a coupled family.
};

// A smooth convex function of the coefficients, as the solver sees one.
// Immutable, and so thread-safe.
class SmoothFunction {
 public:
  virtual ~SmoothFunction() = default;

  virtual const Family& family() const = 0;

  // Evaluating several together reads the data once.
  virtual void Evaluate(std::span<Iterate* const> points) const = 0;

  // The Hessian on some features, with `damping` added to each row's curvature.
  // It must not outlive the loss.
  virtual std::unique_ptr<Hessian> HessianAt(const Iterate& point,
                                             const std::vector<int>& features,
                                             double damping) const = 0;
};

// A family's loss on each split's rows, with the intercept minimized out.
class Loss : public SmoothFunction {
 public:
  // The measure on the rows that the point's training leaves out.
  virtual double HeldOutError(const Iterate& point, Measure measure) const = 0;

  // How far each of the point's intercepts falls as each coefficient rises.
  virtual Matrix InterceptSlopes(const Iterate& point) const {
    return Matrix::Zero(point.intercepts.size(), point.beta.size());
  }

  // Of the stored features and then the targets, on the rows of one fold.
  virtual Moments MomentsOfFold(int split) const = 0;
};

// Each point's standardized columns times its coefficients, on all rows, with a
// row for each predictor.
Matrix CombineCentred(const FoldedData& data, std::span<Iterate* const> points);

// Works from the rows.
std::unique_ptr<const Loss> MakeDataLoss(std::shared_ptr<const FoldedData> data,
                                         std::shared_ptr<const Family> family);

// Least squares from the cross-products of dense features, at a cost that does
// not depend on the rows.
std::unique_ptr<const Loss> MakeCovarianceLoss(
    const std::shared_ptr<const FoldedData>& data, Measure measure);

// The same for sparse features and their products.
std::unique_ptr<const Loss> MakeSparseCovarianceLoss(
    const std::shared_ptr<const FoldedData>& data, SparseProducts products);

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_LOSS_H_
