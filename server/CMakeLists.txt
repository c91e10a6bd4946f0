add_library(bezmap_server
  dispatcher.cc
  grpc_server.cc
  queries.cc
  refitter.cc
  service.cc
  session.cc
  sqlite.cc
  sqlite_store.cc
  task_board.cc)
target_link_libraries(bezmap_server
  PUBLIC bezmap_proto
  PRIVATE gRPC::grpc++_reflection OpenSSL::Crypto SQLite::SQLite3)
bezmap_share_precompiled_headers(bezmap_server)
