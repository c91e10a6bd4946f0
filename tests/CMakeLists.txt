find_package(GTest CONFIG REQUIRED)

add_executable(bezmap_tests
  client/readers_test.cc
  core/base/kernels_test.cc
  core/bezier/fit_test.cc
  core/bezier/risk_test.cc
  core/bezier/simplex_test.cc
  core/map/mesh_test.cc
  core/map/planner_test.cc
  core/model/regression_test.cc
  core/model/solver_test.cc
  proto/formats_test.cc
  server/service_test.cc
  server/store_test.cc)
target_link_libraries(bezmap_tests
  PRIVATE bezmap_client bezmap_server GTest::gmock_main)
target_precompile_headers(bezmap_tests PRIVATE support.h)

include(GoogleTest)
gtest_discover_tests(bezmap_tests PROPERTIES TIMEOUT 120)
