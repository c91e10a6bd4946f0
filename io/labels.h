#ifndef BEZMAP_IO_LABELS_H_
#define BEZMAP_IO_LABELS_H_

#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "proto/coding.h"

namespace bezmap {

// Gathers a column of labels. Numbers get one spelling, so "1" and "1.0" are
// one label.
class LabelCollector {
 public:
  void Add(const std::string& text);
  Labels Finish() && { return std::move(labels_); }

 private:
  Labels labels_;
  std::unordered_map<std::string, int> positions_;  // By any spelling seen.
};

// Labels with one key may be meant as one. They differ only in letter case or
// width, Unicode form, spaces, or a final period.
std::string SpellingKey(const std::string& label);

// The distinct labels in order: numbers by value, and then text in any letter
// case.
std::vector<std::string> SortedLevels(const Labels& labels);

}  // namespace bezmap

#endif  // BEZMAP_IO_LABELS_H_
