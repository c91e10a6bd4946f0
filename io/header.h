#ifndef BEZMAP_IO_HEADER_H_
#define BEZMAP_IO_HEADER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/names.h"
#include "io/csv.h"

namespace bezmap {

// The top of a table: its column names, and where its rows begin.
struct Header {
  // Empty for a column with no name. Without a header row, "1", "2", ...
  std::vector<std::string> names;
  bool present = false;
  size_t body_offset = 0;
  int64_t lines = 0;  // Before the body.
};

// Finds the header row, if there is one, under any title rows. `expected` is a
// name that it should hold, or empty. A row with a number in it is taken for
// data unless it holds that name.
absl::StatusOr<Header> FindHeader(const CsvText& text,
                                  const std::string& expected);

}  // namespace bezmap

#endif  // BEZMAP_IO_HEADER_H_
