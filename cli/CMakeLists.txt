find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_library(bezmap_commands
  commands/alias.cc
  commands/backup.cc
  commands/delete.cc
  commands/export.cc
  commands/fit.cc
  commands/health.cc
  commands/plan.cc
  commands/predict.cc
  commands/query.cc
  commands/restore.cc
  commands/select.cc
  commands/serve.cc
  commands/split.cc
  commands/status.cc
  commands/submit.cc
  commands/tune.cc
  commands/update.cc
  commands/worker.cc
  completion.cc
  daemon.cc
  flag_values.cc
  output/json.cc
  output/map_files.cc
  output/outputs.cc
  output/predictions.cc
  output/print.cc
  output/solver_work.cc
  output/summary.cc
  pairs.cc
  progress.cc
  requests.cc
  session_filter.cc
  session_handle.cc)
target_link_libraries(bezmap_commands
  PUBLIC bezmap_client bezmap_server
  PRIVATE nlohmann_json::nlohmann_json)
bezmap_share_precompiled_headers(bezmap_commands)

add_executable(bezmap main.cc)
target_compile_definitions(bezmap PRIVATE BEZMAP_VERSION="${PROJECT_VERSION}")
target_link_libraries(bezmap PRIVATE bezmap_commands absl::synchronization CLI11::CLI11)
