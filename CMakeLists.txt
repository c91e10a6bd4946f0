cmake_minimum_required(VERSION 3.25)
project(bezmap VERSION 0.1.0 LANGUAGES C CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)

option(BEZMAP_CLIENT "Build bezmap::client, which needs gRPC" ON)
cmake_dependent_option(BEZMAP_PROGRAM "Build the command, with its server and page"
  ${PROJECT_IS_TOP_LEVEL} BEZMAP_CLIENT OFF)
cmake_dependent_option(BEZMAP_TESTS "Build the tests, benchmarks and examples" ON BEZMAP_PROGRAM OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# The hot loops are vectorized by hand, so -O3 would only slow the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Some libraries add -pthread, and precompiled headers need all flags alike.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    -fno-math-errno -pthread)
# The same objects go into the program and into Python's library.
add_compile_options(-fPIC -fno-semantic-interposition)
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Werror=thread-safety)
endif()

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(Eigen3 3.4 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)

# Eigen and Protobuf are most of what the compiler reads, so it reads them once.
function(bezmap_share_precompiled_headers target)
  target_precompile_headers(${target} REUSE_FROM bezmap_proto)
endfunction()

# A library has the name bezmap::NAME, here and once installed.
function(bezmap_publish name)
  add_library(bezmap::${name} ALIAS bezmap_${name})
  set_target_properties(bezmap_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

add_subdirectory(core)
if(BEZMAP_CLIENT)
  include(cmake/ClientDependencies.cmake)
  add_subdirectory(proto)
  add_subdirectory(io)
  add_subdirectory(client)
endif()
if(BEZMAP_PROGRAM)
  add_subdirectory(server)
  add_subdirectory(cli)
  add_subdirectory(embedded)
  add_subdirectory(client/python)
  include(cmake/Install.cmake)
  add_custom_target(check_layers ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)
  add_dependencies(bezmap check_layers)
endif()
if(BEZMAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
