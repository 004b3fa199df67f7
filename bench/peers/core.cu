// The core family: copy, map, reduce, scan, filter, and chains of them.
#include "harness.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/functional>
#include <cuda/iterator>
#include <cuda/std/tuple>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <type_traits>

namespace {

// How many items an unaligned case skips at the start of its input and of its output.
constexpr size_t input_skew = 1, output_skew = 3;

struct Saxpy {
  __device__ float operator()(float x, float y) const { return 2.0f * x + y; }
};

struct IsOdd {
  template <class T> __host__ __device__ bool operator()(T x) const { return x % 2 == 1; }
};

struct IsMultipleOf64 {
  __device__ bool operator()(u32 x) const { return x % 64 == 0; }
};

struct Scramble {
  __host__ __device__ u32 operator()(u32 x) const { return (x >> 8) ^ x; }
};

// With a sum in the high half and a count in the low, one scan gives each kept item its value and its place.
struct ToSumAndCount {
  __host__ __device__ u64 operator()(u32 x) const { return IsOdd{}(x) ? u64{Scramble{}(x)} << 32 | 1 : 0; }
};

struct StoreIfOdd {
  const u32* from;
  u32* to;

  __host__ __device__ void operator()(ptrdiff_t index, u64 sum_and_count) const {
    if (IsOdd{}(from[index])) to[u32(sum_and_count) - 1] = sum_and_count >> 32;
  }
};

struct IsLarge {
  __device__ bool operator()(float x) const { return x > 2000.0f; }
};

struct LargeProductOrZero {
  __device__ float operator()(cuda::std::tuple<float, float> pair) const {
    float product = cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
    return IsLarge{}(product) ? product : 0.0f;
  }
};

// Integers take every value of their type, and floats the whole numbers below 100.
template <class T> Vector<T> input(size_t n) {
  return std::is_integral_v<T> ? draw<T>(n, 1) : draw<T>(n, 2, 100);
}

void copy(const Case& c) {
  auto from = input<u32>(c.n), to = room_for<u32>(c.n);
  c.time("thrust", [&] { check(cudaMemcpyAsync(raw(to), raw(from), c.n * sizeof(u32), cudaMemcpyDeviceToDevice)); });
  c.digest(to);
}

void saxpy(const Case& c) {
  auto x = input<float>(c.n), y = input<float>(c.n);
  c.time("thrust", [&] { thrust::transform(x.begin(), x.end(), y.begin(), y.begin(), Saxpy{}); });
  c.digest(y);
}

void saxpy_unaligned(const Case& c) {
  auto xs = input<float>(c.n + input_skew), ys = input<float>(c.n + output_skew);
  auto x = xs.data() + input_skew, y = ys.data() + output_skew;
  c.time("thrust", [&] { thrust::transform(x, x + c.n, y, y, Saxpy{}); });
  c.digest(y.get(), c.n);
  // This CUB function needs no scratch.
  c.time("cub", [&] {
    check(cub::DeviceTransform::Transform(cuda::std::tuple{x.get(), y.get()}, y.get(), int(c.n), Saxpy{}));
  });
}

template <class T, class Total = T> void sum(const Case& c) {
  auto items = input<T>(c.n);
  auto total = room_for<Total>(1);
  Total result{};
  c.time("thrust", [&] { result = thrust::reduce(items.begin(), items.end(), Total{}); });
  c.digest_value(result);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, raw(items), raw(total), int(c.n));
  });
}

void maximum(const Case& c) {
  auto items = input<u32>(c.n), largest = room_for<u32>(1);
  u32 result = 0;
  c.time("thrust", [&] { result = thrust::reduce(items.begin(), items.end(), u32{}, cuda::maximum<u32>{}); });
  c.digest_value(result);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::Max(scratch, bytes, raw(items), raw(largest), int(c.n));
  });
}

template <class T, size_t from_skew = 0, size_t to_skew = 0> void scan(const Case& c) {
  auto from = input<T>(c.n + from_skew), to = room_for<T>(c.n + to_skew);
  c.time("thrust", [&] { thrust::inclusive_scan(from.begin() + from_skew, from.end(), to.begin() + to_skew); });
  c.digest(raw(to) + to_skew, c.n);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, raw(from) + from_skew, raw(to) + to_skew, int(c.n));
  });
}

template <class T, class Keep> void filter(const Case& c) {
  auto from = input<T>(c.n), to = room_for<T>(c.n);
  auto kept = room_for<int>(1);
  size_t count = 0;
  c.time("thrust", [&] { count = thrust::copy_if(from.begin(), from.end(), to.begin(), Keep{}) - to.begin(); });
  c.digest(raw(to), count);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, raw(from), raw(to), raw(kept), int(c.n), Keep{});
  });
}

void filter_map_scan(const Case& c) {
  auto from = input<u32>(c.n), odd = room_for<u32>(c.n), scrambled = room_for<u32>(c.n), to = room_for<u32>(c.n);
  size_t count = 0;
  c.time("thrust", [&] {
    auto odd_end = thrust::copy_if(from.begin(), from.end(), odd.begin(), IsOdd{});
    auto scrambled_end = thrust::transform(odd.begin(), odd_end, scrambled.begin(), Scramble{});
    count = thrust::inclusive_scan(scrambled.begin(), scrambled_end, to.begin()) - to.begin();
  });
  c.digest(raw(to), count);
  // The map rides on the filter's stores, which leaves the scan the plain pointers that it is fastest on.
  auto two_passes = [&] {
    auto sink = thrust::make_transform_output_iterator(scrambled.begin(), Scramble{});
    auto kept = thrust::copy_if(from.begin(), from.end(), sink, IsOdd{}) - sink;
    thrust::inclusive_scan(scrambled.begin(), scrambled.begin() + kept, to.begin());
  };
  auto one_pass = [&] {
    auto terms = thrust::make_transform_iterator(from.begin(), ToSumAndCount{});
    auto sink = cuda::make_tabulate_output_iterator(StoreIfOdd{raw(from), raw(to)});
    thrust::inclusive_scan(thrust::device, terms, terms + c.n, sink);
  };
  c.time_fastest("thrust-fused", {two_passes, one_pass});
}

void zip_map_filter_sum(const Case& c) {
  auto x = draw<float>(c.n, 2, 100), y = draw<float>(c.n, 3, 100);
  auto products = room_for<float>(c.n), large = room_for<float>(c.n);
  float total = 0;
  c.time("thrust", [&] {
    thrust::transform(x.begin(), x.end(), y.begin(), products.begin(), cuda::std::multiplies<float>{});
    total = thrust::reduce(large.begin(), thrust::copy_if(products.begin(), products.end(), large.begin(), IsLarge{}));
  });
  c.digest_value(total);
  c.time("thrust-fused", [&] {
    auto pairs = thrust::make_zip_iterator(x.begin(), y.begin());
    thrust::transform_reduce(pairs, pairs + c.n, LargeProductOrZero{}, 0.0f, cuda::std::plus<float>{});
  });
}

const Family core{
    {"copy u32", copy},
    {"saxpy f32", saxpy},
    {"saxpy f32 unaligned", saxpy_unaligned},
    {"sum f32", sum<float>},
    {"sum f64", sum<double>},
    {"sum u8", sum<u8, u64>},
    {"max u32", maximum},
    {"scan u32", scan<u32>},
    {"scan u32 unaligned", scan<u32, input_skew, output_skew>},
    {"scan f32", scan<float>},
    {"scan u8", scan<u8>},
    {"scan u64", scan<u64>},
    {"copy_if u32 half", filter<u32, IsOdd>},
    {"copy_if u32 sparse", filter<u32, IsMultipleOf64>},
    {"copy_if u8 half", filter<u8, IsOdd>},
    {"copy_if u64 half", filter<u64, IsOdd>},
    {"filter map scan u32", filter_map_scan},
    {"zip map filter sum f32", zip_map_filter_sum},
};

}  // namespace
