#include "server/transport/gate.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/catching.h"
#include "core/base/status.h"
#include "proto/digest.h"

namespace bezmap {
namespace {

constexpr std::array<absl::string_view, 3> kRoleNames = {"read", "work",
                                                         "admin"};

Grant::Role RoleFor(const std::string& method) {
  static const std::set<std::string> kReading = {
      "BatchQuery",  "CrossValidate", "ExportModel",  "Score",
      "ExportMap",   "FindTradeOff",  "GetSession",   "GetView",
      "ListAliases", "ListSamples",   "ListSessions", "Metrics",
      "Predict",     "Query",         "SelectModel",  "StreamQueries",
      "WatchSession"};
  static const std::set<std::string> kWorking = {"DownloadData", "FailTasks",
                                                 "LeaseTasks", "RenewLeases",
                                                 "SubmitSamples"};
  if (kReading.contains(method)) return Grant::Role::kRead;
  return kWorking.contains(method) ? Grant::Role::kWork : Grant::Role::kAdmin;
}

// Each call takes a thread, and no method may take them all. Streams last long,
// and an upload also takes room on the disk.
int MostCallsOf(const std::string& method) {
  static const std::map<std::string, int> kFewer = {
      {"DownloadData", 512},  {"ExportMap", 256}, {"ImportMap", 16},
      {"StreamQueries", 512}, {"UploadData", 16}, {"WatchSession", 256}};
  const auto found = kFewer.find(method);
  return found != kFewer.end() ? found->second : 1024;
}

}  // namespace

Grant AdminGrant(absl::string_view token) {
  return {.digest = Sha256({token})};
}

absl::StatusOr<std::vector<Grant>> ParseGrants(absl::string_view text) {
  std::vector<Grant> grants;
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  for (int number = 0;
       const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const std::vector<absl::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || words[0].front() == '#') continue;
    const auto* role =
        std::ranges::find(kRoleNames, absl::AsciiStrToLower(words[0]));
    if (role == kRoleNames.end() || words.size() < 2 || words.size() > 3) {
      return Invalid(
          "line ", number,
          " is not ROLE TOKEN [PREFIX], with a role of read, work or admin");
    }
    Grant grant = AdminGrant(words[1]);
    if (std::ranges::contains(grants, grant.digest, &Grant::digest))
      return Invalid("line ", number, " repeats a token");
    grant.role = static_cast<Grant::Role>(role - kRoleNames.begin());
    if (words.size() == 3) grant.prefix = std::string(words[2]);
    grants.push_back(std::move(grant));
  }
  // An empty file must not leave the server open.
  if (grants.empty()) return Invalid("there is no token in it");
  return grants;
}

absl::Status Gate::Admit(const std::string& method,
                         absl::string_view authorization,
                         Caller& caller) const {
  if (grants_.empty()) return absl::OkStatus();
  constexpr absl::string_view kScheme = "Bearer ";
  // Comparing digests in constant time reveals nothing about the tokens.
  const std::string digest =
      Sha256({absl::StartsWithIgnoreCase(authorization, kScheme)
                  ? authorization.substr(kScheme.size())
                  : ""});
  const auto grant = std::ranges::find_if(grants_, [&](const Grant& each) {
    return CRYPTO_memcmp(each.digest.data(), digest.data(), digest.size()) == 0;
  });
  if (grant == grants_.end()) {
    return absl::UnauthenticatedError(
        "the token is missing or wrong; set BEZMAP_TOKEN to one of the "
        "server's");
  }
  if (const Grant::Role needed = RoleFor(method); grant->role < needed) {
    return absl::PermissionDeniedError(
        absl::StrCat(method, " needs a token with the role ",
                     kRoleNames[static_cast<size_t>(needed)]));
  }
  caller.prefix = grant->prefix;
  return absl::OkStatus();
}

absl::Status Gate::Check(const std::string& method,
                         absl::string_view authorization) const {
  Caller caller;
  absl::Status status = Admit(method, authorization, caller);
  if (!status.ok()) metrics_.CountCall(method, status.code(), 0);
  return status;
}

bool Gate::Count(const std::string& method, int change) const {
  const MutexLock lock(mutex_);
  int& count = in_progress_[method];
  if (count + change > MostCallsOf(method)) return false;
  count += change;
  return true;
}

absl::Status Gate::Pass(
    const std::string& method, absl::string_view authorization, Caller caller,
    absl::FunctionRef<absl::Status(const Caller&)> body) const {
  const auto start = std::chrono::steady_clock::now();
  absl::Status status = Admit(method, authorization, caller);
  if (status.ok() && !Count(method, 1)) {
    status = absl::UnavailableError(
        absl::StrCat(MostCallsOf(method), " calls of ", method,
                     " are in progress; repeat this one"));
  } else if (status.ok()) {
    Budget::Claim claim(budget_);
    if (!caller.reserve)
      caller.reserve = [&](size_t bytes) { return claim.Grow(bytes); };
    status = Catching([&] { return body(caller); });
    Count(method, -1);
  }
  metrics_.CountCall(
      method, status.code(),
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count());
  return status;
}

absl::StatusOr<Endpoint> Endpoint::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  Endpoint endpoint{text.substr(0, colon)};
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(text.substr(colon + 1), &endpoint.port) ||
      endpoint.port < 0 || endpoint.port > 65535) {
    return Invalid("the address '", text, "' is not HOST:PORT");
  }
  return endpoint;
}

std::string Endpoint::Text() const { return absl::StrCat(host, ":", port); }

}  // namespace bezmap
