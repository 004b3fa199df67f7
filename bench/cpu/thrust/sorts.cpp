// Sorts of keys, of pairs and by a comparator.

#include <thrust/copy.h>
#include <thrust/sort.h>

#include "harness.h"

namespace {

u64 draw(u64 index, u64 seed, u64 modulus = 0) { return Draw<u64>{seed, modulus}(index); }

double bell(u64 index) {
  u64 sum = 0;
  for (u64 seed = 1; seed <= 4; seed++) sum += draw(index, seed, 1ull << 50);
  return double(sum) / double(1ull << 50) - 2;
}

u64 uniform(u64 index) { return draw(index, 1); }
u64 few(u64 index) { return draw(draw(index, 2, 16), 1); }
u64 zipf(u64 index) { return draw(uniform(index) >> (44 + draw(index, 2, 20)), 1); }
u64 magnitudes(u64 index) { return uniform(index) >> draw(index, 2, 64); }

template <class T, class Sort> void time_sort(const Case& c, const std::vector<T>& items, Sort sort) {
  auto sorted = items;
  c.time([&] { sort(sorted.begin(), sorted.end()); }, [&] { thrust::copy(device, items.begin(), items.end(), sorted.begin()); });
}

template <class T, auto key> void keys(const Case& c) {
  time_sort(c, c.generate([](u64 index) { return T(key(index)); }), [](auto first, auto last) { thrust::sort(device, first, last); });
}

void pairs(const Case& c) {
  auto values = c.draw<u32>(2);
  time_sort(c, c.draw<u32>(1), [&](auto first, auto last) { thrust::stable_sort_by_key(device, first, last, values.begin()); });
}

void by_comparator(const Case& c) {
  time_sort(c, c.draw<u32>(1), [](auto first, auto last) { thrust::sort(device, first, last, [](u32 a, u32 b) { return b < a; }); });
}

const Family family("sorts", {
    {"sort_u32_even", keys<u32, uniform>},
    {"sort_u64_even", keys<u64, uniform>},
    {"sort_f32_bell", keys<float, bell>},
    {"sort_f64_bell", keys<double, bell>},
    {"sort_u32_few", keys<u32, few>},
    {"sort_u32_zipf", keys<u32, zipf>},
    {"sort_u64_zipf", keys<u64, zipf>},
    {"sort_u64_magnitudes", keys<u64, magnitudes>},
    {"sort_pairs_u32", pairs},
    {"sort_by_unstable_u32", by_comparator},
});

}  // namespace
