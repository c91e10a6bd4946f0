// The calls that manage sessions, aliases and data. service_calls.cc has the
// rest.
#include "server/calls/service.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/status.h"
#include "core/plan/planner.h"
#include "google/protobuf/util/time_util.h"
#include "io/names.h"
#include "proto/data.h"
#include "proto/fields.h"
#include "proto/problem.h"
#include "proto/session_name.h"
#include "server/calls/map_transfer.h"
#include "server/session/rounds.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

using google::protobuf::Empty;
using google::protobuf::util::TimeUtil;

// Names go into logs, metrics and file names.
constexpr size_t kMaxNameBytes = 128;

absl::Status CheckAllowed(const std::string& name, const Caller& caller) {
  if (name.starts_with(caller.prefix)) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      "the token is only for names that begin with '", caller.prefix, "'"));
}

absl::Status CheckNewName(const std::string& name, const Caller& caller) {
  BEZMAP_RETURN_IF_ERROR(CheckAllowed(name, caller));
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  };
  if (!name.empty() && name.size() <= kMaxNameBytes &&
      std::ranges::all_of(name, allowed))
    return absl::OkStatus();
  return Invalid("a name is 1 to ", kMaxNameBytes,
                 " letters, digits, '.', '_' or '-', and '", name, "' is not");
}

// One more than the page holds, to show whether another follows.
template <typename Request>
absl::StatusOr<NameRange> RangeOf(const Request& request,
                                  const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const int size, PageSize(request.page_size()));
  return NameRange{caller.prefix, request.page_token(), size + 1};
}

template <typename Items, typename Page>
void EndPage(const NameRange& range, Items& items, Page& page) {
  if (items.size() < range.most) return;
  items.RemoveLast();
  page.set_next_page_token(items.rbegin()->name());
}

v1::Session Summarize(const ServiceContext& context,
                      const SessionEntry& entry) {
  v1::Session message;
  message.set_name(entry.name);
  message.set_uid(entry.uid);
  message.set_builtin(entry.ledger.builtin());
  message.set_paused(entry.ledger.paused());
  if (entry.ledger.has_create_time())
    *message.mutable_create_time() = entry.ledger.create_time();
  *message.mutable_labels() = entry.ledger.labels();
  *message.mutable_status() = StatusOf(context, entry);
  return message;
}

absl::StatusOr<v1::Session> Describe(Session& session,
                                     const std::string& known_etag = "") {
  BEZMAP_ASSIGN_OR_RETURN(const SessionEntry entry, session.LatestEntry());
  v1::Session message = Summarize(session.context(), entry);
  BEZMAP_ASSIGN_OR_RETURN(*message.mutable_status(), session.ReadStatus());
  message.set_etag(absl::StrCat(entry.uid, ".", entry.ledger.revision()));
  if (message.etag() == known_etag) {
    message.mutable_status()->clear_selected();
    return message;
  }
  *message.mutable_spec() = SpecOf(session.spec(), *session.state());
  DropLossModel(*message.mutable_spec());
  Assign(session.spec().problem->objective_names, message.mutable_objectives());
  Assign(session.spec().problem->output_names, message.mutable_outputs());
  return message;
}

// Data that has passed its check is no longer a trouble, and any other is.
absl::Status ReadDataOf(Session& session, const Sink<v1::Chunk>& sink) {
  const std::string version = UploadedVersion(session.spec().message);
  absl::Status read = session.context().store->ReadData(version, sink);
  if (absl::IsNotFound(read) && session.ReadEntry().ok()) {
    read = absl::DataLossError(absl::StrCat(
        "the stored training data '", version, "' is missing; ", kDataRemedy));
  }
  if (read.ok() || absl::IsDataLoss(read)) session.SetTrouble(read);
  return read;
}

// The columns that new rows must have, and whether each is text.
std::map<std::string, bool> NeededColumns(const Session& session) {
  std::map<std::string, bool> columns;
  const Schema schema = SchemaOf(session.spec()).value_or(Schema());
  for (const Input& input : schema.inputs)
    columns[input.name] = !input.levels.empty();
  if (!schema.offset_column.empty()) columns[schema.offset_column] = false;
  return columns;
}

// Those who call an alias send the columns that its present session needs.
absl::Status CheckNeedsNoMore(const Session& next, const Session& present) {
  const std::map<std::string, bool> sent = NeededColumns(present);
  std::vector<std::string> lacking;
  for (const auto& [name, is_text] : NeededColumns(next)) {
    const auto found = sent.find(name);
    if (found == sent.end() || (found->second && !is_text))
      lacking.push_back(name);
  }
  if (lacking.empty()) return absl::OkStatus();
  return NotReady("session '", next.name(), "' needs columns that '",
                  present.name(), "' did not: ", ListSome(lacking),
                  "; give --force once the alias's callers send them");
}

// Asks a creator for the upload that would replace damaged data.
absl::Status AskForUpload(const absl::Status& read) {
  return absl::IsDataLoss(read) ? NotReady(read.message()) : read;
}

// For a creator that uploaded its data and left the summary to the server.
absl::Status AddDataSummary(Store& store, const Caller& caller,
                            v1::SessionSpec& spec) {
  BEZMAP_ASSIGN_OR_RETURN(const RegressionSpec options,
                          ParseRegression(spec.builtin()));
  std::string content;
  absl::Status reserved;
  const absl::Status read =
      store.ReadData(spec.data_version(), [&](const v1::Chunk& chunk) {
        // For the bytes as they grow, and then the data and what is made of it.
        reserved = caller.Reserve(3 * chunk.content().size());
        return reserved.ok() && AppendTo(content)(chunk);
      });
  BEZMAP_RETURN_IF_ERROR(reserved);
  if (absl::IsNotFound(read))
    return NotReady("the data ", spec.data_version(),
                    " must be uploaded first");
  BEZMAP_RETURN_IF_ERROR(AskForUpload(read));
  BEZMAP_ASSIGN_OR_RETURN(Dataset data, DecodeData(std::exchange(content, {})));
  BEZMAP_ASSIGN_OR_RETURN(const auto regression,
                          Regression::Create(std::move(data), options));
  SetSummary(
      regression->Summary(spec.skip_map() ? Regression::Detail::kForSelection
                                          : Regression::Detail::kWithLossModel),
      *spec.mutable_builtin());
  return absl::OkStatus();
}

}  // namespace

Service::Service(std::unique_ptr<Store> store, ServiceOptions options)
    : context_{std::move(store), std::move(options)},
      sessions_(context_),
      background_(context_, sessions_) {}

void Service::Stop(const absl::Status& reason) {
  std::call_once(stopping_, [&] { stop_reason_ = reason; });
  stopped_ = true;
  context_.tasks.Raise();
}

absl::Status Service::Interrupt(const std::string& name) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session, FindToChange(name, {}));
  return bezmap::Interrupt(*session);
}

Caller Service::UntilStopped(const Caller& caller) const {
  return {[this, &caller] {
            return stopped_ ? stop_reason_ : caller.CheckWaiting();
          },
          caller.prefix, caller.reserve};
}

absl::StatusOr<std::shared_ptr<Session>> Service::FindToRead(
    const std::string& name, const Caller& caller) {
  BEZMAP_RETURN_IF_ERROR(CheckAllowed(name, caller));
  const SessionName named = SessionName::Parse(name);
  BEZMAP_ASSIGN_OR_RETURN(auto session, sessions_.Find(named.name));
  BEZMAP_RETURN_IF_ERROR(named.Check(session->uid()));
  if (session->state()->HasLostMap())
    BEZMAP_RETURN_IF_ERROR(RestoreLostMap(*session, UntilStopped(caller)));
  return session;
}

absl::StatusOr<std::shared_ptr<Session>> Service::FindToChange(
    const std::string& name, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(auto session, FindToRead(name, caller));
  if (const std::string given = SessionName::Parse(name).name;
      session->name() != given)
    return NotReady("'", given, "' is an alias, which is only for reading");
  return session;
}

absl::Status Service::Create(const std::string& name, const Spec& spec,
                             State state) {
  SessionEntry entry{name, NewUid(), UploadedVersion(spec.message)};
  RecordState(spec, state, entry.ledger);
  *entry.ledger.mutable_create_time() =
      TimeUtil::MillisecondsToTimestamp(SystemMillis());
  *entry.ledger.mutable_labels() = spec.message.provenance().labels();
  BEZMAP_RETURN_IF_ERROR(context_.store->Create(
      entry, spec.message, std::make_shared<State>(std::move(state))));
  spdlog::info("session {}: created", name);
  context_.tasks.Raise();
  return absl::OkStatus();
}

// A call that ran past its deadline has made the session all the same, so its
// repetition need not compute the summary again.
absl::Status Service::AddSummary(const std::string& name, const Caller& caller,
                                 v1::SessionSpec& spec) {
  if (const auto made = FindToChange(name, caller); made.ok()) {
    const v1::SessionSpec& known = (*made)->spec().message;
    v1::SessionSpec same = spec;
    v1::BuiltinProblem& problem = *same.mutable_builtin();
    *problem.mutable_summary() = known.builtin().summary();
    if (problem.huber_delta() == 0 && problem.summary().estimated_huber_delta())
      problem.set_huber_delta(known.builtin().huber_delta());
    if (const auto parsed = ParseSpec(same);
        parsed.ok() && Differences(known, parsed->message).empty()) {
      spec = std::move(same);
      return absl::OkStatus();
    }
  }
  return AddDataSummary(*context_.store, caller, spec);
}

absl::StatusOr<v1::Session> Service::CreateSession(
    const v1::CreateSessionRequest& request, const Caller& caller) {
  const std::string& name = request.session().name();
  BEZMAP_RETURN_IF_ERROR(CheckNewName(name, caller));
  v1::SessionSpec message = request.session().spec();
  *message.mutable_provenance()->mutable_create_time() =
      TimeUtil::MillisecondsToTimestamp(SystemMillis());
  message.mutable_provenance()->set_version(BEZMAP_VERSION);
  std::unique_lock turn(summary_mutex_, std::defer_lock);
  if (message.has_builtin() && !message.builtin().has_summary() &&
      !message.builtin().stays_with_workers()) {
    while (!turn.try_lock_for(Signal::kPoll))
      BEZMAP_RETURN_IF_ERROR(UntilStopped(caller).CheckWaiting());
    BEZMAP_RETURN_IF_ERROR(AddSummary(name, caller, message));
  }
  BEZMAP_ASSIGN_OR_RETURN(const Spec spec, ParseSpec(std::move(message)));
  absl::Status created =
      Create(name, spec, {Planner(spec.problem, spec.settings).Start()});
  if (!absl::IsAlreadyExists(created)) BEZMAP_RETURN_IF_ERROR(created);
  const auto found = FindToRead(name, caller);
  if (!created.ok() && (found.ok() ? (*found)->name() != name
                                   : absl::IsNotFound(found.status())))
    return created;
  BEZMAP_ASSIGN_OR_RETURN(const auto session, found);
  // It may be asked for as it was first made, or as it has been tightened.
  const std::string differences =
      Differences(SpecOf(session->spec(), *session->state()), spec.message);
  if (!differences.empty() &&
      !Differences(session->spec().message, spec.message).empty()) {
    return absl::AlreadyExistsError(absl::StrCat(
        "session '", name, "' exists with another spec (it differs in ",
        differences, "); update it, delete it or pick another name"));
  }
  if (!UploadedVersion(session->spec().message).empty()) {
    BEZMAP_RETURN_IF_ERROR(AskForUpload(
        ReadDataOf(*session, [](const v1::Chunk& /*chunk*/) { return true; })));
  }
  return Describe(*session);
}

absl::StatusOr<v1::Session> Service::ImportMap(const std::string& name,
                                               absl::string_view content,
                                               const Caller& caller) {
  BEZMAP_RETURN_IF_ERROR(CheckNewName(name, caller));
  BEZMAP_ASSIGN_OR_RETURN(auto imported, ImportMapFile(content));
  const auto& [spec, state] = imported;
  absl::Status created = Create(name, spec, state);
  if (!absl::IsAlreadyExists(created)) BEZMAP_RETURN_IF_ERROR(created);
  const auto found = FindToChange(name, caller);
  if (!created.ok() && !(found.ok() && IsImportOf(**found, spec, state)))
    return created;
  BEZMAP_ASSIGN_OR_RETURN(const auto session, found);
  return Describe(*session);
}

absl::StatusOr<v1::Session> Service::GetSession(
    const v1::GetSessionRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToRead(request.name(), caller));
  return Describe(*session, request.etag());
}

absl::StatusOr<v1::Session> Service::UpdateSession(
    const v1::UpdateSessionRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToChange(request.name(), caller));
  BEZMAP_RETURN_IF_ERROR(ChangeSettings(*session, request));
  return Describe(*session);
}

absl::StatusOr<v1::ListSessionsResponse> Service::ListSessions(
    const v1::ListSessionsRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const NameRange range, RangeOf(request, caller));
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<SessionEntry> entries,
                          context_.store->List(range));
  v1::ListSessionsResponse page;
  for (const SessionEntry& entry : entries) {
    if (!entry.damage.ok())
      context_.troubles.Note(entry.name, entry.uid, entry.damage);
    *page.add_sessions() = Summarize(context_, entry);
  }
  EndPage(range, *page.mutable_sessions(), page);
  return page;
}

absl::StatusOr<Empty> Service::DeleteSession(
    const v1::DeleteSessionRequest& request, const Caller& caller) {
  BEZMAP_RETURN_IF_ERROR(CheckAllowed(request.name(), caller));
  BEZMAP_RETURN_IF_ERROR(context_.store->Delete(request.name()));
  const std::string name = SessionName::Parse(request.name()).name;
  sessions_.Forget(name);
  spdlog::info("session {}: deleted", name);
  return Empty();
}

absl::Status Service::WatchSession(const v1::WatchSessionRequest& request,
                                   const Caller& caller,
                                   const Sink<v1::SessionStatus>& sink) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToRead(request.name(), caller));
  const auto has_finished = [&] {
    return session->state()->plan.phase == Phase::kFinished;
  };
  for (std::string sent;;) {
    BEZMAP_ASSIGN_OR_RETURN(const v1::SessionStatus status,
                            session->ReadStatus());
    const bool changed =
        std::exchange(sent, status.SerializeAsString()) != sent;
    if ((changed && !sink(status)) || status.phase() == v1::PHASE_FINISHED)
      return absl::OkStatus();
    BEZMAP_RETURN_IF_ERROR(UntilStopped(caller).CheckWaiting());
    const auto next = std::chrono::steady_clock::now() + Signal::kPoll;
    for (uint64_t seen = session->changed().count();
         !has_finished() && std::chrono::steady_clock::now() < next;
         seen = session->changed().count()) {
      session->changed().Await(seen);
    }
  }
}

absl::StatusOr<v1::Alias> Service::SetAlias(const v1::SetAliasRequest& request,
                                            const Caller& caller) {
  BEZMAP_RETURN_IF_ERROR(CheckNewName(request.name(), caller));
  BEZMAP_RETURN_IF_ERROR(CheckAllowed(request.session(), caller));
  const auto present = FindToRead(request.name(), caller);
  const auto next = FindToRead(request.session(), caller);
  if (!request.force() && present.ok() && next.ok() &&
      (*present)->name() != request.name())
    BEZMAP_RETURN_IF_ERROR(CheckNeedsNoMore(**next, **present));
  return context_.store->SetAlias(request);
}

absl::StatusOr<v1::ListAliasesResponse> Service::ListAliases(
    const v1::ListAliasesRequest& request, const Caller& caller) {
  BEZMAP_ASSIGN_OR_RETURN(const NameRange range, RangeOf(request, caller));
  BEZMAP_ASSIGN_OR_RETURN(const std::vector<v1::Alias> aliases,
                          context_.store->ListAliases(range));
  v1::ListAliasesResponse page;
  Assign(aliases, page.mutable_aliases());
  EndPage(range, *page.mutable_aliases(), page);
  return page;
}

absl::StatusOr<Empty> Service::DeleteAlias(
    const v1::DeleteAliasRequest& request, const Caller& caller) {
  BEZMAP_RETURN_IF_ERROR(CheckAllowed(request.name(), caller));
  BEZMAP_RETURN_IF_ERROR(context_.store->DeleteAlias(request.name()));
  return Empty();
}

absl::StatusOr<v1::UploadDataResponse> Service::UploadData(
    absl::string_view content, const Caller& /*caller*/) {
  return UploadPieces(PiecesOf(content));
}

absl::StatusOr<v1::UploadDataResponse> Service::UploadPieces(
    const PieceSource& next) {
  UploadCheck check;
  const auto checked = [&]() -> absl::StatusOr<absl::string_view> {
    BEZMAP_ASSIGN_OR_RETURN(const absl::string_view piece, next());
    BEZMAP_RETURN_IF_ERROR(check.Add(piece));
    return piece;
  };
  v1::UploadDataResponse response;
  BEZMAP_ASSIGN_OR_RETURN(*response.mutable_data_version(),
                          context_.store->PutData(checked));
  return response;
}

absl::Status Service::DownloadData(const v1::DownloadDataRequest& request,
                                   const Caller& caller,
                                   const Sink<v1::Chunk>& sink) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToChange(request.session(), caller));
  if (UploadedVersion(session->spec().message).empty()) {
    return NotReady("its data was not uploaded; give the file with --data");
  }
  return ReadDataOf(*session, sink);
}

absl::Status Service::ExportMap(const v1::ExportMapRequest& request,
                                const Caller& caller,
                                const Sink<v1::Chunk>& sink) {
  BEZMAP_ASSIGN_OR_RETURN(const auto session,
                          FindToRead(request.session(), caller));
  BEZMAP_ASSIGN_OR_RETURN(const std::string content, ExportMapFile(*session));
  BEZMAP_RETURN_IF_ERROR(caller.Reserve(content.size()));
  v1::Chunk chunk;
  for (size_t at = 0; at < content.size(); at += kChunkBytes) {
    chunk.set_content(content.substr(at, kChunkBytes));
    if (!sink(chunk)) return absl::CancelledError("the export was cut short");
  }
  return absl::OkStatus();
}

}  // namespace bezmap
