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
  // Degrees of freedom are estimated where both the support and the training
  // rows exceed this.
  static constexpr Index kMaxExactFreedom = 1500;

  virtual ~Hessian() = default;

  Index size() const { return diagonal_.size(); }
  const Vector& diagonal() const { return diagonal_; }
  // Whether it is stored entry by entry, which is costly to do and cheap to
  // use.
  virtual bool is_matrix() const = 0;

  // The image of a vector v is a linear function of it, from which entries of
  // H v are quick to read.
  virtual Vector ImageOfZero() const = 0;
  // Adds `step` to entry j of v.
  virtual void Move(int j, double step, Vector& image) const = 0;
  // Entry j of H v.
  virtual double ProductEntry(int j, const Vector& image) const = 0;
  // v' H v.
  virtual double QuadraticForm(const Vector& vector,
                               const Vector& image) const = 0;

  Vector ImageOf(const Vector& vector) const;
  Vector ProductEntries(const Vector& image) const;
  Vector ProductEntries(const Vector& image,
                        const std::vector<int>& entries) const;

  // The cost of a run of Newton systems of this size, in coordinate steps.
  virtual double NewtonCost(Index size, double systems) const = 0;

  // Solves (H + D) x = right in the curvature's directions, where `right` is
  // given on its support. An iterative solve stops at a residual of
  // `tolerance`. Empty if rounding has made the system indefinite.
  virtual std::optional<Vector> SolveNewton(const Curvature& curvature,
                                            const Vector& right,
                                            double tolerance);

  // trace(inverse(H + D) H) in those directions: the effective degrees of
  // freedom (Vaiter et al. 2017, "The degrees of freedom of partly smooth
  // regularizers"). `features` number its entries within the whole problem.
  virtual double DegreesOfFreedom(const Curvature& curvature,
                                  const std::vector<int>& features);

 protected:
  // The entries of H among these features.
  virtual Matrix Block(const std::vector<int>& features) const = 0;
  // H in the curvature's directions.
  virtual Matrix ReducedMatrix(const Curvature& curvature) const;
  // Whether to factor a system of this size, and not iterate on it.
  virtual bool PrefersFactoring(Index size) const = 0;

  Vector diagonal_;

 private:
  // ReducedMatrix times a vector.
  Vector ReducedTimes(const Curvature& curvature, const Vector& reduced) const;
  Vector SolveIteratively(const Curvature& curvature, Vector right,
                          double tolerance) const;
  double EstimateDegreesOfFreedom(const Curvature& curvature,
                                  const std::vector<int>& features) const;
};

std::unique_ptr<Hessian> MakeMatrixHessian(Matrix matrix);

}  // namespace bezmap

#endif  // BEZMAP_CORE_LOSS_HESSIAN_H_
