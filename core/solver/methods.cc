#include "core/solver/methods.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/loss/covariance_loss.h"
#include "core/solver/float_columns.h"

namespace bezmap {
namespace {

// The sizes and costs are where methods break even on the benchmark's jobs.

// Cross-products of this many features are cheap even where rows are few.
constexpr Index kCheapCovariance = 200;
// With fewer features, a copy in floats saves less than it costs.
constexpr Index kLeastFloatFeatures = 64;
// Float sweeps number in proportion to Collinearity, while a Newton system
// costs as many of them as it has rows, over this.
constexpr double kRowsPerCollinearity = 40;
constexpr double kMildCollinearity = 3;
// The rows for each feature at which a fold's Hessian is near that of all rows.
constexpr Index kRowsToReuseHessian = 25;

// Sparse products may take as much memory as the features do, and this much.
constexpr Index kSpareBytes = 50'000'000;
// A dense matrix is as quick as a sparse one that fills one entry in this many.
constexpr Index kSparseSlowdown = 4;

constexpr Index kValuesWorthAThread = 5000;
constexpr Index kFoldsPerThread = 5;

// The largest systems worth factoring, for dense and for sparse data.
constexpr Index kMaxFactored = 3000;
constexpr Index kMaxFactoredIfSparse = 400;
constexpr Index kMaxExactTrace = 1500;
// The Newton systems that it takes to finish from a fair start.
constexpr double kNewtonSystems = 6;

// The sum of the columns' squared correlations, over what it is for independent
// columns. It is estimated from the product of a few random vectors.
double Collinearity(const FoldedData& data) {
  constexpr Index kProbes = 8;
  const FoldedData::Split& split = data.splits[0];
  Random random(0);
  Matrix probes(kProbes, split.scales.size());
  for (double& entry : probes.reshaped<Eigen::RowMajor>())
    entry = 2 * random.Below(2) - 1;
  Matrix rows = data.features->Combine(
      probes * split.inverse_scales.asDiagonal(), {0, data.rows()});
  const Vector shares = data.RowWeights(0);
  rows.colwise() -= rows * shares;
  const double squares = (data.features->Correlate(rows * shares.asDiagonal()) *
                          split.inverse_scales.asDiagonal())
                             .squaredNorm();
  const auto size = static_cast<double>((split.scales.array() > 0).count());

  return squares /
         (kProbes * size * (1 + size / static_cast<double>(data.rows())));
}

// A row system is updated from one step to the next, so it wins a little early.
bool FitsRows(const Hessian& hessian, const Curvature& curvature,
              Index most_rows) {
  const bool suits_chain = hessian.form() == Hessian::Form::kDenseFactor &&
                           curvature.rank_one_terms.empty() &&
                           hessian.has_cheap_moves();
  const bool is_factor = hessian.form() == Hessian::Form::kDenseFactor ||
                         hessian.form() == Hessian::Form::kSparseFactor;
  return is_factor && (!curvature.is_chained() || suits_chain) &&
         hessian.training_rows() <= most_rows &&
         3 * curvature.size() > 2 * hessian.training_rows();
}

bool FitsElimination(const Hessian& hessian, const Curvature& curvature,
                     Index most) {
  return hessian.form() == Hessian::Form::kSparseMatrix &&
         !curvature.is_chained() && curvature.rank_one_terms.empty() &&
         hessian.SizeAfterElimination(curvature) <= most;
}

}  // namespace

bool UsesCovariance(const FoldedData& data, const Family& family) {
  const Index size = data.features->count();
  return family.traits().least_squares && data.features->dense() != nullptr &&
         (!IsWide(data.rows(), size) ||
          size <= std::min(data.rows(), kCheapCovariance)) &&
         FoldsPerCovariance(data).has_value() &&
         (!family.traits().is_coupled() ||
          size * family.traits().predictors <= kMaxFactored);
}

Index MostSparseProducts(const FoldedData& data, const Family& family) {
  const SparseColumns* columns = data.features->sparse();
  if (columns == nullptr || !family.traits().least_squares ||
      IsWide(data.rows(), columns->count()))
    return 0;
  constexpr Index kValueBytes = sizeof(double);
  constexpr Index kEntryBytes = kValueBytes + sizeof(int);
  const Index entries = std::ssize(columns->values);
  const Index affordable = (kEntryBytes * entries + kSpareBytes) /
                           (kValueBytes * std::ssize(data.splits));
  // Short of very tall data, they pay only if they are the smaller.
  return data.rows() >= kRowsToReuseHessian * columns->count()
             ? affordable
             : std::min(affordable, entries + data.rows());
}

bool UsesFloatSweeps(const FoldedData& data, const Family& family) {
  const Index size = data.features->count();
  return data.has_intercept && !family.traits().is_coupled() &&
         !UsesCovariance(data, family) && size >= kLeastFloatFeatures &&
         IsWide(data.rows(), size) && FloatColumns::CanHold(data) &&
         Collinearity(data) <=
             std::max(kMildCollinearity,
                      static_cast<double>(data.rows()) / kRowsPerCollinearity);
}

bool UsesFloatSweeps(const Regularizer& regularizer) {
  return !regularizer.is_chained();
}

// They share each pass over the data, and a tiny solve is not worth a thread.
Index FoldsPerBatch(const FoldedData& data, const Family& family) {
  const Index size = data.features->count();
  return size * family.traits().predictors *
                     (UsesCovariance(data, family) ? size : data.rows()) <
                 kValuesWorthAThread
             ? kMostFoldsTogether
             : kFoldsPerThread;
}

bool StoresHessian(const Hessian& hessian) {
  if (hessian.form() == Hessian::Form::kSparseMatrix)
    return hessian.size() <= kMaxFactored &&
           hessian.size() * hessian.size() <=
               kSparseSlowdown * hessian.CountEntries();
  return hessian.form() == Hessian::Form::kDenseFactor &&
         hessian.size() <= kMaxFactored &&
         hessian.size() <= hessian.training_rows();
}

bool FoldsReuseHessian(const FoldedData& data, Index size) {
  return data.has_folds() && data.rows() >= kRowsToReuseHessian * size;
}

// It is slow to find the small coefficients that only a ridge decides.
bool UsesCoordinateDescent(const Hessian& hessian,
                           const Regularizer& regularizer) {
  return !regularizer.is_chained() && hessian.has_cheap_moves() &&
         (hessian.is_matrix() || !regularizer.IsQuadratic());
}

bool ChoosesActiveSet(const Hessian& hessian, const Regularizer& regularizer,
                      Index support) {
  return regularizer.IsSeparable() && !regularizer.IsQuadratic() &&
         (hessian.is_matrix() ||
          (hessian.form() == Hessian::Form::kDenseFactor &&
           support <= std::min(kMaxFactored, 3 * hessian.training_rows() / 2)));
}

double NewtonCost(const Hessian& hessian, const Regularizer& regularizer,
                  Index support) {
  const double systems = regularizer.IsQuadratic() ||
                                 ChoosesActiveSet(hessian, regularizer, support)
                             ? 1
                             : kNewtonSystems;
  const auto m = static_cast<double>(support);
  const auto size = static_cast<double>(hessian.size());
  if (hessian.is_matrix()) {
    // In entries of a step's row. Copying the block costs more than adding
    // them, and factoring it is blocked and vectorized.
    constexpr double kCallOverhead = 60;
    constexpr double kSetUpSteps = 30;
    constexpr double kCopyCost = 8;
    constexpr double kFactorCost = 1.0 / 30;
    return systems * (kSetUpSteps + m * m * (kCopyCost + kFactorCost * m) /
                                        (size + kCallOverhead));
  }
  // About 30 iterations of conjugate gradients, each with two products.
  constexpr double kIterativeSweeps = 60;
  if (hessian.form() == Hessian::Form::kSparseFactor)
    return systems * kIterativeSweeps * m;
  // Eliminating a feature takes about a step for each of its entries.
  if (hessian.form() == Hessian::Form::kSparseMatrix)
    return systems * m *
           std::min(kIterativeSweeps,
                    static_cast<double>(hessian.CountEntries()) / (2 * size));
  // In passes over a column. Products of matrices are several times quicker,
  // and a row system is only updated after the first.
  constexpr double kProductCost = 1.0 / 20;
  constexpr double kFactorCost = 1.0 / 24;
  constexpr double kSweepsPerSystem = 4;
  constexpr double kUpdatedShare = 0.1;
  const auto n = static_cast<double>(hessian.training_rows());
  const double side = std::min(m, n);
  const double products = kProductCost * m * side;
  const double each =
      kSweepsPerSystem * size + kFactorCost * side * side * side / n;
  return products +
         systems * (each + (3 * m > 2 * n ? kUpdatedShare : 1) * products);
}

Method ChooseLinearSolver(const Hessian& hessian, const Curvature& curvature) {
  if (hessian.is_matrix()) return Method::kCholesky;
  const bool sparse = hessian.form() != Hessian::Form::kDenseFactor;
  const Index most = sparse ? kMaxFactoredIfSparse : kMaxFactored;
  if (FitsElimination(hessian, curvature, most)) return Method::kElimination;
  if (FitsRows(hessian, curvature, most)) return Method::kRowCholesky;
  // Iterations end soon where the Hessian's rank is far below its size.
  const Index low_rank = 2 * hessian.training_rows() + kMaxFactoredIfSparse;
  return curvature.size() <= std::min(most, low_rank)
             ? Method::kCholesky
             : Method::kConjugateGradients;
}

Method ChooseTraceMethod(const Hessian& hessian, const Curvature& curvature) {
  if (FitsElimination(hessian, curvature, kMaxExactTrace))
    return Method::kElimination;
  if (FitsRows(hessian, curvature, kMaxExactTrace)) return Method::kRowCholesky;
  return curvature.size() <= kMaxExactTrace ? Method::kCholesky
                                            : Method::kConjugateGradients;
}

}  // namespace bezmap
