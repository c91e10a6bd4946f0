#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/kernels.h"
#include "core/base/linear.h"
#include "core/loss/coupled.h"
#include "core/loss/coupled_hessian.h"
#include "core/loss/row_blocks.h"

namespace bezmap {
namespace {

// Rows that are gathered at a time, to stay in the cache.
constexpr Index kChunk = 256;
// A model for Newton steps leaves a pair's rows out where their weight is below
// this share of its mean. Once classes are told apart, most rows are that
// light, and together they hold a few hundredths of the curvature.
constexpr double kLightRow = 0.1;
// A class with less of the intercepts' curvature than this has only rounding.
constexpr double kNegligiblePivot = 1e-12;

// For several predictors, whose W has a block for each row.
class PredictorsHessian final : public CoupledHessian {
 public:
  PredictorsHessian(const FoldedData& data, const Family& family,
                    const Iterate& point, const std::vector<int>& chosen,
                    double damping, const Vector& shares)
      : CoupledHessian(
            data, point.split, chosen,
            point.row_curvatures +
                damping * shares.replicate(family.traits().predictors, 1)),
        blocks_(family, shares, point.predictors, damping) {
    for (int i = 0; i < rows_; ++i) {
      if (shares[i] > 0) training_.push_back(i);
    }
  }

  Index training_rows() const override {
    return blocks_.rank() * std::ssize(training_);
  }

  Matrix Block(const std::vector<int>& entries) const override {
    return form() == Form::kSparseFactor ? CoupledHessian::Block(entries)
                                         : Assemble(entries, 0);
  }

  Matrix Model() const override { return Assemble(AllEntries(), kLightRow); }

 private:
  Vector Apply(const Vector& change) const override {
    Vector product = blocks_.Times(change);
    if (has_intercept_)
      product -= blocks_.Times(Repeat(
          blocks_.SolveForIntercepts(AsRows(product, count_).rowwise().sum()),
          rows_));
    return product;
  }

  // The weighted cross-products of some standardized features and then of a
  // column of ones. Rows up to the weight `light` count as average ones.
  Matrix Gram(const std::vector<int>& features, const Vector& weights,
              double light) const {
    std::vector<int> heavy;
    double left_out = 0;
    for (const int i : training_) {
      if (weights[i] > light) {
        heavy.push_back(i);
      } else {
        left_out += weights[i];
      }
    }
    const Index size = std::ssize(features);
    Matrix gram = left_out * Matrix::Identity(size + 1, size + 1);
    Matrix part(size + 1, std::min(kChunk + 8, std::ssize(heavy)));
    for (Index first = 0; first < std::ssize(heavy); first += part.cols()) {
      const Index width = std::min(part.cols(), std::ssize(heavy) - first);
      const int* const rows = &heavy[first];
      double* const roots = part.row(size).data();
      for (Index i = 0; i < width; ++i) roots[i] = weights[rows[i]];
      part.row(size).head(width) = part.row(size).head(width).cwiseSqrt();
      for (Index at = 0; const int j : features) {
        const double* const column = features_.dense()->row(j).data();
        auto own = part.row(at++).head(width);
        for (Index i = 0; i < width; ++i) own[i] = column[rows[i]];
        own = (own.array() - split_.means[j]) * split_.inverse_scales[j] *
              part.row(size).head(width).array();
      }
      AddRowProducts(part.leftCols(width), gram);
    }
    MirrorLower(gram);
    return gram;
  }

  // The Hessian among some coefficients and then the intercepts, as a sum of
  // one Gram matrix for each of the RowBlocks' squares.
  Matrix WithIntercepts(const std::vector<int>& entries,
                        double light_share) const {
    const int size = static_cast<int>(entries.size());
    std::vector<std::vector<int>> own(count_);  // Places among the entries.
    for (int i = 0; i < size; ++i) own[PredictorOf(entries[i])].push_back(i);
    Matrix sum = Matrix::Zero(size + count_, size + count_);
    std::vector<int> slots(features_.count());
    const auto add = [&](std::initializer_list<int> predictors,
                         const Vector& weights) {
      std::vector<int> features;
      for (const int k : predictors) {
        for (const int i : own[k]) features.push_back(FeatureOf(entries[i]));
      }
      std::ranges::sort(features);
      features.erase(std::ranges::unique(features).begin(), features.end());
      for (int slot = 0; const int j : features) slots[j] = slot++;
      const Matrix gram = Gram(
          features, weights,
          light_share * weights.sum() / static_cast<double>(training_.size()));
      struct Entry {
        int place;
        int slot;
        double sign;
      };
      std::vector<Entry> parts;
      for (double sign = 1; const int k : predictors) {
        for (const int i : own[k])
          parts.push_back({i, slots[FeatureOf(entries[i])], sign});
        parts.push_back({size + k, static_cast<int>(features.size()), sign});
        sign = -sign;
      }
      for (const Entry& a : parts) {
        for (const Entry& b : parts)
          sum(a.place, b.place) += a.sign * b.sign * gram(a.slot, b.slot);
      }
    };
    for (int k = 0; k < count_; ++k) {
      if (!blocks_.shifts()) add({k}, blocks_.curvatures().row(k));
      for (int l = 0; l < k && blocks_.shifts(); ++l)
        add({k, l}, blocks_.WeightsOfPair(k, l));
    }
    return sum;
  }

  Matrix Assemble(const std::vector<int>& entries, double light_share) const {
    const Index size = std::ssize(entries);
    Matrix sum = WithIntercepts(entries, light_share);
    const double least = kNegligiblePivot * blocks_.total().trace();
    // Each intercept is minimized out in turn. Under a softmax the last has
    // nothing left to do.
    for (Index k = size; has_intercept_ && k < size + blocks_.rank(); ++k) {
      if (!(sum(k, k) > least)) continue;
      const Vector pull = sum.row(k) / std::sqrt(sum(k, k));
      for (Index i = 0; i < sum.rows(); ++i)
        kernels::AddScaled(-pull[i], pull.data(), sum.row(i).data(),
                           pull.size());
    }
    return sum.topLeftCorner(size, size);
  }

  // R is that of the rows' blocks on the training rows, less its part along
  // the intercepts.
  void FindRoot() {
    for (Index a = 0; a < blocks_.rank(); ++a)
      roots_.emplace_back(blocks_.RootRow(a)(Eigen::all, training_));
    intercepts_.setZero(has_intercept_ ? blocks_.rank() : 0, training_rows());
    const double least = kNegligiblePivot * blocks_.total().trace();
    for (Index k = 0; k < intercepts_.rows(); ++k) {
      const Vector own = RootTimes(Repeat(Vector::Unit(count_, k), rows_));
      if (own.squaredNorm() > least) intercepts_.row(k) = own.normalized();
    }
  }

  Vector Project(const Vector& by_row) const {
    return by_row - SumRows(intercepts_, DotRows(intercepts_, by_row));
  }

  Vector RootTimes(const Vector& change) const override {
    const Matrix kept = AsRows(change, count_)(Eigen::all, training_);
    Vector by_row = Vector::Zero(training_rows());
    for (Index a = 0; a < blocks_.rank(); ++a) {
      for (Index k = a; k < count_; ++k)
        kernels::AddScaledProduct(1, roots_[a].row(k).data(),
                                  kept.row(k).data(), &by_row[a * kept.cols()],
                                  kept.cols());
    }
    return Project(by_row);
  }

  Vector TimesRoot(const Vector& by_row) const override {
    const Vector projected = Project(by_row);
    Matrix kept = Matrix::Zero(count_, std::ssize(training_));
    for (Index a = 0; a < blocks_.rank(); ++a) {
      for (Index k = a; k < count_; ++k)
        kernels::AddScaledProduct(1, roots_[a].row(k).data(),
                                  &projected[a * kept.cols()],
                                  kept.row(k).data(), kept.cols());
    }
    Vector image = ImageOfZero();
    AsRows(image, count_)(Eigen::all, training_) = kept;
    return image;
  }

  Matrix Sandwich(const std::vector<Matrix>& blocks) override {
    if (roots_.empty()) FindRoot();
    const Index n = std::ssize(training_);
    Matrix system = Matrix::Zero(training_rows(), training_rows());
    for (Index k = 0; k < count_; ++k) {
      const Matrix block = BlockOf(blocks[k], training_);
      const Index reach = std::min(k + 1, blocks_.rank());
      for (Index a = 0; a < reach; ++a) {
        for (Index i = 0; i < n; ++i) {
          for (Index b = 0; b < reach && roots_[a](k, i) != 0; ++b)
            kernels::AddScaledProduct(roots_[a](k, i), block.row(i).data(),
                                      roots_[b].row(k).data(),
                                      &system(a * n + i, b * n), n);
        }
      }
    }
    // Projects both sides of S off each q: S - q s' - s q', where s is
    // S q - q (q' S q) / 2.
    for (const auto& q : intercepts_.rowwise()) {
      Vector s = DotRows(system, q);
      s -= q.dot(s) / 2 * q;
      for (Index i = 0; i < s.size(); ++i) {
        kernels::AddScaled(-q[i], s.data(), system.row(i).data(), s.size());
        kernels::AddScaled(-s[i], q.data(), system.row(i).data(), s.size());
      }
    }
    return system;
  }

  RowBlocks blocks_;

  std::vector<int> training_;
  std::vector<Matrix> roots_;  // Each RootRow, on the training rows.
  Matrix intercepts_;          // An orthonormal basis of R times them.
};

}  // namespace

std::unique_ptr<Hessian> MakePredictorsHessian(const FoldedData& data,
                                               const Family& family,
                                               const Iterate& point,
                                               const std::vector<int>& chosen,
                                               double damping) {
  return std::make_unique<PredictorsHessian>(
      data, family, point, chosen, damping, data.RowWeights(point.split));
}

}  // namespace bezmap
