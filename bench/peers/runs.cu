// The runs family: neighbours, runs of keys, removal and partition, searches, and extremes.
#include "harness.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/iterator>
#include <thrust/adjacent_difference.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/scan.h>
#include <thrust/unique.h>

namespace {

struct IsOdd {
  __device__ bool operator()(u32 x) const { return x % 2 == 1; }
};

struct Below {
  u32 limit;

  __device__ bool operator()(u32 x) const { return x < limit; }
};

struct AtLeast {
  u32 limit;

  __device__ bool operator()(u32 x) const { return x >= limit; }
};

struct Step {
  u64 mean;

  __device__ u32 operator()(u64 index) const { return Draw<u64>{9, mean}(index) == 0; }
};

struct Index {
  __device__ u32 operator()(u64 index) const { return index; }
};

// Ascending keys whose runs have this mean length.
Vector<u32> keys_in_runs(size_t n, u64 mean) {
  auto keys = generate<u32>(n, Step{mean});
  thrust::inclusive_scan(keys.begin(), keys.end(), keys.begin());
  return keys;
}

Vector<u32> words(size_t n) { return draw<u32>(n, 1); }
Vector<float> floats(size_t n) { return draw<float>(n, 2, 100); }

// Times a call that changes a copy of `input` and says how many items it leaves, and digests those.
template <class Call> void time_on_copy(const Case& c, const Vector<u32>& input, Call call) {
  auto copy = input;
  size_t count = 0;
  c.time("thrust", [&] { count = call(copy); }, [&] { copy = input; });
  c.digest(raw(copy), count);
}

template <class Call> void time_index(const Case& c, Call call) {
  size_t index = 0;
  c.time("thrust", [&] { index = call(); });
  c.digest_value(index);
}

void minmax(const Case& c) {
  auto items = floats(c.n);
  size_t least = 0, greatest = 0;
  c.time("thrust", [&] {
    auto both = thrust::minmax_element(items.begin(), items.end());
    least = both.first - items.begin(), greatest = both.second - items.begin();
  });
  c.digest_value(least);
  c.digest_value(greatest);
}

void partition(const Case& c) {
  time_on_copy(c, words(c.n), [](auto& v) { return thrust::stable_partition(v.begin(), v.end(), IsOdd{}), v.size(); });
}

void partition_copy(const Case& c) {
  auto items = words(c.n), odd = room_for<u32>(c.n), even = room_for<u32>(c.n);
  size_t count = 0;
  c.time("thrust", [&] {
    count = thrust::stable_partition_copy(items.begin(), items.end(), odd.begin(), even.begin(), IsOdd{}).first - odd.begin();
  });
  c.digest(raw(odd), count);
  c.digest(raw(even), c.n - count);
}

void remove_odd(const Case& c) {
  time_on_copy(c, words(c.n), [](auto& v) { return thrust::remove_if(v.begin(), v.end(), IsOdd{}) - v.begin(); });
}

void unique_copy(const Case& c) {
  auto keys = keys_in_runs(c.n, 8), to = room_for<u32>(c.n);
  auto runs = room_for<int>(1);
  size_t count = 0;
  c.time("thrust", [&] { count = thrust::unique_copy(keys.begin(), keys.end(), to.begin()) - to.begin(); });
  c.digest(raw(to), count);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::Unique(scratch, bytes, raw(keys), raw(to), raw(runs), int(c.n));
  });
}

void unique(const Case& c) {
  time_on_copy(c, keys_in_runs(c.n, 8), [](auto& v) { return thrust::unique(v.begin(), v.end()) - v.begin(); });
}

void unique_count(const Case& c) {
  auto keys = keys_in_runs(c.n, 8);
  time_index(c, [&] { return thrust::unique_count(keys.begin(), keys.end()); });
}

void unique_by_key(const Case& c) {
  auto all_keys = keys_in_runs(c.n, 8), keys = all_keys;
  auto all_values = floats(c.n), values = all_values;
  size_t count = 0;
  c.time(
      "thrust", [&] { count = thrust::unique_by_key(keys.begin(), keys.end(), values.begin()).first - keys.begin(); },
      [&] { keys = all_keys, values = all_values; });
  c.digest(raw(keys), count);
  c.digest(raw(values), count);
}

template <u64 mean> void reduce_by_key(const Case& c) {
  auto keys = keys_in_runs(c.n, mean), firsts = room_for<u32>(c.n);
  auto values = floats(c.n), sums = room_for<float>(c.n);
  auto runs = room_for<int>(1);
  size_t count = 0;
  c.time("thrust", [&] {
    count = thrust::reduce_by_key(keys.begin(), keys.end(), values.begin(), firsts.begin(), sums.begin()).first - firsts.begin();
  });
  c.digest(raw(firsts), count);
  c.digest(raw(sums), count);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, raw(keys), raw(firsts), raw(values), raw(sums), raw(runs),
                                          cuda::std::plus<>{}, int(c.n));
  });
}

void run_length_encode(const Case& c) {
  auto keys = keys_in_runs(c.n, 8), firsts = room_for<u32>(c.n), lengths = room_for<u32>(c.n);
  auto runs = room_for<int>(1);
  auto ones = cuda::constant_iterator<u32>(1);
  size_t count = 0;
  c.time("thrust", [&] {
    count = thrust::reduce_by_key(keys.begin(), keys.end(), ones, firsts.begin(), lengths.begin()).first - firsts.begin();
  });
  c.digest(raw(firsts), count);
  c.digest(raw(lengths), count);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceRunLengthEncode::Encode(scratch, bytes, raw(keys), raw(firsts), raw(lengths), raw(runs), int(c.n));
  });
}

template <u64 mean> void inclusive_scan_by_key(const Case& c) {
  auto keys = keys_in_runs(c.n, mean);
  auto values = floats(c.n), to = room_for<float>(c.n);
  c.time("thrust", [&] { thrust::inclusive_scan_by_key(keys.begin(), keys.end(), values.begin(), to.begin()); });
  c.digest(to);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, raw(keys), raw(values), raw(to), int(c.n));
  });
}

void exclusive_scan_by_key(const Case& c) {
  auto keys = keys_in_runs(c.n, 8);
  time_on_copy(c, words(c.n), [&](auto& v) {
    return thrust::exclusive_scan_by_key(keys.begin(), keys.end(), v.begin(), v.begin(), 7u) - v.begin();
  });
}

void difference(const Case& c) {
  auto from = words(c.n), to = room_for<u32>(c.n);
  c.time("thrust", [&] { thrust::adjacent_difference(from.begin(), from.end(), to.begin()); });
  c.digest(to);
}

void difference_in_place(const Case& c) {
  time_on_copy(c, words(c.n), [](auto& v) { return thrust::adjacent_difference(v.begin(), v.end(), v.begin()) - v.begin(); });
}

void is_partitioned(const Case& c) {
  auto items = generate<u32>(c.n, Index{});
  time_index(c, [&] { return thrust::is_partitioned(items.begin(), items.end(), Below{u32(c.n / 2)}); });
}

void partition_point(const Case& c) {
  auto items = generate<u32>(c.n, Index{});
  time_index(c, [&] { return thrust::partition_point(items.begin(), items.end(), Below{u32(c.n / 2)}) - items.begin(); });
}

void find(const Case& c) {
  auto items = generate<u32>(c.n, Index{});
  time_index(c, [&] { return thrust::find_if(items.begin(), items.end(), AtLeast{u32(c.n / 2)}) - items.begin(); });
}

void mismatch(const Case& c) {
  auto a = generate<u32>(c.n, Index{}), b = a;
  b.back() = UINT32_MAX;
  time_index(c, [&] { return thrust::mismatch(a.begin(), a.end(), b.begin()).first - a.begin(); });
}

void equal(const Case& c) {
  auto a = words(c.n), b = a;
  time_index(c, [&] { return thrust::equal(a.begin(), a.end(), b.begin()); });
}

void all_of(const Case& c) {
  auto items = generate<u32>(c.n, Index{});
  time_index(c, [&] { return thrust::all_of(items.begin(), items.end(), Below{u32(c.n)}); });
}

void max_element(const Case& c) {
  auto items = words(c.n);
  time_index(c, [&] { return thrust::max_element(items.begin(), items.end()) - items.begin(); });
}

void inner_product(const Case& c) {
  auto a = floats(c.n), b = draw<float>(c.n, 3, 100);
  float total = 0;
  c.time("thrust", [&] { total = thrust::inner_product(a.begin(), a.end(), b.begin(), 0.0f); });
  c.digest_value(total);
}

const Family runs{
    {"minmax_element f32", minmax},
    {"stable_partition u32", partition},
    {"unique u32 run 8", unique_copy},
    {"reduce_by_key u32 f32 run 8", reduce_by_key<8>},
    {"scan_by_key u32 f32 run 8", inclusive_scan_by_key<8>},
    {"reduce_by_key u32 f32 run 1", reduce_by_key<1>},
    {"reduce_by_key u32 f32 run 20000", reduce_by_key<20000>},
    {"scan_by_key u32 f32 run 20000", inclusive_scan_by_key<20000>},
    {"exclusive_scan_by_key u32 u32 in place", exclusive_scan_by_key},
    {"run_length_encode u32 run 8", run_length_encode},
    {"unique u32 in place", unique},
    {"unique_count u32", unique_count},
    {"unique_by_key u32 f32 in place", unique_by_key},
    {"adjacent_difference u32", difference},
    {"adjacent_difference u32 in place", difference_in_place},
    {"remove_if u32 half", remove_odd},
    {"stable_partition_copy u32", partition_copy},
    {"is_partitioned u32", is_partitioned},
    {"partition_point u32", partition_point},
    {"find_if u32 middle", find},
    {"mismatch u32 last", mismatch},
    {"equal u32", equal},
    {"all_of u32", all_of},
    {"max_element u32", max_element},
    {"inner_product f32", inner_product},
};

}  // namespace
