#include <numeric>

#include "core/loss/covariance_loss.h"
#include "core/loss/loss.h"
#include "core/solver/methods.h"
#include "core/solver/newton_system.h"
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
  std::ranges::iota(ridge.support, 0);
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

TEST(CovarianceLossTest, FoldsThatShareAMatrixAgreeWithTheRows) {
  constexpr int kFolds = 101;
  constexpr Index kFeatures = 50;
  for (const int seed : {0, 1, 2, 3}) {
    Random random(seed);
    const int targets = 1 + seed / 2;
    Dataset data = PlantedData(250, kFeatures, seed);
    data.targets = NormalMatrix(targets, data.rows(), random).array() + 3;
    data.weights = NormalMatrix(data.rows(), 1, random).array().exp();
    data.dense.row(1).setConstant(7);
    // Only the fold that holds this out has a moderate column.
    data.dense(2, 0) = 1e12;
    for (int i = 0; i < data.rows(); ++i) data.folds[i] = i % kFolds;
    const auto folded = std::make_shared<const FoldedData>(
        data, FoldedData::TargetScaling::kStandardized, seed % 2 == 0);
    ASSERT_GT(FoldsPerCovariance(*folded), 1);
    const auto shared = MakeCovarianceLoss(folded, Measure::kDeviance);
    const auto rows = MakeDataLoss(folded, MakeGaussian(targets));
    for (const int split : {0, 1, 2, 50, kFolds}) {
      SCOPED_TRACE(testing::Message()
                   << "seed " << seed << ", split " << split);
      Iterate point{split, NormalMatrix(kFeatures * targets, 1, random)};
      Iterate truth = point;
      shared->Evaluate(std::array{&point});
      rows->Evaluate(std::array{&truth});
      EXPECT_NEAR(point.value, truth.value, 1e-9 * truth.value);
      EXPECT_TRUE(point.gradient.isApprox(truth.gradient, 1e-9));
      EXPECT_LT((point.intercepts - truth.intercepts).norm(), 1e-9);
      const std::vector<int> some = {0, 2, 4, 5, 9};
      EXPECT_TRUE(
          shared->HessianAt(point, some, 0)
              ->Whole()
              .isApprox(rows->HessianAt(truth, some, 0)->Whole(), 1e-9));
    }
  }
}

// Indicators of a text column, and then an empty column, one with a few gaps
// far from zero, and one with an extreme value.
Dataset LevelledData(int levels, int targets, Random& random) {
  const int rows = 10 * levels;
  Dataset data{.targets = NormalMatrix(targets, rows, random).array() + 3,
               .weights = NormalMatrix(rows, 1, random).array().exp()};
  SparseColumns& sparse = data.sparse;
  const auto add_column = [&](auto value_at) {
    for (int i = 0; i < rows; ++i) {
      const double value = value_at(i);
      if (value == 0) continue;
      sparse.rows.push_back(i);
      sparse.values.push_back(value);
    }
    sparse.starts.push_back(static_cast<int>(sparse.rows.size()));
  };
  for (int level = 1; level < levels; ++level)
    add_column([&](int i) { return i / 10 == level ? 1 : 0; });
  add_column([](int /*i*/) { return 0; });
  add_column([&](int i) { return i % 50 == 1 ? 0 : 1e3 + random.Normal(); });
  add_column([&](int i) {
    return i == 0 ? 1e12 : (i % 3 == 2 ? random.Normal() : 0);
  });
  for (int i = 0; i < rows; ++i) data.folds.push_back(i % 5);
  return data;
}

TEST(SparseCovarianceLossTest, AgreesWithTheRows) {
  for (int seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const int targets = 1 + seed / 2 % 2;
    Dataset data = LevelledData(30, targets, random);
    if (seed >= 4) {
      data.splits.resize(2, data.rows());
      for (double& role : data.splits.reshaped()) role = random.Below(4) - 1;
    }
    const auto folded = std::make_shared<const FoldedData>(
        data, FoldedData::TargetScaling::kStandardized, seed % 2 == 0);
    const auto loss = MakeSparseCovarianceLoss(
        folded, SparseProducts::Of(*folded, 1000).value_or(SparseProducts()));
    const auto rows = MakeDataLoss(folded, MakeGaussian(targets));
    const Index size = data.features() * targets;
    Curvature curvature;
    for (int j = 0; j < size; ++j) {
      if (j % 7 != 3) curvature.support.push_back(j);
    }
    curvature.diagonal =
        Vector::LinSpaced(std::ssize(curvature.support), 1e-3, 1);
    std::vector<int> all(size);
    std::ranges::iota(all, 0);
    for (const int split : {0, 1, 2}) {
      SCOPED_TRACE(testing::Message()
                   << "seed " << seed << ", split " << split);
      Iterate point{split, NormalMatrix(size, 1, random)};
      Iterate truth = point;
      loss->Evaluate(std::array{&point});
      rows->Evaluate(std::array{&truth});
      EXPECT_NEAR(point.value, truth.value, 1e-9 * truth.value);
      EXPECT_TRUE(point.gradient.isApprox(truth.gradient, 1e-9));
      EXPECT_LT((point.intercepts - truth.intercepts).norm(), 1e-9);

      const auto sparse = loss->HessianAt(point, all, 0);
      // A column of the Hessian is how the gradient changes with one entry.
      Matrix whole(size, size);
      for (Index j = 0; j < size; ++j) {
        Iterate moved{split, point.beta + Vector::Unit(size, j)};
        loss->Evaluate(std::array{&moved});
        whole.row(j) = moved.gradient - point.gradient;
      }
      const auto dense = MakeMatrixHessian(whole);
      EXPECT_TRUE(sparse->Whole().isApprox(whole, 1e-9));
      EXPECT_TRUE(sparse->diagonal().isApprox(whole.diagonal(), 1e-9));
      // The intercept and the columns of numbers are all that remain.
      EXPECT_LE(sparse->SizeAfterElimination(curvature), 3 * targets);
      EXPECT_EQ(ChooseTraceMethod(*sparse, curvature), Method::kElimination);
      EXPECT_NEAR(DegreesOfFreedom(*sparse, curvature, all),
                  DegreesOfFreedom(*dense, curvature, all), 1e-7);
      const Vector right = NormalMatrix(curvature.size(), 1, random);
      SolveSummary summary;
      const auto solve = [&](Hessian& hessian) {
        return SolveNewtonSystem(hessian, curvature, right, 0, summary)
            .value_or(Vector::Constant(size, kUndefined));
      };
      EXPECT_TRUE(solve(*sparse).isApprox(solve(*dense), 1e-7));
    }
  }
}

TEST(SparseCovarianceLossTest, ProductsGrowWithTheLevelsAndNotTheirSquare) {
  Random random(0);
  const FoldedData folded(LevelledData(1000, 1, random),
                          FoldedData::TargetScaling::kStandardized);
  const auto gaussian = MakeGaussian(1);
  EXPECT_FALSE(UsesCovariance(folded, *gaussian));
  // A level meets itself and three other variables, which each meet it.
  EXPECT_GE(MostSparseProducts(folded, *gaussian), 7010);
  EXPECT_TRUE(SparseProducts::Of(folded, 7010).has_value());
  EXPECT_FALSE(SparseProducts::Of(folded, 6000).has_value());
}

TEST(CovarianceLossTest, MatricesDoNotGrowWithTheFolds) {
  Dataset data = PlantedData(1000, 200, 0);
  for (const int folds : {10, 300, 500, 1000}) {
    for (int i = 0; i < data.rows(); ++i) data.folds[i] = i % folds;
    const FoldedData folded(data, FoldedData::TargetScaling::kStandardized);
    ASSERT_NE(FoldsPerCovariance(folded), std::nullopt) << folds;
    EXPECT_LE(folds / FoldsPerCovariance(folded).value_or(1), 40);
  }
}

}  // namespace

}  // namespace bezmap
