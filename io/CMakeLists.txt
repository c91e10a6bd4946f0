find_library(CSV_LIBRARY csv REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

add_library(bezmap_io
  control_points.cc
  csv.cc
  data_file.cc
  exports/exports.cc
  exports/onnx.cc
  exports/sql.cc
  files.cc
  frame.cc
  groups.cc
  header.cc
  indices.cc
  labels.cc
  line_reader.cc
  names.cc
  number.cc
  source.cc
  svmlight.cc
  table.cc
  table_data.cc
  times.cc
  unpack.cc
  weights.cc)
target_link_libraries(bezmap_io
  PUBLIC bezmap_core
  PRIVATE absl::time protobuf::libprotobuf spdlog::spdlog ZLIB::ZLIB
          ${CSV_LIBRARY} ${UNISTRING_LIBRARY} ${YAML_CPP_LIBRARIES})
target_precompile_headers(bezmap_io PRIVATE
  ../core/base/matrix.h ../core/base/status.h <algorithm> <filesystem> <map> <ranges>)
