// Merges, set operations and searches. Where there are two inputs, they have `n` items between them.

#include <thrust/binary_search.h>
#include <thrust/merge.h>
#include <thrust/set_operations.h>

#include "harness.h"

namespace {

std::vector<u32> rising(const Case& c, size_t len, u64 seed) {
  const u64 step = std::max<u64>(4 * c.n / len, 1);
  return Case{c.name, len}.generate([=](u64 index) { return u32(step * index + Draw<u64>{seed, step}(index)); });
}

template <class Combine> void time_both(const Case& c, size_t one_in, Combine combine) {
  auto a = rising(c, c.n - c.n / one_in, 1), b = rising(c, c.n / one_in, 2), out = c.draw<u32>(1);
  c.time([&] { combine(device, a.begin(), a.end(), b.begin(), b.end(), out.begin()); });
}

template <size_t one_in> void merge(const Case& c) {
  time_both(c, one_in, [](auto... arguments) { thrust::merge(arguments...); });
}

void set_union(const Case& c) {
  time_both(c, 2, [](auto... arguments) { thrust::set_union(arguments...); });
}

void intersection(const Case& c) {
  time_both(c, 2, [](auto... arguments) { thrust::set_intersection(arguments...); });
}

void lower_bounds(const Case& c, size_t table_len, bool are_sorted) {
  auto table = rising(c, table_len, 1), needles = are_sorted ? rising(c, c.n, 2) : c.draw<u32>(2, 4 * c.n), out = needles;
  c.time([&] { thrust::lower_bound(device, table.begin(), table.end(), needles.begin(), needles.end(), out.begin()); });
}

const Family family("sorted", {
    {"merge_u32", merge<2>},
    {"merge_lopsided_u32", merge<200>},
    {"union_u32", set_union},
    {"intersection_u32", intersection},
    {"lower_bounds_u32", [](const Case& c) { lower_bounds(c, c.n, false); }},
    {"lower_bounds_in_1000_u32", [](const Case& c) { lower_bounds(c, 1000, false); }},
    {"lower_bounds_sorted_u32", [](const Case& c) { lower_bounds(c, c.n, true); }},
});

}  // namespace
