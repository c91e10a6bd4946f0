#ifndef BEZMAP_SERVER_STORE_SHELF_H_
#define BEZMAP_SERVER_STORE_SHELF_H_

#include <sys/types.h>

#include <cstdint>
#include <memory>

#include "core/problem/sample.h"
#include "server/store/spool.h"

namespace bezmap {

// Moves the solutions and gradients of one session's samples to a temporary
// file, once they have taken kBytesInMemory. The file goes with the last sample
// that is in it. Not thread-safe.
class Shelf {
 public:
  // Most sessions stay below this, and never touch a disk.
  static constexpr int64_t kBytesInMemory = 8'000'000;

  // What to hold in place of a sample that has a gradient. That is the sample
  // itself if there is room for it in memory, or none in the temporary folder.
  std::shared_ptr<const Sample> Put(std::shared_ptr<const Sample> sample);

 private:
  int64_t bytes_ = 0;  // Of all the samples so far.
  std::shared_ptr<Spool> spool_;
  // The process that spool_ is for. A child of fork must not append to its
  // parent's file.
  pid_t owner_ = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_SHELF_H_
