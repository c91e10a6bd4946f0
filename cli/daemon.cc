#include "cli/daemon.h"

#include <csignal>
#include <future>

#include "nlohmann/json.hpp"
#include "spdlog/cfg/env.h"
#include "spdlog/pattern_formatter.h"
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

class QuotedMessage final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    out.append(
        nlohmann::json(std::string(entry.payload.begin(), entry.payload.end()))
            .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<QuotedMessage>();
  }
};

}  // namespace

void StartLogging(bool json) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<QuotedMessage>('*').set_pattern(
      json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%e%z","level":"%l","message":%*})"
           : "%Y-%m-%dT%H:%M:%S.%e%z %l %v");
  spdlog::set_formatter(std::move(formatter));
  spdlog::set_level(spdlog::level::info);
  spdlog::cfg::load_env_levels();
}

void HoldStopSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

absl::Status RunUntilSignal(
    const std::function<absl::Status(const std::stop_token&)>& work) {
  std::stop_source stop;
  std::future<absl::Status> result =
      std::async(std::launch::async, work, stop.get_token());
  const sigset_t signals = StopSignals();
  const timespec pause{0, 100'000'000};
  while (result.wait_for(std::chrono::seconds(0)) !=
         std::future_status::ready) {
    if (sigtimedwait(&signals, nullptr, &pause) <= 0) continue;
    spdlog::info("stopping");
    break;
  }
  stop.request_stop();
  return result.get();
}

Flag StoreFlag(std::string& store) {
  store = "bezmap.db";
  return {"--store", &store, "An SQLite file, or a postgresql:// URI",
          Flag::Need::kOptional, "BEZMAP_STORE"};
}

}  // namespace bezmap
