# find_package(bezmap) gives bezmap::core and bezmap::client. With COMPONENTS
# core it gives the first alone, and needs neither gRPC nor Protobuf.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(absl CONFIG)
find_dependency(Eigen3 3.4 CONFIG)
find_dependency(hwy CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/core.cmake)

if(NOT bezmap_FIND_COMPONENTS STREQUAL "core")
  include(${CMAKE_CURRENT_LIST_DIR}/ClientDependencies.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/client.cmake)
endif()
