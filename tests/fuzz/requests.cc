// Every call's validation. The first byte picks the call, and the rest is its
// request, as Protobuf or as JSON, or else all that an HTTP client sends.
#include <google/protobuf/text_format.h>
#include <netinet/in.h>
#include <unistd.h>

#include "client/worker.h"
#include "server/calls/service.h"
#include "server/transport/http_routes.h"
#include "server/transport/json.h"
#include "server/transport/listener.h"
#include "server/transport/request_reader.h"
#include "spdlog/spdlog.h"
#include "tests/fuzz/seeds.h"
#include "tests/support.h"

namespace bezmap {
namespace {

// With a finished built-in session "b", and a custom one, "c".
class Fixture {
 public:
  Fixture() {
    spdlog::set_level(spdlog::level::off);
    Create("b", builtin_.spec.message);
    RunWorker(service_, {"b", 1, true},
              [&](const v1::Session&) { return builtin_.regression; }, {})
        .IgnoreError();
    service_
        .ExportMap(Parse<v1::ExportMapRequest>("session: 'b'"), {},
                   AppendTo(map_file_))
        .IgnoreError();
    Reset();
  }

  template <typename Request>
  static Request Parse(const std::string& text) {
    Request request;
    google::protobuf::TextFormat::ParseFromString(text, &request);
    return request;
  }

  void Call(uint8_t choice, const std::string& body) {
    if (choice % 32 == kOverHttp) SendToPort(body);
    // It has time for one look, and none to wait.
    int looks = 0;
    const Caller caller{[&] {
      return ++looks > 2 ? absl::CancelledError("") : absl::OkStatus();
    }};
    uint8_t number = 0;
#define BEZMAP_FUZZ_CALL(Method, Response)                              \
  if (v1::Method##Request request; number++ == choice % 32) {           \
    if (CanParse(body, request))                                        \
      service_.Method(request, caller).IgnoreError();                   \
    const HttpRequest http{                                             \
        "POST", "/v1/" #Method, "localhost", "",    "application/json", \
        "",     true,           false,       caller};                   \
    if (!AnswerFromHeaders(gate_, "", http))                            \
      Route(service_, gate_, http, body);                               \
  }
    BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_FUZZ_CALL)
#undef BEZMAP_FUZZ_CALL
    if (Sessions() != sessions_) Reset();
  }

  std::vector<std::string> Seeds() const {
    const std::multimap<std::string, std::string> texts = {
        {"CreateSession", "session {name: 'n' spec {" +
                              builtin_.spec.message.DebugString() + "}}"},
        {"CreateSession",
         "session {name: 'n' spec {max_samples: 30 custom {objectives: ['a', "
         "'b'] outputs: 'x' "
         "fit {degree: 2 design: DESIGN_SOBOL}}}}"},
        {"GetSession", "name: 'b'"},
        {"UpdateSession",
         "name: 'c' paused: true tolerance: 0.001 max_samples: 6000"},
        {"LeaseTasks", "session: 'c' worker: 'w' max_tasks: 3"},
        {"FailTasks", "session: 'c' worker: 'w' task_ids: 'task:1:1'"},
        {"SubmitSamples",
         "session: 'c' await_refit: true samples {weight: [1, 0, 0] solution: "
         "[1, 2]} samples "
         "{weight: [0, 1, 0] solution: [1, 3] fold_losses: [1, 2]} samples "
         "{weight: [0, 0, 1] solution: [0, 1]}"},
        {"ListSamples", "session: 'b' page_size: 2"},
        {"Query", "session: 'b' lambda: 0.1 alpha: 0.5"},
        {"BatchQuery", "session: 'b' weights: [0.5, 0.25, 0.25]"},
        {"SelectModel", "session: 'b' rule: RULE_MIN alpha: 0.5"},
        {"FindTradeOff",
         "session: 'b' minimize: 'cv_mean' bounds {column: 'nonzero' most: 2} "
         "face: ['loss', 'l1']"},
        {"Predict",
         "session: 'b' columns {name: 'x0' numbers: 1} columns {name: 'x1' "
         "numbers: 1} columns {name: 'x2' numbers: 1}"},
        {"GetView",
         "session: 'b' resolution: 4 face: ['loss', 'l2'] rest: [0, 0.1, 0]"}};
    std::vector<std::string> seeds;
    char number = 0;
#define BEZMAP_SEED_CALL(Method, Response)                                 \
  for (const auto& [name, text] : texts) {                                 \
    if (name != #Method) continue;                                         \
    seeds.push_back(number +                                               \
                    Parse<v1::Method##Request>(text).SerializeAsString()); \
    seeds.push_back(number + ToJson(Parse<v1::Method##Request>(text)));    \
  }                                                                        \
  ++number;
    BEZMAP_FOR_EACH_UNARY_CALL(BEZMAP_SEED_CALL)
#undef BEZMAP_SEED_CALL
    const std::string head =
        "POST /v1/Query HTTP/1.1\r\nHost: localhost\r\nContent-Type: "
        "application/json\r\n";
    for (const std::string& text :
         {head + "Content-Length: 26\r\n\r\n"
                 R"({"session":"b","lambda":1})",
          head + "Transfer-Encoding: chunked\r\nExpect: "
                 "100-continue\r\n\r\n2\r\n{}\r\n0\r\n\r\n",
          std::string(
              "GET /healthz?a=%20 HTTP/1.1\r\nCookie: a=b\r\n\r\nHEAD / "
              "HTTP/1.0\r\nHost: [::1]\r\n\r\n")})
      seeds.push_back(kOverHttp + text);
    return seeds;
  }

 private:
  static constexpr char kOverHttp = 31;

  static bool CanParse(const std::string& body,
                       google::protobuf::Message& request) {
    google::protobuf::io::ArrayInputStream bytes(body.data(),
                                                 static_cast<int>(body.size()));
    return ReserveForParsing(bytes, *request.GetDescriptor(), {}).ok() &&
           request.ParseFromString(body);
  }

  void SendToPort(const std::string& bytes) const {
    const sockaddr_in address{
        AF_INET, htons(http_->endpoint().port), {htonl(INADDR_LOOPBACK)}};
    const int own = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(own, reinterpret_cast<const sockaddr*>(&address),
                sizeof address) != 0)
      std::abort();
    send(own, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    shutdown(own, SHUT_WR);
    for (std::array<char, 4096> answer{};
         read(own, answer.data(), answer.size()) > 0;) {
    }
    close(own);
  }

  // Most inputs leave this as it is, and so need no reset.
  std::string Sessions() {
    std::string all;
    for (const auto listed = store_->List({.most = 100});
         const SessionEntry& entry : *listed)
      absl::StrAppend(&all, entry.uid, entry.ledger.SerializeAsString());
    return all;
  }

  void Reset() {
    for (const auto listed = store_->ListAliases({.most = 100});
         const v1::Alias& alias : *listed)
      store_->DeleteAlias(alias.name()).IgnoreError();
    for (const auto listed = store_->List({.most = 100});
         const SessionEntry& entry : *listed) {
      v1::DeleteSessionRequest deletion;
      deletion.set_name(entry.name);
      if (entry.name != "b") service_.DeleteSession(deletion, {}).IgnoreError();
    }
    if (!store_->Find("b").ok())
      service_.ImportMap("b", map_file_, {}).IgnoreError();
    Create("c", CustomSession(3, 2));
    sessions_ = Sessions();
  }

  void Create(const std::string& name, const v1::SessionSpec& spec) {
    v1::CreateSessionRequest request;
    request.mutable_session()->set_name(name);
    *request.mutable_session()->mutable_spec() = spec;
    service_.CreateSession(request, {}).IgnoreError();
  }

  Builtin builtin_ = MakeBuiltin(PlantedData(20, 3, 1));
  Store* store_ = MakeMemoryStore().release();
  Service service_{std::unique_ptr<Store>(store_)};
  Gate gate_{{}, service_.metrics()};
  std::unique_ptr<Listener> http_ =
      ListenHttp(service_, gate_, {"127.0.0.1"}, {}, "page").value();
  std::string map_file_;
  std::string sessions_;
};

Fixture& TheFixture() {
  static Fixture fixture;
  return fixture;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const google::protobuf::LogSilencer quiet;
  if (size > 0)
    TheFixture().Call(data[0],
                      {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t most, unsigned random) {
  static const std::vector<std::string> kSeeds = TheFixture().Seeds();
  return MutateOrSeed(kSeeds, data, size, most, random);
}

}  // namespace bezmap
