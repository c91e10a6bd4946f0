#include "core/penalty/penalty.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

using Kind = PenaltyTerm::Kind;

// By Kind. A term of one group has that group's name after it.
constexpr std::array<absl::string_view, 7> kTermNames = {
    "l1", "l2", "group", "group", "group-ridge", "fused", "smooth"};

template <typename Entry>
double Norm(const std::vector<int>& group, Entry entry) {
  double square = 0;
  for (const int j : group) square += entry(j) * entry(j);
  return std::sqrt(square);
}

// The sum of cost(b_j - b_k) over neighbours in the chain.
template <typename Cost>
double SumOverChain(const Penalties& penalties, const VectorView& beta,
                    Cost cost) {
  double sum = 0;
  for (size_t i = 1; i < penalties.chain.size(); ++i) {
    const int j = penalties.chain[i - 1];
    const int k = penalties.chain[i];
    sum += cost(beta[j] * penalties.units[j] - beta[k] * penalties.units[k]);
  }
  return sum;
}

double FusingStrength(const Penalties& penalties, const Vector& gradient) {
  if (penalties.chain.empty()) return 0;
  const Vector pulls = gradient.cwiseQuotient(penalties.units)(penalties.chain);
  const double mean = pulls.mean();
  double largest = 0;
  for (double sum = 0; const double pull : pulls) {
    largest = std::max(largest, std::abs(sum += pull - mean));
  }
  return largest;
}

}  // namespace

bool ZeroesEverything(const PenaltyTerm& term) {
  return term.kind == Kind::kL1 || term.kind == Kind::kGroups;
}

bool Penalties::Has(Kind kind) const {
  return std::ranges::contains(terms, kind, &PenaltyTerm::kind);
}

absl::StatusOr<std::vector<PenaltyTerm>> ParsePenalty(const std::string& text,
                                                      bool per_group,
                                                      int groups,
                                                      bool several_targets) {
  const std::map<std::string, std::string> presets = {
      {"elastic-net", several_targets ? "group,l2" : "l1,l2"},
      {"group-lasso", per_group ? "group" : "group,l2"},
      {"lasso", several_targets ? "group" : "l1"},
      {"ridge", "l2"},
      {"sparse-group-lasso", "l1,group"},
      {"fused-lasso", "l1,fused"},
      {"smooth-lasso", "l1,smooth"}};
  std::string list = absl::AsciiStrToLower(text);
  if (presets.contains(list)) list = presets.at(list);
  std::vector<PenaltyTerm> terms;
  bool split = false;
  for (const absl::string_view part : absl::StrSplit(list, ',')) {
    const auto* name =
        std::ranges::find(kTermNames, absl::StripAsciiWhitespace(part));
    if (name == kTermNames.end()) {
      return Invalid(
          "unknown penalty '", part,
          "'; use elastic-net, lasso, ridge, group-lasso, group-ridge, "
          "sparse-group-lasso, fused-lasso, smooth-lasso, or a list of the "
          "terms l1, "
          "l2, group, fused and smooth");
    }
    PenaltyTerm term{static_cast<Kind>(name - kTermNames.begin())};
    if (per_group && term.kind == Kind::kGroups) term.kind = Kind::kOneGroup;
    if (!term.is_of_one_group()) {
      terms.push_back(term);
      continue;
    }
    if (!per_group) return Invalid("the penalty group-ridge needs --per-group");
    split = true;
    for (; term.group < groups; ++term.group) terms.push_back(term);
  }
  if (per_group && !split)
    return Invalid("--per-group needs a penalty on groups, not ", text);
  return terms;
}

absl::Status CheckCombination(const Penalties& penalties) {
  if (penalties.predictors > 1 &&
      (penalties.Has(Kind::kFused) || penalties.Has(Kind::kSmooth)))
    return Invalid(
        "the terms fused and smooth cannot be combined with several classes or "
        "targets");
  if (!penalties.Has(Kind::kGroups) && !penalties.Has(Kind::kOneGroup))
    return absl::OkStatus();
  if (penalties.Has(Kind::kFused))
    return Invalid("the terms fused and group cannot be combined");
  const auto is_sign = [](double bound) {
    return bound == 0 || std::isinf(bound);
  };
  if (std::ranges::all_of(penalties.lower, is_sign) &&
      std::ranges::all_of(penalties.upper, is_sign)) {
    return absl::OkStatus();
  }
  return Invalid(
      "the term group can be combined with bounds of 0, but with no others");
}

std::string TermName(const PenaltyTerm& term,
                     const std::vector<std::string>& group_names) {
  const std::string name(kTermNames[static_cast<size_t>(term.kind)]);
  return term.is_of_one_group() ? name + "." + group_names[term.group] : name;
}

Penalties ForScaledColumns(const Penalties& penalties, const Vector& scales,
                           double target_scale, bool standardize) {
  Penalties scaled = penalties;
  const Vector positive = (scales.array() > 0).select(scales, 1);
  scaled.units.setOnes(scales.size());
  if (!standardize && scales.maxCoeff() > 0) {
    // A constant column has no unit of its own, and must not add to the spread.
    scaled.units =
        (scales.array() > 0).select(scales, scales.maxCoeff()).cwiseInverse();
  }
  if (penalties.lower.size() > 0) {
    scaled.lower = penalties.lower.cwiseProduct(positive) / target_scale;
    scaled.upper = penalties.upper.cwiseProduct(positive) / target_scale;
  }
  scaled.has_unpenalized = (penalties.factors.array() == 0).any();
  const auto is_left_out = [&](int j) {
    return scales[j] == 0 || penalties.factors[j] == 0;
  };
  for (std::vector<int>& group : scaled.groups)
    std::erase_if(group, is_left_out);
  if (penalties.Has(Kind::kFused) || penalties.Has(Kind::kSmooth)) {
    for (int j = 0; j < scales.size(); ++j) {
      if (!is_left_out(j)) scaled.chain.push_back(j);
    }
  }
  return scaled;
}

double ScaleSpread(const Penalties& penalties, bool quadratic) {
  Eigen::ArrayXd scales = penalties.units.cwiseProduct(penalties.factors);
  if (quadratic) scales *= penalties.units.array();
  const double most = scales.maxCoeff();
  return (scales > 0).select(scales, most).minCoeff() / most;
}

double TermValue(const Penalties& penalties, const PenaltyTerm& term,
                 const VectorView& beta) {
  const auto b = beta.cwiseProduct(penalties.units);
  const auto entry = [&](int j) { return b[j] * penalties.factors[j]; };
  switch (term.kind) {
    case Kind::kL1:
      return b.cwiseAbs().dot(penalties.factors);
    case Kind::kL2:
      return b.cwiseAbs2().dot(penalties.factors) / 2;
    case Kind::kOneGroup:
      return Norm(penalties.groups[term.group], entry);
    case Kind::kOneGroupRidge:
      return std::pow(
          Norm(penalties.groups[term.group],
               [&](int j) { return b[j] * std::sqrt(penalties.factors[j]); }),
          2);
    case Kind::kFused:
      return SumOverChain(penalties, beta,
                          [](double gap) { return std::abs(gap); });
    case Kind::kSmooth:
      return SumOverChain(penalties, beta,
                          [](double gap) { return gap * gap / 2; });
    case Kind::kGroups:
      break;
  }
  double sum = 0;
  for (const std::vector<int>& group : penalties.groups) {
    sum += penalties.WeightOfGroup(group.size()) * Norm(group, entry);
  }
  return sum;
}

double LambdaMax(const Penalties& penalties, const PenaltyTerm& term,
                 const Vector& gradient) {
  if (term.kind == Kind::kFused) return FusingStrength(penalties, gradient);
  Vector pulls = (penalties.factors.array() > 0)
                     .select(gradient.array() / (penalties.units.array() *
                                                 penalties.factors.array()),
                             0);
  for (Index j = 0; j < penalties.lower.size(); ++j) {
    if ((pulls[j] > 0 ? penalties.lower[j] : penalties.upper[j]) == 0)
      pulls[j] = 0;
  }
  const auto entry = [&](int j) { return pulls[j]; };
  if (term.kind == Kind::kOneGroup)
    return Norm(penalties.groups[term.group], entry);
  if (term.kind != Kind::kGroups) return pulls.lpNorm<Eigen::Infinity>();
  double largest = 0;
  for (const std::vector<int>& group : penalties.groups) {
    if (group.empty()) continue;
    largest = std::max(
        largest, Norm(group, entry) / penalties.WeightOfGroup(group.size()));
  }
  return largest;
}

int CountSelected(const Penalties& penalties, const VectorView& beta) {
  if ((penalties.Has(Kind::kGroups) || penalties.Has(Kind::kOneGroup)) &&
      !penalties.Has(Kind::kL1)) {
    return static_cast<int>(
        std::ranges::count_if(penalties.groups, [&](const auto& group) {
          return std::ranges::any_of(group,
                                     [&](int j) { return beta[j] != 0; });
        }));
  }
  auto count = static_cast<int>((beta.array() != 0).count());
  if (!penalties.Has(Kind::kFused)) return count;
  for (double before = 0; const int j : penalties.chain) {
    const double b = beta[j] * penalties.units[j];
    if (AreFused(b, std::exchange(before, b)) && b != 0) --count;
  }
  return count;
}

}  // namespace bezmap
