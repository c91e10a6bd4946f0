#include "cli/daemon.h"

#include <csignal>
#include <ctime>

#include "spdlog/cfg/env.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

}  // namespace

void StartLogging() {
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %l %v");
  spdlog::set_level(spdlog::level::info);
  spdlog::cfg::load_env_levels();
}

void HoldStopSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void AwaitStopSignal(const std::function<bool()>& give_up) {
  const sigset_t signals = StopSignals();
  const timespec pause{0, 100'000'000};
  while (!give_up()) {
    if (sigtimedwait(&signals, nullptr, &pause) > 0) {
      spdlog::info("stopping");
      return;
    }
  }
}

}  // namespace bezmap
