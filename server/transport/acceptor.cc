#include "server/transport/acceptor.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "core/base/catching.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

constexpr rlim_t kMaxDescriptors = 16384;
constexpr std::chrono::milliseconds kTick{200};
constexpr int kOn = 1;

// Returns the socket, or minus errno.
int Listen(const sockaddr* address, socklen_t size) {
  const int own =
      socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (own < 0) return -errno;
  setsockopt(own, SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn);
  if (address->sa_family == AF_INET6)
    setsockopt(own, IPPROTO_IPV6, IPV6_V6ONLY, &kOn, sizeof kOn);
  if (bind(own, address, size) == 0 && listen(own, SOMAXCONN) == 0) return own;
  const int cause = errno;
  close(own);
  return -cause;
}

// It is at the same place in IPv6.
in_port_t& PortOf(sockaddr* address) {
  return reinterpret_cast<sockaddr_in*>(address)->sin_port;
}

// In the abstract namespace, so it needs no file.
sockaddr_un LocalAddress(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return address;
}

// New descriptors take the lowest free number, so that tells how many are used.
absl::Status CheckRoom(int any, int ceiling) {
  const int probe = fcntl(any, F_DUPFD_CLOEXEC, 0);
  if (probe >= 0) close(probe);
  if (probe < 0 || probe >= ceiling)
    return absl::UnavailableError(
        "it has as many connections as it has descriptors for");
  // Calls need threads too, and this throws if there are none.
  std::thread([] {}).join();
  return absl::OkStatus();
}

}  // namespace

int RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::clamp(kMaxDescriptors, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min(limit.rlim_cur, kMaxDescriptors));
}

absl::StatusOr<std::unique_ptr<Acceptor>> Acceptor::Bind(Endpoint& endpoint) {
  const std::string host(
      absl::StripSuffix(absl::StripPrefix(endpoint.host, "["), "]"));
  const addrinfo wanted{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  absl::Status refusal =
      NotReady("cannot listen on ", endpoint.Text(),
               "; it is in use, or is not an address of this machine");
  // Either wildcard stands for both.
  if (getaddrinfo(host == "0.0.0.0" || host == "::" ? nullptr : host.c_str(),
                  "0", &wanted, &found) != 0)
    return refusal;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> list(found,
                                                                freeaddrinfo);

  auto acceptor = std::make_unique<Acceptor>();
  const bool any_port = endpoint.port == 0;
  std::set<std::string> tried;
  for (addrinfo* each = found; each != nullptr; each = each->ai_next) {
    if (!tried.emplace(reinterpret_cast<char*>(each->ai_addr), each->ai_addrlen)
             .second)
      continue;
    PortOf(each->ai_addr) = htons(endpoint.port);
    const int own = Listen(each->ai_addr, each->ai_addrlen);
    if (own == -EADDRINUSE && !any_port) return refusal;
    if (own < 0) continue;
    acceptor->sockets_.push_back(own);
    getsockname(own, each->ai_addr, &each->ai_addrlen);
    endpoint.port = ntohs(PortOf(each->ai_addr));
  }
  if (acceptor->sockets_.empty()) return refusal;
  return acceptor;
}

absl::StatusOr<std::unique_ptr<Acceptor>> Acceptor::BindLocal(
    const std::string& name) {
  const sockaddr_un address = LocalAddress(name);
  const int own =
      Listen(reinterpret_cast<const sockaddr*>(&address), sizeof address);
  if (own < 0)
    return absl::ErrnoToStatus(-own,
                               "cannot listen on the local socket " + name);
  auto acceptor = std::make_unique<Acceptor>();
  acceptor->sockets_.push_back(own);
  return acceptor;
}

absl::StatusOr<std::string> Acceptor::ReadLocal(const std::string& name) {
  const sockaddr_un address = LocalAddress(name);
  const int own = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (own < 0) return absl::ErrnoToStatus(errno, "cannot open a socket");
  const absl::Cleanup closing = [&] { close(own); };
  const timeval patience{3, 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(own, SOL_SOCKET, option, &patience, sizeof patience);
  std::array<char, 1024> text{};
  const ssize_t size = connect(own, reinterpret_cast<const sockaddr*>(&address),
                               sizeof address) == 0
                           ? read(own, text.data(), text.size())
                           : -1;
  if (size < 0) return absl::ErrnoToStatus(errno, "no server here answers");
  return std::string(text.data(), size);
}

Acceptor::~Acceptor() {
  thread_.request_stop();
  // This wakes the thread.
  for (const int own : sockets_) shutdown(own, SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
  for (const int own : sockets_) close(own);
}

void Acceptor::Start(Health& health, Options options) {
  const int ceiling = RaiseDescriptorLimit() - options.spare;
  thread_ = std::jthread([this, &health, ceiling, own = std::move(options)](
                             const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      health.Report(own.name, Catching([&] {
                      own.tick();
                      BEZMAP_RETURN_IF_ERROR(AcceptForAWhile(own, ceiling));
                      return CheckRoom(sockets_[0], ceiling);
                    }));
    }
  });
}

absl::Status Acceptor::AcceptForAWhile(const Options& options,
                                       int ceiling) const {
  std::vector<pollfd> watched;
  watched.reserve(sockets_.size());
  for (const int own : sockets_) watched.push_back({own, POLLIN, 0});
  const auto end = std::chrono::steady_clock::now() + kTick;
  while (std::chrono::steady_clock::now() < end &&
         poll(watched.data(), watched.size(), kTick.count()) > 0) {
    for (const pollfd& ready : watched) {
      if ((ready.revents & POLLHUP) != 0) return absl::OkStatus();
      if (ready.revents == 0) continue;
      const int peer =
          accept4(ready.fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (peer >= ceiling) {
        close(peer);
      } else if (peer >= 0) {
        setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &kOn, sizeof kOn);
        options.take(peer);
      } else if (errno != EAGAIN && errno != ECONNABORTED) {
        absl::Status status = absl::ErrnoToStatus(errno, "cannot accept");
        std::this_thread::sleep_for(kTick);
        return status;
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace bezmap
