// Algorithms on segments of uneven lengths.
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/unique.h>

#include "offsets.cuh"

namespace {

// Gives each position the number of its segment, as Thrust's `expand` example does. `is_occupied` may be the lengths.
template <class Stencil> void number(Vector<u32>& numbers, const int* starts, int count, Stencil is_occupied) {
  thrust::counting_iterator<u32> first(0);
  thrust::fill(numbers.begin(), numbers.end(), 0);
  thrust::scatter_if(thrust::device, first, first + count, starts, is_occupied, numbers.begin());
  thrust::inclusive_scan(numbers.begin(), numbers.end(), numbers.begin(), cuda::maximum<>{});
}

struct IsOccupied {
  const int* offsets;
  __device__ bool operator()(int segment) const { return offsets[segment] < offsets[segment + 1]; }
};

void number(Vector<u32>& numbers, Vector<int>& offsets) {
  auto is_occupied = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), IsOccupied{raw(offsets)});
  number(numbers, raw(offsets), offsets.size() - 1, is_occupied);
}

template <u64 mean> void sum(const Case& c) {
  auto offsets = offsets_for(c.n, mean);
  auto input = draw<float>(c.n, 2, 100), sums = room_for<float>(offsets.size() - 1);
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, raw(input), raw(sums), int(sums.size()), raw(offsets),
                                           raw(offsets) + 1);
  });
  c.digest(sums);
}

// Thrust is given each item's segment for its key, off the clock.
template <u64 mean> void scan(const Case& c) {
  auto input = draw<u32>(c.n, 1), totals = room_for<u32>(c.n), keys = room_for<u32>(c.n);
  auto offsets = offsets_for(c.n, mean);
  number(keys, offsets);
  c.time("thrust", [&] { thrust::inclusive_scan_by_key(keys.begin(), keys.end(), input.begin(), totals.begin()); });
  c.time_cub([&](void* scratch, size_t& bytes) {
    return cub::DeviceSegmentedScan::InclusiveSegmentedSum(scratch, bytes, raw(input), raw(totals), raw(offsets),
                                                           raw(offsets) + 1, offsets.size() - 1);
  });
  c.digest(totals);
}

// Both sides start from offsets, and end with the new ones.
template <u64 mean> void dedup(const Case& c) {
  auto input = draw<u32>(c.n, 1, 2), keys = input, numbers = room_for<u32>(c.n);
  auto offsets = offsets_for(c.n, mean), new_offsets = offsets;
  size_t kept = 0;
  auto call = [&] {
    number(numbers, offsets);
    auto pairs = thrust::make_zip_iterator(numbers.begin(), keys.begin());
    kept = thrust::unique(pairs, pairs + c.n) - pairs;
    thrust::counting_iterator<u32> first(0);
    thrust::lower_bound(numbers.begin(), numbers.begin() + kept, first, first + offsets.size(), new_offsets.begin());
  };
  c.time("thrust", call, [&] { keys = input; });
  c.digest(raw(keys), kept);
}

template <u64 mean> void numbers(const Case& c) {
  auto offsets = offsets_for(c.n, mean);
  auto numbers = room_for<u32>(c.n);
  c.time("thrust", [&] { number(numbers, offsets); });
  c.digest(numbers);
}

struct Length {
  const int* offsets;
  __device__ int operator()(size_t segment) const { return offsets[segment + 1] - offsets[segment]; }
};

struct ValuePlusRank {
  const u32 *values, *numbers;
  const int* starts;
  __device__ u32 operator()(int position) const {
    return values[numbers[position]] + (position - starts[numbers[position]]);
  }
};

// Thrust's temporary vectors exist beforehand, but like impel it has to find out the length.
template <u64 mean> void expand(const Case& c) {
  auto offsets = offsets_for(c.n, mean);
  int count = offsets.size() - 1;
  auto counts = generate<int>(count, Length{raw(offsets)}), starts = room_for<int>(count + 1);
  auto values = draw<u32>(count, 1), numbers = room_for<u32>(c.n), output = room_for<u32>(c.n);
  starts[0] = 0;
  c.time("thrust", [&] {
    thrust::inclusive_scan(counts.begin(), counts.end(), starts.begin() + 1);
    int total = starts.back();
    number(numbers, raw(starts), count, raw(counts));
    thrust::tabulate(output.begin(), output.begin() + total, ValuePlusRank{raw(values), raw(numbers), raw(starts)});
  });
  c.digest(output);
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
    {"segmented sum f32 mean 8", sum<8>},
    {"segmented sum f32 mean 1000", sum<1000>},
    {"segmented sum f32 heavy tail", sum<heavy_tail>},
    {"segmented scan u32 mean 8", scan<8>},
    {"segmented scan u32 mean 1000", scan<1000>},
    {"segmented dedup u32 mean 8", dedup<8>},
    {"segment numbers mean 8", numbers<8>},
    {"expand u32 mean 8", expand<8>},
    {"expand u32 mean 1000", expand<1000>},
    {"expand u32 heavy tail", expand<heavy_tail>},
    {"segmented sort u32 mean 8", sort<8>},
    {"segmented sort u32 mean 1000", sort<1000>},
    {"segmented sort u32 heavy tail", sort<heavy_tail>},
});

}  // namespace
