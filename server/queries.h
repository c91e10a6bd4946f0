#ifndef BEZMAP_SERVER_QUERIES_H_
#define BEZMAP_SERVER_QUERIES_H_

#include <string>

#include "absl/status/statusor.h"
#include "proto/api.h"
#include "server/session.h"

// The calls that read a session's map. Each works from one snapshot of it.

namespace bezmap {

absl::StatusOr<v1::QueryResponse> AnswerQuery(Session& session,
                                              const v1::QueryRequest& request,
                                              const Caller& caller);

absl::StatusOr<v1::BatchQueryResponse> AnswerBatch(
    Session& session, const v1::BatchQueryRequest& request,
    const Caller& caller);

absl::StatusOr<v1::QueryResponse> AnswerSelection(
    Session& session, const v1::SelectModelRequest& request,
    const Caller& caller);

absl::StatusOr<v1::QueryResponse> AnswerTradeOff(
    Session& session, const v1::FindTradeOffRequest& request,
    const Caller& caller);

// The bytes of a map file. They hold nothing that differs between two runs of
// one spec, such as the session's name.
absl::StatusOr<std::string> ExportMapFile(const Session& session);

// The finished session that a map file describes, without its samples.
absl::StatusOr<StoredSession> ImportMapFile(absl::string_view content);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_QUERIES_H_
