add_executable(bezmap_bench evaluate.cc)
target_link_libraries(bezmap_bench PRIVATE bezmap_core)
