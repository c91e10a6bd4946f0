add_library(bezmap_core
  base/float_kernels.cc
  base/kernels.cc
  base/linear.cc
  base/parallel.cc
  base/products.cc
  bezier/basis.cc
  bezier/design.cc
  bezier/enclosure.cc
  bezier/faces.cc
  bezier/fit.cc
  bezier/least_squares.cc
  bezier/projection.cc
  bezier/risk.cc
  bezier/simplex.cc
  bezier/sliding.cc
  bezier/unknown_weights.cc
  data/coding.cc
  data/dataset.cc
  data/dense_features.cc
  data/folded_data.cc
  data/folds.cc
  data/moments.cc
  data/sparse_features.cc
  loss/binomial.cc
  loss/covariance_loss.cc
  loss/data_hessian.cc
  loss/data_loss.cc
  loss/family.cc
  loss/gamma.cc
  loss/gaussian.cc
  loss/hessian.cc
  loss/huber.cc
  loss/measure.cc
  loss/poisson.cc
  map/chart.cc
  map/columns.cc
  map/coverage.cc
  map/fit/fit.cc
  map/fit/mesh_fit.cc
  map/fit/observations.cc
  map/fit/pairs.cc
  map/fit/refinement.cc
  map/fit/subdivision.cc
  map/map.cc
  map/mesh.cc
  map/one_simplex.cc
  map/trade_off.cc
  map/view.cc
  penalty/curvature.cc
  penalty/fused_chain.cc
  penalty/penalty.cc
  penalty/regularizer.cc
  plan/assessment.cc
  plan/audit.cc
  plan/curve.cc
  plan/error_estimate.cc
  plan/path.cc
  plan/planner.cc
  plan/sampler.cc
  plan/search.cc
  plan/selector.cc
  plan/settings.cc
  problem/answer.cc
  problem/draws.cc
  problem/problem.cc
  problem/regression.cc
  problem/residual_scale.cc
  problem/ridge_range.cc
  problem/sample.cc
  problem/selection.cc
  problem/spec.cc
  solver/coordinate_descent.cc
  solver/duplicate_columns.cc
  solver/float_columns.cc
  solver/float_sweep.cc
  solver/methods.cc
  solver/newton_system.cc
  solver/proximal_newton.cc
  solver/quadratic.cc
  solver/row_multipliers.cc
  solver/solver.cc
  solver/wide_solver.cc
  solver/working_set.cc
  tune.cc)
bezmap_publish(core)
target_compile_features(bezmap_core PUBLIC cxx_std_20)
target_include_directories(bezmap_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(bezmap_core
  PUBLIC Eigen3::Eigen absl::function_ref absl::statusor absl::str_format
         absl::strings Threads::Threads
  PRIVATE absl::flat_hash_map $<BUILD_INTERFACE:Boost::headers> hwy::hwy)
target_precompile_headers(bezmap_core PRIVATE
  base/matrix.h base/status.h <algorithm> <memory> <optional> <random> <span>)
set_source_files_properties(base/float_kernels.cc base/kernels.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON)
