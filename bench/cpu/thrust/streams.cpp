// Maps, reductions, scans and filters.

#include <thrust/copy.h>
#include <thrust/find.h>
#include <thrust/for_each.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/scan.h>
#include <thrust/transform.h>

#include "harness.h"

namespace {

void map_in_place(const Case& c) {
  auto items = c.draw<u32>(1);
  c.time([&] { thrust::for_each(device, items.begin(), items.end(), [](u32& x) { x = x * 3 ^ 1; }); });
}

void saxpy(const Case& c) {
  auto x = c.draw<float>(2, 100), y = c.draw<float>(3, 100), out = y;
  const auto step = [](float x, float y) { return 2.5f * x + y; };
  c.time([&] { thrust::transform(device, x.begin(), x.end(), y.begin(), out.begin(), step); });
}

template <class T, class Op> void reduce(const Case& c) {
  auto items = c.draw<T>(1, 16);
  c.time([&] { keep(thrust::reduce(device, items.begin(), items.end(), T{}, Op{})); });
}

void position(const Case& c) {
  auto items = c.generate([](u64 index) { return u32(index); });
  c.time([&] { keep(thrust::find(device, items.begin(), items.end(), u32(c.n - 1))); });
}

void scan_in_place(const Case& c) {
  auto items = c.draw<u32>(1);
  c.time([&] { thrust::inclusive_scan(device, items.begin(), items.end(), items.begin()); });
}

void exclusive_scan(const Case& c) {
  auto items = c.draw<u64>(1, 100), out = items;
  c.time([&] { thrust::exclusive_scan(device, items.begin(), items.end(), out.begin()); });
}

template <u32 percent> void filter(const Case& c) {
  auto items = c.draw<u32>(1), out = items;
  const auto passes = [](u32 x) { return x < UINT32_MAX / 100 * percent; };
  c.time([&] { thrust::copy_if(device, items.begin(), items.end(), out.begin(), passes); });
}

void retain(const Case& c) {
  auto words = c.draw<u32>(1), items = words;
  c.time([&] { thrust::remove_if(device, items.begin(), items.end(), [](u32 x) { return x % 2 == 1; }); },
         [&] { items = words; });
}

void partition(const Case& c) {
  auto items = c.draw<u32>(1), even = items, odd = items;
  const auto is_even = [](u32 x) { return x % 2 == 0; };
  c.time([&] { thrust::stable_partition_copy(device, items.begin(), items.end(), even.begin(), odd.begin(), is_even); });
}

const Family family("streams", {
    {"map_in_place_u32", map_in_place},
    {"saxpy_f32", saxpy},
    {"sum_u32", reduce<u32, std::plus<>>},
    {"sum_f32", reduce<float, std::plus<>>},
    {"reduce_xor_u32", reduce<u32, std::bit_xor<>>},
    {"max_f32", reduce<float, cuda::maximum<>>},
    {"position_u32", position},
    {"scan_in_place_u32", scan_in_place},
    {"exclusive_scan_u64", exclusive_scan},
    {"filter_half_u32", filter<50>},
    {"filter_few_u32", filter<1>},
    {"retain_half_u32", retain},
    {"partition_u32", partition},
});

}  // namespace
