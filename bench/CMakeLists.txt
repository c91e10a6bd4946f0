add_executable(bezmap_bench evaluate.cc)
target_link_libraries(bezmap_bench PRIVATE bezmap_core)

add_executable(bezmap_published published.cc)
target_link_libraries(bezmap_published PRIVATE bezmap_client)
