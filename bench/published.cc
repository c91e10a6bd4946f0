// Reruns the experiments of Tanaka, Sannai, Kobayashi and Hamada 2020. Prints a
// CSV row for each trial, for published.py to summarize.
// Usage: bezmap_published [BIRTHWT_FOLDER]
#include <array>
#include <iostream>
#include <set>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/bezier/design.h"
#include "core/bezier/risk.h"
#include "io/table.h"

namespace bezmap {
namespace {

constexpr int kTrials = 20;
constexpr int kTestPoints = 10000;
constexpr double kNoise = 0.1;
constexpr std::array kSampleCounts = {250, 500, 1000, 2000};

struct Pairs {
  Matrix weights;
  Matrix values;
};

struct Setting {
  int outputs;
  int objectives;
  int samples;

  auto operator<=>(const Setting&) const = default;
};

// Draws training pairs: counts[m] on level m of the skeleton or, with one count
// and `interior`, that many uniformly.
using Draw = std::function<Pairs(const std::vector<int>& counts, bool interior,
                                 Random&)>;

// Appends a row for each degree and method.
void Compare(const std::string& experiment, const Setting& setting,
             const Draw& draw, const Pairs& test, Random& random,
             std::string& rows) {
  for (const int degree : {2, 3}) {
    const RiskPlan plan =
        PlanRisk(setting.objectives, degree, setting.samples).value();
    const std::vector<int> equal(plan.skeleton_samples.size(),
                                 setting.samples / degree);
    double equal_risk = 0;
    for (const double c : plan.skeleton_coefficients)
      equal_risk += c / equal[0];
    const auto run = [&](const char* name, const std::vector<int>& counts,
                         FitMethod method, double risk) {
      const Pairs training =
          draw(counts, method == FitMethod::kAllAtOnce, random);
      const SimplexFit fit = FitSimplex(training.weights, training.values,
                                        {.degree = degree, .method = method})
                                 .value();
      const double mse = (ValuesAt(fit.simplex, test.weights) - test.values)
                             .rowwise()
                             .squaredNorm()
                             .mean();
      absl::StrAppend(&rows, experiment, ",", setting.outputs, ",",
                      setting.objectives, ",", setting.samples, ",", degree,
                      ",", name, ",", mse, ",",
                      risk * kNoise * kNoise * setting.outputs, "\n");
    };
    run("all at once", {setting.samples}, FitMethod::kAllAtOnce,
        plan.all_at_once_risk);
    run("skeleton", plan.skeleton_samples, FitMethod::kInductiveSkeleton,
        plan.skeleton_risk);
    if (experiment == "synthetic")
      run("equal skeleton", equal, FitMethod::kInductiveSkeleton, equal_risk);
  }
}

// The unit simplex, which is also the location problem's solution set.
Pairs OnUnitSimplex(Matrix weights, int outputs, double noise, Random& random) {
  Matrix values = Matrix::NullaryExpr(weights.rows(), outputs, [&] {
    return noise > 0 ? noise * random.Normal() : 0;
  });
  values.leftCols(weights.cols()) += weights;
  return {std::move(weights), std::move(values)};
}

// The paper draws each sample's face at random. With many objectives that
// leaves faces empty, so there the faces take turns.
Matrix OnSkeleton(int vertices, const std::vector<int>& counts, bool at_random,
                  Random& random) {
  Matrix weights = SkeletonWeights(vertices, counts, random);
  if (!at_random) return weights;
  for (auto weight : weights.rowwise())
    weight = weight(random.Permutation(vertices)).eval();
  return weights;
}

void RunSimulation(const std::string& experiment,
                   const std::set<Setting>& settings, double test_noise,
                   Random& random, std::string& rows) {
  for (const Setting& setting : settings) {
    const int vertices = setting.objectives;
    const Draw draw = [&](const std::vector<int>& counts, bool interior,
                          Random& from) {
      return OnUnitSimplex(
          interior
              ? from.OnSimplex(counts[0], vertices)
              : OnSkeleton(vertices, counts, experiment == "location", from),
          setting.outputs, kNoise, from);
    };
    const Pairs test = OnUnitSimplex(random.OnSimplex(kTestPoints, vertices),
                                     setting.outputs, test_noise, random);
    Compare(experiment, setting, draw, test, random, rows);
  }
}

// The authors' own solutions: on the skeleton, in the interior, and to test on.
using Birthwt = std::array<Matrix, 3>;

Birthwt ReadBirthwt(const std::string& folder) {
  const auto read = [&](const std::string& part) -> Matrix {
    const Table table =
        Table::Open(folder + "/samples-" + part + ".csv").value();
    return table.Read(table.DataColumns().value()).value().numbers.transpose();
  };
  return {read("skeleton"), read("interior"), read("test")};
}

void RunBirthwt(const Birthwt& files, Random& random, std::string& rows) {
  Matrix pool(files[0].rows() + files[1].rows(), files[0].cols());
  pool << files[0], files[1];
  const Draw draw = [&](const std::vector<int>& counts, bool interior,
                        Random& from) {
    std::array<std::vector<int>, 3> levels;
    for (const int i : from.Permutation(static_cast<int>(pool.rows()))) {
      levels[SupportOf(pool.row(i).head(3)).size() - 1].push_back(i);
    }
    std::vector<int> chosen;
    for (size_t m = 0; m < counts.size(); ++m) {
      const std::vector<int>& level = levels[interior ? 2 : m];
      for (int i = 0; i < counts[m]; ++i)
        chosen.push_back(level[i % level.size()]);
    }
    const Matrix picked = pool(chosen, Eigen::all);
    return Pairs{picked.leftCols(3), picked.rightCols(6)};
  };
  for (const int samples : kSampleCounts) {
    Compare("birthwt", {6, 3, samples}, draw,
            {files[2].leftCols(3), files[2].rightCols(6)}, random, rows);
  }
}

void Run(const std::optional<Birthwt>& birthwt) {
  std::set<Setting> synthetic;
  std::set<Setting> location;
  for (const int samples : kSampleCounts) {
    synthetic.insert({100, 8, samples});
    location.insert({100, 3, samples});
  }
  for (int objectives = 3; objectives <= 8; ++objectives)
    synthetic.insert({100, objectives, 1000});
  for (const int outputs : {8, 25, 50}) synthetic.insert({outputs, 8, 1000});
  std::vector<std::string> rows(kTrials);
  ParallelFor(kTrials, 1, [&](Index trial, Index /*end*/) {
    Random random(trial);
    RunSimulation("synthetic", synthetic, 0, random, rows[trial]);
    RunSimulation("location", location, kNoise, random, rows[trial]);
    if (birthwt) RunBirthwt(*birthwt, random, rows[trial]);
  });
  std::cout << "experiment,L,M,N,D,method,mse,risk\n";
  for (const std::string& text : rows) std::cout << text;
}

}  // namespace

}  // namespace bezmap

int main(int argc, char** argv) {
  try {
    bezmap::Run(argc > 1 ? std::optional(bezmap::ReadBirthwt(argv[1]))
                         : std::nullopt);
  } catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
  }
}
