add_executable(bezmap_bench simplex.cc)
target_link_libraries(bezmap_bench PRIVATE bezmap_core)

add_executable(bezmap_load load.cc)
target_link_libraries(bezmap_load PRIVATE bezmap_proto bezmap_stubs absl::synchronization)

add_executable(bezmap_published published.cc)
target_link_libraries(bezmap_published PRIVATE bezmap_client)
