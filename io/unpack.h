#ifndef BEZMAP_IO_UNPACK_H_
#define BEZMAP_IO_UNPACK_H_

#include <string>

#include "absl/status/statusor.h"

namespace bezmap {

// A file's bytes, decompressed if they are gzip's. InvalidArgument if they are
// damaged, or of a binary format of tables, which it names.
absl::StatusOr<std::string> Unpack(std::string bytes);

}  // namespace bezmap

#endif  // BEZMAP_IO_UNPACK_H_
