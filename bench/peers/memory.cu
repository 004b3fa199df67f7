// The family of transfers between pinned memory and the device.
#include "harness.cuh"

#include <memory>

namespace {

template <bool is_upload> void transfer(const Case& c) {
  auto on_device = draw<u32>(c.n, 1);
  size_t bytes = c.n * sizeof(u32);
  u32* pinned = nullptr;
  check(cudaMallocHost(&pinned, bytes));
  std::unique_ptr<u32, decltype(&cudaFreeHost)> owner(pinned, cudaFreeHost);
  u32 *from = is_upload ? pinned : raw(on_device), *to = is_upload ? raw(on_device) : pinned;
  if (is_upload) check(cudaMemcpy(pinned, raw(on_device), bytes, cudaMemcpyDefault));
  c.time("thrust", [&] { check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault)); });
  c.digest(to, c.n);
}

const Family family{Calls{31, 5}, {{"upload u32 pinned", transfer<true>}, {"download u32 pinned", transfer<false>}}};

}  // namespace
