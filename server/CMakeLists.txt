find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(postgres REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(http REQUIRED IMPORTED_TARGET libmicrohttpd gnutls)

# Free of gRPC's and HTTP's threads, so that ThreadSanitizer can check it.
add_library(bezmap_service
  background.cc
  gate.cc
  leases.cc
  ledger.cc
  map_transfer.cc
  memory_store.cc
  metrics.cc
  prediction.cc
  queries.cc
  roster.cc
  rounds.cc
  samples.cc
  service.cc
  service_calls.cc
  session.cc
  session_cache.cc
  sql/database.cc
  sql/pool.cc
  sql/postgres.cc
  sql/records.cc
  sql/schema.cc
  sql/sql_store.cc
  sql/sqlite.cc
  state.cc
  task_id.cc
  view.cc)
target_link_libraries(bezmap_service
  PUBLIC bezmap_proto
  PRIVATE absl::cleanup OpenSSL::Crypto PkgConfig::postgres PkgConfig::prometheus SQLite::SQLite3)
bezmap_share_precompiled_headers(bezmap_service)

add_subdirectory(page)

add_library(bezmap_server
  grpc_listener.cc
  http_listener.cc
  http_routes.cc
  json.cc
  page.cc)
target_link_libraries(bezmap_server
  PUBLIC bezmap_service
  PRIVATE bezmap_stubs gRPC::grpc++_reflection nlohmann_json::nlohmann_json PkgConfig::http)
bezmap_share_precompiled_headers(bezmap_server)
add_dependencies(bezmap_server bezmap_page)
set(page_dir ${CMAKE_CURRENT_BINARY_DIR}/page)
set_source_files_properties(page.cc PROPERTIES
  COMPILE_DEFINITIONS BEZMAP_PAGE_DIR="${page_dir}"
  OBJECT_DEPENDS "${page_dir}/page.js;${page_dir}/page.css")
