// Algorithms on segments of uneven lengths.
#include <cub/device/device_segmented_sort.cuh>

#include <algorithm>
#include <vector>

#include "harness.cuh"

namespace {

constexpr u64 heavy_tail = 0;

// See `offsets` in ../src/segments.rs.
Vector<int> offsets_for(size_t n, u64 mean) {
  std::vector<int> offsets{0};
  while (size_t(offsets.back()) < n) {
    auto below = [&](u64 modulus) { return Draw<u64>{0, modulus}(offsets.size() - 1); };
    size_t length = mean == heavy_tail ? (1 << 20) / (1 + below(1 << 20)) : 1 + below(2 * mean);
    offsets.push_back(std::min(n, offsets.back() + length));
  }
  return offsets;
}

template <u64 mean> void sort(const Case& c) {
  auto input = draw<u32>(c.n, 1), output = room_for<u32>(c.n);
  auto offsets = offsets_for(c.n, mean);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, raw(input), raw(output), int(c.n), int(offsets.size() - 1),
                                              raw(offsets), raw(offsets) + 1);
  });
  c.digest(output);
}

const Family family(Calls{31, 7}, {
    {"segmented sort u32 mean 8", sort<8>},
    {"segmented sort u32 mean 1000", sort<1000>},
    {"segmented sort u32 heavy tail", sort<heavy_tail>},
});

}  // namespace
