#include "core/bezier/simplex.h"

#include "core/bezier/projection.h"
#include "tests/support.h"

namespace bezmap {
namespace {

TEST(BasisTest, SumsToOne) {
  Random random(1);
  for (const auto& [vertices, degree] :
       {std::pair{2, 35}, {3, 15}, {8, 3}, {64, 2}}) {
    const BernsteinBasis basis =
        BernsteinBasis::Create(vertices, degree).value();
    EXPECT_EQ(basis.size(), BernsteinBasis::SizeOf(vertices, degree));
    const Vector sums =
        basis.Evaluate(random.OnSimplex(70, vertices)).rowwise().sum();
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

// The parameter seeds a simplex of random size.
class SimplexTest : public testing::TestWithParam<int> {
 protected:
  Random random_{static_cast<uint64_t>(GetParam())};
  int vertices_ = 2 + random_.Below(4);
  BezierSimplex simplex_ =
      RandomSimplex(vertices_, 1 + random_.Below(6), random_);
  Matrix points_ = random_.OnSimplex(20, vertices_);
};

TEST_P(SimplexTest, ElevationKeepsTheValues) {
  EXPECT_TRUE(ValuesAt(Elevate(simplex_), points_)
                  .isApprox(ValuesAt(simplex_, points_)));
}

TEST_P(SimplexTest, EachFaceIsTheSimplexOfItsOwnControlPoints) {
  for (int size = 1; size <= vertices_; ++size) {
    ASSERT_EQ(FacesOf(vertices_, size).size(), Binomial(vertices_, size));
    for (const Face& face : FacesOf(vertices_, size)) {
      const Matrix own = random_.OnSimplex(5, size);
      EXPECT_TRUE(
          ValuesAt(Restrict(simplex_, face), own)
              .isApprox(ValuesAt(simplex_, Embed(own, face, vertices_))));
    }
  }
}

TEST_P(SimplexTest, TheTwoPartsOfASplitAreTheWhole) {
  const std::vector<int> ends = random_.Permutation(vertices_);
  const double s = random_.Uniform();
  const auto [first, second] = Split(simplex_, ends[0], ends[1], s);
  const Vector cut = (1 - s) * Vector::Unit(vertices_, ends[0]) +
                     s * Vector::Unit(vertices_, ends[1]);
  for (const auto& [part, replaced] :
       {std::pair{&first, ends[1]}, {&second, ends[0]}}) {
    Matrix corners = Matrix::Identity(vertices_, vertices_);
    corners.row(replaced) = cut;
    EXPECT_TRUE(ValuesAt(*part, points_)
                    .isApprox(ValuesAt(simplex_, Matrix(points_ * corners))));
  }
}

TEST_P(SimplexTest, ProjectionFindsPointsOfTheSurfaceFromNearby) {
  Matrix weights = 0.99 * points_ + 0.01 * random_.OnSimplex(20, vertices_);
  BezierSimplex wide = simplex_;
  wide.control_points = NormalMatrix(wide.basis.size(), 10, random_);
  EXPECT_LT(Project(wide, ValuesAt(wide, points_), weights).maxCoeff(), 1e-15);
  EXPECT_TRUE(weights.isApprox(points_, 1e-6));
}

INSTANTIATE_TEST_SUITE_P(Seeds, SimplexTest, testing::Range(0, 8));

TEST(ProjectionTest, StaysOnTheSimplex) {
  const BezierSimplex flat{BernsteinBasis::Create(3, 1).value(),
                           Matrix::Identity(3, 3)};
  Matrix weights{{0, 0, 1}, {0.2, 0.3, 0.5}};
  Project(flat, Matrix{{0.9, 0.5, -1}, {5, 0, 0}}, weights);
  EXPECT_TRUE(weights.isApprox(Matrix{{0.7, 0.3, 0}, {1, 0, 0}}, 1e-8));
}

}  // namespace

}  // namespace bezmap
