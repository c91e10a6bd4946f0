#include <numeric>

#include "core/loss/loss.h"
#include "tests/support.h"

namespace bezmap {
namespace {

// Each seed has another family and shape, with or without an intercept.
class CoupledHessianTest : public testing::TestWithParam<int> {};

TEST_P(CoupledHessianTest, EveryFormIsTheGradientsDerivative) {
  Random random(GetParam());
  const int count = 2 + random.Below(4);
  const Index features = 4 + random.Below(20);
  Dataset data = PlantedData(30, features, GetParam());
  std::shared_ptr<const Family> family =
      MakeMultinomial(std::vector<std::string>(count));
  for (int i = 0; i < data.rows(); ++i) data.targets(0, i) = (i / 5) % count;
  if (GetParam() % 3 == 1) {
    family = MakeGaussian(count);
    data.targets = NormalMatrix(count, data.rows(), random);
  } else if (GetParam() % 3 == 2) {
    family = MakeCox(Ties::kEfron);
    data.targets.conservativeResize(3, data.rows());
    data.targets.bottomRows(2).setOnes();
  }
  const auto loss =
      MakeDataLoss(std::make_shared<FoldedData>(
                       data, FoldedData::TargetScaling::kNone,
                       GetParam() % 2 == 0 || family->traits().ranks_rows),
                   family);
  const Index size = features * family->traits().predictors;
  const auto at = [&](const Vector& beta) {
    Iterate point{GetParam() % 4, beta};
    loss->Evaluate(std::array{&point});
    return point;
  };
  const Vector beta = 0.3 * NormalMatrix(size, 1, random);
  const Vector way = NormalMatrix(size, 1, random);
  Curvature ridge{.support = std::vector<int>(size),
                  .diagonal = way.cwiseAbs().array() + 0.1};
  std::iota(ridge.support.begin(), ridge.support.end(), 0);
  const auto hessian = loss->HessianAt(at(beta), ridge.support, 0);

  const Vector change =
      (at(beta + 1e-5 * way).gradient - at(beta - 1e-5 * way).gradient) / 2e-5;
  const Matrix whole = hessian->Whole();
  EXPECT_TRUE((whole * way).isApprox(change, 1e-6));
  EXPECT_TRUE(
      hessian->ProductEntries(hessian->ImageOf(way)).isApprox(change, 1e-6));
  EXPECT_TRUE(hessian->Model().isApprox(whole, 0.1));
  const Vector right = change + ridge.diagonal.cwiseProduct(way);
  EXPECT_TRUE(
      hessian->SolveByRows(ridge, right).value_or(right).isApprox(way, 1e-6));
}

INSTANTIATE_TEST_SUITE_P(Seeds, CoupledHessianTest, testing::Range(0, 12));

}  // namespace

}  // namespace bezmap
