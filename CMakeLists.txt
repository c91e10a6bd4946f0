cmake_minimum_required(VERSION 3.25)
project(bezmap VERSION 0.1.0 LANGUAGES C CXX)

option(BEZMAP_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# The hot loops are vectorized by hand, so -O3 would only slow the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Some libraries add -pthread, and precompiled headers need all flags alike.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    -fno-math-errno -pthread)

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(Eigen3 3.4 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog CONFIG REQUIRED)

# Eigen and Protobuf are most of what the compiler reads, so it reads them once.
function(bezmap_share_precompiled_headers target)
  target_precompile_headers(${target} REUSE_FROM bezmap_proto)
endfunction()

add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(cli)
add_subdirectory(client/python)
if(BEZMAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
