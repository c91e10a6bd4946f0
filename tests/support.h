#ifndef BEZMAP_TESTS_SUPPORT_H_
#define BEZMAP_TESTS_SUPPORT_H_

#include <cmath>
#include <filesystem>
#include <fstream>
#include <memory>
#include <numbers>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/random.h"
#include "core/base/status.h"
#include "core/data/folds.h"
#include "core/problem/answer.h"
#include "core/problem/regression.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proto/fields.h"
#include "proto/problem.h"
#include "proto/spec.h"

namespace bezmap {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER(IsOk, "") {
  *result_listener << StatusOf(arg);
  return arg.ok();
}

MATCHER_P(FailsWith, text, "") {
  *result_listener << StatusOf(arg);
  return !arg.ok() && StatusOf(arg).ToString().contains(text);
}

inline Matrix NormalMatrix(Index rows, Index columns, Random& random) {
  Matrix matrix(rows, columns);
  for (double& entry : matrix.reshaped()) entry = random.Normal();
  return matrix;
}

inline BezierSimplex RandomSimplex(int vertices, int degree, Random& random) {
  const BernsteinBasis basis = BernsteinBasis::Create(vertices, degree).value();
  return {basis, NormalMatrix(basis.size(), 4, random)};
}

// Correlated columns of unequal scale, three of which explain the target, in
// five folds.
inline Dataset PlantedData(Index rows, Index features, uint64_t seed) {
  Random random(seed);
  Matrix x = NormalMatrix(features + 1, rows, random);
  for (Index j = 1; j < features; ++j) x.row(j) += 0.6 * x.row(j - 1);
  x.row(features) += 2 * x.row(0) - x.row(2) + 0.5 * x.row(features - 1);
  for (Index j = 0; j <= features; ++j) {
    x.row(j) = x.row(j).array() * (0.5 + 2 * random.Uniform()) + 3;
  }
  Dataset data{x.topRows(features), x.bottomRows(1)};
  for (int i = 0; i < rows; ++i) data.folds.push_back(i % 5);
  return data;
}

// A row for each feature, and then the target.
inline Matrix ColumnsOf(const Dataset& data) {
  Matrix columns(data.dense.rows() + 1, data.rows());
  if (data.dense.rows() > 0) columns.topRows(data.dense.rows()) = data.dense;
  columns.bottomRows(1) = data.targets;
  return columns;
}

struct Builtin {
  Spec spec;
  std::shared_ptr<const Regression> regression;
};

// With `groups`, feature j is in group j % groups. `problem` may set the rest.
inline Builtin MakeBuiltin(const Dataset& data,
                           const std::string& penalty = "elastic-net",
                           int groups = 0, bool per_group = false,
                           bool standardize = true,
                           v1::BuiltinProblem problem = {}) {
  if (problem.family() == v1::BuiltinProblem::FAMILY_UNSPECIFIED) {
    problem.set_family(v1::BuiltinProblem::FAMILY_GAUSSIAN);
  }
  problem.set_standardize(standardize);
  problem.set_stays_with_workers(true);
  v1::Penalties& penalties = *problem.mutable_penalties();
  const auto terms = ParsePenalty(penalty, per_group, groups).value();
  for (const PenaltyTerm& term : terms) *penalties.add_terms() = ToProto(term);
  for (int g = 0; g < groups; ++g) penalties.add_group_names(std::to_string(g));
  for (int j = 0; j < data.features(); ++j) {
    problem.add_features("x" + std::to_string(j));
    if (groups > 0) penalties.add_groups(j % groups);
  }
  auto regression =
      Regression::Create(data, ParseRegression(problem).value()).value();
  SetSummary(regression->Summary(Regression::Detail::kForMap), problem);
  v1::SessionSpec spec;
  spec.set_data_version("planted");
  *spec.mutable_builtin() = std::move(problem);
  return {ParseSpec(spec).value(), std::move(regression)};
}

inline Answer SolveAt(const Builtin& builtin, const Vector& weight) {
  return AnswerOf(*builtin.spec.problem,
                  builtin.regression->Solve({weight}, {}).value());
}

inline v1::SessionSpec CustomSession(int objectives, int outputs) {
  v1::SessionSpec spec;
  for (int m = 0; m < objectives; ++m) {
    spec.mutable_custom()->add_objectives("f" + std::to_string(m));
  }
  for (int j = 0; j < outputs; ++j) {
    spec.mutable_custom()->add_outputs("x" + std::to_string(j));
  }
  return spec;
}

// A folder that is removed with the object.
class Scratch {
 public:
  Scratch() : folder_(testing::TempDir() + "bezmap-XXXXXX") {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string Path(const std::string& name) const {
    return folder_ + "/" + name;
  }

  std::string Write(const std::string& content) const {
    std::ofstream(Path("file.csv"), std::ios::binary) << content;
    return Path("file.csv");
  }

 private:
  std::string folder_;
};

}  // namespace bezmap

#endif  // BEZMAP_TESTS_SUPPORT_H_
