#include "client/tuning.h"

#include <utility>

#include "client/constant_columns.h"
#include "client/persist.h"
#include "client/training_data.h"
#include "core/base/status.h"
#include "proto/data.h"
#include "proto/fields.h"
#include "proto/problem.h"
#include "proto/session_name.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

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

  PenaltyOptions penalties = options.penalties;
  BEZMAP_RETURN_IF_ERROR(RestorePenalizedColumns(
      penalties, options.columns.excluded, problem, data));
  spec.set_data_version(DataVersion(data));
  BEZMAP_ASSIGN_OR_RETURN(*problem.mutable_penalties(),
                          DescribePenalties(penalties, problem));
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
  BEZMAP_RETURN_IF_ERROR(OmitConstantColumns(
      options.penalties, *options.spec.mutable_builtin(), data));
  BEZMAP_ASSIGN_OR_RETURN(TuningRequest prepared,
                          PrepareTuning(name, options, std::move(data)));
  const auto create = [&] { return api.CreateSession(prepared.creation, {}); };
  // A server that was never there is most likely a wrong address.
  absl::StatusOr<v1::Session> session = create();
  if (options.upload && absl::IsFailedPrecondition(session.status())) {
    BEZMAP_RETURN_IF_ERROR(Persist([&](bool& /*heard*/) {
                             return api.UploadData(prepared.upload, {});
                           }).status());
    session = Persist([&](bool& /*heard*/) { return create(); });
  }
  BEZMAP_RETURN_IF_ERROR(session.status());
  return Tuning{*std::move(session), std::move(prepared.regression)};
}

absl::StatusOr<v1::Session> AwaitFinish(Api& api, const std::string& name,
                                        const Sink<v1::SessionStatus>& report) {
  v1::WatchSessionRequest request;
  request.set_name(name);
  return Persist([&](bool& heard) -> absl::StatusOr<v1::Session> {
    BEZMAP_ASSIGN_OR_RETURN(v1::Session session,
                            api.FindSession(request.name()));
    request.set_name(Pinned(name, session.uid()));
    // Also where the server has no room for one more watcher.
    if (session.status().phase() == v1::PHASE_FINISHED) {
      report(session.status());
      return session;
    }
    BEZMAP_RETURN_IF_ERROR(
        api.WatchSession(request, {}, [&](const v1::SessionStatus& status) {
          heard = true;
          return report(status);
        }));
    return api.FindSession(request.name());
  });
}

}  // namespace bezmap
