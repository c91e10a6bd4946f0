#include "core/loss/data_hessian.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "core/base/cholesky.h"
#include "core/base/kernels.h"
#include "core/base/linear.h"
#include "core/loss/weighted_gram.h"
#include "hwy/aligned_allocator.h"

namespace bezmap {
namespace {

// Rows or features that are gathered at a time, to stay in the cache.
constexpr Index kChunk = 256;

// An image is the rows' curvatures times their uncentred predictors, and then
// the weighted mean of those predictors, so sparse columns stay sparse.
class DataHessian final : public Hessian {
 public:
  DataHessian(const Features& features, const std::vector<int>& chosen,
              const FoldedData::Split& split, bool centred, Vector curvatures)
      : features_(features),
        chosen_(chosen),
        held_(split.held),
        curvatures_(std::move(curvatures)),
        roots_(curvatures_.cwiseSqrt()),
        inverses_(
            (curvatures_.array() > 0).select(curvatures_.cwiseInverse(), 0)),
        total_(curvatures_.sum()),
        scaling_(split.inverse_scales(chosen)),
        means_(chosen.size()) {
    diagonal_.resize(means_.size());
    for (Index j = 0; j < size(); ++j) {
      const auto [sum, squares] = features.Sums(chosen[j], curvatures_.data());
      means_[j] = centred ? sum / total_ : 0;
      diagonal_[j] =
          std::max(squares - sum * means_[j], 0.0) * scaling_[j] * scaling_[j];
    }
  }

  Form form() const override {
    return is_sparse() ? Form::kSparseFactor : Form::kDenseFactor;
  }
  Index training_rows() const override { return rows() - held_.size; }
  Vector ImageOfZero() const override { return Vector::Zero(rows() + 1); }

  void Move(int j, double step, Vector& image) const override {
    features_.AddWeighted(chosen_[j], step * scaling_[j], curvatures_.data(),
                          image.data());
    image[rows()] += step * scaling_[j] * means_[j];
  }

  double ProductEntry(int j, const Vector& image) const override {
    return scaling_[j] * (features_.Dot(chosen_[j], image.data()) -
                          total_ * means_[j] * image[rows()]);
  }

  std::optional<Vector> SolveByRows(const Curvature& curvature,
                                    const Vector& right) override {
    if (curvature.is_chained()) return SolveOnBlocks(curvature, right);
    const std::optional<Cholesky> factor = FactorRowSystem(curvature);
    if (!factor) return std::nullopt;

    const Vector divided = curvature.Divide(right);
    const Vector by_row =
        factor->Solve(RowsOf(ImageOf(curvature.Expand(divided, size()))));
    return curvature.Expand(
        divided - curvature.Divide(
                      ProductEntries(ImageOfRows(by_row), curvature.support)),
        size());
  }

  double TraceByRows(const Curvature& curvature) override {
    const std::optional<Cholesky> factor =
        curvature.is_chained()
            ? FactorOnBlocks(curvature, RowsOfBlocks(curvature))
            : FactorRowSystem(curvature);
    if (!factor) return kUndefined;
    return static_cast<double>(training_rows()) -
           factor->InverseLower().squaredNorm();
  }

  Matrix Block(const std::vector<int>& features) const override {
    const Index count = std::ssize(features);
    Matrix block = Matrix::Zero(count, count);
    if (is_sparse()) {
      Vector image = ImageOfZero();
      for (Index i = 0; i < count; ++i) {
        image.setZero();
        Move(features[i], 1, image);
        block.row(i) = ProductEntries(image, features);
      }
      return block;
    }
    // Rows start on cache lines, and an odd number of those apart.
    constexpr Index kLine = 8;
    const Index width =
        (std::min(2 * kChunk - kLine, rows() + kLine - 1) / kLine | 1) * kLine;
    const auto values = hwy::AllocateAligned<double>(count * width + 1);
    if (!values) throw std::bad_alloc();
    Eigen::Map<Matrix> part(values.get(), count, width);
    for (const Range& range : TrainingRanges()) {
      for (Index at = range.begin; at < range.end(); at += part.cols()) {
        const Range piece{at, std::min(part.cols(), range.end() - at)};
        for (Index i = 0; i < count; ++i)
          Gather(features[i], piece, part.row(i).data());
        AddRowProducts(part.leftCols(piece.size), block);
      }
    }
    MirrorLower(block);
    return block;
  }

 private:
  bool is_sparse() const { return features_.dense() == nullptr; }
  Index rows() const { return curvatures_.size(); }

  std::array<Range, 2> TrainingRanges() const {
    return {{{0, held_.begin}, {held_.end(), rows() - held_.end()}}};
  }

  // Writes part of a row of F.
  void Gather(int j, Range range, double* out) const {
    features_.Copy(chosen_[j], range, out);
    Eigen::Map<Eigen::ArrayXd> part(out, range.size);
    part = (part - means_[j]) * scaling_[j] *
           roots_.segment(range.begin, range.size).array();
  }

  // All of such a row.
  void GatherAll(int j, double* out) const {
    for (const Range& range : TrainingRanges())
      Gather(j, range, std::exchange(out, out + range.size));
  }

  // F for the curvature's directions.
  Matrix RowsOfBlocks(const Curvature& curvature) const {
    Matrix blocks = Matrix::Zero(curvature.size(), training_rows());
    Vector row(training_rows());
    for (Index b = 0; b < blocks.rows(); ++b) {
      if (curvature.starts.empty()) {
        GatherAll(curvature.support[b], blocks.row(b).data());
        continue;
      }
      for (int i = curvature.starts[b]; i < curvature.starts[b + 1]; ++i) {
        GatherAll(curvature.support[i], row.data());
        kernels::AddScaled(curvature.basis[i], row.data(), blocks.row(b).data(),
                           row.size());
      }
    }
    return blocks;
  }

  Matrix ReducedMatrix(const Curvature& curvature) const override {
    if (curvature.starts.empty() || is_sparse())
      return Hessian::ReducedMatrix(curvature);
    return RowProducts(RowsOfBlocks(curvature));
  }

  // The row system along a chain, which changes too much to update it.
  static std::optional<Cholesky> FactorOnBlocks(const Curvature& curvature,
                                                Matrix blocks) {
    const ChainSolver chain(curvature.diagonal, curvature.links);
    chain.Eliminate(blocks);
    Matrix system = Matrix::Identity(blocks.cols(), blocks.cols());
    AddOuterProducts(blocks, chain.pivots().cwiseInverse(), system);
    return Cholesky::Factor(system);
  }

  std::optional<Vector> SolveOnBlocks(const Curvature& curvature,
                                      const Vector& right) const {
    const Matrix blocks = RowsOfBlocks(curvature);
    const std::optional<Cholesky> factor = FactorOnBlocks(curvature, blocks);
    if (!factor) return std::nullopt;
    const ChainSolver chain(curvature.diagonal, curvature.links);
    const Vector divided = chain.Solve(curvature.Reduce(right));
    const Vector pulled =
        DotRows(blocks, factor->Solve(SumRows(blocks, divided)));
    return curvature.Expand(divided - chain.Solve(pulled), size());
  }

  // F' v, from the image of v.
  Vector RowsOf(const Vector& image) const {
    const Vector all =
        (image.head(rows()).cwiseProduct(inverses_).array() - image[rows()]) *
        roots_.array();
    Vector kept(training_rows());
    kept << all.head(held_.begin), all.tail(rows() - held_.end());
    return kept;
  }

  // What ProductEntry reads F u from.
  Vector ImageOfRows(const Vector& by_row) const {
    Vector image = ImageOfZero();
    image.head(held_.begin) = by_row.head(held_.begin);
    image.segment(held_.end(), rows() - held_.end()) =
        by_row.tail(rows() - held_.end());
    image.head(rows()).array() *= roots_.array();
    image[rows()] = image.sum() / total_;
    return image;
  }

  // Adds F' diag(weights) F to `sum`.
  void AddRowSystem(const Vector& weights, Matrix& sum) const {
    Matrix part(kChunk, training_rows());
    Vector factors(kChunk);
    Index filled = 0;
    for (int j = 0; j < size(); ++j) {
      if (weights[j] != 0) {
        GatherAll(j, part.row(filled).data());
        factors[filled++] = weights[j];
      }
      if (filled == kChunk || j + 1 == size()) {
        AddOuterProducts(part.topRows(filled), factors.head(filled), sum);
        filled = 0;
      }
    }
  }

  // Factors I + F' inverse(D) F.
  std::optional<Cholesky> FactorRowSystem(const Curvature& curvature) {
    Matrix system = gram_.Reweigh(
        curvature.Expand(curvature.diagonal.cwiseInverse(), size()),
        training_rows(), [&](const Vector& weights, Matrix& sum) {
          AddRowSystem(weights, sum);
        });
    system.diagonal().array() += 1;
    Matrix bent(curvature.rank_one_terms.size(), training_rows());
    for (Index b = 0;
         const Curvature::RankOneTerm& term : curvature.rank_one_terms) {
      const Vector inverse = curvature.InverseOf(term);
      Vector image = ImageOfZero();
      for (Index i = 0; i < inverse.size(); ++i) {
        Move(curvature.support[term.positions[i]], inverse[i], image);
      }
      bent.row(b++) = RowsOf(image);
    }
    AddOuterProducts(bent, Vector::Ones(bent.rows()), system);
    return Cholesky::Factor(system);
  }

  const Features& features_;
  std::vector<int> chosen_;
  Range held_;
  Vector curvatures_;
  Vector roots_;
  Vector inverses_;
  double total_;
  Vector scaling_;
  Vector means_;

  WeightedGram gram_;
};

}  // namespace

std::unique_ptr<Hessian> MakeDataHessian(const FoldedData& data,
                                         const std::vector<int>& chosen,
                                         int split, Vector curvatures) {
  return std::make_unique<DataHessian>(*data.features, chosen,
                                       data.splits[split], data.has_intercept,
                                       std::move(curvatures));
}

}  // namespace bezmap
