# A project of its own, which uses bezmap's libraries.
cmake_minimum_required(VERSION 4.4)
project(uses_bezmap LANGUAGES C CXX)

set(BEZMAP_URL "" CACHE STRING "A git URL to build bezmap from, if it is not installed")
if(BEZMAP_URL)
  include(FetchContent)
  FetchContent_Declare(bezmap GIT_REPOSITORY ${BEZMAP_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(bezmap)
else()
  find_package(bezmap 0.1 REQUIRED)
endif()

add_executable(fit_curve fit_curve.cc)
target_link_libraries(fit_curve PRIVATE bezmap::core)

add_executable(tune_matrix tune_matrix.cc)
target_link_libraries(tune_matrix PRIVATE bezmap::core)

add_executable(location_worker location_worker.cc)
target_link_libraries(location_worker PRIVATE bezmap::client)
