#ifndef BEZMAP_CLI_DAEMON_H_
#define BEZMAP_CLI_DAEMON_H_

#include <functional>
#include <thread>

namespace bezmap {

// Switches to logs with times, at the level of SPDLOG_LEVEL or else "info".
void StartLogging();

// Keeps SIGTERM and SIGINT for AwaitStopSignal. Call it before any thread
// starts, since threads inherit it.
void HoldStopSignals();

// Returns on one of those signals, or soon after `give_up` turns true.
void AwaitStopSignal(const std::function<bool()>& give_up);

}  // namespace bezmap

#endif  // BEZMAP_CLI_DAEMON_H_
