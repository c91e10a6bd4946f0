#ifndef BEZMAP_CORE_SOLVER_FLOAT_SWEEP_H_
#define BEZMAP_CORE_SOLVER_FLOAT_SWEEP_H_

#include <array>
#include <vector>

#include "core/base/random.h"
#include "core/penalty/regularizer.h"
#include "core/solver/float_columns.h"

namespace bezmap {

// Coordinate descent in random order and single precision, on a working set of
// features, for a weighted least-squares model of the loss with an intercept.
class FloatSweep {
 public:
  // `columns` must outlive it.
  FloatSweep(const FloatColumns& columns, Index rows);

  // Sets the model: each row's slope, which must sum to zero, and weight.
  void SetRows(const Vector& slopes, const Vector& weights);
  // slope_unit() times these are the slopes, as the sweeps have moved them.
  const Floats& slopes() const { return slopes_; }
  double slope_unit() const { return slope_unit_; }
  // How far they have moved since SetRows.
  Vector SlopeChange() const;

  // Sets the working set. `scaling` standardizes each of its stored columns,
  // and `regularizer` is restricted to it, has no chain, and must outlive Run.
  void SetFeatures(const std::vector<int>& features, const Vector& scaling,
                   const Regularizer& regularizer);

  // Steps once on each of the working set's coefficients.
  void Run(Vector& beta);

 private:
  struct Feature {
    const float* values;
    double scaling;
    int index;  // In the working set.
  };

  struct Block {
    const Regularizer::Group* group;
    std::vector<Feature> members;  // Padded to whole pairs.
    double excess_curvature = 1;   // The most seen, over the members' own.
    int steps = 0;
  };

  // The model's derivatives in one coefficient, with the intercept following.
  struct Slope {
    double gradient;
    double curvature;
    double centre;
  };

  // These work on two neighbouring features.
  std::array<Slope, 2> Read(const Feature* pair, const Feature* next) const;
  void Move(const Feature* pair, const Slope* slopes,
            std::array<double, 2> steps);

  void StepGroup(Block& block, const Feature* next, Vector& beta);

  const FloatColumns& columns_;
  Random random_{0};
  // In units that keep them within the range of floats.
  Floats slopes_;
  Floats weights_;
  Eigen::ArrayXf first_slopes_;
  double slope_unit_ = 1;
  double weight_unit_ = 1;
  double inverse_weight_ = 1;  // Of the sum of weights_.

  const Regularizer* regularizer_ = nullptr;
  std::vector<Feature> singles_;
  std::vector<Block> blocks_;
  std::vector<Slope> read_;
  Vector scratch_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_SOLVER_FLOAT_SWEEP_H_
