#ifndef BEZMAP_CLI_DAEMON_H_
#define BEZMAP_CLI_DAEMON_H_

#include <functional>
#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "cli/command.h"

namespace bezmap {

// Switches to logs with times, at the level of SPDLOG_LEVEL or else "info".
void StartLogging(bool json);

// Keeps SIGTERM and SIGINT for RunUntilSignal. Call it before any thread
// starts, since threads inherit it.
void HoldStopSignals();

// Runs `work` on a thread, and asks it to stop on one of those signals.
absl::Status RunUntilSignal(
    const std::function<absl::Status(const std::stop_token&)>& work);

// --store, with its default.
Flag StoreFlag(std::string& store);

}  // namespace bezmap

#endif  // BEZMAP_CLI_DAEMON_H_
