#ifndef BEZMAP_TESTS_FUZZ_SEEDS_H_
#define BEZMAP_TESTS_FUZZ_SEEDS_H_

#include <cstdint>
#include <string>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace bezmap {

// Mutates an input or, now and then, starts again from a valid one. These are
// made by code, so that they keep up with the formats.
inline size_t MutateOrSeed(const std::vector<std::string>& seeds, uint8_t* data,
                           size_t size, size_t most, unsigned random) {
  if (size > 1 && random % 64 != 0) return LLVMFuzzerMutate(data, size, most);
  return seeds[random / 64 % seeds.size()].copy(reinterpret_cast<char*>(data),
                                                most);
}

}  // namespace bezmap

#endif  // BEZMAP_TESTS_FUZZ_SEEDS_H_
