#include "core/bezier/fit.h"

#include "tests/support.h"

namespace bezmap {
namespace {

BezierSimplex RandomSimplex(int vertices, int degree, Random& random) {
  const BernsteinBasis basis = BernsteinBasis::Create(vertices, degree).value();
  return {basis, NormalMatrix(basis.size(), 4, random)};
}

Matrix ValuesOf(const BezierSimplex& simplex, const Matrix& points) {
  Matrix values(points.rows(), simplex.control_points.cols());
  Evaluate(simplex, points, values);
  return values;
}

TEST(BasisTest, SumsToOne) {
  Random random(1);
  for (const auto& [vertices, degree] :
       {std::pair{2, 35}, {3, 15}, {8, 3}, {64, 2}}) {
    const BernsteinBasis basis =
        BernsteinBasis::Create(vertices, degree).value();
    EXPECT_EQ(basis.size(), BernsteinBasis::SizeOf(vertices, degree));
    const Vector sums =
        basis.Evaluate(SimplexPoints(70, vertices, random)).rowwise().sum();
    EXPECT_TRUE(sums.isOnes(1e-13)) << vertices << ", " << degree;
  }
}

TEST(BasisTest, OrdersIndicesDownward) {
  const std::vector<std::vector<int>> expected = {
      {2, 0, 0}, {1, 1, 0}, {1, 0, 1}, {0, 2, 0}, {0, 1, 1}, {0, 0, 2}};
  EXPECT_EQ(BernsteinBasis::Create(3, 2)->indices(), expected);
}

TEST(BasisTest, RefusesSizesPastItsLimits) {
  EXPECT_THAT(BernsteinBasis::Create(64, 40), FailsWith("the limit is 20000"));
  EXPECT_THAT(BernsteinBasis::Create(3, -1), FailsWith("degree is -1"));
}

TEST(SimplexTest, ElevationKeepsTheValues) {
  Random random(2);
  const BezierSimplex simplex = RandomSimplex(4, 3, random);
  const Matrix points = SimplexPoints(20, 4, random);
  EXPECT_TRUE(
      ValuesOf(Elevate(simplex), points).isApprox(ValuesOf(simplex, points)));
}

TEST(FitTest, RecoversAPlantedSimplexAndItsDegree) {
  Random random(3);
  for (const auto& [vertices, degree] : {std::pair{2, 7}, {3, 4}, {6, 2}}) {
    const BezierSimplex planted = RandomSimplex(vertices, degree, random);
    const Matrix points = SimplexPoints(150, vertices, random);
    const SimplexFit fit =
        FitBestDegree(points, ValuesOf(planted, points), Vector::Ones(4), 15)
            .value();
    ASSERT_EQ(fit.simplex.basis.degree(), degree);
    EXPECT_TRUE(
        fit.simplex.control_points.isApprox(planted.control_points, 1e-10));
  }
}

TEST(FitTest, HeldOutErrorEqualsRefittingWithoutEachSample) {
  Random random(4);
  Matrix points = SimplexPoints(25, 3, random);
  Matrix values = NormalMatrix(25, 2, random);
  const Vector claimed = FitSimplex(points, values, 2)->held_out_squares;
  Vector measured = Vector::Zero(2);
  for (Index i = 0; i < 25; ++i) {
    points.row(0).swap(points.row(i));
    values.row(0).swap(values.row(i));
    const SimplexFit rest =
        FitSimplex(points.bottomRows(24), values.bottomRows(24), 2).value();
    measured += (ValuesOf(rest.simplex, points.topRows(1)) - values.topRows(1))
                    .cwiseAbs2()
                    .transpose() /
                25;
  }
  EXPECT_TRUE(claimed.isApprox(measured, 1e-10));
}

TEST(FitTest, SaysWhatIsMissing) {
  Random random(5);
  Matrix edge = Matrix::Zero(30, 3);
  edge.leftCols(2) = SimplexPoints(30, 2, random);
  EXPECT_THAT(FitSimplex(edge, edge, 2), FailsWith("fix only 3 of the 6"));
  EXPECT_THAT(FitSimplex(edge, edge, 9), FailsWith("at least 55 samples"));
  EXPECT_THAT(FitSimplex(edge, edge.topRows(4), 1),
              FailsWith("30 weights but 4"));
}

}  // namespace

}  // namespace bezmap
