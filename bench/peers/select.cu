// Histograms and selections.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_topk.cuh>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>

#include "harness.cuh"

namespace {

struct Square {
  __device__ u32 operator()(u64 index) const { return index * index; }
};

// See `ascending` and `fraction` in ../src/keys.rs.
struct Rising {
  u64 n;
  __device__ u32 operator()(u64 index) const { return (index << 32) / n; }
};

struct Fraction {
  __device__ float operator()(u64 index) const { return double(Draw<u64>{1, 0}(index) >> 11) / double(u64(1) << 53); }
};

struct AddWeight {
  const u32* samples;
  const float* weights;
  float* sums;
  __device__ void operator()(size_t index) const { atomicAdd(sums + samples[index], weights[index]); }
};

void even(const Case& c, u32 bins, u64 values) {
  auto samples = draw<u32>(c.n, 3, values);
  Vector<int> counts(bins);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, raw(samples), raw(counts), int(bins) + 1, 0u, bins, int(c.n));
  });
  c.digest(counts);
}

void edges(const Case& c) {
  auto samples = draw<u32>(c.n, 3, 65536), squares = generate<u32>(257, Square{});
  Vector<int> counts(256);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceHistogram::HistogramRange(scratch, bytes, raw(samples), raw(counts), 257, raw(squares), int(c.n));
  });
  c.digest(counts);
}

// Neither library has weights, so this is an atomic for each item.
template <u64 values> void weighted(const Case& c) {
  auto samples = draw<u32>(c.n, 3, values);
  auto weights = draw<float>(c.n, 2, 100), sums = room_for<float>(256);
  c.time("thrust", [&] {
    thrust::fill(sums.begin(), sums.end(), 0.0f);
    thrust::for_each_n(thrust::counting_iterator<size_t>(0), c.n, AddWeight{raw(samples), raw(weights), raw(sums)});
  });
  c.digest(sums);
}

// CUB leaves the keys in any order. They are sorted off the clock, for the digest.
template <class T> void top(const Case& c, size_t k, Vector<T> keys) {
  auto kept = room_for<T>(std::min(k, c.n));
  auto terms = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                        cuda::execution::output_ordering::unsorted);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceTopK::MaxKeys(scratch, bytes, raw(keys), raw(kept), int(c.n), int(kept.size()), terms);
  });
  thrust::host_vector<T> sorted = kept;
  std::sort(sorted.rbegin(), sorted.rend());
  c.digest(sorted.data(), sorted.size());
}

// Neither library selects by rank, so this is a sort.
template <u32 parts> void quantiles(const Case& c) {
  auto keys = generate<float>(c.n, Fraction{}), sorted = room_for<float>(c.n);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, raw(keys), raw(sorted), int(c.n));
  });
  for (u32 cut = 1; cut < parts; cut++) c.digest(raw(sorted) + size_t(double(cut) / parts * double(c.n - 1)), 1);
}

constexpr Calls slow{11, 3};

const Family family({
    {"histogram 256", [](const Case& c) { even(c, 256, 256); }},
    {"histogram 65536", [](const Case& c) { even(c, 65536, 65536); }},
    {"histogram 4096", [](const Case& c) { even(c, 4096, 4096); }},
    {"histogram 2^20", [](const Case& c) { even(c, 1 << 20, 1 << 20); }, slow},
    {"histogram 256 all in one", [](const Case& c) { even(c, 256, 1); }},
    {"histogram 65536 all in one", [](const Case& c) { even(c, 65536, 1); }},
    {"histogram 2^20 all in one", [](const Case& c) { even(c, 1 << 20, 1); }, slow},
    {"histogram 256 edges", edges},
    {"histogram 256 weighted", weighted<256>, slow},
    {"histogram 256 weighted all in one", weighted<1>, slow},
    {"top 1000 u32", [](const Case& c) { top(c, 1000, draw<u32>(c.n, 1)); }},
    {"top 10 u32", [](const Case& c) { top(c, 10, draw<u32>(c.n, 1)); }},
    {"top 100000 u32", [](const Case& c) { top(c, 100000, draw<u32>(c.n, 1)); }},
    {"top 1000 u32 sorted", [](const Case& c) { top(c, 1000, generate<u32>(c.n, Rising{c.n})); }},
    {"top 1000 u32 constant", [](const Case& c) { top(c, 1000, draw<u32>(c.n, 3, 1)); }, slow},
    {"top 1000 f32", [](const Case& c) { top(c, 1000, generate<float>(c.n, Fraction{})); }},
    {"median f32", quantiles<2>},
    {"deciles f32", quantiles<10>},
});

}  // namespace
