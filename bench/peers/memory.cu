// The family of transfers between the host and the device.
#include "harness.cuh"

#include <memory>
#include <vector>

namespace {

// Where impel makes a vector from its warm pool, this is given one that exists.
void upload(const Case& c) {
  std::vector<u32> from(c.n);
  for (size_t i = 0; i < c.n; i++) from[i] = Draw<u32>{1, 0}(i);
  auto to = room_for<u32>(c.n);
  c.time("thrust", [&] { check(cudaMemcpy(raw(to), from.data(), c.n * sizeof(u32), cudaMemcpyHostToDevice)); });
  c.digest(to);
}

template <bool is_new> void download(const Case& c) {
  auto from = draw<u32>(c.n, 1);
  std::unique_ptr<u32[]> to(is_new ? nullptr : new u32[c.n]());
  auto call = [&] {
    if (is_new) to.reset(new u32[c.n]);
    check(cudaMemcpy(to.get(), raw(from), c.n * sizeof(u32), cudaMemcpyDeviceToHost));
  };
  c.time("thrust", call, [&] { if (is_new) to.reset(); });
  c.digest(to.get(), c.n);
}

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

const Family family{Calls{31, 5}, {
    {"upload u32", upload},
    {"upload u32 to a new vector", upload},
    {"download u32", download<false>},
    {"download u32 to a new vector", download<true>},
    {"upload u32 pinned", transfer<true>},
    {"download u32 pinned", transfer<false>},
}};

}  // namespace
