#ifndef BEZMAP_PROTO_SESSION_NAME_H_
#define BEZMAP_PROTO_SESSION_NAME_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace bezmap {

// How a request names a session. NAME is whichever session has that name or
// alias now. NAME@UID is pinned to one, for work that takes several calls.
struct SessionName {
  std::string name;
  std::string uid;  // Empty unless it is pinned.

  static SessionName Parse(const std::string& text) {
    const size_t at = text.find('@');
    if (at == std::string::npos) return {text, ""};
    return {text.substr(0, at), text.substr(at + 1)};
  }

  // Aborted unless the session that has the name is the one that was meant.
  absl::Status Check(const std::string& found_uid) const {
    if (uid.empty() || uid == found_uid) return absl::OkStatus();
    return absl::AbortedError(absl::StrCat(
        "'", name,
        "' now means another session: the earlier one was deleted, or the "
        "alias has moved"));
  }
};

// NAME@UID, for a name that may be pinned already.
inline std::string Pinned(const std::string& name, const std::string& uid) {
  return absl::StrCat(SessionName::Parse(name).name, "@", uid);
}

}  // namespace bezmap

#endif  // BEZMAP_PROTO_SESSION_NAME_H_
