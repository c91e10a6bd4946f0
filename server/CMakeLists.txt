find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(postgres REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(http REQUIRED IMPORTED_TARGET libmicrohttpd gnutls)

# Free of gRPC's and HTTP's threads, so that ThreadSanitizer can check it.
add_library(bezmap_service
  calls/leases.cc
  calls/map_transfer.cc
  calls/prediction.cc
  calls/queries.cc
  calls/samples.cc
  calls/service.cc
  calls/service_calls.cc
  calls/view.cc
  session/background.cc
  session/clock.cc
  session/metrics.cc
  session/roster.cc
  session/rounds.cc
  session/session.cc
  session/session_cache.cc
  session/stalls.cc
  session/troubles.cc
  store/ledger.cc
  store/memory_store.cc
  store/sql/database.cc
  store/sql/pool.cc
  store/sql/postgres.cc
  store/sql/records.cc
  store/sql/schema.cc
  store/sql/sql_store.cc
  store/sql/sqlite.cc
  store/sql/table.cc
  store/shelf.cc
  store/spool.cc
  store/state.cc
  store/store.cc
  store/task_id.cc
  transport/budget.cc
  transport/gate.cc
  transport/health.cc)
target_link_libraries(bezmap_service
  PUBLIC bezmap_proto
  PRIVATE bezmap_io absl::cleanup OpenSSL::Crypto PkgConfig::postgres PkgConfig::prometheus
          PkgConfig::xxhash SQLite3::SQLite3)
bezmap_share_precompiled_headers(bezmap_service)
set_source_files_properties(calls/service.cc PROPERTIES COMPILE_DEFINITIONS BEZMAP_VERSION="${PROJECT_VERSION}")

add_subdirectory(page)

add_library(bezmap_server
  transport/acceptor.cc
  transport/deadlines.cc
  transport/grpc_calls.cc
  transport/grpc_listener.cc
  transport/http_listener.cc
  transport/http_routes.cc
  transport/json.cc
  transport/json_reader.cc
  transport/local_health.cc
  transport/page.cc
  transport/request_reader.cc)
target_link_libraries(bezmap_server
  PUBLIC bezmap_service
  PRIVATE absl::cleanup bezmap_stubs gRPC::grpc++_reflection nlohmann_json::nlohmann_json PkgConfig::http)
bezmap_share_precompiled_headers(bezmap_server)
add_dependencies(bezmap_server bezmap_page)
set(page_dir ${CMAKE_CURRENT_BINARY_DIR}/page)
set_source_files_properties(transport/page.cc PROPERTIES
  COMPILE_OPTIONS "--embed-dir=${page_dir};$<$<CXX_COMPILER_ID:Clang>:-Wno-c23-extensions>"
  OBJECT_DEPENDS "${page_dir}/page.js;${page_dir}/page.css")
