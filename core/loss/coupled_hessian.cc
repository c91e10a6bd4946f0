#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/base/cholesky.h"
#include "core/base/kernels.h"
#include "core/base/linear.h"
#include "core/loss/coupled.h"

namespace bezmap {
namespace {

// Coefficients whose columns are held at a time, as numbers in all.
constexpr Index kChunkValues = 200'000;

// Z' W Z. Z has a standardized column for each coefficient, in the place of its
// predictor, and W is the family's Hessian with the intercepts minimized out.
// An image is W Z v.
class CoupledHessian final : public Hessian {
 public:
  CoupledHessian(const FoldedData& data, const Family& family,
                 const Iterate& point, const std::vector<int>& chosen,
                 double damping)
      : features_(*data.features),
        split_(data.splits[point.split]),
        rows_(data.rows()),
        count_(family.traits().predictors),
        chosen_(chosen),
        shares_(data.RowWeights(point.split)),
        damping_(damping),
        ones_(Vector::Ones(rows_)),
        family_hessian_(
            family.HessianAt(data.target, shares_, point.predictors)),
        training_rows_((shares_.array() > 0).count()) {
    const Vector curvatures =
        point.row_curvatures + damping * shares_.replicate(count_, 1);
    // Each intercept is minimized out in turn. Under a softmax the last has
    // nothing left to do, and where rows are ranked only damping gives one any.
    for (Index k = 0; data.has_intercept && k < count_; ++k) {
      const Vector pull = Apply(InterceptDirection(k, count_, rows_));
      const double own = pull.segment(k * rows_, rows_).sum();
      if (own > 1e-10 * curvatures.segment(k * rows_, rows_).sum())
        intercepts_.emplace_back(pull / std::sqrt(own));
    }
    const Vector totals = curvatures.reshaped(rows_, count_).colwise().sum();
    diagonal_.resize(std::ssize(chosen));
    for (int c = 0; c < size(); ++c) {
      const auto [sum, squares] =
          features_.Sums(FeatureOf(c), curvatures.data() + StartOf(c));
      const double total = totals[chosen_[c] % count_];
      diagonal_[c] = std::max(squares - (data.has_intercept && total > 0
                                             ? sum * sum / total
                                             : 0),
                              0.0) *
                     std::pow(ScalingOf(c), 2);
    }
  }

  Form form() const override {
    return features_.dense() == nullptr ? Form::kSparseFactor
                                        : Form::kDenseFactor;
  }
  bool has_cheap_moves() const override { return false; }
  Index training_rows() const override { return count_ * training_rows_; }
  Vector ImageOfZero() const override { return Vector::Zero(count_ * rows_); }

  void Move(int c, double step, Vector& image) const override {
    image += step * ImageOfOne(c);
  }

  Vector ImageOf(const Vector& vector) const override {
    return Apply(Combine(vector));
  }

  double ProductEntry(int c, const Vector& image) const override {
    return ScalingOf(c) *
           features_.Dot(FeatureOf(c), image.data() + StartOf(c));
  }

  Matrix Block(const std::vector<int>& entries) const override {
    const Index size = std::ssize(entries);
    Matrix block(size, size);
    if (form() == Form::kSparseFactor) {
      for (Index i = 0; i < size; ++i)
        block.row(i) = ProductEntries(ImageOfOne(entries[i]), entries);
      return block;
    }
    // In order of predictor, each one's columns are neighbours.
    std::vector<int> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](int i) { return StartOf(entries[i]); });
    Matrix columns(size, rows_);
    for (Index i = 0; i < size; ++i)
      columns.row(i) = ScalingOf(entries[order[i]]) *
                       features_.dense()->row(FeatureOf(entries[order[i]]));
    const Index chunk = std::max<Index>(kChunkValues / (count_ * rows_), 8);
    Matrix images(std::min(chunk, size), count_ * rows_);
    for (Index first = 0; first < size; first += chunk) {
      const Index last = std::min(first + chunk, size);
      for (Index i = first; i < last; ++i)
        images.row(i - first) = ImageOfOne(entries[order[i]]);
      for (Index begin = 0, end = 0; begin < last; begin = end) {
        const Index start = StartOf(entries[order[begin]]);
        while (end < last && StartOf(entries[order[end]]) == start) ++end;
        block.block(first, begin, last - first, end - begin) =
            Products(images.block(0, start, last - first, rows_),
                     columns.middleRows(begin, end - begin));
      }
    }
    MirrorLower(block);
    Matrix unsorted(size, size);
    unsorted(order, order) = block;
    return unsorted;
  }

  std::optional<Vector> SolveByRows(const Curvature& curvature,
                                    const Vector& right) override {
    const std::optional<Cholesky> factor = FactorRowSystem(curvature);
    if (!factor) return std::nullopt;
    const Vector divided = curvature.Divide(right);
    const Vector by_row = factor->Solve(
        DotRows(root_, Combine(curvature.Expand(divided, size()))));
    return curvature.Expand(
        divided - curvature.Divide(ProductEntries(SumRows(root_, by_row),
                                                  curvature.support)),
        size());
  }

  double TraceByRows(const Curvature& curvature) override {
    const std::optional<Cholesky> factor = FactorRowSystem(curvature);
    return factor ? static_cast<double>(root_.rows()) -
                        factor->InverseLower().squaredNorm()
                  : kUndefined;
  }

 private:
  int FeatureOf(int c) const { return static_cast<int>(chosen_[c] / count_); }
  Index StartOf(int c) const { return chosen_[c] % count_ * rows_; }
  double ScalingOf(int c) const { return split_.inverse_scales[FeatureOf(c)]; }

  // Z v.
  Vector Combine(const Vector& vector) const {
    Vector predictors = ImageOfZero();
    for (int c = 0; c < size(); ++c) {
      if (vector[c] != 0) AddColumn(c, vector[c], predictors);
    }
    return predictors;
  }

  void AddColumn(int c, double factor, Vector& predictors) const {
    features_.AddWeighted(FeatureOf(c), factor * ScalingOf(c), ones_.data(),
                          predictors.data() + StartOf(c));
  }

  Vector ImageOfOne(int c) const {
    Vector predictors = ImageOfZero();
    AddColumn(c, 1, predictors);
    return Apply(predictors);
  }

  // W times a change of the predictors.
  Vector Apply(const Vector& change) const {
    Vector product = family_hessian_(change);
    for (Index at = 0; damping_ > 0 && at < change.size(); at += rows_)
      kernels::AddScaledProduct(damping_, change.data() + at, shares_.data(),
                                product.data() + at, rows_);
    for (const Vector& pull : intercepts_)
      kernels::AddScaled(
          -kernels::Dot(pull.data(), change.data(), change.size()), pull.data(),
          product.data(), product.size());
    return product;
  }

  // Sets root_ = R, where R' R = W.
  void FindRoot() {
    Matrix whole(count_ * rows_, count_ * rows_);
    for (Index i = 0; i < whole.rows(); ++i)
      whole.row(i) = Apply(Vector::Unit(whole.rows(), i));
    root_ = FactorSemidefinite(whole, training_rows());
  }

  // Factors I + R Z inverse(D) Z' R'. But for D's rank-one terms, the middle
  // has a block for each predictor.
  std::optional<Cholesky> FactorRowSystem(const Curvature& curvature) {
    if (root_.cols() == 0) FindRoot();
    Matrix middle = Matrix::Zero(count_ * rows_, count_ * rows_);
    Matrix part(std::max<Index>(kChunkValues / middle.rows(), 8),
                middle.rows());
    for (Index k = 0; k < count_; ++k) {
      std::vector<int> own;
      for (int b = 0; b < curvature.size(); ++b) {
        if (StartOf(curvature.support[b]) == k * rows_) own.push_back(b);
      }
      Matrix sum = Matrix::Zero(rows_, rows_);
      AddOuter(std::ssize(own), part.leftCols(rows_), sum,
               [&](Index i, Eigen::Ref<Vector> column) {
                 const int c = curvature.support[own[i]];
                 features_.Copy(FeatureOf(c), {0, rows_}, column.data());
                 column *= ScalingOf(c) / std::sqrt(curvature.diagonal[own[i]]);
               });
      middle.block(k * rows_, k * rows_, rows_, rows_) = sum;
    }
    AddOuter(std::ssize(curvature.rank_one_terms), part, middle,
             [&](Index t, Eigen::Ref<Vector> column) {
               const Curvature::RankOneTerm& term = curvature.rank_one_terms[t];
               const Vector inverse = curvature.InverseOf(term);
               Vector predictors = ImageOfZero();
               for (Index i = 0; i < inverse.size(); ++i)
                 AddColumn(curvature.support[term.positions[i]], inverse[i],
                           predictors);
               column = predictors;
             });
    MirrorLower(middle);
    Matrix left(root_.rows(), root_.cols());
    const Index step = curvature.rank_one_terms.empty() ? rows_ : middle.rows();
    for (Index at = 0; at < middle.rows(); at += step)
      left.middleCols(at, step) = Products(root_.middleCols(at, step),
                                           middle.block(at, at, step, step));
    Matrix system = Products(left, root_);
    system.diagonal().array() += 1;
    return Cholesky::Factor(system);
  }

  // Adds to `sum` the outer products of `count` vectors that `write` gives.
  static void AddOuter(Index count, Eigen::Ref<Matrix> scratch, Matrix& sum,
                       auto write) {
    for (Index first = 0; first < count; first += scratch.rows()) {
      const Index size = std::min(scratch.rows(), count - first);
      for (Index i = 0; i < size; ++i) write(first + i, scratch.row(i));
      AddOuterProducts(scratch.topRows(size), Vector::Ones(size), sum);
    }
  }

  const Features& features_;
  const FoldedData::Split& split_;
  Index rows_;
  Index count_;  // Of predictors.
  std::vector<int> chosen_;
  Vector shares_;
  double damping_;
  Vector ones_;
  RowHessian family_hessian_;
  Index training_rows_;
  // W is the family's Hessian less the outer products of these.
  std::vector<Vector> intercepts_;
  Matrix root_;
};

}  // namespace

std::unique_ptr<Hessian> MakeCoupledHessian(const FoldedData& data,
                                            const Family& family,
                                            const Iterate& point,
                                            const std::vector<int>& chosen,
                                            double damping) {
  return std::make_unique<CoupledHessian>(data, family, point, chosen, damping);
}

}  // namespace bezmap
