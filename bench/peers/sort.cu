// The sort family. `sort ...` cases have evenly spread keys, and `keys ...` cases other types and distributions.
#include "harness.cuh"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <thrust/sort.h>

#include <cmath>

namespace {

// The distributions: each gives key `index` of `n`. `src/keys.rs` is their twin, and describes them.

__device__ u64 word(u64 index, u64 seed) { return Draw<u64>{seed, 0}(index); }

__device__ double fraction(u64 index, u64 seed) { return double(word(index, seed) >> 11) / double(1ull << 53); }

__device__ u64 random_bits(u64 index, u64) { return word(index, 1); }

__device__ double uniform(u64 index, u64) { return fraction(index, 1); }

__device__ double normal(u64 index, u64) {
  return sqrt(-2 * log(1 - fraction(index, 1))) * cos(2 * M_PI * fraction(index, 2));
}

__device__ u64 zipf(u64 index, u64 n) { return u64(pow(double(n), fraction(index, 1))); }

__device__ u64 hashed_zipf(u64 index, u64 n) { return word(zipf(index, n), 2); }

__device__ u64 one_of_16(u64 index, u64) { return word(word(index, 1) % 16, 2); }

__device__ u64 constant(u64, u64) { return word(0, 1); }

__device__ u64 ascending(u64 index, u64 n) { return (index << 32) / n; }

__device__ u64 descending(u64 index, u64 n) { return ascending(n - 1 - index, n); }

template <u64 words> __device__ u64 and_of(u64 index, u64) {
  u64 bits = ~u64{0};
  for (u64 seed = 1; seed <= words; seed++) bits &= word(index, seed);
  return bits;
}

__device__ u64 timestamp(u64 index, u64) { return 1'700'000'000'000'000'000 + word(index, 1) % 86'400'000'000'000; }

__device__ u64 morton(u64 index, u64) {
  u64 cluster = word(index, 1) % 64, code = 0;
  for (u64 axis = 0; axis < 3; axis++) {
    u64 jitter = word(index, 2 + axis);
    u64 coordinate = word(cluster, 5 + axis) % 896 + jitter % 64 + (jitter >> 6) % 64;
    for (u64 bit = 0; bit < 10; bit++) code |= (coordinate >> bit & 1) << (3 * bit + axis);
  }
  return code;
}

struct Row {
  u32 group, score;
  u64 id;
};

__device__ Row row(u64 index, u64) { return {u32(word(index, 1) % 1000), u32(word(index, 2)), index}; }

template <class K, auto distribution> struct KeyAt {
  u64 n;

  __device__ K operator()(u64 index) const { return static_cast<K>(distribution(index, n)); }
};

template <class K, auto distribution> Vector<K> input(size_t n) { return generate<K>(n, KeyAt<K, distribution>{n}); }

// Thrust would sort by radix if it knew the comparator for its own `less`.
struct Less {
  __device__ bool operator()(u32 a, u32 b) const { return a < b; }
  __device__ bool operator()(Row a, Row b) const { return a.group != b.group ? a.group < b.group : a.score < b.score; }
};

template <class T> void restore(Vector<T>& to, Vector<T>& from) {
  check(cudaMemcpyAsync(raw(to), raw(from), from.size() * sizeof(T), cudaMemcpyDeviceToDevice));
}

template <class K> void time_radix_sort(const Case& c, Vector<K>& from, Vector<K>& to) {
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, raw(from), raw(to), int(c.n));
  });
}

template <class K> void time_merge_sort(const Case& c, Vector<K>& from, Vector<K>& to) {
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceMergeSort::StableSortKeysCopy(scratch, bytes, raw(from), raw(to), int(c.n), Less{});
  });
}

template <class K, u64 modulus = 0> void sort(const Case& c) {
  auto from = draw<K>(c.n, 1, modulus), to = room_for<K>(c.n);
  c.time("thrust", [&] { thrust::sort(to.begin(), to.end()); }, [&] { restore(to, from); });
  c.digest(to);
  time_radix_sort(c, from, to);
}

template <class K> void sort_pairs(const Case& c) {
  auto from = draw<K>(c.n, 1), to = room_for<K>(c.n);
  auto values_from = draw<u32>(c.n, 2), values_to = room_for<u32>(c.n);
  auto reset = [&] {
    restore(values_to, values_from);
    restore(to, from);
  };
  c.time("thrust", [&] { thrust::stable_sort_by_key(to.begin(), to.end(), values_to.begin()); }, reset);
  c.digest(to);
  c.digest(values_to);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(
        scratch, bytes, raw(from), raw(to), raw(values_from), raw(values_to), int(c.n));
  });
}

void sort_by(const Case& c) {
  auto from = draw<u32>(c.n, 1), to = room_for<u32>(c.n);
  c.time("thrust", [&] { thrust::stable_sort(to.begin(), to.end(), Less{}); }, [&] { restore(to, from); });
  c.digest(to);
  time_merge_sort(c, from, to);
}

template <class K, auto distribution> void keys(const Case& c) {
  auto from = input<K, distribution>(c.n), to = room_for<K>(c.n);
  time_radix_sort(c, from, to);
  c.digest(to);
}

void rows(const Case& c) {
  auto from = input<Row, row>(c.n), to = room_for<Row>(c.n);
  time_merge_sort(c, from, to);
  c.digest(to);
}

const Family sorts{
    Calls{31, 5},
    {
        {"sort u32", sort<u32>},
        {"sort u64", sort<u64>},
        {"sort u64 below 2^20", sort<u64, 1 << 20>},
        {"sort pairs u32 u32", sort_pairs<u32>},
        {"sort pairs u64 u32", sort_pairs<u64>},
        {"sort_by u32", sort_by},
        {"keys f32 uniform", keys<float, uniform>},
        {"keys f32 normal", keys<float, normal>},
        {"keys f64 uniform", keys<double, uniform>},
        {"keys f64 normal", keys<double, normal>},
        {"keys u32 zipf", keys<u32, zipf>},
        {"keys u32 hashed zipf", keys<u32, hashed_zipf>},
        {"keys u32 16 values", keys<u32, one_of_16>},
        {"keys u32 constant", keys<u32, constant>},
        {"keys u32 ascending", keys<u32, ascending>},
        {"keys u32 descending", keys<u32, descending>},
        {"keys u32 and of 2", keys<u32, and_of<2>>},
        {"keys u32 and of 3", keys<u32, and_of<3>>},
        {"keys u32 and of 4", keys<u32, and_of<4>>},
        {"keys u32 and of 5", keys<u32, and_of<5>>},
        {"keys u64 and of 3", keys<u64, and_of<3>>},
        {"keys u64 timestamps", keys<u64, timestamp>},
        {"keys u32 morton", keys<u32, morton>},
        {"keys u8", keys<u8, random_bits>},
        {"keys u16", keys<u16, random_bits>},
        {"keys 16 bytes by comparator", rows},
    },
};

}  // namespace
