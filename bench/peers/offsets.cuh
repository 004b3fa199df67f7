// The segments of the benchmark's cases.
#pragma once

#include <algorithm>
#include <vector>

#include "harness.cuh"

constexpr u64 heavy_tail = 0;

// See `offsets` in ../src/segments.rs.
inline Vector<int> offsets_for(size_t n, u64 mean) {
  std::vector<int> offsets{0};
  while (size_t(offsets.back()) < n) {
    auto below = [&](u64 modulus) { return Draw<u64>{0, modulus}(offsets.size() - 1); };
    size_t length = mean == heavy_tail ? (1 << 20) / (1 + below(1 << 20)) : 1 + below(2 * mean);
    offsets.push_back(std::min(n, offsets.back() + length));
  }
  return offsets;
}
