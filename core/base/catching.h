#ifndef BEZMAP_CORE_BASE_CATCHING_H_
#define BEZMAP_CORE_BASE_CATCHING_H_

#include <exception>
#include <new>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace bezmap {

// Calls a function that returns a Status or a StatusOr, and turns an exception
// into such a result. Every thread and every call begins with this.
template <typename Function>
std::invoke_result_t<Function> Catching(Function function) {
  try {
    return function();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("failed: ", error.what()));
  }
}

}  // namespace bezmap

#endif  // BEZMAP_CORE_BASE_CATCHING_H_
