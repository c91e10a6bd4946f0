#ifndef BEZMAP_SERVER_CALLS_MAP_TRANSFER_H_
#define BEZMAP_SERVER_CALLS_MAP_TRANSFER_H_

#include <string>
#include <utility>

#include "server/session/session.h"

namespace bezmap {

// The bytes of a map file. They hold nothing that differs between two runs of
// one spec, such as the session's name.
absl::StatusOr<std::string> ExportMapFile(Session& session);

// The finished session that a map file describes, without its samples or data.
absl::StatusOr<std::pair<Spec, State>> ImportMapFile(absl::string_view content);

// Whether the session was made of the map file that gave these.
bool IsImportOf(const Session& session, const Spec& spec, const State& state);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_CALLS_MAP_TRANSFER_H_
