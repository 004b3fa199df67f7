// Items of 1, 4, 8 and 48 bytes, for cases that run at each width. `../src/item.rs` is its twin.
#pragma once

#include "harness.cuh"

// The entries `name 1 byte` to `name 48 bytes` of a function template.
#define AT_EACH_WIDTH(name, run) \
  {name " 1 byte", run<u8>}, {name " 4 bytes", run<u32>}, {name " 8 bytes", run<u64>}, {name " 48 bytes", run<Wide>}

struct Wide {
  u64 words[6];

  Wide() = default;
  __host__ __device__ explicit Wide(u64 bits) : words{bits, bits ^ 1, bits ^ 2, bits ^ 3, bits ^ 4, bits ^ 5} {}
  __host__ __device__ explicit operator u64() const { return words[0]; }

  __host__ __device__ Wide operator+(Wide other) const {
    for (int field = 0; field < 6; field++) other.words[field] += words[field];
    return other;
  }

  __host__ __device__ bool operator<(const Wide& other) const {
    for (int field = 0; field < 6; field++) {
      if (words[field] != other.words[field]) return words[field] < other.words[field];
    }
    return false;
  }

  __host__ __device__ bool operator==(const Wide& other) const {
    for (int field = 0; field < 6; field++) {
      if (words[field] != other.words[field]) return false;
    }
    return true;
  }

  __host__ __device__ bool operator!=(const Wide& other) const { return !(*this == other); }
};
