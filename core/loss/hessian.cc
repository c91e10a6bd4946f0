#include "core/loss/hessian.h"

#include <numeric>
#include <utility>

#include "core/base/kernels.h"

namespace bezmap {
namespace {

class MatrixHessian final : public Hessian {
 public:
  explicit MatrixHessian(Matrix matrix)
      : own_(std::move(matrix)), matrix_(own_) {
    diagonal_ = matrix_.diagonal();
  }
  MatrixHessian(const Matrix& matrix, Index size) : matrix_(matrix) {
    diagonal_ = matrix_.diagonal().head(size);
  }

  Form form() const override { return Form::kMatrix; }
  Vector ImageOfZero() const override { return Vector::Zero(size()); }
  void Move(int j, double step, Vector& image) const override {
    kernels::AddScaled(step, matrix_.row(j).data(), image.data(), size());
  }
  double ProductEntry(int j, const Vector& image) const override {
    return image[j];
  }

  Matrix Block(const std::vector<int>& features) const override {
    return BlockOf(matrix_, features);
  }

 private:
  Matrix own_;
  const Matrix& matrix_;
};

}  // namespace

std::unique_ptr<Hessian> MakeMatrixHessian(Matrix matrix) {
  return std::make_unique<MatrixHessian>(std::move(matrix));
}

std::unique_ptr<Hessian> ViewMatrixHessian(const Matrix& matrix, Index size) {
  return std::make_unique<MatrixHessian>(matrix, size);
}

std::unique_ptr<Hessian> UpdateHessian(const Hessian& hessian,
                                       const Vector& step,
                                       const Vector& change) {
  Matrix matrix = hessian.Whole();
  const Vector expected = hessian.ImageOf(step);
  const double before = expected.dot(step);
  const double after = change.dot(step);
  for (Index i = 0; before > 0 && after > 0 && i < matrix.rows(); ++i) {
    kernels::AddScaled(change[i] / after, change.data(), matrix.row(i).data(),
                       matrix.cols());
    kernels::AddScaled(-expected[i] / before, expected.data(),
                       matrix.row(i).data(), matrix.cols());
  }
  return MakeMatrixHessian(std::move(matrix));
}

Vector Hessian::ImageOf(const Vector& vector) const {
  Vector image = ImageOfZero();
  for (int j = 0; j < size(); ++j) {
    if (vector[j] != 0) Move(j, vector[j], image);
  }
  return image;
}

Vector Hessian::ProductEntries(const Vector& image) const {
  Vector pulls(size());
  for (int j = 0; j < size(); ++j) pulls[j] = ProductEntry(j, image);
  return pulls;
}

Vector Hessian::ProductEntries(const Vector& image,
                               const std::vector<int>& entries) const {
  Vector pulls(entries.size());
  for (Index i = 0; i < pulls.size(); ++i)
    pulls[i] = ProductEntry(entries[i], image);
  return pulls;
}

Vector Hessian::ReducedTimes(const Curvature& curvature,
                             const Vector& reduced) const {
  return curvature.Reduce(ProductEntries(
      ImageOf(curvature.Expand(reduced, size())), curvature.support));
}

Matrix Hessian::ReducedMatrix(const Curvature& curvature) const {
  if (curvature.starts.empty()) return Block(curvature.support);
  Matrix matrix(curvature.size(), curvature.size());
  for (Index b = 0; b < matrix.rows(); ++b) {
    matrix.row(b) = ReducedTimes(curvature, Vector::Unit(matrix.rows(), b));
  }
  return matrix;
}

std::vector<int> Hessian::AllEntries() const {
  std::vector<int> all(size());
  std::ranges::iota(all, 0);
  return all;
}

}  // namespace bezmap
