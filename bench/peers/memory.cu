// The family of transfers between the host and the device.
#include "harness.cuh"

#include <algorithm>
#include <chrono>
#include <memory>
#include <vector>

namespace {

// Where impel makes a vector from its warm pool, this is given one that exists.
template <bool is_waited_for> void upload(const Case& c) {
  std::vector<u32> from(c.n);
  for (size_t i = 0; i < c.n; i++) from[i] = Draw<u32>{1, 0}(i);
  auto to = room_for<u32>(c.n);
  auto call = [&] { check(cudaMemcpy(raw(to), from.data(), c.n * sizeof(u32), cudaMemcpyHostToDevice)); };
  if (is_waited_for) c.time("thrust", call);
  else c.time_blocking("thrust", call, [] {});
  c.digest(to);
}

template <bool is_new> void download(const Case& c) {
  auto from = draw<u32>(c.n, 1);
  std::unique_ptr<u32[]> to(is_new ? nullptr : new u32[c.n]());
  auto call = [&] {
    if (is_new) to.reset(new u32[c.n]);
    check(cudaMemcpy(to.get(), raw(from), c.n * sizeof(u32), cudaMemcpyDeviceToHost));
  };
  c.time_blocking("thrust", call, [&] { if (is_new) to.reset(); });
  c.digest(to.get(), c.n);
}

// Where in the host a pinned block happens to lie changes its speed by a tenth, so each side uses its best of several.
template <bool is_upload> void pinned(const Case& c) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t candidate_items = 1 << 26, most_candidates = 16, trials = 4;
  auto on_device = draw<u32>(c.n, 1);
  auto copy = [&](u32* to, u32* from) { check(cudaMemcpyAsync(to, from, c.n * sizeof(u32), cudaMemcpyDefault)); };
  std::vector<std::unique_ptr<u32, decltype(&cudaFreeHost)>> blocks;
  u32* best = nullptr;
  auto least = Clock::duration::max();
  while (blocks.size() < std::clamp<size_t>(candidate_items / c.n, 1, most_candidates)) {
    u32* block = nullptr;
    check(cudaMallocHost(&block, c.n * sizeof(u32)));
    blocks.emplace_back(block, cudaFreeHost);
    copy(block, raw(on_device));
    for (size_t trial = 0; trial < trials; trial++) {
      auto start = Clock::now();
      copy(raw(on_device), block);
      check(cudaDeviceSynchronize());
      if (auto took = Clock::now() - start; took < least) least = took, best = block;
    }
  }
  u32 *from = is_upload ? best : raw(on_device), *to = is_upload ? raw(on_device) : best;
  c.time("thrust", [&] { copy(to, from); });
  c.digest(to, c.n);
}

const Family family{Calls{101, 5}, {
    {"upload u32", upload<true>},
    {"upload u32 until the call returns", upload<false>},
    {"upload u32 to a new vector", upload<true>},
    {"download u32", download<false>},
    {"download u32 to a new vector", download<true>},
    {"upload u32 pinned", pinned<true>},
    {"download u32 pinned", pinned<false>},
}};

}  // namespace
