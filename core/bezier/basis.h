#ifndef BEZMAP_CORE_BEZIER_BASIS_H_
#define BEZMAP_CORE_BEZIER_BASIS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/matrix.h"

namespace bezmap {

double Binomial(int n, int k);

// Steps to the next multi-index of the same sum, in descending lexicographic
// order. False after the last.
bool NextIndex(std::vector<int>& index);

// The Bernstein polynomials B_d(t) = C(D; d) prod t_m^d_m, for the
// multi-indices d of `vertices` non-negative integers that sum to the degree D,
// in descending lexicographic order. Immutable.
class BernsteinBasis {
 public:
  static constexpr int kMaxVertices = 64;
  static constexpr int kMaxDegree = 40;
  static constexpr int kMaxSize = 20000;

  // InvalidArgument past the limits above.
  static absl::StatusOr<BernsteinBasis> Create(int vertices, int degree);

  // binom(degree + vertices - 1, degree), which may exceed any integer type.
  static double SizeOf(int vertices, int degree);

  int vertices() const { return vertices_; }
  int degree() const { return degree_; }
  Index size() const { return std::ssize(indices_); }
  const std::vector<std::vector<int>>& indices() const { return indices_; }

  // Where one of indices() is among them.
  Index PositionOf(const std::vector<int>& index) const;

  // Row i holds every polynomial at row i of `points` (n x vertices).
  Matrix Evaluate(const MatrixView& points) const;

  // Evaluates kernels::kBlock points at a time without allocating.
  class Block {
   public:
    // `basis` must outlive the block.
    explicit Block(const BernsteinBasis& basis);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    // Returns size() rows of kBlock values, valid until the next call.
    const double* Evaluate(const MatrixView& points);

   private:
    const BernsteinBasis& basis_;
    Vector storage_;
    // In that, on cache lines of their own.
    double* powers_;
    double* values_;
  };

 private:
  BernsteinBasis(int vertices, int degree);
  void Append(const std::vector<int>& index);

  int vertices_;
  int degree_;
  std::vector<std::vector<int>> indices_;
  // The same polynomials as kernels::Monomials.
  std::vector<double> multinomials_;
  std::vector<int> starts_ = {0};
  std::vector<int> factors_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_BEZIER_BASIS_H_
