#ifndef BEZMAP_SERVER_TRANSPORT_BUDGET_H_
#define BEZMAP_SERVER_TRANSPORT_BUDGET_H_

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"

namespace bezmap {

// The memory that calls in progress may hold together. Thread-safe.
class Budget {
 public:
  // One call's part, which is given back when it ends. Not thread-safe.
  class Claim {
   public:
    explicit Claim(Budget& budget) : budget_(budget) {}
    ~Claim();
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;

    // InvalidArgument if the call could never fit, and Unavailable if it would
    // once others have ended.
    absl::Status Grow(size_t bytes);

   private:
    Budget& budget_;
    size_t held_ = 0;
  };

  explicit Budget(size_t bytes) : size_(bytes) {}

  size_t size() const { return size_; }

 private:
  const size_t size_;
  std::atomic<size_t> held_ = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_BUDGET_H_
