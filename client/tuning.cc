#include "client/tuning.h"

#include <thread>
#include <utility>

#include "client/training_data.h"
#include "core/base/status.h"
#include "proto/data.h"
#include "proto/fields.h"
#include "proto/problem.h"
#include "proto/session_name.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

// Enough for a server's machine to restart.
constexpr std::chrono::minutes kMaxAbsence{10};
constexpr std::chrono::milliseconds kRetryInterval{100};

void WarnOfConstantTarget(const Regression& regression, Index folds) {
  if (regression.HasConstantTarget(0)) {
    spdlog::warn(
        "the target is constant, so every model is its intercept alone");
    return;
  }
  for (int fold = 1; fold <= folds; ++fold) {
    if (!regression.HasConstantTarget(fold)) continue;
    spdlog::warn(
        "the target is constant outside one fold, so that fold's models are an "
        "intercept alone");
  }
}

}  // namespace

absl::StatusOr<TuningRequest> PrepareTuning(const std::string& name,
                                            const TuningOptions& options,
                                            Dataset data) {
  v1::CreateSessionRequest request;
  request.mutable_session()->set_name(name);
  v1::SessionSpec& spec = *request.mutable_session()->mutable_spec() =
      options.spec;
  v1::BuiltinProblem& problem = *spec.mutable_builtin();

  spec.set_data_version(DataVersion(data));
  BEZMAP_ASSIGN_OR_RETURN(*problem.mutable_penalties(),
                          DescribePenalties(options.penalties, problem));
  problem.set_stays_with_workers(!options.upload);

  std::string content = options.upload ? EncodeData(data) : "";
  BEZMAP_ASSIGN_OR_RETURN(const RegressionSpec solving,
                          ParseRegression(problem));
  BEZMAP_ASSIGN_OR_RETURN(auto regression,
                          Regression::Create(std::move(data), solving));
  using enum Regression::Detail;
  const Regression::Detail for_map =
      options.with_loss_model ? kWithLossModel : kForMap;
  SetSummary(regression->Summary(spec.skip_map() ? kForSelection : for_map),
             problem);
  WarnOfConstantTarget(*regression, problem.summary().fold_sizes_size());

  return TuningRequest{std::move(request), std::move(content),
                       std::move(regression)};
}

absl::StatusOr<Tuning> StartTuning(Api& api, const std::string& name,
                                   const std::string& data_path,
                                   TuningOptions options) {
  BEZMAP_ASSIGN_OR_RETURN(
      Dataset data, ReadTrainingData(data_path, options.columns, options.spec));
  BEZMAP_ASSIGN_OR_RETURN(TuningRequest prepared,
                          PrepareTuning(name, options, std::move(data)));
  auto& [request, content, regression] = prepared;
  absl::StatusOr<v1::Session> session = api.CreateSession(request, {});
  if (options.upload && absl::IsFailedPrecondition(session.status())) {
    BEZMAP_RETURN_IF_ERROR(api.UploadData(content, {}).status());
    session = api.CreateSession(request, {});
  }
  BEZMAP_RETURN_IF_ERROR(session.status());
  return Tuning{*std::move(session), std::move(regression)};
}

absl::StatusOr<v1::Session> AwaitFinish(Api& api, const std::string& name,
                                        const Sink<v1::SessionStatus>& report) {
  v1::WatchSessionRequest request;
  request.set_name(name);
  auto last_heard = std::chrono::steady_clock::now();
  for (bool was_there = true;; was_there = false) {
    absl::StatusOr<v1::Session> session = api.FindSession(request.name());
    if (session.ok()) {
      request.set_name(Pinned(name, session->uid()));
      was_there = true;
      const absl::Status watched = api.WatchSession(request, {}, report);
      session = watched.ok() ? api.FindSession(request.name()) : watched;
    }
    const auto now = std::chrono::steady_clock::now();
    if (was_there) last_heard = now;
    if (!absl::IsUnavailable(session.status()) ||
        now > last_heard + kMaxAbsence) {
      return session;
    }
    if (was_there)
      spdlog::warn("waiting: {}", std::string(session.status().message()));
    std::this_thread::sleep_for(kRetryInterval);
  }
}

}  // namespace bezmap
