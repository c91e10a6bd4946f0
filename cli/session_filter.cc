#include "cli/session_filter.h"

#include <map>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "cli/flag_values.h"
#include "core/base/status.h"
#include "io/number.h"

namespace bezmap {
namespace {

absl::StatusOr<absl::Duration> ParseAge(const std::string& text) {
  const std::map<char, absl::Duration> units = {{'s', absl::Seconds(1)},
                                                {'m', absl::Minutes(1)},
                                                {'h', absl::Hours(1)},
                                                {'d', absl::Hours(24)},
                                                {'w', absl::Hours(7 * 24)}};
  const auto unit = units.find(text.back());
  const std::optional<Number> count =
      ParseNumber(text.substr(0, text.size() - 1));
  if (unit != units.end() && count && count->value >= 0)
    return count->value * unit->second;
  return Invalid(
      "--older-than is '", text,
      "' but must be a number and one of s, m, h, d and w, such as 30d");
}

}  // namespace

std::vector<Flag> SessionFilter::Flags(std::vector<Flag> more) {
  more.insert(more.end(),
              {{"--label", &labels,
                "Only sessions with this KEY=VALUE; may be repeated"},
               {"--older-than", &older_than,
                "Only sessions older than this, such as 30d"}});
  return more;
}

absl::StatusOr<std::vector<v1::Session>> SessionFilter::Find(Api& api) const {
  BEZMAP_ASSIGN_OR_RETURN(const auto wanted, ParseLabels(labels));
  BEZMAP_ASSIGN_OR_RETURN(const absl::Duration age, older_than.empty()
                                                        ? absl::ZeroDuration()
                                                        : ParseAge(older_than));
  std::vector<v1::Session> sessions;
  BEZMAP_RETURN_IF_ERROR(
      ForEachSession(api, {}, [&](const v1::Session& session) {
        const auto has = [&](const auto& label) {
          return session.labels().contains(label.first) &&
                 session.labels().at(label.first) == label.second;
        };
        const absl::Time made =
            absl::FromUnixSeconds(session.create_time().seconds()) +
            absl::Nanoseconds(session.create_time().nanos());
        if (std::ranges::all_of(wanted, has) &&
            (older_than.empty() ||
             (session.has_create_time() && absl::Now() - made > age)))
          sessions.push_back(session);
      }));
  return sessions;
}

absl::StatusOr<std::vector<v1::Alias>> ListAllAliases(Api& api) {
  std::vector<v1::Alias> aliases;
  v1::ListAliasesRequest request;
  for (bool more = true; more; more = !request.page_token().empty()) {
    BEZMAP_ASSIGN_OR_RETURN(const v1::ListAliasesResponse page,
                            api.ListAliases(request, {}));
    aliases.append_range(page.aliases());
    request.set_page_token(page.next_page_token());
  }
  return aliases;
}

}  // namespace bezmap
