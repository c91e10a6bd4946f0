#ifndef BEZMAP_CORE_PROBLEM_SCORER_H_
#define BEZMAP_CORE_PROBLEM_SCORER_H_

#include <string>
#include <utility>
#include <vector>

#include "core/base/matrix.h"
#include "core/data/dataset.h"
#include "core/data/moments.h"
#include "core/problem/model.h"

namespace bezmap {

// The usual measures of a model's family, on rows that come in blocks. Only the
// AUC needs memory for each row.
class Scorer {
 public:
  explicit Scorer(Model model) : model_(std::move(model)) {}

  // Some row must have weight. A family that ranks rows takes them all at once.
  void Add(const Dataset& rows);

  // By name, after at least one Add. One that the rows leave undefined is NaN.
  std::vector<std::pair<std::string, double>> Measures() const;

 private:
  void KeepForAuc(const Vector& predictors, const VectorView& targets,
                  const Vector& weights);

  Model model_;
  // The first block's weight, in units of which sums cannot overflow.
  double unit_ = 0;
  double weight_ = 0;
  // Weighted means.
  double loss_ = 0;
  double deviance_ = 0;
  double discordance_ = 0;
  double misclassified_ = 0;
  double squared_error_ = 0;
  double absolute_error_ = 0;
  Moments targets_;
  // An entry for each run of rows with one linear predictor.
  std::vector<double> run_predictors_;
  std::vector<double> run_targets_;
  std::vector<double> run_weights_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PROBLEM_SCORER_H_
