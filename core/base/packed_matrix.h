#ifndef BEZMAP_CORE_BASE_PACKED_MATRIX_H_
#define BEZMAP_CORE_BASE_PACKED_MATRIX_H_

#include <cstdint>

#include "core/base/matrix.h"

namespace bezmap {

// A matrix that keeps only the leading three or four bytes of each double: its
// whole range, and 12 or 20 bits of mantissa. Threads may use different entries
// at once.
class PackedMatrix {
 public:
  static constexpr int kMostBits = 20;

  PackedMatrix() = default;
  // Zeros, with at least `bits` of mantissa, which is at most kMostBits.
  PackedMatrix(Index rows, Index cols, int bits);

  Index rows() const { return bytes_.rows(); }
  Index cols() const { return bytes_.cols() / entry_bytes_; }

  // These take the entries of a row from column `first` on. Writing rounds to
  // the nearest.
  void Read(Index row, Index first, Eigen::Ref<Vector> values) const;
  void Write(Index row, Index first, const VectorView& values);
  Vector Row(Index row) const;

  // Frees all but the first `rows`.
  void Truncate(Index rows) { bytes_.conservativeResize(rows, bytes_.cols()); }

 private:
  int entry_bytes_ = 3;
  // A row has each entry's leading byte, then each one's second, and so on,
  // which lets the compiler vectorize.
  Eigen::Matrix<uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>
      bytes_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_PACKED_MATRIX_H_
