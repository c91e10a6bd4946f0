// Makes single gRPC calls from several threads, each with its own connection,
// and prints the calls per second and their 99th percentile in seconds.
// Usage: bezmap_load empty|query|submit ADDRESS SESSION THREADS SECONDS
//        bezmap_load serve
// The last is a server whose Query does nothing. It prints its port, and ends
// with its standard input.
#include <algorithm>
#include <chrono>
#include <future>
#include <iostream>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/synchronization/mutex.h"
#include "bezmap/v1/service.grpc.pb.h"
#include "core/base/random.h"
#include "grpcpp/grpcpp.h"
#include "proto/fields.h"

namespace bezmap {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Stub = v1::BezmapService::Stub;

constexpr int kObjectives = 3;
constexpr int kOutputs = 16;

class EmptyService final : public v1::BezmapService::Service {
  grpc::Status Query(grpc::ServerContext* /*context*/,
                     const v1::QueryRequest* /*request*/,
                     v1::QueryResponse* /*response*/) override {
    return grpc::Status::OK;
  }
};

void ServeNothing() {
  EmptyService service;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(),
                           &port);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 64);
  builder.RegisterService(&service);
  const auto server = builder.BuildAndStart();
  std::cout << port << '\n' << std::flush;
  std::cin.get();
  server->Shutdown();
}

grpc::Status Call(Stub& stub, const std::string& kind,
                  const std::string& session, Random& random) {
  grpc::ClientContext context;
  const Vector weight = random.OnSimplex(kObjectives);
  if (kind == "submit") {
    v1::SubmitSamplesRequest request;
    request.set_session(session);
    v1::Sample& sample = *request.add_samples();
    Assign(weight, sample.mutable_weight());
    for (int j = 0; j < kOutputs; ++j)
      sample.add_solution(std::sin(j * weight[0]) + weight[1]);
    v1::SubmitSamplesResponse response;
    return stub.SubmitSamples(&context, request, &response);
  }
  v1::QueryRequest request;
  if (kind == "query") {
    request.set_session(session);
    Assign(weight, request.mutable_weight());
  }
  v1::QueryResponse response;
  return stub.Query(&context, request, &response);
}

// The seconds of each call; none if one fails.
std::vector<double> CallUntil(Clock::time_point end, const std::string& kind,
                              const std::string& address,
                              const std::string& session) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  Stub stub(grpc::CreateCustomChannel(
      address, grpc::InsecureChannelCredentials(), arguments));
  // A sample that is sent twice would not be stored.
  Random random(std::random_device{}());
  std::vector<double> seconds;
  for (auto start = Clock::now(); start < end; start = Clock::now()) {
    if (const grpc::Status status = Call(stub, kind, session, random);
        !status.ok()) {
      std::cerr << status.error_message() << '\n';
      return {};
    }
    seconds.push_back(Seconds(Clock::now() - start).count());
  }
  return seconds;
}

int Main(const std::vector<std::string>& words) {
  // Some systems build Abseil with this check on, which slows every gRPC call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (words == std::vector<std::string>{"serve"}) {
    ServeNothing();
    return 0;
  }
  int threads = 0;
  int duration = 0;
  if (words.size() != 5 || !absl::SimpleAtoi(words[3], &threads) ||
      !absl::SimpleAtoi(words[4], &duration) || threads < 1) {
    return 2;
  }
  const auto end = Clock::now() + std::chrono::seconds(duration);
  std::vector<std::future<std::vector<double>>> callers(threads);
  for (auto& caller : callers)
    caller = std::async(std::launch::async, CallUntil, end, words[0], words[1],
                        words[2]);
  std::vector<double> all;
  for (auto& caller : callers) {
    const std::vector<double> seconds = caller.get();
    if (seconds.empty()) return 1;
    all.append_range(seconds);
  }
  std::ranges::sort(all);
  std::cout << static_cast<double>(all.size()) / duration << ' '
            << all[all.size() * 99 / 100] << '\n';
  return 0;
}

}  // namespace

}  // namespace bezmap

int main(int argc, char** argv) {
  return bezmap::Main({argv + 1, argv + argc});
}
