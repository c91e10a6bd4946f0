#include "cli/source.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "cli/map_files.h"
#include "client/client.h"
#include "client/number.h"
#include "core/base/status.h"
#include "core/map/columns.h"
#include "proto/answers.h"
#include "proto/fields.h"
#include "spdlog/spdlog.h"

namespace bezmap {

std::string Token() {
  const char* token = secure_getenv("BEZMAP_TOKEN");
  return token == nullptr ? "" : std::string(absl::StripAsciiWhitespace(token));
}

std::vector<Flag> RemoteFlags::Required(Flag::Need session_need,
                                        std::vector<Flag> more) {
  server = kDefaultAddress;
  more.insert(more.begin(),
              {{"--server", &server, "The server's HOST:PORT"},
               {"--session", &session, "The session's name", session_need}});
  return more;
}

std::vector<Flag> RemoteFlags::Optional(std::vector<Flag> more) {
  more.push_back({"--server", &server,
                  "The server's HOST:PORT (default 127.0.0.1:50051)"});
  more.push_back({"--session", &session, "Use this session on the server"});
  return more;
}

absl::StatusOr<std::unique_ptr<Source>> Source::Open(
    const RemoteFlags& remote) {
  if (!remote.server.empty() && remote.session.empty()) {
    return Invalid("--server needs --session");
  }
  auto source = std::make_unique<Source>();
  if (remote.session.empty()) {
    auto service = std::make_unique<Service>(std::make_unique<NoStore>());
    source->service_ = service.get();
    source->api_ = std::move(service);
    source->name_ = "local";
  } else {
    BEZMAP_ASSIGN_OR_RETURN(source->api_, Connect(remote.address(), Token()));
    source->name_ = remote.session;
  }
  return source;
}

absl::StatusOr<std::unique_ptr<Source>> Source::OpenMap(
    const std::string& file, const RemoteFlags& remote) {
  if (file.empty() == remote.session.empty()) {
    return Invalid("give either a map file or --session");
  }
  BEZMAP_ASSIGN_OR_RETURN(std::unique_ptr<Source> source, Open(remote));
  if (source->is_local()) {
    BEZMAP_ASSIGN_OR_RETURN(const std::string content, LoadMap(file));
    BEZMAP_RETURN_IF_ERROR(
        At(source->service_->Import(source->name_, content), file));
  }
  BEZMAP_ASSIGN_OR_RETURN(const v1::Session session,
                          source->api_->FindSession(source->name_));
  BEZMAP_ASSIGN_OR_RETURN(source->spec_, ParseSpec(session.spec()));
  return source;
}

Source::~Source() {
  stop_workers_.request_stop();
  if (is_local()) service_->Stop();
}

void Source::StartWorkers(std::shared_ptr<const Regression> regression) {
  workers_ =
      std::async(std::launch::async, [this, shared = std::move(regression)] {
        return RunWorker(
            *api_, {.session = name_},
            [&](const v1::Session& /*session*/) { return shared; },
            stop_workers_.get_token());
      });
}

absl::Status Source::StartWorkers(const std::string& data_path) {
  BEZMAP_ASSIGN_OR_RETURN(v1::Session session, api_->FindSession(name_));
  if (!session.spec().has_builtin()) {
    return Invalid(
        "--data is of no use here: only your own workers can solve "
        "a custom problem");
  }
  BEZMAP_ASSIGN_OR_RETURN(auto regression,
                          SolverFromData(*api_, data_path)(session));
  StartWorkers(std::move(regression));
  while (workers_.wait_for(std::chrono::microseconds(200)) !=
         std::future_status::ready) {
    BEZMAP_ASSIGN_OR_RETURN(session, api_->FindSession(name_));
    if (session.status().workers() > 0) return absl::OkStatus();
  }
  return workers_.get();
}

absl::StatusOr<std::string> Source::Download() {
  v1::ExportMapRequest request;
  request.set_session(name_);
  std::string content;
  BEZMAP_RETURN_IF_ERROR(api_->ExportMap(request, AppendTo(content)));
  return content;
}

absl::Status QueryInBatches(
    Source& source, const Problem& problem, const Matrix& weights, bool exact,
    const std::function<void(const v1::BatchQueryResponse&)>& visit) {
  constexpr Index kBatchValues = 1'000'000;
  v1::BatchQueryRequest request;
  request.set_session(source.name());
  request.set_exact(exact);
  const Index batch =
      std::clamp<Index>(kBatchValues / MaxColumns(problem), 1,
                        exact ? kMaxExactWeights : kBatchValues);
  double far = 0;
  for (Index first = 0; first < weights.rows(); first += batch) {
    const Index rows = std::min(batch, weights.rows() - first);
    Assign(weights.middleRows(first, rows), request.mutable_weights());
    BEZMAP_ASSIGN_OR_RETURN(const v1::BatchQueryResponse table,
                            source.api().BatchQuery(request, {}));
    if (*table.columns().rbegin() == "far") {
      far += Eigen::Map<const Matrix>(table.values().data(), rows,
                                      table.columns_size())
                 .rightCols(1)
                 .sum();
    }
    visit(table);
  }
  if (far > 0)
    spdlog::warn("{} of {} answers are far from any sample", far,
                 weights.rows());
  return absl::OkStatus();
}

absl::Status ParseWeightFlag(const std::string& text,
                             v1::QueryRequest& request) {
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    const std::optional<Number> number =
        ParseNumber(std::string(absl::StripAsciiWhitespace(part)));
    if (!number)
      return Invalid("--weight: '", part, "' is not a finite number");
    request.add_weight(number->value);
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Answer> SelectModel(Source& source, const std::string& rule,
                                       std::optional<double> alpha) {
  const auto* known = std::ranges::find_if(kRules, [&](Rule each) {
    return absl::EqualsIgnoreCase(rule, RuleName(each));
  });
  if (known == kRules.end()) {
    return Invalid("--rule is '", rule, "' but must be min, 1se or aicc");
  }
  v1::SelectModelRequest request;
  request.set_session(source.name());
  request.set_rule(ToProto(*known));
  if (alpha) request.set_alpha(*alpha);
  BEZMAP_ASSIGN_OR_RETURN(const v1::QueryResponse response,
                          source.api().SelectModel(request, {}));
  if (!response.answer().exact()) {
    spdlog::warn(
        "this model is read off the map, not solved; a worker or "
        "`select --data` would settle it");
  }
  return response.answer();
}

}  // namespace bezmap
