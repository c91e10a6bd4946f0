# What the Python package loads. It has neither gRPC nor a database.
add_library(bezmap_embedded MODULE calls.cc host.cc tuning.cc)
set_target_properties(bezmap_embedded PROPERTIES
  OUTPUT_NAME bezmap LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(bezmap_embedded PRIVATE absl::cleanup bezmap_client bezmap_server)
target_link_options(bezmap_embedded PRIVATE
  LINKER:--as-needed LINKER:--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/symbols.map)
bezmap_share_precompiled_headers(bezmap_embedded)
