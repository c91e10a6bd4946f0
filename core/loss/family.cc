#include "core/loss/family.h"

#include <limits>

#include "core/base/kernels.h"
#include "core/base/status.h"

namespace bezmap {

Vector Family::Exp(Vector exponents) {
  // Products of such exponentials are still finite.
  constexpr double kMaxExponent = 200;
  exponents = exponents.cwiseMax(-kMaxExponent).cwiseMin(kMaxExponent);
  kernels::Exp(exponents.data(), exponents.size());
  return exponents;
}

Vector Family::Log(const VectorView& values) {
  return values.cwiseMax(std::numeric_limits<double>::min()).array().log();
}

absl::StatusOr<std::shared_ptr<const Family>> FindFamily(
    const std::string& name, const FamilyOptions& options) {
  // Each step costs their square.
  constexpr int kMaxPredictors = 100;
  if (std::max<Index>(options.responses, std::ssize(options.classes)) >
      kMaxPredictors)
    return Invalid(
        "there may be ", kMaxPredictors, " classes or targets, not ",
        std::max<Index>(options.responses, std::ssize(options.classes)));
  if (options.responses > 1 && name != "gaussian")
    return Invalid("several targets need the gaussian family, not ", name);
  if (options.ties != Ties::kBreslow && name != "cox")
    return Invalid("ties are for the cox family");
  std::string names;
  for (const auto& family :
       {MakeGaussian(options.responses), MakeBinomial(), MakePoisson(),
        MakeGamma(), MakeHuber(), MakeMultinomial(options.classes),
        MakeCox(options.ties)}) {
    if (name == family->traits().name) return family;
    absl::StrAppend(&names, names.empty() ? "" : ", ", family->traits().name);
  }
  return Invalid("the family is missing or unknown; there are ", names);
}

}  // namespace bezmap
