#include "core/model/penalty.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

using Kind = PenaltyTerm::Kind;

template <typename Entry>
double Norm(const std::vector<int>& group, Entry entry) {
  double square = 0;
  for (const int j : group) square += entry(j) * entry(j);
  return std::sqrt(square);
}

}  // namespace

bool ZeroesEverything(const PenaltyTerm& term) {
  return term.kind == Kind::kL1 || term.kind == Kind::kGroups;
}

absl::StatusOr<std::vector<PenaltyTerm>> ParsePenalty(const std::string& text,
                                                      bool per_group,
                                                      int groups) {
  const std::map<std::string, std::string> presets = {
      {"elastic-net", "l1,l2"},
      {"group-lasso", "group,l2"},
      {"lasso", "l1"},
      {"ridge", "l2"}};
  const std::map<std::string, Kind> kinds = {
      {"l1", Kind::kL1}, {"l2", Kind::kL2}, {"group", Kind::kGroups}};
  std::string list = absl::AsciiStrToLower(text);
  std::vector<PenaltyTerm> terms;
  if (per_group) {
    if (list != "group-lasso") {
      return Invalid("--per-group goes with the penalty group-lasso, not ",
                     text);
    }
    terms.reserve(groups);
    for (int g = 0; g < groups; ++g) terms.push_back({Kind::kOneGroup, g});
    return terms;
  }
  if (presets.contains(list)) list = presets.at(list);
  for (const absl::string_view name : absl::StrSplit(list, ',')) {
    const auto kind = kinds.find(std::string(absl::StripAsciiWhitespace(name)));
    if (kind == kinds.end()) {
      return Invalid("unknown penalty '", name,
                     "'; use elastic-net, group-lasso, lasso, ridge, group, or "
                     "a list of the terms l1, l2 and group");
    }
    terms.push_back({kind->second});
  }
  return terms;
}

std::string TermName(const PenaltyTerm& term,
                     const std::vector<std::string>& group_names) {
  switch (term.kind) {
    case Kind::kL1:
      return "l1";
    case Kind::kL2:
      return "l2";
    case Kind::kGroups:
      return "group";
    case Kind::kOneGroup:
      break;
  }
  return "group." + group_names[term.group];
}

Penalties ForScaledColumns(const Penalties& penalties, const Vector& scales,
                           bool standardize) {
  Penalties scaled = penalties;
  if (!standardize) {
    scaled.factors =
        (scales.array() > 0)
            .select(penalties.factors.cwiseQuotient(scales), penalties.factors);
  }
  for (std::vector<int>& group : scaled.groups) {
    std::erase_if(group, [&](int j) { return scales[j] == 0; });
  }
  return scaled;
}

double TermValue(const Penalties& penalties, const PenaltyTerm& term,
                 const VectorView& beta) {
  const auto entry = [&](int j) { return beta[j] * penalties.factors[j]; };
  switch (term.kind) {
    case Kind::kL1:
      return beta.cwiseProduct(penalties.factors).lpNorm<1>();
    case Kind::kL2:
      return beta.cwiseProduct(penalties.factors).squaredNorm() / 2;
    case Kind::kOneGroup:
      return Norm(penalties.groups[term.group], entry);
    case Kind::kGroups:
      break;
  }
  double sum = 0;
  for (const std::vector<int>& group : penalties.groups) {
    sum += std::sqrt(group.size()) * Norm(group, entry);
  }
  return sum;
}

double LambdaMax(const Penalties& penalties, const PenaltyTerm& term,
                 const Vector& gradient) {
  const auto entry = [&](int j) { return gradient[j] / penalties.factors[j]; };
  if (term.kind == Kind::kOneGroup) {
    return Norm(penalties.groups[term.group], entry);
  }
  if (term.kind != Kind::kGroups) {
    return gradient.cwiseQuotient(penalties.factors).lpNorm<Eigen::Infinity>();
  }
  double largest = 0;
  for (const std::vector<int>& group : penalties.groups) {
    if (group.empty()) continue;
    largest = std::max(largest, Norm(group, entry) / std::sqrt(group.size()));
  }
  return largest;
}

int CountSelected(const Penalties& penalties, const VectorView& beta) {
  if (penalties.groups.empty() ||
      std::ranges::count(penalties.terms, Kind::kL1, &PenaltyTerm::kind) > 0) {
    return static_cast<int>((beta.array() != 0).count());
  }
  return static_cast<int>(
      std::ranges::count_if(penalties.groups, [&](const auto& group) {
        return std::ranges::any_of(group, [&](int j) { return beta[j] != 0; });
      }));
}

}  // namespace bezmap
