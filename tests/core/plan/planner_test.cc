#include "core/plan/planner.h"

#include <functional>

#include "core/plan/selector.h"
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

// As the manual defines it, but with no discount for overfit models unless
// `least` is given.
double MeasureError(const Map& map, const Solver& solve,
                    const std::optional<Answer>& least = {}) {
  const Problem& problem = *map.problem;
  const auto truth_at = [&](const Vector& weight) {
    return solve({.weight = weight, .cross_validate = least.has_value()})
        .value_or(Sample());
  };
  const Vector mix = UnitRatios(problem);
  const double floor =
      problem.data
          ? truth_at(WeightOfRatios(TopStrength(problem, mix) / 3 * mix))
                .solution.norm()
          : 0;
  Random random(99);
  double worst = 0;
  for (const Draw& draw : DrawsOf(problem)) {
    const Pool pool = DrawPool(problem, draw, 300, random);
    const Matrix predicted = PredictSolutions(map, pool.weights);
    double misses = 0;
    double sizes = 0;
    for (Index i = 0; i < predicted.rows(); ++i) {
      const Sample truth = truth_at(pool.weights.row(i));
      const double size = truth.solution.norm();
      double miss = (predicted.row(i).transpose() - truth.solution).norm();
      if (problem.data) miss /= std::max(size, floor);
      if (least && problem.data &&
          FiguresOf(problem, truth).cv_mean >
              least->cv_mean + 3 * least->cv_se &&
          size > least->solution.cwiseProduct(problem.data->scales).norm() /
                     problem.data->target_scale)
        miss /= 10;
      misses += pool.share * miss * miss;
      sizes += pool.share * size * size;
    }
    worst = std::max(worst, std::sqrt(misses / (problem.data ? 1 : sizes)));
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
    const double error = MeasureError(*result.map, SolverOf(builtin),
                                      result.selection[Rule::kMin]);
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

// Noise, on nearly as many features as rows: most of the range is overfit.
TEST(PlannerTest, CvMeanIsKnownWhereItMattersAndWithheldElsewhere) {
  Dataset data = PlantedData(70, 30, 8);
  Random random(8);
  data.targets += 30 * NormalMatrix(1, 70, random);
  v1::BuiltinProblem binomial;
  binomial.set_family(v1::BuiltinProblem::FAMILY_BINOMIAL);
  Assign(std::array{"a", "b"}, binomial.mutable_classes());
  data.targets = (data.targets.array() > data.targets.mean()).cast<double>();
  Builtin builtin = MakeBuiltin(data, "elastic-net", 0, false, true, binomial);
  builtin.spec.settings.tolerance = 0.002;
  int nodes = 0;
  int validated = 0;
  const Progress result = RunToEnd(builtin.spec, [&](const Task& task) {
    nodes += task.role == Role::kNode ? 1 : 0;
    validated += task.role == Role::kNode && task.cross_validate ? 1 : 0;
    return SolverOf(builtin)(task);
  });
  EXPECT_EQ(result.plan.stop_reason, StopReason::kConverged);
  EXPECT_LT(validated, nodes / 2);

  const Answer least = result.selection[Rule::kMin].value_or(Answer());
  const double least_aicc =
      result.selection[Rule::kAicc].value_or(Answer()).aicc;
  const Matrix weights =
      DrawPool(*builtin.spec.problem, {.tuning = true}, 200, random).weights;
  int withheld = 0;
  double squares = 0;
  for (const auto& weight : weights.rowwise()) {
    const Answer answer = AnswerAt(*result.map, weight);
    const Answer truth = SolveAt(builtin, weight);
    EXPECT_FALSE(answer.aicc < least_aicc - 2);
    if (std::isnan(answer.cv_mean)) {
      ++withheld;
      EXPECT_GT(truth.cv_mean, least.cv_mean + 3 * least.cv_se);
    } else {
      squares += std::pow(
          (answer.cv_mean - truth.cv_mean) / std::max(truth.cv_se, least.cv_se),
          2);
    }
  }
  EXPECT_GT(withheld, 0);
  EXPECT_LT(std::sqrt(squares / (200 - withheld)), 0.25);
}

TEST(PlannerTest, AStoredPlanSearchesAsOneInMemoryDoes) {
  Builtin builtin = MakeBuiltin(PlantedData(60, 12, 9));
  builtin.spec.settings.skip_map = true;
  const Planner planner(builtin.spec.problem, builtin.spec.settings);
  Samples samples;
  for (Plan plan = planner.Start(); !plan.tasks.empty();) {
    for (const Task& task : plan.tasks)
      samples.push_back(std::make_shared<Sample>(
          builtin.regression->Solve(task, {}).value()));
    ASSERT_NE(plan.search, nullptr);
    Plan stored = plan;
    stored.search = nullptr;
    stored = planner.Advance(stored, nullptr, samples).value().plan;
    plan = planner.Advance(plan, nullptr, samples).value().plan;
    ASSERT_EQ(plan.tasks.size(), stored.tasks.size());
    for (size_t i = 0; i < plan.tasks.size(); ++i)
      EXPECT_EQ(plan.tasks[i].weight, stored.tasks[i].weight);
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

TEST(SearchTest, GoesOnPastARiseThatOneFoldCauses) {
  const Builtin builtin = MakeBuiltin(PlantedData(100, 5, 1), "lasso");
  const Problem& problem = *builtin.spec.problem;
  // Four folds are best at a depth of 1. The fifth has a hump at 3, and then is
  // at its best.
  const auto solve = [&](const std::vector<Task>& tasks) {
    Samples samples;
    for (const Task& task : tasks) {
      Sample sample = builtin.regression->Solve(task, {}).value();
      const double depth =
          std::log(problem.lambda_max[0] / RatiosOf(task.weight)[0]);
      sample.fold_losses.setConstant(1 + 0.001 * std::pow(depth - 1, 2));
      if (task.cross_validate)
        sample.fold_losses[4] += 0.1 + 3 * std::exp(-std::pow(depth - 3, 2)) -
                                 0.8 * std::exp(-std::pow(depth - 7, 2));
      samples.push_back(std::make_shared<Sample>(std::move(sample)));
    }
    return samples;
  };
  const Selection selection = SettleSelection(problem, {}, solve).value();
  EXPECT_NEAR(selection[Rule::kMin].value_or(Answer()).cv_mean, 0.896, 0.002);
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

// The minimum of three weighted quadratics, each nearly flat along some axes.
// It changes fastest near the edges.
Sample Steep(const Task& task) {
  Random random(1);
  const Matrix curvatures = NormalMatrix(12, 3, random).array().square() + 0.01;
  const Matrix pulls = curvatures.cwiseProduct(NormalMatrix(12, 3, random));
  return {task, (pulls * task.weight).cwiseQuotient(curvatures * task.weight)};
}

// A fleet waits at the end of each. An audit may fail by chance, and add some.
TEST(PlannerTest, ACustomProblemTakesFewRounds) {
  constexpr int kSeeds = 6;
  Spec spec = ParseSpec(CustomSession(3, 12)).value();
  int rounds = 0;
  int samples = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    spec.settings.seed = seed;
    const Progress result = RunToEnd(spec, Steep);
    EXPECT_EQ(result.plan.stop_reason, StopReason::kConverged);
    EXPECT_LE(MeasureError(*result.map, Steep), spec.settings.tolerance);
    rounds += result.plan.round;
    samples += result.plan.spent;
  }
  EXPECT_LE(rounds, 9 * kSeeds);
  EXPECT_LE(samples, 3000 * kSeeds);
}

TEST(PlannerTest, AnAuditBesideNodesScoresTheMapThatHasThoseAndNotItself) {
  const Spec spec = ParseSpec(CustomSession(3, 12)).value();
  const Planner planner(spec.problem, spec.settings);
  Progress progress{planner.Start()};
  Samples samples;
  while (true) {
    for (const Task& task : progress.plan.tasks)
      samples.push_back(std::make_shared<Sample>(Steep(task)));
    if (progress.plan.phase != Phase::kRefining) break;
    progress = planner.Advance(progress.plan, progress.map, samples).value();
  }
  ASSERT_EQ(progress.plan.tasks.front().role, Role::kNode);
  ASSERT_EQ(progress.plan.tasks.back().role, Role::kAudit);

  // The same tasks, in two rounds.
  Plan nodes = progress.plan;
  nodes.phase = Phase::kRefining;
  const auto is_node = [](const Task& task) {
    return task.role == Role::kNode;
  };
  std::erase_if(nodes.tasks, std::not_fn(is_node));
  const Progress refined =
      planner.Advance(nodes, progress.map, Filter(samples, is_node)).value();
  Plan audit = progress.plan;
  std::erase_if(audit.tasks, is_node);
  ++audit.round;
  Samples later;
  for (const auto& sample : samples) {
    Sample copy = *sample;
    if (!is_node(copy.task)) copy.task.round = audit.round;
    later.push_back(std::make_shared<Sample>(std::move(copy)));
  }
  EXPECT_EQ(planner.Advance(progress.plan, progress.map, samples).value().error,
            planner.Advance(audit, refined.map, later).value().error);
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
  EXPECT_EQ(AnswerAt(*result.map, Eigen::Vector3d(0, 0, 1)).error, kInfinity);
  EXPECT_LT(AnswerAt(*result.map, Eigen::Vector3d(0.6, 0.3, 0.1)).error, 0.05);
}

}  // namespace

}  // namespace bezmap
