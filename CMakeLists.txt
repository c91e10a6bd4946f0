cmake_minimum_required(VERSION 4.4)
project(bezmap VERSION 0.1.0 LANGUAGES C CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)

option(BEZMAP_CLIENT "Build bezmap::client, which needs gRPC" ON)
cmake_dependent_option(BEZMAP_PROGRAM "Build the command, with its server and page"
  ${PROJECT_IS_TOP_LEVEL} BEZMAP_CLIENT OFF)
cmake_dependent_option(BEZMAP_TESTS "Build the tests, benchmarks and examples" ON BEZMAP_PROGRAM OFF)
option(BEZMAP_STATIC_LIBSTDCXX "Let the command and the wheel run beside an older libstdc++" OFF)

set(least_GNU 16)
set(least_Clang 22)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${least_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "bezmap needs GCC ${least_GNU} or Clang ${least_Clang}, but "
                      "${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and looking for them would read every file twice.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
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
# Debian's Abseil includes <ciso646>, which has a #warning.
add_compile_options(-Wno-cpp)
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
  if(BEZMAP_STATIC_LIBSTDCXX)
    # Our symbols are hidden, so that the system's libraries keep to the system's libstdc++.
    set_property(TARGET bezmap bezmap_embedded APPEND PROPERTY LINK_OPTIONS
                 -static-libstdc++ LINKER:--exclude-libs,ALL)
  endif()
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
