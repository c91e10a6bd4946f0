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

// Follows an upload. It fails as soon as that shows the data to be wrong, or
// larger than 8 GiB.
class UploadCheck {
 public:
  // An empty piece is the end.
  absl::Status Add(absl::string_view piece);

 private:
  std::string start_;  // Enough for the header.
  size_t size_ = 0;
};

absl::StatusOr<Dataset> DecodeData(absl::string_view content);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_DATA_H_
