// Thrust at its best: with no call to the driver for memory, and no wait that a result does not need.
#pragma once

#include <thrust/execution_policy.h>

#include <map>
#include <memory>

#include "harness.cuh"

// Keeps every block that it has had, so a warm case never calls the driver for memory.
struct Pool {
  using value_type = char;
  std::multimap<size_t, char*> spare;
  std::map<char*, size_t> sizes;

  char* allocate(size_t bytes) {
    if (auto block = spare.extract(bytes)) return block.mapped();
    char* block;
    check(cudaMalloc(&block, bytes + 1));
    sizes[block] = bytes;
    return block;
  }

  void deallocate(char* block, size_t = 0) { spare.emplace(sizes[block], block); }

  template <class T> std::shared_ptr<T[]> room(size_t count) {
    return {reinterpret_cast<T*>(allocate(count * sizeof(T))), [this](T* block) { deallocate((char*)block); }};
  }

  auto policy() { return thrust::cuda::par_nosync(*this); }

  ~Pool() {
    for (auto [block, bytes] : sizes) cudaFree(block);
  }
};
