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
  map/audit.cc
  map/chart.cc
  map/columns.cc
  map/coverage.cc
  map/draws.cc
  map/fit.cc
  map/indication.cc
  map/map.cc
  map/mesh.cc
  map/mesh_fit.cc
  map/observations.cc
  map/one_simplex.cc
  map/pairs.cc
  map/planner.cc
  map/refinement.cc
  map/subdivision.cc
  map/trade_off.cc
  map/view.cc
  model/answer.cc
  model/coordinate_descent.cc
  model/covariance_loss.cc
  model/curvature.cc
  model/data_hessian.cc
  model/data_loss.cc
  model/dataset.cc
  model/dense_features.cc
  model/family.cc
  model/float_columns.cc
  model/float_sweep.cc
  model/folded_data.cc
  model/fusion.cc
  model/hessian.cc
  model/measure.cc
  model/moments.cc
  model/penalty.cc
  model/problem.cc
  model/quadratic.cc
  model/regression.cc
  model/regularizer.cc
  model/row_multipliers.cc
  model/selection.cc
  model/solver.cc
  model/span.cc
  model/sparse_features.cc
  model/twins.cc
  model/wide_solver.cc
  model/working_set.cc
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
