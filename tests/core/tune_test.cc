#include "core/tune.h"

#include <thread>

#include "tests/support.h"

namespace bezmap {
namespace {

TEST(TuneTest, SelectsExactModelsAndMapsTheRest) {
  const Dataset data = PlantedData(120, 8, 1);
  const absl::StatusOr<TuneResult> tuned = Tune(data);
  ASSERT_THAT(tuned, IsOk());
  EXPECT_TRUE(tuned->converged);
  const Answer least = tuned->selected[Rule::kMin].value_or(Answer());
  const Answer solved = SolveAt(MakeBuiltin(data), least.weight);
  EXPECT_TRUE(least.solution.isApprox(solved.solution, 1e-6));
  EXPECT_NEAR(least.cv_mean / solved.cv_mean, 1, 1e-6);
  EXPECT_TRUE(AnswerAt(*tuned->map, least.weight)
                  .solution.isApprox(solved.solution, 0.03));
}

TEST(TuneTest, TakesAMatrixAndAFamily) {
  Random random(2);
  const Matrix x = NormalMatrix(2000, 3, random);
  Vector y(2000);
  for (Index i = 0; i < y.size(); ++i)
    y[i] = random.Uniform() * (1 + std::exp(-2 * x(i, 1))) < 1 ? 1 : 0;
  const auto tuned = Tune(
      x, y,
      {.problem = {.family = MakeBinomial()}, .settings = {.skip_map = true}});
  ASSERT_THAT(tuned, IsOk());
  EXPECT_EQ(tuned->map, nullptr);
  EXPECT_NEAR(tuned->selected[Rule::kMin].value_or(Answer()).solution[1], 2,
              0.25);
}

TEST(TuneTest, NamesWhatIsWrong) {
  const Matrix x = PlantedData(30, 3, 3).dense.transpose();
  EXPECT_THAT(Tune(x, Vector::Ones(29)), FailsWith("do not fit together"));
  EXPECT_THAT(Tune(x, x.col(0), {.folds = 31}), FailsWith("only 30 rows"));
  EXPECT_THAT(Tune(x, x.col(0), {.settings = {.tolerance = 2}}),
              FailsWith("tolerance is 2"));
  EXPECT_THAT(Tune(x, -x.col(0), {.problem = {.family = MakeGamma()}}),
              FailsWith("must be positive"));
}

TEST(TuneTest, StopsWhenAsked) {
  std::stop_source stop;
  const std::jthread timer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    stop.request_stop();
  });
  // It would take many minutes to spend this budget.
  EXPECT_THAT(Tune(PlantedData(200, 40, 4),
                   {.settings = {.tolerance = 1e-9, .max_samples = 1'000'000}},
                   stop.get_token()),
              FailsWith("CANCELLED"));
}

}  // namespace
}  // namespace bezmap
