#include "server/transport/gate.h"

#include <set>

#include "tests/support.h"

namespace bezmap {
namespace {

constexpr const char* kTokens = "# roles\nread r team-\nWORK w\r\n\nadmin a\n";

// The prefix that the body runs with, if it does.
absl::StatusOr<std::string> Pass(const Gate& gate, const std::string& method,
                                 const std::string& authorization) {
  std::optional<std::string> prefix;
  absl::Status status =
      gate.Pass(method, authorization, {}, [&](const Caller& caller) {
        prefix = caller.prefix;
        return absl::OkStatus();
      });
  EXPECT_EQ(prefix.has_value(), status.ok());
  EXPECT_EQ(gate.Check(method, authorization), status);
  if (!status.ok()) return status;
  return prefix.value_or("");
}

TEST(GateTest, EachRoleReachesItsOwnCallsAndThoseBelow) {
  Metrics metrics;
  const Gate gate(ParseGrants(kTokens).value(), metrics);
  const std::set<std::string> admin = {
      "CreateSession", "UpdateSession", "DeleteSession", "DeleteSample",
      "SetAlias",      "DeleteAlias",   "UploadData",    "ImportMap"};
  const std::set<std::string> work = {"LeaseTasks", "RenewLeases", "FailTasks",
                                      "SubmitSamples", "DownloadData"};
  const auto* service = v1::QueryRequest::descriptor()->file()->service(0);
  for (int i = 0; i < service->method_count(); ++i) {
    const std::string method(service->method(i)->name());
    SCOPED_TRACE(method);
    EXPECT_THAT(Pass(gate, method, "Bearer a"), IsOk());
    EXPECT_EQ(Pass(gate, method, "Bearer w").ok(), !admin.contains(method));
    EXPECT_EQ(Pass(gate, method, "Bearer r").ok(),
              !admin.contains(method) && !work.contains(method));
  }
  EXPECT_THAT(Pass(gate, "Unknown", "Bearer w"), FailsWith("the role admin"));
}

TEST(GateTest, NeedsAWholeBearerTokenAndPassesOnItsPrefix) {
  Metrics metrics;
  const Gate gate(ParseGrants(kTokens).value(), metrics);
  EXPECT_EQ(Pass(gate, "Query", "bearer r").value(), "team-");
  EXPECT_EQ(Pass(gate, "Query", "Bearer w").value(), "");
  for (const char* header :
       {"", "a", "Bearer ", "Bearer aa", "Bearer A", "Basic a"})
    EXPECT_THAT(Pass(gate, "Query", header), FailsWith("UNAUTHENTICATED"));
  EXPECT_THAT(Pass(Gate({}, metrics), "DeleteSession", ""), IsOk());
}

TEST(GateTest, TurnsALackOfMemoryIntoAStatus) {
  Metrics metrics;
  const auto body = [](const Caller&) -> absl::Status {
    throw std::bad_alloc();
  };
  EXPECT_THAT(Gate({}, metrics).Pass("Query", "", {}, body),
              FailsWith("RESOURCE_EXHAUSTED"));
}

TEST(GateTest, RefusesABadListOfTokensWithoutQuotingIt) {
  EXPECT_THAT(ParseGrants("# none\n"), FailsWith("no token"));
  for (const char* line :
       {"secret", "root secret", "read secret a b", "work t"}) {
    const auto grants = ParseGrants(absl::StrCat("read t\n", line));
    EXPECT_THAT(grants, FailsWith("line 2"));
    EXPECT_THAT(grants, testing::Not(FailsWith("secret")));
  }
}

}  // namespace
}  // namespace bezmap
