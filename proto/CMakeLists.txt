# The conversions are compiled with the generated code, which is not linted.
set(generated_dir ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_dir})
set(protos)
set(generated ${generated_dir}/bezmap/v1/service.grpc.pb.cc
              ${generated_dir}/bezmap/v1/service.grpc.pb.h)
foreach(name local map records service session spec view)
  list(APPEND protos ${CMAKE_CURRENT_SOURCE_DIR}/bezmap/v1/${name}.proto)
  list(APPEND generated ${generated_dir}/bezmap/v1/${name}.pb.cc
                        ${generated_dir}/bezmap/v1/${name}.pb.h)
endforeach()
add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}
          --cpp_out=${generated_dir} ${protos}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          --grpc_out=${generated_dir}
          ${CMAKE_CURRENT_SOURCE_DIR}/bezmap/v1/service.proto
  DEPENDS ${protos})
add_custom_target(bezmap_generate DEPENDS ${generated})

set(stubs ${generated})
list(FILTER stubs INCLUDE REGEX "grpc.pb")
list(REMOVE_ITEM generated ${stubs})
add_library(bezmap_messages ${generated})
add_dependencies(bezmap_messages bezmap_generate)
target_include_directories(bezmap_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${generated_dir}>)
target_link_libraries(bezmap_messages PUBLIC protobuf::libprotobuf)

add_library(bezmap_stubs ${stubs})
target_link_libraries(bezmap_stubs PUBLIC bezmap_messages gRPC::grpc++)

add_library(bezmap_proto
  answers.cc
  api.cc
  coding.cc
  data.cc
  digest.cc
  map_file.cc
  models.cc
  prediction.cc
  problem.cc
  questions.cc
  records.cc
  released.cc
  samples.cc
  spec.cc)
target_link_libraries(bezmap_proto
  PUBLIC bezmap_core bezmap_messages spdlog::spdlog
  PRIVATE OpenSSL::Crypto)
target_precompile_headers(bezmap_proto PRIVATE
  api.h ../core/base/matrix.h ../core/base/status.h <filesystem> <mutex>
  <thread> <spdlog/spdlog.h>)
