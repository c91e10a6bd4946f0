#include "core/base/kernels.h"

#include <deque>

#include "Eigen/Cholesky"
#include "core/base/cholesky.h"
#include "core/base/linear.h"
#include "core/bezier/simplex.h"
#include "core/solver/float_columns.h"
#include "tests/support.h"

namespace bezmap {
namespace {

class KernelsTest : public testing::TestWithParam<std::string> {
 protected:
  KernelsTest() { kernels::UseInstructionSet(GetParam()); }
  ~KernelsTest() override {
    kernels::UseInstructionSet(kernels::InstructionSets()[0]);
  }

  Random random_{1};
};

// The sizes straddle every vector width, tile and panel.
TEST_P(KernelsTest, ProductsMatchEigen) {
  for (const Index rows : {1, 3, 9, 67, 101}) {
    for (const Index columns : {1, 7, 8, 33, 530}) {
      SCOPED_TRACE(testing::Message() << rows << " x " << columns);
      const Matrix a = NormalMatrix(rows, columns, random_);
      const Vector left = NormalMatrix(rows, 1, random_);
      const Vector right = NormalMatrix(columns, 1, random_);
      EXPECT_TRUE(RowProducts(a).isApprox(a * a.transpose(), 1e-13));
      EXPECT_TRUE(DotRows(a, right).isApprox(a * right, 1e-12));
      EXPECT_TRUE(SumRows(a, left).isApprox(a.transpose() * left, 1e-12));
      Matrix sum = Matrix::Ones(columns, columns);
      const Matrix expected = sum + a.transpose() * left.asDiagonal() * a;
      AddOuterProducts(a, left, sum);
      EXPECT_LT(Matrix((sum - expected).triangularView<Eigen::Lower>()).norm(),
                1e-10);
    }
  }
}

TEST_P(KernelsTest, FloatProductsMatchEigen) {
  for (const Index rows : {5, 16, 50}) {
    const FoldedData data(PlantedData(rows, 13, 1),
                          FoldedData::TargetScaling::kStandardized);
    const Matrix x = data.splits[0].inverse_scales.asDiagonal() *
                     data.features->dense()->topRows(13);
    // A whole batch, and then a few alone.
    const Matrix vectors = NormalMatrix(18, rows, random_);
    std::deque<Floats> floats;
    std::vector<const Floats*> pointers;
    for (const auto& vector : vectors.rowwise()) {
      floats.emplace_back(rows).array() = vector.cast<float>();
      pointers.push_back(&floats.back());
    }
    Matrix products = Matrix::Zero(18, 13);
    FloatColumns(data).Correlate(pointers,
                                 [&](Index k, const Eigen::VectorXf& found) {
                                   products.row(k) = found.cast<double>();
                                 });
    EXPECT_TRUE(products.isApprox(vectors * x.transpose(), 1e-6)) << rows;
  }
}

TEST_P(KernelsTest, CholeskySolvesAndRefusesIndefiniteMatrices) {
  for (const Index size : {1, 8, 13, 70}) {
    const Matrix a = RowProducts(NormalMatrix(size, 2 * size, random_));
    const Vector b = NormalMatrix(size, 1, random_);
    const std::optional<Cholesky> factor = Cholesky::Factor(a);
    if (!factor) FAIL() << "size " << size;
    EXPECT_TRUE((a * factor->Solve(b)).isApprox(b, 1e-11));
    EXPECT_NEAR((factor->InverseLower() * b).squaredNorm(),
                b.dot(a.llt().solve(b)), 1e-10);
    EXPECT_FALSE(Cholesky::Factor(-a).has_value());
  }
}

TEST_P(KernelsTest, CholeskyFollowsRowsThatComeAndGo) {
  const Matrix a = RowProducts(NormalMatrix(90, 120, random_));
  std::vector<int> rows;
  std::optional<Cholesky> factor = Cholesky::Factor(Matrix());
  if (!factor) FAIL();
  for (int turn = 0; turn < 400; ++turn) {
    const int j = random_.Below(90);
    if (const auto at = std::ranges::find(rows, j); at != rows.end()) {
      factor->Remove(at - rows.begin());
      rows.erase(at);
    } else {
      EXPECT_FALSE(factor->Append(a(rows, j), -1));
      ASSERT_TRUE(factor->Append(a(rows, j), a(j, j)));
      rows.push_back(j);
    }
    const Vector b = NormalMatrix(std::ssize(rows), 1, random_);
    ASSERT_TRUE((BlockOf(a, rows) * factor->Solve(b)).isApprox(b, 1e-10))
        << turn;
  }
}

TEST_P(KernelsTest, EvaluationMatchesTheDefinition) {
  for (const int degree : {0, 1, 6}) {
    for (const Index outputs : {1, 5, 8, 16, 21}) {
      const BernsteinBasis basis = BernsteinBasis::Create(3, degree).value();
      const BezierSimplex simplex{basis,
                                  NormalMatrix(basis.size(), outputs, random_)};
      const Matrix points = random_.OnSimplex(139, 3);
      Matrix values(points.rows(), outputs);
      Evaluate(simplex, points, values);
      for (Index k = 0; const std::vector<int>& index : basis.indices()) {
        Vector polynomial =
            Vector::Constant(points.rows(), std::tgamma(degree + 1));
        for (int m = 0; m < 3; ++m) {
          polynomial.array() *=
              points.col(m).array().pow(index[m]) / std::tgamma(index[m] + 1);
        }
        values -= polynomial * simplex.control_points.row(k++);
      }
      EXPECT_LT(values.norm(), 1e-12) << degree << ", " << outputs;
    }
  }
}

TEST_P(KernelsTest, SolverAgreesWithTheBestInstructionSet) {
  const Task task{Eigen::Vector3d(0.95, 0.03, 0.02)};
  for (const Dataset& data : {PlantedData(90, 21, 2), PlantedData(30, 70, 3)}) {
    kernels::UseInstructionSet(GetParam());
    const Sample mine = MakeBuiltin(data).regression->Solve(task, {}).value();
    const Sample rough =
        MakeBuiltin(data)
            .regression->Solve({.weight = task.weight, .accuracy = 1e-4}, {})
            .value();
    EXPECT_TRUE(rough.solution.isApprox(mine.solution, 3e-4));
    kernels::UseInstructionSet(kernels::InstructionSets()[0]);
    const Sample best = MakeBuiltin(data).regression->Solve(task, {}).value();
    EXPECT_TRUE(mine.solution.isApprox(best.solution, 1e-6));
    EXPECT_TRUE(mine.fold_losses.isApprox(best.fold_losses, 1e-6));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, KernelsTest,
                         testing::ValuesIn(kernels::InstructionSets()));

}  // namespace

}  // namespace bezmap
