#ifndef BEZMAP_IO_HEADER_H_
#define BEZMAP_IO_HEADER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/csv.h"

namespace bezmap {

// The top of a table: its column names, and where its rows begin.
struct Header {
  // Empty for a column with no name. Without a header row, "1", "2", ...
  std::vector<std::string> names;
  bool present = false;
  bool counts_up = false;  // As 0,1,2 does, which could also be data.
  size_t body_offset = 0;
  int64_t lines = 0;  // Before the body.
};

// What is known of a table's columns before it is read.
struct ExpectedNames {
  std::string target;
  // If there are any, the table needs these and may lack the target.
  std::vector<std::string> inputs;
};

// Finds the header row, if there is one, under any title rows. A row with a
// number in it is taken for data unless it holds the names that are expected.
absl::StatusOr<Header> FindHeader(const CsvText& text,
                                  const ExpectedNames& expected = {});

}  // namespace bezmap

#endif  // BEZMAP_IO_HEADER_H_
