#ifndef BEZMAP_PROTO_DATA_H_
#define BEZMAP_PROTO_DATA_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/data/dataset.h"

// The bytes of a data set, as UploadData in service.proto describes them.

namespace bezmap {

std::string EncodeData(const Dataset& data);

// HexSha256 of EncodeData, without the copy.
std::string DataVersion(const Dataset& data);

// InvalidArgument unless `content` has the right version and length.
absl::Status CheckEncodedData(absl::string_view content);

// The same for the start of an upload: it fails as soon as that shows the data
// to be wrong, or larger than 8 GiB.
absl::Status CheckEncodedStart(absl::string_view content);

absl::StatusOr<Dataset> DecodeData(absl::string_view content);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_DATA_H_
