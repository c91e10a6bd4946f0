find_library(CSV_LIBRARY csv REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

add_library(bezmap_client
  client.cc
  control_points.cc
  csv.cc
  files.cc
  groups.cc
  header.cc
  labels.cc
  lease_keeper.cc
  number.cc
  penalty_options.cc
  svmlight.cc
  table.cc
  table_data.cc
  training_data.cc
  tuning.cc
  weights.cc
  worker.cc)
bezmap_publish(client)
target_link_libraries(bezmap_client
  PUBLIC bezmap_proto
  PRIVATE bezmap_stubs ${CSV_LIBRARY} ${UNISTRING_LIBRARY} ${YAML_CPP_LIBRARIES})
bezmap_share_precompiled_headers(bezmap_client)
