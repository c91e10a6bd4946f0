#ifndef BEZMAP_SERVER_TRANSPORT_REQUEST_READER_H_
#define BEZMAP_SERVER_TRANSPORT_REQUEST_READER_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/io/zero_copy_stream.h"
#include "google/protobuf/message.h"
#include "proto/api.h"

namespace bezmap {

// A few bytes of a request can stand for a whole message or string in memory.
// This counts what parsing takes, and reserves it beforehand.
class ParsingCost {
 public:
  explicit ParsingCost(const Caller& caller) : caller_(caller) {}

  // For `count` values of a field, which may be unknown, and their text.
  absl::Status Add(const google::protobuf::FieldDescriptor* field, size_t count,
                   size_t text_bytes = 0);

 private:
  const Caller& caller_;
  size_t bytes_ = 0;
  size_t reserved_ = 0;
};

// Reserves what it would take to parse these bytes as a message of this type.
absl::Status ReserveForParsing(google::protobuf::io::ZeroCopyInputStream& bytes,
                               const google::protobuf::Descriptor& type,
                               const Caller& caller);

// Reads Protobuf's JSON mapping. Protobuf's own parser has no limit on depth,
// and takes hundreds of bytes for each number.
absl::Status ReadJson(absl::string_view json,
                      google::protobuf::Message& message, const Caller& caller);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_REQUEST_READER_H_
