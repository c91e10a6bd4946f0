find_library(CSV_LIBRARY csv REQUIRED)

add_library(bezmap_client
  client.cc
  csv.cc
  files.cc
  groups.cc
  header.cc
  lease_keeper.cc
  number.cc
  table.cc
  training_data.cc
  tuning.cc
  weights.cc
  worker.cc)
target_link_libraries(bezmap_client PUBLIC bezmap_proto PRIVATE ${CSV_LIBRARY})
bezmap_share_precompiled_headers(bezmap_client)
