#ifndef BEZMAP_SERVER_STORE_SQL_SCHEMA_H_
#define BEZMAP_SERVER_STORE_SQL_SCHEMA_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/sql/pool.h"

namespace bezmap {

// The database at a store's address, with its tables made or brought up to
// date. Without `own` it is only fit to be copied, and a server may be using
// it.
absl::StatusOr<std::unique_ptr<Pool>> OpenTables(const std::string& address,
                                                 bool own);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_SQL_SCHEMA_H_
