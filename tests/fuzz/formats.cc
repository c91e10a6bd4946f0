// Map files and uploaded data, and the use of those that are accepted.
#include "proto/data.h"
#include "proto/map_file.h"
#include "server/calls/service.h"
#include "spdlog/spdlog.h"
#include "tests/fuzz/seeds.h"
#include "tests/support.h"

namespace bezmap {
namespace {

void UseMap(const std::string& content) {
  static Service service(MakeMemoryStore());
  const absl::StatusOr<v1::Session> session =
      service.ImportMap("s", content, {});
  if (!session.ok()) return;
  v1::BatchQueryRequest query;
  query.set_session("s");
  query.mutable_weights()->Resize(session->objectives_size(),
                                  1.0 / session->objectives_size());
  service.BatchQuery(query, {}).IgnoreError();
  v1::GetViewRequest view;
  view.set_session("s");
  view.set_resolution(3);
  service.GetView(view, {}).IgnoreError();
  v1::DeleteSessionRequest deletion;
  deletion.set_name("s");
  service.DeleteSession(deletion, {}).IgnoreError();
}

void UseData(absl::string_view content) {
  UploadCheck().Add(content).IgnoreError();
  absl::StatusOr<Dataset> data = DecodeData(content);
  if (!data.ok()) return;
  RegressionSpec options;
  for (Index j = 0; j < data->features(); ++j)
    options.features.push_back(std::to_string(j));
  Regression::Create(*std::move(data), options).IgnoreError();
}

std::vector<std::string> Seeds() {
  Dataset sparse{{},
                 Matrix({{1, 2, 4}}),
                 {0, 1, 0},
                 Vector::Ones(3),
                 Vector::Zero(3),
                 {{0, 2}, {0, 2}, {1, 3}}};
  std::vector<std::string> seeds = {EncodeData(PlantedData(5, 3, 1)),
                                    EncodeData(sparse)};
  for (const char* penalty : {"fused-lasso", "group,smooth", ""}) {
    v1::MapFile file;
    const bool builtin = *penalty != '\0';
    *file.mutable_spec() = builtin ? MakeBuiltin(PlantedData(10, 3, 1), penalty,
                                                 *penalty == 'g' ? 2 : 0)
                                         .spec.message
                                   : CustomSession(3, 3);
    v1::Map& map = *file.mutable_map();
    map.set_degree(2);
    map.set_thresholded(builtin);
    map.set_has_intercept(true);
    map.set_has_objectives(true);
    if (builtin) map.mutable_mesh();
    map.mutable_control_points()->Resize(7 * (builtin ? 9 : 6), 0.5);
    map.mutable_cell_errors()->Resize(builtin ? 2 : 1, 0.1);
    seeds.push_back(file.SerializeAsString());
  }
  return seeds;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  spdlog::set_level(spdlog::level::off);
  const google::protobuf::LogSilencer quiet;
  const std::string content(reinterpret_cast<const char*>(data), size);
  UseData(content);
  UseMap(content);
  // With a checksum that is right, as a faulty writer would leave it.
  if (v1::MapFile file; file.ParseFromString(content))
    UseMap(EncodeMapFile(file));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t most, unsigned random) {
  static const std::vector<std::string> kSeeds = Seeds();
  return MutateOrSeed(kSeeds, data, size, most, random);
}

}  // namespace bezmap
