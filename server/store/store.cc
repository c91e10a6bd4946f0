// The rules for names, aliases and data, which hold in every kind of store.
#include "server/store/store.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "core/base/status.h"
#include "proto/digest.h"
#include "proto/session_name.h"
#include "server/store/spool.h"

namespace bezmap {
namespace {

constexpr auto kChunk = static_cast<int64_t>(kChunkBytes);
// Other writes wait for at most this many.
constexpr int64_t kChunksPerWrite = 8;

// Those just before `end`, of `count` in all.
absl::Status PutChunks(const Spool& spool, const std::string& version,
                       int64_t count, int64_t end, Catalog& catalog) {
  const int64_t first = std::max<int64_t>(end - kChunksPerWrite, 0);
  for (int64_t position = first; position < end; ++position) {
    BEZMAP_ASSIGN_OR_RETURN(const std::string chunk,
                            spool.Read(position * kChunk, kChunk));
    BEZMAP_RETURN_IF_ERROR(catalog.PutChunk(version, position, chunk));
  }
  if (first > 0) return absl::OkStatus();
  BEZMAP_RETURN_IF_ERROR(catalog.RemoveData(version, count));
  BEZMAP_ASSIGN_OR_RETURN(const int64_t stored, catalog.CountChunks(version));
  if (stored == count) return absl::OkStatus();
  return absl::UnavailableError(
      "the same data was deleted during its upload; repeat it");
}

absl::Status NoSession(const std::string& name) {
  return NotFound("there is no session '", name, "'");
}

absl::StatusOr<SessionEntry> LockNamed(Catalog& catalog,
                                       const std::string& text) {
  const SessionName named = SessionName::Parse(text);
  BEZMAP_ASSIGN_OR_RETURN(auto entry, catalog.LockSession(named.name));
  if (!entry) return NoSession(named.name);
  BEZMAP_RETURN_IF_ERROR(named.Check(entry->uid));
  return *std::move(entry);
}

absl::StatusOr<std::optional<v1::Alias>> LockAlias(Catalog& catalog,
                                                   const std::string& name) {
  BEZMAP_ASSIGN_OR_RETURN(auto aliases, catalog.aliases().Mentioning(name));
  for (v1::Alias& alias : aliases) {
    if (alias.name() == name) return std::move(alias);
  }
  return std::nullopt;
}

void MoveAlias(const std::string& session, v1::Alias& alias) {
  alias.set_previous(std::exchange(*alias.mutable_session(), session));
  alias.clear_pending();
}

absl::Status DropFromAliases(const std::string& session, AliasTable& table) {
  BEZMAP_ASSIGN_OR_RETURN(auto aliases, table.Mentioning(session));
  for (const v1::Alias& alias : aliases) {
    if (alias.session() != session) continue;
    return NotReady("the alias '", alias.name(),
                    "' points to this session; move it or delete it first");
  }
  for (v1::Alias& alias : aliases) {
    if (alias.previous() == session) alias.clear_previous();
    if (alias.pending() == session) alias.clear_pending();
    const bool unused = alias.session().empty() && alias.pending().empty();
    BEZMAP_RETURN_IF_ERROR(unused ? table.Remove(alias.name()).status()
                                  : table.Put(alias));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status PromoteAliases(const std::string& session, AliasTable& table) {
  BEZMAP_ASSIGN_OR_RETURN(auto aliases, table.Mentioning(session));
  for (v1::Alias& alias : aliases) {
    if (alias.pending() != session) continue;
    MoveAlias(session, alias);
    BEZMAP_RETURN_IF_ERROR(table.Put(alias));
  }
  return absl::OkStatus();
}

std::string UploadedVersion(const v1::SessionSpec& spec) {
  const bool uploaded =
      spec.has_builtin() && !spec.builtin().stays_with_workers();
  return uploaded ? spec.data_version() : "";
}

absl::StatusOr<SessionEntry> Store::Find(const std::string& name) {
  BEZMAP_ASSIGN_OR_RETURN(Meaning meaning, LookUp(name));
  if (meaning.session) {
    BEZMAP_RETURN_IF_ERROR(meaning.session->damage);
    return *std::move(meaning.session);
  }
  if (!meaning.alias) return NoSession(name);
  return NotFound("the alias '", name, "' has no session until '",
                  meaning.alias->pending(), "' converges");
}

absl::Status Store::Create(const SessionEntry& entry,
                           const v1::SessionSpec& spec,
                           const std::shared_ptr<const State>& state) {
  return ChangeCatalog([&](Catalog& catalog) -> absl::Status {
    BEZMAP_ASSIGN_OR_RETURN(const auto session,
                            catalog.LockSession(entry.name));
    BEZMAP_ASSIGN_OR_RETURN(const auto alias, LockAlias(catalog, entry.name));
    if (session || alias) {
      return absl::AlreadyExistsError(
          absl::StrCat("the name '", entry.name, "' is taken"));
    }
    if (!entry.data_version.empty()) {
      BEZMAP_ASSIGN_OR_RETURN(const bool stored,
                              catalog.HasData(entry.data_version));
      if (!stored)
        return NotReady("the data ", entry.data_version,
                        " must be uploaded first");
    }
    return catalog.AddSession(entry, spec, state);
  });
}

absl::Status Store::Delete(const std::string& name) {
  return ShrinkCatalog([&](Catalog& catalog) -> absl::Status {
    BEZMAP_ASSIGN_OR_RETURN(const SessionEntry entry, LockNamed(catalog, name));
    BEZMAP_RETURN_IF_ERROR(DropFromAliases(entry.name, catalog.aliases()));
    BEZMAP_RETURN_IF_ERROR(catalog.RemoveSession(entry));
    BEZMAP_ASSIGN_OR_RETURN(const bool needed,
                            catalog.IsDataUsed(entry.data_version));
    return needed ? absl::OkStatus()
                  : catalog.RemoveData(entry.data_version, 0);
  });
}

absl::StatusOr<v1::Alias> Store::SetAlias(const v1::SetAliasRequest& request) {
  v1::Alias alias;
  BEZMAP_RETURN_IF_ERROR(ChangeCatalog([&](Catalog& catalog) -> absl::Status {
    BEZMAP_ASSIGN_OR_RETURN(const auto namesake,
                            catalog.LockSession(request.name()));
    if (namesake) {
      return absl::AlreadyExistsError(
          absl::StrCat("'", request.name(), "' is a session"));
    }
    // Holding the session keeps it from converging unnoticed meanwhile.
    BEZMAP_ASSIGN_OR_RETURN(const SessionEntry target,
                            LockNamed(catalog, request.session()));
    BEZMAP_RETURN_IF_ERROR(target.damage);
    if (request.force() && target.ledger.summary().cells() == 0)
      return NotReady("session '", target.name, "' has no map yet");
    BEZMAP_ASSIGN_OR_RETURN(const auto existing,
                            LockAlias(catalog, request.name()));
    alias = existing.value_or(v1::Alias());
    alias.set_name(request.name());
    if (alias.session() == target.name) {
      alias.clear_pending();
    } else if (request.force() || HasConverged(target.ledger)) {
      MoveAlias(target.name, alias);
    } else {
      alias.set_pending(target.name);
    }
    return catalog.aliases().Put(alias);
  }));
  return alias;
}

absl::Status Store::DeleteAlias(const std::string& name) {
  return ChangeCatalog([&](Catalog& catalog) -> absl::Status {
    BEZMAP_ASSIGN_OR_RETURN(const bool removed, catalog.aliases().Remove(name));
    return removed ? absl::OkStatus()
                   : NotFound("there is no alias '", name, "'");
  });
}

absl::StatusOr<std::string> Store::PutData(const PieceSource& next) {
  BEZMAP_ASSIGN_OR_RETURN(Spool spool, Spool::Create(SpoolFolder()));
  Sha256Stream digest;
  while (true) {
    BEZMAP_ASSIGN_OR_RETURN(const absl::string_view piece, next());
    if (piece.empty()) break;
    digest.Add(piece);
    BEZMAP_RETURN_IF_ERROR(spool.Append(piece));
  }
  std::string version = absl::BytesToHexString(digest.Finish());
  const int64_t count = (spool.size() + kChunk - 1) / kChunk;
  absl::Status status;
  for (int64_t end = count; end > 0 && status.ok(); end -= kChunksPerWrite)
    status = ChangeCatalog([&](Catalog& catalog) {
      return PutChunks(spool, version, count, end, catalog);
    });
  if (status.ok()) return version;
  ShrinkCatalog([&](Catalog& catalog) -> absl::Status {
    BEZMAP_ASSIGN_OR_RETURN(const bool whole, catalog.HasData(version));
    return whole ? absl::OkStatus() : catalog.RemoveData(version, 0);
  }).IgnoreError();
  return status;
}

absl::Status Store::ReadData(const std::string& version,
                             const Sink<v1::Chunk>& sink) {
  Sha256Stream digest;
  // A chunk at a time, so that a slow reader holds nothing.
  for (int64_t position = 0;; ++position) {
    v1::Chunk chunk;
    BEZMAP_ASSIGN_OR_RETURN(*chunk.mutable_content(),
                            ReadChunk(version, position));
    if (chunk.content().empty()) {
      if (position == 0) return NotFound("no data is named ", version);
      if (absl::BytesToHexString(digest.Finish()) == version)
        return absl::OkStatus();
      return absl::DataLossError(absl::StrCat("the stored training data '",
                                              version, "' is damaged; ",
                                              kDataRemedy));
    }
    digest.Add(chunk.content());
    if (!sink(chunk)) return absl::CancelledError("the download was cut short");
  }
}

}  // namespace bezmap
