#include "core/solver/float_columns.h"

#include <algorithm>

#include "core/base/parallel.h"

namespace bezmap {
namespace {

using kernels::kFloatLanes;

// Fewer vectors than this do not pay for a product that fills every lane.
constexpr Index kLeastBatch = 4;

Index Padded(Index size) {
  return (size + kFloatLanes - 1) / kFloatLanes * kFloatLanes;
}

}  // namespace

Floats::Floats(Index size)
    : size_(size),
      padded_size_(Padded(size)),
      values_(hwy::AllocateAligned<float>(padded_size_)) {
  if (!values_) throw std::bad_alloc();
  std::fill_n(data(), padded_size_, 0.0F);
}

bool FloatColumns::CanHold(const FoldedData& data) {
  const auto whole = data.splits[0].scales.array();
  return data.features->dense() != nullptr &&
         std::ranges::all_of(data.splits, [&](const auto& split) {
           const auto own = split.scales.array();
           return (own == 0 || own > 1e-9 * whole).all();
         });
}

FloatColumns::FloatColumns(const FoldedData& data)
    : count_(data.features->count()),
      stride_(Padded(data.rows())),
      values_(count_ * stride_) {
  ParallelFor(count_, 1 + 100000 / stride_, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      // A row without weight may hold anything.
      values_.array().segment(j * stride_, data.rows()) =
          (data.weights.array() > 0)
              .select(data.features->dense()->row(j).transpose().array() *
                          data.splits[0].inverse_scales[j],
                      0)
              .cast<float>();
    }
  });
}

void FloatColumns::Correlate(
    std::span<const Floats* const> vectors,
    absl::FunctionRef<void(Index, const Eigen::VectorXf&)> visit) const {
  Eigen::VectorXf products(count_);
  Index done = 0;
  while (std::ssize(vectors) - done >= kLeastBatch) {
    const Index batch = std::min(kFloatLanes, std::ssize(vectors) - done);
    Floats across(stride_ * kFloatLanes);
    for (Index k = 0; k < batch; ++k) {
      across.array()(Eigen::seqN(k, stride_, kFloatLanes)) =
          Eigen::Map<const Eigen::ArrayXf>(vectors[done + k]->data(), stride_);
    }
    Floats out(count_ * kFloatLanes);
    kernels::CorrelateFloats(Column(0), count_, stride_, across.data(), batch,
                             out.data());
    for (Index k = 0; k < batch; ++k) {
      products = out.array()(Eigen::seqN(k, count_, kFloatLanes));
      visit(done++, products);
    }
  }
  for (; done < std::ssize(vectors); ++done) {
    for (Index j = 0; j < count_; ++j)
      products[j] =
          kernels::DotFloats(Column(j), vectors[done]->data(), stride_);
    visit(done, products);
  }
}

}  // namespace bezmap
