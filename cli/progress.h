#ifndef BEZMAP_CLI_PROGRESS_H_
#define BEZMAP_CLI_PROGRESS_H_

#include <functional>
#include <string>
#include <thread>

#include "core/base/mutex.h"

namespace bezmap {

// Tells on standard error how a long run is going: on a terminal in one line
// that is rewritten, and elsewhere in a line every ten seconds. Thread-safe.
class ProgressLine {
 public:
  explicit ProgressLine(std::string text);
  ~ProgressLine();

  void Show(const std::string& text);
  // Has the first SIGINT or SIGTERM call `stop`. A second ends the process.
  void OnInterrupt(std::function<void()> stop);

 private:
  void Run(const std::stop_token& stop);

  const bool terminal_;
  Mutex mutex_;
  std::string text_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> on_interrupt_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace bezmap

#endif  // BEZMAP_CLI_PROGRESS_H_
