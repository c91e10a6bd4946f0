#ifndef BEZMAP_CORE_BASE_TARGETS_H_
#define BEZMAP_CORE_BASE_TARGETS_H_

// Selects the instruction sets of a kernel file, before its Highway headers.
// Register tiles are arrays of vectors, which sizeless vectors cannot form.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#endif  // BEZMAP_CORE_BASE_TARGETS_H_
