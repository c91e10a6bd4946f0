#include "core/base/packed_matrix.h"

#include <bit>

namespace bezmap {
namespace {

constexpr int kBitsOfThreeBytes = 12;
constexpr unsigned kByteBits = 8;
// All that is kept lies in the upper half of a double.
constexpr unsigned kHalfBits = 32;

// An entry's bytes are `stride` apart.
template <unsigned kBytes>
void Unpack(const uint8_t* __restrict bytes, Index stride,
            double* __restrict values, Index count) {
  for (Index j = 0; j < count; ++j) {
    uint32_t upper = 0;
    for (unsigned b = 0; b < kBytes; ++b)
      upper |= uint32_t{bytes[b * stride + j]}
               << (kHalfBits - kByteBits * (b + 1));
    values[j] = std::bit_cast<double>(uint64_t{upper} << kHalfBits);
  }
}

template <unsigned kBytes>
void Pack(const double* __restrict values, Index count,
          uint8_t* __restrict bytes, Index stride) {
  constexpr uint64_t kHalfStep = uint64_t{1}
                                 << (2 * kHalfBits - kByteBits * kBytes - 1);
  for (Index j = 0; j < count; ++j) {
    const auto upper = static_cast<uint32_t>(
        (std::bit_cast<uint64_t>(values[j]) + kHalfStep) >> kHalfBits);
    for (unsigned b = 0; b < kBytes; ++b)
      bytes[b * stride + j] =
          static_cast<uint8_t>(upper >> (kHalfBits - kByteBits * (b + 1)));
  }
}

}  // namespace

PackedMatrix::PackedMatrix(Index rows, Index cols, int bits)
    : entry_bytes_(bits <= kBitsOfThreeBytes ? 3 : 4) {
  bytes_.setZero(rows, cols * entry_bytes_);
}

void PackedMatrix::Read(Index row, Index first,
                        Eigen::Ref<Vector> values) const {
  const auto unpack = entry_bytes_ == 3 ? Unpack<3> : Unpack<4>;
  unpack(bytes_.data() + row * bytes_.cols() + first, cols(), values.data(),
         values.size());
}

void PackedMatrix::Write(Index row, Index first, const VectorView& values) {
  const auto pack = entry_bytes_ == 3 ? Pack<3> : Pack<4>;
  pack(values.data(), values.size(),
       bytes_.data() + row * bytes_.cols() + first, cols());
}

Vector PackedMatrix::Row(Index row) const {
  Vector values(cols());
  Read(row, 0, values);
  return values;
}

}  // namespace bezmap
