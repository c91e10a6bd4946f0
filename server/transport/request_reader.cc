#include "server/transport/request_reader.h"

#include <utility>

#include "core/base/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"

namespace bezmap {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr size_t kMaxParsedBytes = size_t{512} << 20U;
// So little is not worth reserving, and more is reserved in steps of it.
constexpr size_t kStepBytes = size_t{1} << 16U;
// With the allocator's share, and the copy that a growing list makes.
constexpr size_t kMessageBytes = 256;
constexpr size_t kStringBytes = 64;
constexpr size_t kNumberBytes = 16;

absl::Status Malformed() {
  return Invalid("the request is not a valid message");
}

// No type of a request contains itself, so the depth is bounded.
// NOLINTNEXTLINE(misc-no-recursion)
absl::Status Scan(CodedInputStream& input, const Descriptor& type,
                  ParsingCost& cost) {
  for (uint32_t tag = input.ReadTag(); tag != 0; tag = input.ReadTag()) {
    const FieldDescriptor* field =
        type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (Wire::GetTagWireType(tag) == Wire::WIRETYPE_START_GROUP ||
          !Wire::SkipField(&input, tag))
        return Malformed();
      BEZMAP_RETURN_IF_ERROR(cost.Add(field, 1));
      continue;
    }
    int size = 0;
    if (!input.ReadVarintSizeAsInt(&size) || size > kMaxMessageBytes)
      return Malformed();
    if (field != nullptr && field->message_type() != nullptr) {
      BEZMAP_RETURN_IF_ERROR(cost.Add(field, 1));
      const CodedInputStream::Limit outer = input.PushLimit(size);
      BEZMAP_RETURN_IF_ERROR(Scan(input, *field->message_type(), cost));
      input.PopLimit(outer);
      continue;
    }
    if (!input.Skip(size)) return Malformed();
    const bool packed = field != nullptr && field->is_packable();
    const size_t each = packed && field->type() == FieldDescriptor::TYPE_DOUBLE
                            ? sizeof(double)
                            : 1;
    BEZMAP_RETURN_IF_ERROR(packed ? cost.Add(field, size / each)
                                  : cost.Add(nullptr, 1, size));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ParsingCost::Add(const FieldDescriptor* field, size_t count,
                              size_t text_bytes) {
  size_t each = kStringBytes;
  if (field != nullptr && field->cpp_type() != FieldDescriptor::CPPTYPE_STRING)
    each = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE ? kMessageBytes
                                                                 : kNumberBytes;
  bytes_ += count * each + text_bytes;
  if (bytes_ < reserved_ + kStepBytes) return absl::OkStatus();
  if (bytes_ > kMaxParsedBytes)
    return Invalid(
        "the request has too many parts: it would take over 512 MiB to read; "
        "split it");
  return caller_.Reserve(bytes_ - std::exchange(reserved_, bytes_));
}

absl::Status ReserveForParsing(google::protobuf::io::ZeroCopyInputStream& bytes,
                               const Descriptor& type, const Caller& caller) {
  CodedInputStream input(&bytes);
  ParsingCost cost(caller);
  return Scan(input, type, cost);
}

}  // namespace bezmap
