find_package(GTest CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)

add_executable(bezmap_tests
  core/base/kernels_test.cc
  core/base/parallel_test.cc
  core/bezier/fit_test.cc
  core/bezier/risk_test.cc
  core/bezier/simplex_test.cc
  core/loss/hessian_test.cc
  core/map/mesh_test.cc
  core/map/trade_off_test.cc
  core/penalty/regularizer_test.cc
  core/plan/planner_test.cc
  core/problem/regression_test.cc
  core/solver/solver_test.cc
  core/tune_test.cc
  io/readers_test.cc
  proto/formats_test.cc)
target_link_libraries(bezmap_tests PRIVATE bezmap_client GTest::gmock_main)
target_precompile_headers(bezmap_tests PRIVATE support.h)

add_executable(bezmap_service_tests
  server/calls/durability_test.cc
  server/calls/power_cut_test.cc
  server/calls/service_test.cc
  server/store/ledger_test.cc
  server/store/store_test.cc
  server/transport/gate_test.cc)
target_link_libraries(bezmap_service_tests PRIVATE bezmap_client bezmap_service GTest::gmock_main SQLite3::SQLite3)
target_precompile_headers(bezmap_service_tests PRIVATE support.h)

if(CMAKE_CXX_FLAGS MATCHES fuzzer)
  foreach(name files formats requests)
    add_executable(fuzz_${name} fuzz/${name}.cc)
    target_link_libraries(fuzz_${name} PRIVATE bezmap_client bezmap_server GTest::gmock -fsanitize=fuzzer)
  endforeach()
else()
  # So that clang-tidy knows how to compile them.
  add_library(fuzzers OBJECT EXCLUDE_FROM_ALL fuzz/files.cc fuzz/formats.cc fuzz/requests.cc)
  target_link_libraries(fuzzers PRIVATE bezmap_client bezmap_server GTest::gmock)
endif()

include(GoogleTest)
gtest_discover_tests(bezmap_tests PROPERTIES TIMEOUT 120)
gtest_discover_tests(bezmap_service_tests PROPERTIES TIMEOUT 120)
