#ifndef BEZMAP_SERVER_SQLITE_STORE_H_
#define BEZMAP_SERVER_SQLITE_STORE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/store.h"

namespace bezmap {

// Opens the store in one SQLite file, creating it if need be, and holds it
// against other processes. Writes that arrive together share one sync to disk.
//
// FailedPrecondition, with the file untouched: it is in use, is some other kind
// of file, or has a newer format.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::string& path);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_SQLITE_STORE_H_
