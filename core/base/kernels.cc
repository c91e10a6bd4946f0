#include "core/base/kernels.h"

#include <algorithm>
#include <cstdint>
#include <ranges>

#include "core/base/targets.h"
// Must follow targets.h.
#include "hwy/targets.h"

namespace bezmap::kernels {
namespace {

const std::vector<int64_t>& Targets() {
  static const auto kTargets = hwy::SupportedAndGeneratedTargets();
  return kTargets;
}

std::string NameOf(int64_t target) {
  if (target == HWY_AVX3) return "AVX-512";
  if (target == HWY_EMU128 || target == HWY_SCALAR) return "portable";
  return hwy::TargetName(target);
}

}  // namespace

std::vector<std::string> InstructionSets() {
  return {std::from_range, std::views::transform(Targets(), NameOf)};
}

void UseInstructionSet(const std::string& name) {
  for (const int64_t target : Targets()) {
    if (NameOf(target) == name) hwy::SetSupportedTargetsForTest(target);
  }
}

}  // namespace bezmap::kernels
