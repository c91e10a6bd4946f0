#ifndef BEZMAP_SERVER_TRANSPORT_GATE_H_
#define BEZMAP_SERVER_TRANSPORT_GATE_H_

#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "proto/api.h"
#include "server/session/metrics.h"
#include "server/transport/budget.h"
#include "server/transport/health.h"

namespace bezmap {

// What a bearer token allows. Each role includes those before it.
struct Grant {
  enum class Role { kRead, kWork, kAdmin };

  Role role = Role::kAdmin;
  std::string prefix;  // Of the names that it may use.
  std::string digest;  // The SHA-256 of the token.
};

// Reads lines of "ROLE TOKEN [PREFIX]", where '#' starts a comment line. No
// error repeats any of the text.
absl::StatusOr<std::vector<Grant>> ParseGrants(absl::string_view text);
// For one token that allows everything.
Grant AdminGrant(absl::string_view token);

// Every call on every port passes through here. Thread-safe.
class Gate {
 public:
  // With no grants, whoever can connect may do anything.
  // Calls may hold half of `memory`. The rest is for sessions and their fits.
  Gate(std::vector<Grant> grants, Metrics& metrics,
       size_t memory = size_t{4} << 30U)
      : grants_(std::move(grants)), metrics_(metrics), budget_(memory / 2) {}

  Budget& budget() const { return budget_; }
  Health& health() const { return health_; }

  bool has_tokens() const { return !grants_.empty(); }

  // Runs `body` if the header `authorization` allows the method, which is named
  // as in service.proto. A method that is not known needs the admin role.
  // Unavailable if too many calls of that method are in progress.
  absl::Status Pass(const std::string& method, absl::string_view authorization,
                    Caller caller,
                    absl::FunctionRef<absl::Status(const Caller&)> body) const;

  // Whether that would run `body`. A refusal is counted as a call.
  absl::Status Check(const std::string& method,
                     absl::string_view authorization) const;

 private:
  absl::Status Admit(const std::string& method, absl::string_view authorization,
                     Caller& caller) const;

  // Counts calls in and out. False, with no change, past the method's limit.
  bool Count(const std::string& method, int change) const;

  const std::vector<Grant> grants_;
  Metrics& metrics_;
  mutable Budget budget_;
  mutable Health health_;
  mutable Mutex mutex_;
  mutable std::map<std::string, int> in_progress_ ABSL_GUARDED_BY(mutex_);
};

// Where and how a port is offered.
struct Endpoint {
  std::string host;
  int port = 0;  // 0 picks a free one.

  // InvalidArgument unless the text is HOST:PORT.
  static absl::StatusOr<Endpoint> Parse(const std::string& text);
  std::string Text() const;
};

// PEM text. With a certificate every port speaks TLS, and with `client_ca` it
// admits only clients whose certificates that has signed.
struct ServerTls {
  std::string certificate;
  std::string key;
  std::string client_ca;
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_GATE_H_
