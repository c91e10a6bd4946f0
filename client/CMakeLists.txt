add_library(bezmap_client
  client.cc
  constant_columns.cc
  lease_keeper.cc
  map_source.cc
  penalty_options.cc
  training_data.cc
  tuning.cc
  worker.cc)
bezmap_publish(client)
target_link_libraries(bezmap_client
  PUBLIC bezmap_io bezmap_proto
  PRIVATE bezmap_stubs)
bezmap_share_precompiled_headers(bezmap_client)
