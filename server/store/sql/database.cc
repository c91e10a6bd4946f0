#include "server/store/sql/database.h"

#include "absl/cleanup/cleanup.h"
#include "core/base/status.h"

namespace bezmap {

// A damaged file may hold anything in any column.
int64_t Connection::Row::Integer(size_t column) const {
  const auto* integer = std::get_if<int64_t>(&values[column]);
  return integer != nullptr ? *integer : 0;
}

absl::string_view Connection::Row::Bytes(size_t column) const {
  const auto* bytes = std::get_if<absl::string_view>(&values[column]);
  return bytes != nullptr ? *bytes : "";
}

absl::StatusOr<int64_t> Connection::Integer(
    const std::string& sql, std::initializer_list<Value> values) {
  int64_t value = 0;
  BEZMAP_RETURN_IF_ERROR(
      Run(sql, values, [&](const Row& row) { value = row.Integer(0); }));
  return value;
}

absl::Status Connection::Transact(Mode mode,
                                  const std::function<absl::Status()>& body) {
  // If this fails too, the connection is not reusable, and closing it rolls
  // back.
  absl::Cleanup roll_back = [&] { Run("ROLLBACK").IgnoreError(); };
  BEZMAP_RETURN_IF_ERROR(Begin(mode));
  BEZMAP_RETURN_IF_ERROR(body());
  BEZMAP_RETURN_IF_ERROR(Run("COMMIT"));
  std::move(roll_back).Cancel();
  return absl::OkStatus();
}

}  // namespace bezmap
