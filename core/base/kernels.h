#ifndef BEZMAP_CORE_BASE_KERNELS_H_
#define BEZMAP_CORE_BASE_KERNELS_H_

#include <cstddef>
#include <string>
#include <vector>

// The hot loops. Each is compiled for every instruction set, and the best one
// that the processor has is picked at run time. Arguments are plain pointers
// because Eigen's inline code must not be compiled for several targets.
namespace bezmap::kernels {

using Size = std::ptrdiff_t;

// `count` rows that start `stride` entries apart.
struct Rows {
  const double* data;
  Size count;
  Size stride;
};

struct Output {
  double* data;
  Size stride;
};

double Dot(const double* a, const double* b, Size size);

// y += factor * x.
void AddScaled(double factor, const double* x, double* y, Size size);

// y += factor * x * weights, entry by entry.
void AddScaledProduct(double factor, const double* x, const double* weights,
                      double* y, Size size);

// The sum of weights * x^2.
double SumSquares(const double* x, const double* weights, Size size);

// These work in place, to within a few units in the last place. Exp takes
// values up to 700, and Log1p takes none that are negative.
void Exp(double* values, Size size);
void Log1p(double* values, Size size);

// out(i, j) += factor * (row i of a) . (row j of b), over `depth` entries.
// With `lower`, entries above the diagonal may be left out.
void AddRowProducts(double factor, Rows a, Rows b, Size depth, bool lower,
                    Output out);

// out += the sum over k < count of factors[k] * rows[k]' * rows[k], for rows of
// `width` entries. Entries above the diagonal may be left out.
void AddOuterProducts(const double* const* rows, const double* factors,
                      Size count, Size width, Output out);

// Replaces the upper triangle of a symmetric matrix A by U, where A = U' U.
// False if it is not positive definite. Whole vectors are read and written, so
// the matrix needs kCholeskyMargin more rows and columns, and finite entries.
inline constexpr Size kCholeskyMargin = 32;
bool FactorCholesky(Output matrix, Size size);

// Replaces `vector` by inverse(U') times it, or by inverse(U) times it.
void SolveTransposed(Rows upper, double* vector);
void SolveUpper(Rows upper, double* vector);

// (x, y) = (c x + s y, c y - s x), for the cosine c and the sine s.
void Rotate(double cosine, double sine, double* x, double* y, Size size);

// The basis kernels work on this many points at once.
inline constexpr Size kBlock = 64;

// A product of powers, multiplier * prod powers[factors[i]], in compact form.
struct Monomials {
  Size count;
  const double* multipliers;
  const int* starts;   // count + 1 offsets into `factors`.
  const int* factors;  // coordinate * degree + exponent - 1.
};

// On entry, row coordinate * degree of `powers` holds that coordinate of
// kBlock points; the other rows are scratch. Writes a row of kBlock values to
// `values` for each monomial.
void EvaluateMonomials(Monomials monomials, Size coordinates, Size degree,
                       double* powers, double* values);

// Row i of out = sum over k of basis[k * kBlock + i] * rows[k], for
// i < points, where there are `terms` rows of `width` entries.
void CombineRows(const double* basis, Size points, const double* const* rows,
                 Size terms, Size width, Output out);

// The instruction sets that can run here, best first.
std::vector<std::string> InstructionSets();

// Forces one of InstructionSets(), for tests and benchmarks. Not thread-safe.
void UseInstructionSet(const std::string& name);

}  // namespace bezmap::kernels

#endif  // BEZMAP_CORE_BASE_KERNELS_H_
