#include "server/transport/json.h"

#include <google/protobuf/util/json_util.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/base/parallel.h"

namespace bezmap {
namespace {

// Enough to be worth a thread.
constexpr Index kValuesPerPart = 50'000;

void AppendValue(std::string* json, double value) {
  if (std::isfinite(value)) {
    std::array<char, 32> digits{};
    json->append(digits.data(),
                 std::to_chars(digits.begin(), digits.end(), value).ptr);
  } else if (std::isnan(value)) {
    json->append("\"NaN\"");
  } else {
    json->append(value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
  }
}

}  // namespace

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  std::string json;
  // It fails only for types that these messages do not have.
  static_cast<void>(
      google::protobuf::util::MessageToJsonString(message, &json, options));
  return json;
}

// Protobuf takes over a microsecond for each number.
std::string ToJson(v1::BatchQueryResponse table) {
  const auto values = std::move(*table.mutable_values());
  table.clear_values();
  std::vector<std::string> parts((values.size() + kValuesPerPart - 1) /
                                 kValuesPerPart);
  ParallelFor(values.size(), kValuesPerPart, [&](Index begin, Index end) {
    parts[begin / kValuesPerPart] = absl::StrJoin(
        values.data() + begin, values.data() + end, ",", AppendValue);
  });
  std::string json =
      ToJson(static_cast<const google::protobuf::Message&>(table));
  // Within a string the quotes would be escaped, so this is the field.
  constexpr std::string_view kField = R"("values":[)";
  return json.insert(json.find(kField) + kField.size(),
                     absl::StrJoin(parts, ","));
}

}  // namespace bezmap
