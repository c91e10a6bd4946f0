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
    const std::string& name) {
  std::string names;
  for (const auto& family : {MakeGaussian(), MakeBinomial(), MakePoisson(),
                             MakeGamma(), MakeHuber()}) {
    if (name == family->traits().name) return family;
    absl::StrAppend(&names, names.empty() ? "" : ", ", family->traits().name);
  }
  return Invalid("the family is missing or unknown; there are ", names);
}

}  // namespace bezmap
