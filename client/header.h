#ifndef BEZMAP_CLIENT_HEADER_H_
#define BEZMAP_CLIENT_HEADER_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/csv.h"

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

// Looks names up as people type them: exactly or, failing that, in any letter
// case and with stray spaces.
class NameIndex {
 public:
  explicit NameIndex(const std::vector<std::string>& names);

  // Empty if no name matches, or several do.
  std::optional<int> Find(const std::string& name) const;

 private:
  std::map<std::string, int> exact_;
  std::map<std::string, std::optional<int>> loose_;
};

}  // namespace bezmap

#endif  // BEZMAP_CLIENT_HEADER_H_
