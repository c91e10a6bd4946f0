#ifndef BEZMAP_CORE_BASE_STATUS_H_
#define BEZMAP_CORE_BASE_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define BEZMAP_RETURN_IF_ERROR(expression)                              \
  do {                                                                  \
    if (absl::Status bezmap_status = (expression); !bezmap_status.ok()) \
      return bezmap_status;                                             \
  } while (false)

#define BEZMAP_JOIN_EXPANDED(a, b) a##b
#define BEZMAP_JOIN(a, b) BEZMAP_JOIN_EXPANDED(a, b)

// `target` may be a declaration, so it cannot be put in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define BEZMAP_ASSIGN_OR_RETURN(target, expression)          \
  auto BEZMAP_JOIN(bezmap_result_, __LINE__) = (expression); \
  if (!BEZMAP_JOIN(bezmap_result_, __LINE__).ok())           \
    return BEZMAP_JOIN(bezmap_result_, __LINE__).status();   \
  target = *std::move(BEZMAP_JOIN(bezmap_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace bezmap {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status NotReady(const Parts&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status NotFound(const Parts&... parts) {
  return absl::NotFoundError(absl::StrCat(parts...));
}

// Puts the place of a failure before its cause. Success passes through.
template <typename... Parts>
absl::Status At(const absl::Status& status, const Parts&... place) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(place..., ": ", status.message())};
}

template <typename T, typename... Parts>
absl::StatusOr<T> At(absl::StatusOr<T> result, const Parts&... place) {
  if (result.ok()) return result;
  return At(result.status(), place...);
}

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_STATUS_H_
