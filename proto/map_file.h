#ifndef BEZMAP_PROTO_MAP_FILE_H_
#define BEZMAP_PROTO_MAP_FILE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bezmap/v1/map.pb.h"
#include "core/map/map.h"

namespace bezmap {

v1::Chart ToProto(const Chart& chart);
// InvalidArgument if the message is not a chart of this problem.
absl::StatusOr<Chart> FromProto(const v1::Chart& message,
                                const Problem& problem);

v1::Map ToProto(const Map& map);

// InvalidArgument if the message is not a whole map of this problem.
absl::StatusOr<std::shared_ptr<const Map>> FromProto(
    v1::Map message, std::shared_ptr<const Problem> problem);

// The bytes that map.proto describes.
std::string EncodeMapFile(const v1::MapFile& file);

// InvalidArgument for some other file, a damaged one, or a newer format.
absl::StatusOr<v1::MapFile> DecodeMapFile(absl::string_view content);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_MAP_FILE_H_
