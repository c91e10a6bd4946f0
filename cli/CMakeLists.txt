find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_library(bezmap_commands
  alias.cc
  backup.cc
  completion.cc
  daemon.cc
  delete.cc
  export.cc
  fit.cc
  flag_values.cc
  health.cc
  json.cc
  map_files.cc
  outputs.cc
  pairs.cc
  plan.cc
  predict.cc
  print.cc
  query.cc
  requests.cc
  restore.cc
  select.cc
  serve.cc
  session_handle.cc
  split.cc
  status.cc
  submit.cc
  tune.cc
  update.cc
  worker.cc)
target_link_libraries(bezmap_commands
  PUBLIC bezmap_client bezmap_server
  PRIVATE nlohmann_json::nlohmann_json)
bezmap_share_precompiled_headers(bezmap_commands)

add_executable(bezmap main.cc)
target_compile_definitions(bezmap PRIVATE BEZMAP_VERSION="${PROJECT_VERSION}")
target_link_libraries(bezmap PRIVATE bezmap_commands absl::synchronization CLI11::CLI11)
