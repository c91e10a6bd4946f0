#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "core/base/status.h"
#include "google/protobuf/timestamp.pb.h"
#include "google/protobuf/util/time_util.h"
#include "nlohmann/json.hpp"
#include "server/transport/request_reader.h"

namespace bezmap {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// No request needs half of this.
constexpr size_t kMaxDepth = 32;

using Scalar = std::variant<bool, int64_t, uint64_t, double, std::string>;

// The mapping lets any number be written as a string.
template <typename Number>
std::optional<Number> NumberOf(const Scalar& scalar) {
  return std::visit(
      []<typename Given>(const Given& given) -> std::optional<Number> {
        Number number{};
        if constexpr (std::is_same_v<Given, bool>) {
          return std::nullopt;
        } else if constexpr (std::is_same_v<Given, std::string> &&
                             std::is_integral_v<Number>) {
          if (!absl::SimpleAtoi(given, &number)) return std::nullopt;
        } else if constexpr (std::is_same_v<Given, std::string>) {
          if (!absl::SimpleAtod(given, &number)) return std::nullopt;
        } else if constexpr (std::is_floating_point_v<Number>) {
          number = static_cast<Number>(given);
        } else if constexpr (std::is_integral_v<Given>) {
          if (!std::in_range<Number>(given)) return std::nullopt;
          number = static_cast<Number>(given);
        } else {
          // Larger ones are not exact.
          if (given != std::trunc(given) || std::abs(given) > 0x1p53 ||
              !std::in_range<Number>(static_cast<int64_t>(given)))
            return std::nullopt;
          number = static_cast<Number>(given);
        }
        return number;
      },
      scalar);
}

// False if the value does not suit the field.
bool Store(Scalar& scalar, const FieldDescriptor* field, Message* message) {
  using enum FieldDescriptor::CppType;
  const Reflection& reflection = *message->GetReflection();
  const auto put = [&]<typename Value>(
                       std::optional<Value> value,
                       std::type_identity_t<void (Reflection::*)(
                           Message*, const FieldDescriptor*, Value) const>
                           set,
                       decltype(set) add) {
    if (!value) return false;
    (reflection.*(field->is_repeated() ? add : set))(message, field,
                                                     *std::move(value));
    return true;
  };
  auto* const text = std::get_if<std::string>(&scalar);
  switch (field->cpp_type()) {
    case CPPTYPE_DOUBLE:
      return put(NumberOf<double>(scalar), &Reflection::SetDouble,
                 &Reflection::AddDouble);
    case CPPTYPE_INT32:
      return put(NumberOf<int32_t>(scalar), &Reflection::SetInt32,
                 &Reflection::AddInt32);
    case CPPTYPE_INT64:
      return put(NumberOf<int64_t>(scalar), &Reflection::SetInt64,
                 &Reflection::AddInt64);
    case CPPTYPE_UINT32:
      return put(NumberOf<uint32_t>(scalar), &Reflection::SetUInt32,
                 &Reflection::AddUInt32);
    case CPPTYPE_UINT64:
      return put(NumberOf<uint64_t>(scalar), &Reflection::SetUInt64,
                 &Reflection::AddUInt64);
    case CPPTYPE_BOOL: {
      bool truth =
          std::holds_alternative<bool>(scalar) && std::get<bool>(scalar);
      return (text != nullptr ? absl::SimpleAtob(*text, &truth)
                              : std::holds_alternative<bool>(scalar)) &&
             put(std::optional(truth), &Reflection::SetBool,
                 &Reflection::AddBool);
    }
    case CPPTYPE_ENUM: {
      const auto* named = text != nullptr
                              ? field->enum_type()->FindValueByName(*text)
                              : nullptr;
      return put(named != nullptr ? named->number() : NumberOf<int>(scalar),
                 &Reflection::SetEnumValue, &Reflection::AddEnumValue);
    }
    case CPPTYPE_STRING: {
      std::string bytes;
      if (text == nullptr) return false;
      if (field->type() != FieldDescriptor::TYPE_BYTES) {
        bytes = std::move(*text);
      } else if (!absl::Base64Unescape(*text, &bytes) &&
                 !absl::WebSafeBase64Unescape(*text, &bytes)) {
        return false;
      }
      return put(std::optional(std::move(bytes)), &Reflection::SetString,
                 &Reflection::AddString);
    }
    default: {
      google::protobuf::Timestamp time;
      if (text == nullptr ||
          field->message_type() != google::protobuf::Timestamp::descriptor() ||
          !google::protobuf::util::TimeUtil::FromString(*text, &time))
        return false;
      reflection.MutableMessage(message, field)->CopyFrom(time);
      return true;
    }
  }
}

// Takes the events of nlohmann's parser, whose names it must have.
// NOLINTBEGIN(readability-identifier-naming)
class Reader {
 public:
  Reader(Message& root, const Caller& caller) : root_(root), cost_(caller) {}

  const absl::Status& status() const { return status_; }

  bool null() {
    return (!places_.empty() && !places_.back().in_list) || Unsuited();
  }
  bool boolean(bool value) { return Take(value); }
  bool number_integer(int64_t value) { return Take(value); }
  bool number_unsigned(uint64_t value) { return Take(value); }
  bool number_float(double value, const std::string& /*text*/) {
    return Take(value);
  }
  bool string(std::string& value) {
    return Keep(cost_.Add(nullptr, 0, 2 * value.size())) &&
           Take(std::move(value));
  }
  bool binary(nlohmann::json::binary_t& /*value*/) { return Unsuited(); }

  bool start_object(size_t /*size*/) {
    if (places_.empty()) return Enter({&root_});
    const Place& place = places_.back();
    if (place.field->message_type() == nullptr) return Unsuited();
    if (place.field->is_map())
      return Enter({.message = place.message, .map = place.field});
    const Reflection& reflection = *place.message->GetReflection();
    return Count(place) &&
           Enter({place.field->is_repeated()
                      ? reflection.AddMessage(place.message, place.field)
                      : reflection.MutableMessage(place.message, place.field)});
  }

  bool key(std::string& name) {
    Place& place = places_.back();
    if (place.map != nullptr) {
      if (place.owner == nullptr) place.owner = place.message;
      if (!Keep(cost_.Add(place.map, 1, name.size()))) return false;
      place.message =
          place.owner->GetReflection()->AddMessage(place.owner, place.map);
      place.field = place.map->message_type()->map_value();
      Scalar own = std::move(name);
      return Store(own, place.map->message_type()->map_key(), place.message) ||
             Unsuited();
    }
    const google::protobuf::Descriptor& type = *place.message->GetDescriptor();
    place.field = type.FindFieldByName(name);
    if (place.field == nullptr)
      place.field = type.FindFieldByCamelcaseName(name);
    return place.field != nullptr ||
           Fail("there is no field '", name, "' in ", std::string(type.name()));
  }

  bool start_array(size_t /*size*/) {
    if (places_.empty() || !places_.back().field->is_repeated() ||
        places_.back().field->is_map())
      return Unsuited();
    return Enter({.message = places_.back().message,
                  .field = places_.back().field,
                  .in_list = true});
  }

  bool end_object() { return end_array(); }
  bool end_array() {
    places_.pop_back();
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) {
    const absl::string_view cause = error.what();
    return Fail(cause.substr(cause.find(' ') + 1));
  }

 private:
  struct Place {
    Message* message;
    const FieldDescriptor* field = nullptr;  // That takes the next value.
    bool in_list = false;
    // Within a map, `message` is the latest entry of this field of `owner`.
    const FieldDescriptor* map = nullptr;
    Message* owner = nullptr;
  };

  bool Keep(absl::Status status) {
    if (status.ok()) return true;
    status_ = std::move(status);
    return false;
  }

  bool Fail(const auto&... parts) {
    return Keep(Invalid("the body is not a ", std::string(root_.GetTypeName()),
                        ": ", parts...));
  }

  bool Unsuited() {
    return places_.empty()
               ? Fail("it is not an object")
               : Fail("the field '", std::string(places_.back().field->name()),
                      "' has an invalid value");
  }

  bool Enter(const Place& place) {
    places_.push_back(place);
    return places_.size() <= kMaxDepth ||
           Fail("it is nested more than ", kMaxDepth, " deep");
  }

  bool Count(const Place& place) {
    if (const auto* choice = place.field->real_containing_oneof();
        choice != nullptr &&
        place.message->GetReflection()->HasOneof(*place.message, choice))
      return Fail("only one field of '", std::string(choice->name()),
                  "' may be set");
    return Keep(cost_.Add(place.field, 1));
  }

  bool Take(Scalar value) {
    if (places_.empty()) return Unsuited();
    const Place& place = places_.back();
    return Count(place) &&
           (Store(value, place.field, place.message) || Unsuited());
  }

  Message& root_;
  ParsingCost cost_;
  std::vector<Place> places_;
  absl::Status status_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

absl::Status ReadJson(absl::string_view json, Message& message,
                      const Caller& caller) {
  Reader reader(message, caller);
  nlohmann::json::sax_parse(json.begin(), json.end(), &reader);
  return reader.status();
}

}  // namespace bezmap
