#include "cli/progress.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <iostream>
#include <utility>

namespace bezmap {
namespace {

constexpr std::chrono::seconds kLineInterval{10};
constexpr std::chrono::milliseconds kSignalInterval{50};

std::atomic<bool> interrupted = false;

void HandleStopSignals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_RESETHAND | unsigned{SA_RESTART});
  for (const int number : {SIGINT, SIGTERM})
    sigaction(number, &action, nullptr);
}

}  // namespace

ProgressLine::ProgressLine(std::string text)
    : terminal_(isatty(STDERR_FILENO) != 0),
      text_(std::move(text)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

ProgressLine::~ProgressLine() {
  HandleStopSignals(SIG_DFL);
  Show("");
}

void ProgressLine::Show(const std::string& text) {
  const MutexLock lock(mutex_);
  if (!text.empty()) text_ = text;
  if (terminal_) std::cerr << "\r\x1B[K" << text << std::flush;
}

void ProgressLine::OnInterrupt(std::function<void()> stop) {
  const MutexLock lock(mutex_);
  on_interrupt_ = std::move(stop);
  HandleStopSignals([](int /*number*/) { interrupted = true; });
}

void ProgressLine::Run(const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  std::condition_variable_any never;
  MutexLock lock(mutex_);
  for (auto due = kLineInterval; !stop.stop_requested();) {
    never.wait_for(lock, stop, kSignalInterval, [] { return false; });
    if (interrupted.exchange(false)) on_interrupt_();
    if (std::chrono::steady_clock::now() < start + due) continue;
    std::cerr << (terminal_ ? "\r\x1B[K" : "bezmap: ") << text_ << " ("
              << due.count() << (terminal_ ? " s)" : " s)\n") << std::flush;
    due += kLineInterval;
  }
}

}  // namespace bezmap
