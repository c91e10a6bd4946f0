#ifndef BEZMAP_CORE_BASE_ARROW_SYSTEM_H_
#define BEZMAP_CORE_BASE_ARROW_SYSTEM_H_

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/base/cholesky.h"
#include "core/base/matrix.h"

namespace bezmap {

// A symmetric positive definite system with a diagonal block A,
//
//   [ A   B ]
//   [ B'  C ],
//
// where B is sparse. Only the Schur complement S = C - B' inverse(A) B is
// factored. Equations are numbered as the caller likes.
class ArrowSystem {
 public:
  struct Entry {
    int place;  // In C.
    double value;
  };

  // `corner` is C, and `in_corner` its equations.
  ArrowSystem(Matrix corner, std::vector<int> in_corner)
      : schur_(std::move(corner)), in_corner_(std::move(in_corner)) {}

  // Adds an entry of A, with its row of B.
  void Add(int equation, double pivot, std::span<const Entry> row);

  // These two are empty unless the system is definite.
  std::optional<Vector> Solve(Vector right) const;
  std::optional<Vector> DiagonalOfInverse() const;

 private:
  struct Row {
    int equation;
    double pivot;
    size_t first;  // In ratios_.
    size_t size;
  };

  std::span<const Entry> RatiosOf(const Row& row) const {
    return std::span(ratios_).subspan(row.first, row.size);
  }
  std::optional<Cholesky> Factor() const {
    return definite_ ? Cholesky::Factor(schur_) : std::nullopt;
  }

  Matrix schur_;
  std::vector<int> in_corner_;
  std::vector<Row> rows_;
  std::vector<Entry> ratios_;  // inverse(A) B.
  bool definite_ = true;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_ARROW_SYSTEM_H_
