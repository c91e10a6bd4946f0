#include "core/plan/planner.h"

#include <functional>

#include "tests/support.h"

namespace bezmap {
namespace {

// Returns nothing for a task that it cannot solve.
using Solver = std::function<std::optional<Sample>(const Task&)>;

Solver SolverOf(const Builtin& builtin) {
  return [&](const Task& task) {
    return builtin.regression->Solve(task, {}).value();
  };
}

Progress RunToEnd(const Spec& spec, const Solver& solve) {
  const Planner planner(spec.problem, spec.settings);
  Progress progress{planner.Start()};
  Samples samples;
  while (progress.plan.phase != Phase::kFinished) {
    for (const Task& task : progress.plan.tasks) {
      if (std::optional<Sample> sample = solve(task)) {
        samples.push_back(std::make_shared<Sample>(*std::move(sample)));
      }
    }
    progress = planner.Advance(progress.plan, progress.map, samples).value();
  }
  EXPECT_LE(progress.plan.spent, spec.settings.max_samples);
  return progress;
}

double MeasureError(const Map& map, const Solver& solve) {
  Random random(99);
  double worst = 0;
  for (const Draw draw : DrawsOf(*map.problem)) {
    const Matrix weights = DrawPool(*map.problem, draw, 600, random).weights;
    Matrix truth(weights.rows(), map.problem->outputs());
    for (Index i = 0; i < weights.rows(); ++i) {
      truth.row(i) = solve({.weight = weights.row(i), .cross_validate = false})
                         .value_or(Sample())
                         .solution;
    }
    worst = std::max(
        worst, (PredictSolutions(map, weights) - truth).norm() / truth.norm());
  }
  return worst;
}

TEST(PlannerTest, ConvergedMapsAreWithinTheTolerance) {
  const Dataset data = PlantedData(120, 12, 1);
  for (Builtin builtin :
       {MakeBuiltin(data), MakeBuiltin(data, "lasso"),
        MakeBuiltin(data, "ridge"), MakeBuiltin(data, "group-lasso", 4),
        MakeBuiltin(data, "group-lasso", 2, true),
        MakeBuiltin(data, "group-lasso", 3, true),
        MakeBuiltin(data, "l1,group,l2", 4),
        MakeBuiltin(data, "elastic-net", 0, false, false),
        MakeBuiltin(PlantedData(20, 40, 2))}) {
    builtin.spec.settings.tolerance = 0.02;
    SCOPED_TRACE(testing::PrintToString(builtin.spec.problem->objective_names));
    const Progress result = RunToEnd(builtin.spec, SolverOf(builtin));
    EXPECT_EQ(result.plan.stop_reason, StopReason::kConverged);
    const double error = MeasureError(*result.map, SolverOf(builtin));
    EXPECT_LE(error, 0.02);
    EXPECT_GE(result.error, error / 2);
  }
}

TEST(PlannerTest, SmallBudgetsAndManyObjectivesReportTheirErrorHonestly) {
  const Dataset data = PlantedData(120, 12, 3);
  for (Builtin builtin :
       {MakeBuiltin(data), MakeBuiltin(data, "group-lasso", 6, true)}) {
    for (const int budget : {8, 20, 51, 90, 400}) {
      SCOPED_TRACE(testing::Message() << builtin.spec.problem->objectives()
                                      << " objectives, budget " << budget);
      builtin.spec.settings = {.tolerance = 1e-5, .max_samples = budget};
      const Progress result = RunToEnd(builtin.spec, SolverOf(builtin));
      EXPECT_EQ(result.plan.stop_reason, StopReason::kBudget);
      const double error = MeasureError(*result.map, SolverOf(builtin));
      EXPECT_GE(result.error, error / 2);
      // Too few samples may leave it unknown, but no more than that.
      if (budget >= 51) {
        EXPECT_LE(result.error, 6 * error);
      }
    }
  }
}

TEST(PlannerTest, AnswersHaveExactZerosAndTheSolvedFigures) {
  const Builtin builtin = MakeBuiltin(PlantedData(200, 10, 4));
  const Progress result = RunToEnd(builtin.spec, SolverOf(builtin));
  const Vector weight = WeightOfRatios(Eigen::Vector2d(0.12, 0.05));
  const Answer exact = AnswerOf(
      *builtin.spec.problem, builtin.regression->Solve({weight}, {}).value());
  const Answer answer = AnswerAt(*result.map, weight);
  EXPECT_FALSE(answer.exact);
  EXPECT_LT(exact.nonzero, 10);
  EXPECT_EQ(answer.nonzero, exact.nonzero);
  EXPECT_TRUE(answer.objectives.isApprox(exact.objectives, 0.01));
  EXPECT_NEAR(answer.cv_mean / exact.cv_mean, 1, 0.01);
  EXPECT_NEAR(answer.aicc, exact.aicc, 2);
  EXPECT_EQ(AnswerAt(*result.map, Eigen::Vector3d(0, 0.5, 0.5)).nonzero, 0);
}

TEST(PlannerTest, SelectionMatchesAGridOfSolvesHoweverLooseTheMap) {
  Builtin builtin = MakeBuiltin(PlantedData(100, 15, 5));
  builtin.spec.settings = {.tolerance = 0.5, .max_samples = 30};
  const Progress result = RunToEnd(builtin.spec, SolverOf(builtin));
  std::vector<Answer> grid;
  for (const double alpha : {0.1, 0.4, 0.7, 1.0}) {
    for (int i = 0; i < 100; ++i) {
      const Vector weight =
          WeightOfRatios(std::pow(0.93, i) * Eigen::Vector2d(1, 1 / alpha - 1));
      grid.push_back(AnswerOf(*builtin.spec.problem,
                              builtin.regression->Solve({weight}, {}).value()));
    }
  }
  const Answer least = result.selection[Rule::kMin].value_or(Answer());
  const Answer simple = result.selection[Rule::kOneSe].value_or(Answer());
  EXPECT_TRUE(least.exact && simple.exact);
  EXPECT_LE(least.cv_mean, 1.001 * Least(grid, &Answer::cv_mean)->cv_mean);
  EXPECT_LE(simple.cv_mean, least.cv_mean + least.cv_se);
  EXPECT_LE(simple.nonzero,
            Simplest(grid, least.cv_mean + least.cv_se, false)->nonzero);
  EXPECT_LE(result.selection[Rule::kAicc].value_or(Answer()).aicc,
            Least(grid, &Answer::aicc)->aicc + 0.5);
}

TEST(PlannerTest, WideDataWithoutNoiseIsFittedFarBelowTheTuningRange) {
  Dataset data = PlantedData(20, 40, 6);
  data.targets = data.dense.row(0);
  Builtin builtin = MakeBuiltin(data);
  builtin.spec.settings.skip_map = true;
  const Progress result = RunToEnd(builtin.spec, SolverOf(builtin));
  const Answer least = result.selection[Rule::kMin].value_or(Answer());
  EXPECT_EQ(result.map, nullptr);
  EXPECT_NEAR(least.solution[0], 1, 1e-4);
  EXPECT_LT(least.cv_mean, 1e-8);
}

Sample Smooth(const Task& task) {
  return {task, Eigen::Vector2d(std::exp(2 * task.weight[0]),
                                1e6 / (0.3 + task.weight[1]))};
}

TEST(PlannerTest, PutsCustomOutputsOnComparableScales) {
  for (const int objectives : {2, 3, 5, 7}) {
    const Spec spec = ParseSpec(CustomSession(objectives, 2)).value();
    const Progress result = RunToEnd(spec, Smooth);
    EXPECT_EQ(result.plan.stop_reason, StopReason::kConverged) << objectives;
    EXPECT_LE(MeasureError(*result.map, Smooth), 0.015) << objectives;
    const Vector weight = Vector::Constant(objectives, 1.0 / objectives);
    EXPECT_NEAR(AnswerAt(*result.map, weight).solution[0],
                std::exp(2.0 / objectives), 0.05);
  }
}

TEST(PlannerTest, StopsWhenNoiseCannotBeRefinedAway) {
  Random random(6);
  const Progress result =
      RunToEnd(ParseSpec(CustomSession(3, 2)).value(), [&](const Task& task) {
        Sample sample = Smooth(task);
        sample.solution *= 1 + 0.1 * NormalMatrix(1, 1, random)(0);
        return sample;
      });
  EXPECT_EQ(result.plan.stop_reason, StopReason::kNoProgress);
  EXPECT_LT(result.plan.spent, 1000);
  EXPECT_GT(result.error, 0.05);
}

TEST(PlannerTest, FlagsCellsWhoseNodesFailed) {
  const Progress result =
      RunToEnd(ParseSpec(CustomSession(3, 2)).value(),
               [](const Task& task) -> std::optional<Sample> {
                 if (task.weight[2] == 1) return std::nullopt;
                 return Smooth(task);
               });
  EXPECT_EQ(result.plan.stop_reason, StopReason::kFailedSolves);
  EXPECT_EQ(AnswerAt(*result.map, Eigen::Vector3d(0.001, 0.001, 0.998)).error,
            kInfinity);
  EXPECT_LT(AnswerAt(*result.map, Eigen::Vector3d(0.6, 0.3, 0.1)).error, 0.05);
}

}  // namespace

}  // namespace bezmap
