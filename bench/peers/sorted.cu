// The family of sorted sequences: searches, merge and the set operations.
#include "harness.cuh"

#include <cub/device/device_merge.cuh>
#include <thrust/binary_search.h>
#include <thrust/merge.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>

#include <array>
#include <cmath>

namespace {

#define ALL(vector) vector.begin(), vector.end()

template <class K> Vector<K> sorted(Vector<K> keys) {
  thrust::sort(ALL(keys));
  return keys;
}

// A sorted input of half the size, with keys below `values`.
Vector<u32> half(const Case& c, u64 seed, u64 values) { return sorted(draw<u32>(c.n / 2, seed, values)); }

void merge(const Case& c) {
  auto a = half(c, 5, c.n), b = half(c, 6, c.n), out = room_for<u32>(c.n / 2 * 2);
  c.time("thrust", [&] { thrust::merge(ALL(a), ALL(b), out.begin()); });
  c.digest(out);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceMerge::MergeKeys(scratch, bytes, raw(a), int(a.size()), raw(b), int(b.size()), raw(out));
  });
}

// `combine` takes both inputs' keys and values and the outputs, and gives the ends of the outputs.
template <class Combine> void by_key(const Case& c, Combine combine) {
  auto a = half(c, 5, c.n), b = half(c, 6, c.n), a_values = draw<u32>(c.n / 2, 1), b_values = draw<u32>(c.n / 2, 2);
  auto keys = room_for<u32>(c.n), values = room_for<u32>(c.n);
  size_t count = 0;
  c.time("thrust", [&] {
    auto ends = combine(ALL(a), ALL(b), a_values.begin(), b_values.begin(), keys.begin(), values.begin());
    count = ends.first - keys.begin();
  });
  c.digest(raw(keys), count);
  c.digest(raw(values), count);
}

template <class Combine> void set_operation(const Case& c, u64 values, Combine combine) {
  auto a = half(c, 5, values), b = half(c, 6, values), out = room_for<u32>(c.n);
  size_t count = 0;
  c.time("thrust", [&] { count = combine(ALL(a), ALL(b), out.begin()) - out.begin(); });
  c.digest(raw(out), count);
}

#define THRUST(name) [](auto... arguments) { return thrust::name(arguments...); }

// `src/keys.rs` describes these two.

struct HashedZipf {
  u64 n;

  __device__ u32 operator()(u64 index) const {
    double fraction = double(Draw<u64>{1, 0}(index) >> 11) / double(1ull << 53);
    return Draw<u32>{2, n}(u64(pow(double(n), fraction)));
  }
};

struct AndOf3 {
  u64 first;

  __device__ u64 operator()(u64 index) const {
    return Draw<u64>{1, 0}(first + index) & Draw<u64>{2, 0}(first + index) & Draw<u64>{3, 0}(first + index);
  }
};

template <class Answer, class K, class Search>
void search(const Case& c, Vector<K> table, Vector<K> needles, Search call) {
  auto found = room_for<Answer>(needles.size());
  c.time("thrust", [&] { call(ALL(table), ALL(needles), found.begin()); });
  c.digest(found);
}

template <class K> void lower_bounds(const Case& c, Vector<K> table, Vector<K> needles) {
  search<u32>(c, std::move(table), std::move(needles), THRUST(lower_bound));
}

Vector<u32> table(const Case& c, size_t len) { return sorted(draw<u32>(len, 5, c.n)); }

Vector<u32> needles(const Case& c) { return draw<u32>(c.n, 7, c.n); }

// Thrust has no `equal_range` for many needles.
void equal_ranges(const Case& c) {
  auto keys = table(c, c.n / 2), wanted = needles(c), starts = room_for<u32>(c.n), ends = room_for<u32>(c.n);
  c.time("thrust", [&] {
    thrust::lower_bound(ALL(keys), ALL(wanted), starts.begin());
    thrust::upper_bound(ALL(keys), ALL(wanted), ends.begin());
  });
  c.digest(starts);
  c.digest(ends);
}

void lower_bound(const Case& c) {
  auto keys = table(c, c.n);
  u64 found = 0;
  c.time("thrust", [&] { found = thrust::lower_bound(ALL(keys), u32(c.n / 3)) - keys.begin(); });
  c.digest_value(found);
}

void equal_range(const Case& c) {
  auto keys = sorted(draw<u32>(c.n, 5, c.n / 8 + 1));
  std::array<ptrdiff_t, 2> found{};
  c.time("thrust", [&] {
    auto [start, end] = thrust::equal_range(ALL(keys), u32(c.n / 24));
    found = {start - keys.begin(), end - keys.begin()};
  });
  c.digest_value(found);
}

using C = const Case&;

const Family family{
    Calls{31, 5},
    {
        {"merge u32", merge},
        {"merge_by_key u32 u32", [](C c) { by_key(c, THRUST(merge_by_key)); }},
        {"set_intersection u32", [](C c) { set_operation(c, c.n, THRUST(set_intersection)); }},
        {"set_union u32", [](C c) { set_operation(c, c.n, THRUST(set_union)); }},
        {"set_difference u32", [](C c) { set_operation(c, c.n, THRUST(set_difference)); }},
        {"set_symmetric_difference u32", [](C c) { set_operation(c, c.n, THRUST(set_symmetric_difference)); }},
        {"set_union u32 long runs", [](C c) { set_operation(c, c.n / 1000 + 1, THRUST(set_union)); }},
        {"set_union_by_key u32 u32", [](C c) { by_key(c, THRUST(set_union_by_key)); }},
        {"lower_bound u32 random", [](C c) { lower_bounds(c, table(c, c.n / 2), needles(c)); }},
        {"lower_bound u32 ascending",
         [](C c) { lower_bounds(c, table(c, c.n / 2), generate<u32>(c.n, cuda::std::identity{})); }},
        {"lower_bound u32 zipf", [](C c) { lower_bounds(c, table(c, c.n / 2), generate<u32>(c.n, HashedZipf{c.n})); }},
        {"lower_bound u32 narrow", [](C c) { lower_bounds(c, table(c, c.n / 2), draw<u32>(c.n, 7, c.n / 1024 + 1)); }},
        {"lower_bound u32 table 1000", [](C c) { lower_bounds(c, table(c, 1000), needles(c)); }},
        {"lower_bound u32 table 200000", [](C c) { lower_bounds(c, table(c, 200'000), needles(c)); }},
        {"lower_bound u32 few needles", [](C c) { lower_bounds(c, table(c, c.n), draw<u32>(c.n / 256 + 1, 7, c.n)); }},
        {"lower_bound u64 and of 3",
         [](C c) { lower_bounds(c, sorted(generate<u64>(c.n / 2, AndOf3{0})), generate<u64>(c.n, AndOf3{c.n})); }},
        {"upper_bound u32 random", [](C c) { search<u32>(c, table(c, c.n / 2), needles(c), THRUST(upper_bound)); }},
        {"binary_search u32 random",
         [](C c) { search<bool>(c, table(c, c.n / 2), needles(c), THRUST(binary_search)); }},
        {"equal_range u32 random", equal_ranges},
        {"lower_bound u32 one", lower_bound},
        {"equal_range u32 one", equal_range},
    },
};

}  // namespace
