add_executable(fit_curve library/fit_curve.cc)
target_link_libraries(fit_curve PRIVATE bezmap::core)

add_executable(tune_matrix library/tune_matrix.cc)
target_link_libraries(tune_matrix PRIVATE bezmap::core)

add_executable(location_worker library/location_worker.cc)
target_link_libraries(location_worker PRIVATE bezmap::client)
