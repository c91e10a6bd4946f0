#ifndef BEZMAP_CORE_LOSS_HESSIAN_H_
#define BEZMAP_CORE_LOSS_HESSIAN_H_

#include <memory>
#include <optional>
#include <vector>

#include "core/base/linear.h"
#include "core/base/matrix.h"
#include "core/penalty/curvature.h"

namespace bezmap {

// A loss's Hessian H on some features. Not thread-safe: it may keep what one
// Newton system shares with the next.
class Hessian {
 public:
  // Entry by entry, which is costly to make and cheap to use, or as F F', where
  // F has a row for each feature and a column for each training row. A sparse
  // matrix is that but for a term of low rank, which centres it.
  enum class Form { kMatrix, kSparseMatrix, kDenseFactor, kSparseFactor };

  virtual ~Hessian() = default;

  Index size() const { return diagonal_.size(); }
  // Undefined without cheap moves.
  const Vector& diagonal() const { return diagonal_; }
  // About its entries for these features, in any case.
  virtual Vector DiagonalAt(const std::vector<int>& entries) const {
    return diagonal_(entries);
  }
  virtual Form form() const = 0;
  bool is_matrix() const { return form() == Form::kMatrix; }

  // The image of a vector v is a linear function of it, from which entries of
  // H v are quick to read.
  virtual Vector ImageOfZero() const = 0;
  // Adds `step` to entry j of v.
  virtual void Move(int j, double step, Vector& image) const = 0;
  // Entry j of H v.
  virtual double ProductEntry(int j, const Vector& image) const = 0;

  virtual Vector ImageOf(const Vector& vector) const;
  // Whether a Move costs about what a ProductEntry does.
  virtual bool has_cheap_moves() const { return true; }
  virtual Vector ProductEntries(const Vector& image) const;
  virtual Vector ProductEntries(const Vector& image,
                                const std::vector<int>& entries) const;

  // The entries of H among these features.
  virtual Matrix Block(const std::vector<int>& features) const = 0;
  Matrix Whole() const { return Block(AllEntries()); }
  // Near enough to that for Newton steps, and perhaps quicker to make.
  virtual Matrix Model() const { return Whole(); }
  // H in the curvature's directions, and that times a vector.
  virtual Matrix ReducedMatrix(const Curvature& curvature) const;
  Vector ReducedTimes(const Curvature& curvature, const Vector& reduced) const;

  // For a sparse matrix, the entries that a Move of each feature reads in all.
  virtual Index CountEntries() const { return size() * size(); }
  // These three are for a sparse matrix and a diagonal curvature D. Features
  // that share no row with each other are eliminated first, and this many
  // equations remain.
  virtual Index SizeAfterElimination(const Curvature& curvature) const {
    return curvature.size();
  }
  // Solves (H + D) x = right. Empty if rounding has made that indefinite.
  virtual std::optional<Vector> SolveByElimination(
      const Curvature& /*curvature*/, const Vector& /*right*/) const {
    return std::nullopt;
  }
  // trace(inverse(H + D) H), likewise.
  virtual double TraceByElimination(const Curvature& /*curvature*/) const {
    return kUndefined;
  }

  // The rest is for a factor, and a curvature D that is not both chained and
  // grouped.
  virtual Index training_rows() const { return 0; }
  // Solves (H + D) x = right by the Woodbury identity, with an equation for
  // each row. Empty if rounding has made that system indefinite.
  virtual std::optional<Vector> SolveByRows(const Curvature& /*curvature*/,
                                            const Vector& /*right*/) {
    return std::nullopt;
  }
  // trace(inverse(H + D) H), likewise.
  virtual double TraceByRows(const Curvature& /*curvature*/) {
    return kUndefined;
  }

 protected:
  std::vector<int> AllEntries() const;

  Vector diagonal_;
};

std::unique_ptr<Hessian> MakeMatrixHessian(Matrix matrix);
// The first `size` rows and columns of a matrix that outlives the result.
std::unique_ptr<Hessian> ViewMatrixHessian(const Matrix& matrix, Index size);

// The BFGS update of a matrix, after a step that made this change to the
// gradient:
//
//   H + change change' / (change' step) - H step step' H / (step' H step).
std::unique_ptr<Hessian> UpdateHessian(const Hessian& hessian,
                                       const Vector& step,
                                       const Vector& change);

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_HESSIAN_H_
