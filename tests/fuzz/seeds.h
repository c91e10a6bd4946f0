#ifndef BEZMAP_TESTS_FUZZ_SEEDS_H_
#define BEZMAP_TESTS_FUZZ_SEEDS_H_

#include <cstdint>
#include <string>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace bezmap {

// Mutates an input or, now and then, starts again from a valid one. These are
// made by code, so that they keep up with the formats. Each is run unchanged
// only once: that finds nothing new, and a valid input can cost as much as a
// thousand others.
inline size_t MutateOrSeed(const std::vector<std::string>& seeds, uint8_t* data,
                           size_t size, size_t most, unsigned random) {
  static size_t seeds_run = 0;
  char* const bytes = reinterpret_cast<char*>(data);
  if (seeds_run < seeds.size()) return seeds[seeds_run++].copy(bytes, most);
  if (size <= 1 || random % 64 == 0)
    size = seeds[random / 64 % seeds.size()].copy(bytes, most);
  return LLVMFuzzerMutate(data, size, most);
}

}  // namespace bezmap

#endif  // BEZMAP_TESTS_FUZZ_SEEDS_H_
