find_library(CSV_LIBRARY csv REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

add_library(bezmap_io
  control_points.cc
  csv.cc
  files.cc
  groups.cc
  header.cc
  labels.cc
  number.cc
  svmlight.cc
  table.cc
  table_data.cc
  weights.cc)
target_link_libraries(bezmap_io
  PUBLIC bezmap_proto
  PRIVATE ${CSV_LIBRARY} ${UNISTRING_LIBRARY} ${YAML_CPP_LIBRARIES})
bezmap_share_precompiled_headers(bezmap_io)
