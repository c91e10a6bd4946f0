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
  plan/audit.cc
  map/chart.cc
  map/columns.cc
  map/coverage.cc
  problem/draws.cc
  map/fit/fit.cc
  plan/error_estimate.cc
  map/map.cc
  map/mesh.cc
  map/fit/mesh_fit.cc
  map/fit/observations.cc
  map/one_simplex.cc
  map/fit/pairs.cc
  plan/planner.cc
  map/fit/refinement.cc
  map/fit/subdivision.cc
  map/trade_off.cc
  map/view.cc
  problem/answer.cc
  solver/coordinate_descent.cc
  loss/covariance_loss.cc
  penalty/curvature.cc
  loss/data_hessian.cc
  loss/data_loss.cc
  data/dataset.cc
  data/dense_features.cc
  loss/family.cc
  solver/float_columns.cc
  solver/float_sweep.cc
  data/folded_data.cc
  penalty/fused_chain.cc
  loss/hessian.cc
  loss/measure.cc
  data/moments.cc
  penalty/penalty.cc
  problem/problem.cc
  solver/quadratic.cc
  problem/regression.cc
  penalty/regularizer.cc
  solver/row_multipliers.cc
  problem/selection.cc
  solver/proximal_newton.cc
  problem/ridge_range.cc
  data/sparse_features.cc
  solver/duplicate_columns.cc
  solver/wide_solver.cc
  solver/working_set.cc
  plan/curve.cc
  plan/path.cc
  plan/search.cc
  plan/selector.cc)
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
