#include "core/loss/coupled_hessian.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/linear.h"

namespace bezmap {
namespace {

// Columns that are made dense at a time, to stay in the cache.
constexpr Index kChunk = 256;

// Adds to `sum` the outer products of `count` vectors that `write` gives.
void AddOuter(Index count, Matrix& sum, auto write) {
  Matrix part(std::min(count, kChunk), sum.rows());
  Vector factors(part.rows());
  for (Index first = 0; first < count; first += kChunk) {
    const Index size = std::min(kChunk, count - first);
    for (Index i = 0; i < size; ++i) factors[i] = write(first + i, part.row(i));
    AddOuterProducts(part.topRows(size), factors.head(size), sum);
  }
}

}  // namespace

CoupledHessian::CoupledHessian(const FoldedData& data, int split,
                               const std::vector<int>& chosen,
                               Vector curvatures)
    : features_(*data.features),
      split_(data.splits[split]),
      rows_(data.rows()),
      count_(static_cast<int>(curvatures.size() / rows_)),
      has_intercept_(data.has_intercept),
      curvatures_(std::move(curvatures)),
      ones_(Vector::Ones(rows_)),
      grams_(count_) {
  chosen_.reserve(chosen.size());
  for (const int c : chosen) chosen_.push_back({c / count_, c % count_});
  diagonal_.setConstant(std::ssize(chosen), kUndefined);
}

Vector CoupledHessian::DiagonalAt(const std::vector<int>& entries) const {
  const Vector totals = AsRows(curvatures_, count_).rowwise().sum();
  Vector diagonal(entries.size());
  for (Index i = 0; const int c : entries) {
    const auto [sum, squares] = features_.Sums(
        FeatureOf(c), curvatures_.data() + PredictorOf(c) * rows_);
    const double total = totals[PredictorOf(c)];
    const double centring = has_intercept_ && total > 0 ? sum * sum / total : 0;
    diagonal[i++] =
        std::max(squares - centring, 0.0) * ScalingOf(c) * ScalingOf(c);
  }
  return diagonal;
}

Hessian::Form CoupledHessian::form() const {
  return features_.dense() == nullptr ? Form::kSparseFactor
                                      : Form::kDenseFactor;
}

void CoupledHessian::Move(int c, double step, Vector& image) const {
  image += step * ImageOfOne(c);
}

Vector CoupledHessian::ImageOf(const Vector& vector) const {
  return Apply(Combine(vector));
}

double CoupledHessian::ProductEntry(int c, const Vector& image) const {
  return ScalingOf(c) *
         features_.Dot(FeatureOf(c), image.data() + PredictorOf(c) * rows_);
}

// A product of matrices is about three times as quick for each coefficient.
bool CoupledHessian::AreMost(Index coefficients) const {
  return count_ > 1 && 3 * coefficients > count_ * features_.count();
}

Vector CoupledHessian::ProductEntries(const Vector& image,
                                      const std::vector<int>& entries) const {
  if (!AreMost(std::ssize(entries)))
    return Hessian::ProductEntries(image, entries);
  const Matrix all = features_.Correlate(AsRows(image, count_));
  Vector products(entries.size());
  for (Index i = 0; const int c : entries)
    products[i++] = ScalingOf(c) * all(PredictorOf(c), FeatureOf(c));
  return products;
}

Matrix CoupledHessian::Block(const std::vector<int>& entries) const {
  Matrix block(entries.size(), entries.size());
  for (Index i = 0; i < block.rows(); ++i)
    block.row(i) = ProductEntries(ImageOfOne(entries[i]), entries);
  return block;
}

std::optional<Vector> CoupledHessian::SolveByRows(const Curvature& curvature,
                                                  const Vector& right) {
  const std::optional<Cholesky> factor = FactorRowSystem(curvature);
  if (!factor) return std::nullopt;
  const Vector divided = curvature.Divide(right);
  const Vector by_row =
      factor->Solve(RootTimes(Combine(curvature.Expand(divided, size()))));
  return curvature.Expand(divided - curvature.Divide(ProductEntries(
                                        TimesRoot(by_row), curvature.support)),
                          size());
}

double CoupledHessian::TraceByRows(const Curvature& curvature) {
  const std::optional<Cholesky> factor = FactorRowSystem(curvature);
  if (!factor) return kUndefined;
  const Matrix inverse = factor->InverseLower();
  return static_cast<double>(inverse.rows()) - inverse.squaredNorm();
}

Vector CoupledHessian::ImageOfOne(int c) const {
  Vector predictors = ImageOfZero();
  AddColumn(c, 1, predictors);
  return Apply(predictors);
}

Vector CoupledHessian::Combine(const Vector& vector) const {
  Vector predictors = ImageOfZero();
  if (AreMost((vector.array() != 0).count())) {
    Matrix all = Matrix::Zero(count_, features_.count());
    for (int c = 0; c < size(); ++c)
      all(PredictorOf(c), FeatureOf(c)) = ScalingOf(c) * vector[c];
    AsRows(predictors, count_) = features_.Combine(all, {0, rows_});
    return predictors;
  }
  for (int c = 0; c < size(); ++c) {
    if (vector[c] != 0) AddColumn(c, vector[c], predictors);
  }
  return predictors;
}

void CoupledHessian::AddColumn(int c, double factor, Vector& predictors) const {
  features_.AddWeighted(FeatureOf(c), factor * ScalingOf(c), ones_.data(),
                        predictors.data() + PredictorOf(c) * rows_);
}

// Adds X diag(weights) X'.
void CoupledHessian::AddGram(const Vector& weights, Matrix& sum) const {
  if (features_.dense() != nullptr) {
    AddOuterProducts(*features_.dense(), weights, sum);
    return;
  }
  std::vector<int> used;
  for (int j = 0; j < weights.size(); ++j) {
    if (weights[j] != 0) used.push_back(j);
  }
  AddOuter(std::ssize(used), sum, [&](Index i, Eigen::Ref<Vector> column) {
    features_.Copy(used[i], {0, rows_}, column.data());
    return weights[used[i]];
  });
}

// Factors I + R Z inverse(D) Z' R'. But for D's rank-one terms, the middle has
// a block for each predictor.
std::optional<Cholesky> CoupledHessian::FactorRowSystem(
    const Curvature& curvature) {
  Matrix weights = Matrix::Zero(count_, features_.count());
  for (Index b = 0; const int c : curvature.support)
    weights(PredictorOf(c), FeatureOf(c)) =
        ScalingOf(c) * ScalingOf(c) / curvature.diagonal[b++];
  std::vector<Matrix> blocks(count_);
  for (int k = 0; k < count_; ++k) {
    // Under a ridge or groups, the predictors share their features.
    if (k > 0 && (grams_[k].empty() || weights.row(k) == weights.row(k - 1)))
      grams_[k] = grams_[k - 1];
    blocks[k] = grams_[k].Reweigh(
        weights.row(k), rows_,
        [&](const Vector& own, Matrix& sum) { AddGram(own, sum); });
    MirrorLower(blocks[k]);
  }
  Matrix system = Sandwich(blocks);
  AddOuter(std::ssize(curvature.rank_one_terms), system,
           [&](Index t, Eigen::Ref<Vector> column) {
             const Curvature::RankOneTerm& term = curvature.rank_one_terms[t];
             const Vector inverse = curvature.InverseOf(term);
             Vector predictors = ImageOfZero();
             for (Index i = 0; i < inverse.size(); ++i)
               AddColumn(curvature.support[term.positions[i]], inverse[i],
                         predictors);
             column = RootTimes(predictors);
             return 1;
           });
  system.diagonal().array() += 1;
  return Cholesky::Factor(system);
}

}  // namespace bezmap
