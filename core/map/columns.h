#ifndef BEZMAP_CORE_MAP_COLUMNS_H_
#define BEZMAP_CORE_MAP_COLUMNS_H_

#include <string>
#include <vector>

#include "core/map/map.h"

// Answers as rows of named numbers. What is undefined is NaN; flags are 0 or 1.

namespace bezmap {

struct ColumnLayout {
  const Problem& problem;
  Channels channels;
  bool has_far = false;

  std::vector<std::string> Names() const;
  // Where the solution's entries begin.
  Index FirstOutput() const;
  // Writes a number for each name.
  void Write(const Answer& answer, double* row) const;
};

// The layout of this map's answers. It must not outlive the map.
ColumnLayout LayoutOf(const Map& map);

// At least as many columns as any layout of this problem has.
Index MaxColumns(const Problem& problem);

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_COLUMNS_H_
