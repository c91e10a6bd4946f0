#include "client/tuning.h"

#include <thread>
#include <utility>

#include "client/groups.h"
#include "client/training_data.h"
#include "core/base/status.h"
#include "proto/data.h"
#include "proto/fields.h"
#include "proto/spec.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

constexpr std::chrono::minutes kMaxAbsence{10};

absl::StatusOr<v1::Penalties> DescribePenalties(
    const TuningOptions& options, const std::vector<std::string>& features) {
  Groups groups;
  if (!options.groups_path.empty()) {
    BEZMAP_ASSIGN_OR_RETURN(groups, ReadGroups(options.groups_path, features));
  }
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<PenaltyTerm> terms,
                          ParsePenalty(options.penalty, options.per_group,
                                       static_cast<int>(groups.names.size())));
  const bool grouped =
      options.per_group || std::ranges::count(terms, PenaltyTerm::Kind::kGroups,
                                              &PenaltyTerm::kind) > 0;
  if (grouped == options.groups_path.empty()) {
    return Invalid("the penalty ", options.penalty,
                   grouped ? " needs --groups" : " has no use for --groups");
  }
  v1::Penalties message;
  for (const PenaltyTerm& term : terms) *message.add_terms() = ToProto(term);
  Assign(groups.names, message.mutable_group_names());
  Assign(groups.of_feature, message.mutable_groups());
  return message;
}

}  // namespace

absl::StatusOr<Tuning> StartTuning(Api& api, const std::string& name,
                                   const TuningOptions& options) {
  BEZMAP_ASSIGN_OR_RETURN(TrainingData training,
                          ReadTrainingData(options.data_path, options.recipe,
                                           options.settings.seed()));
  v1::CreateSessionRequest request;
  request.mutable_session()->set_name(name);
  v1::SessionSpec& spec = *request.mutable_session()->mutable_spec();
  spec = options.settings;
  spec.set_data_version(DataVersion(training.data));
  v1::BuiltinProblem& problem = *spec.mutable_builtin();
  problem.set_family(v1::BuiltinProblem::FAMILY_GAUSSIAN);
  BEZMAP_ASSIGN_OR_RETURN(*problem.mutable_penalties(),
                          DescribePenalties(options, training.features));
  Assign(training.features, problem.mutable_features());
  problem.set_standardize(options.standardize);
  *problem.mutable_recipe() = training.recipe;
  problem.set_stays_with_workers(!options.upload);

  const auto target = training.data.columns.bottomRows(1);
  if (target.minCoeff() == target.maxCoeff()) {
    spdlog::warn(
        "the target is constant, so every model is its intercept alone");
  }
  const std::string content = options.upload ? EncodeData(training.data) : "";
  BEZMAP_ASSIGN_OR_RETURN(const Penalties penalties, ParsePenalties(problem));
  BEZMAP_ASSIGN_OR_RETURN(
      auto regression, Regression::Create(std::move(training.data), penalties,
                                          options.standardize));
  *problem.mutable_summary() = ToProto(regression->summary());

  absl::StatusOr<v1::Session> session = api.CreateSession(request, {});
  if (options.upload && absl::IsFailedPrecondition(session.status())) {
    BEZMAP_RETURN_IF_ERROR(api.UploadData(content).status());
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
    const absl::Status watched =
        api.WatchSession(request, {}, [&](const v1::SessionStatus& status) {
          was_there = true;
          return report(status);
        });
    absl::StatusOr<v1::Session> session =
        watched.ok() ? api.FindSession(name) : watched;
    const auto now = std::chrono::steady_clock::now();
    if (was_there) last_heard = now;
    if (!absl::IsUnavailable(session.status()) ||
        now > last_heard + kMaxAbsence) {
      return session;
    }
    if (was_there)
      spdlog::warn("waiting: {}", std::string(session.status().message()));
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace bezmap
