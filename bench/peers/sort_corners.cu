// Sorts and selections at each width, in slices that start one item into their vectors.
// Thrust's sorts are CUB's with an allocation, so Thrust only does the steps that CUB lacks.
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_topk.cuh>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sequence.h>

#include <algorithm>

#include "item.cuh"

namespace {

using Step = std::function<cudaError_t(void* scratch, size_t& bytes)>;

template <class T> constexpr bool is_number = std::is_integral_v<T>;

// The drawn items, and room for as many.
template <class T> struct Column {
  Vector<T> drawn, room;
  T *from, *to;

  Column(const Case& c, u64 seed = 1)
      : drawn(draw<T>(c.n + 1, seed)), room(room_for<T>(c.n + 1)), from(raw(drawn) + 1), to(raw(room) + 1) {}
};

struct Less {
  template <class T> __device__ bool operator()(const T& a, const T& b) const { return a < b; }
};

struct ByLowWord {
  __device__ u32 operator()(const Wide& item) const { return u64(item); }
  __device__ bool operator()(const Wide& a, const Wide& b) const { return (*this)(a) < (*this)(b); }
};

// One after the other, in the same scratch.
Step steps(std::vector<Step> all) {
  return [=](void* scratch, size_t& bytes) {
    for (const Step& step : all) {
      size_t own = bytes;
      check(step(scratch, own));
      bytes = std::max(bytes, own);
    }
    return cudaSuccess;
  };
}

Step without_scratch(Case::Action action) {
  return [=](void* scratch, size_t&) {
    if (scratch) action();
    return cudaSuccess;
  };
}

template <class From, class Order = Less> Step merge_sort(From from, From to, int n, Order order = {}) {
  return [=](void* scratch, size_t& bytes) {
    return cub::DeviceMergeSort::StableSortKeysCopy(scratch, bytes, from, to, n, order);
  };
}

template <class T> Step sort_keys(T* from, T* to, int n) {
  if constexpr (is_number<T>) {
    return [=](void* scratch, size_t& bytes) { return cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, n); };
  } else {
    return merge_sort(from, to, n);
  }
}

template <class K, class V> Step sort_pairs(Column<K>& keys, Column<V>& values, int n) {
  return [&keys, &values, n](void* scratch, size_t& bytes) {
    if constexpr (is_number<K>) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.from, keys.to, values.from, values.to, n);
    } else {
      return cub::DeviceMergeSort::SortPairsCopy(scratch, bytes, keys.from, values.from, keys.to, values.to, n, Less{});
    }
  };
}

template <class K> Step sort_indices(Column<K>& keys, Column<u32>& order, int n) {
  auto number = [&order, n] { thrust::sequence(thrust::cuda::par_nosync, order.from, order.from + n); };
  return steps({without_scratch(number), sort_pairs(keys, order, n)});
}

// Sorts indices, and then moves the items once, and back to where they were.
void time_by_index(const Case& c, Column<u32>& keys, Column<Wide>& items, Step find_keys = steps({})) {
  Column<u32> order(c);
  auto move = [&] {
    thrust::gather(thrust::cuda::par_nosync, order.to, order.to + c.n, items.from, items.to);
    check(cudaMemcpyAsync(items.from, items.to, c.n * sizeof(Wide), cudaMemcpyDeviceToDevice));
  };
  Step all = steps({find_keys, sort_indices(keys, order, c.n), without_scratch(move)});
  size_t bytes = 0;
  check(all(nullptr, bytes));
  auto scratch = room_for<u8>(bytes + 1);
  auto reset = [&] { thrust::tabulate(items.drawn.begin(), items.drawn.end(), Draw<Wide>{1, 0}); };
  c.time("cub", [&] { check(all(raw(scratch), bytes)); }, reset);
}

template <class T> void sort(const Case& c) {
  Column<T> items(c);
  c.time_cub(sort_keys(items.from, items.to, c.n));
  c.digest(items.to, c.n);
}

template <class T> void by_comparator(const Case& c) {
  Column<T> items(c);
  c.time_cub(merge_sort(items.from, items.to, c.n));
  c.digest(items.to, c.n);
}

template <class T> void pairs(const Case& c) {
  Column<u32> keys(c, 2);
  Column<T> values(c);
  c.time_cub(sort_pairs(keys, values, c.n));
  if constexpr (!is_number<T>) time_by_index(c, keys, values);
  c.digest(keys.to, c.n);
  c.digest(values.to, c.n);
}

void by_key(const Case& c) {
  Column<u32> keys(c);
  Column<Wide> items(c);
  c.time_cub(merge_sort(items.from, items.to, c.n, ByLowWord{}));
  time_by_index(c, keys, items, without_scratch([&] {
    thrust::transform(thrust::cuda::par_nosync, items.from, items.from + c.n, keys.from, ByLowWord{});
  }));
  c.digest(items.to, c.n);
}

template <class T> void argsort(const Case& c) {
  Column<T> keys(c);
  Column<u32> order(c);
  c.time_cub(sort_indices(keys, order, c.n));
  c.digest(order.to, c.n);
}

// See `with_segments` in ../src/sort_corners.rs.
struct Start {
  u64 n, mean, play;
  __device__ int operator()(u64 segment) const {
    return segment == 0 ? 0 : cuda::std::min(n, segment * mean + Draw<u64>{0, play}(segment));
  }
};

struct SegmentOf {
  Start start;
  __device__ u32 operator()(u64 index) const { return index / start.mean - (index < start(index / start.mean)); }
};

// CUB has no comparators for segments, so those get each item's segment for a first key, made off the clock.
template <class T, u64 mean, u64 play, bool has_comparator> void segments(const Case& c) {
  Column<T> items(c);
  Start start{c.n, mean, play};
  if constexpr (is_number<T> && !has_comparator) {
    int count = (c.n + mean - 1) / mean;
    auto offsets = generate<int>(count + 1, start);
    c.time_cub([&](void* scratch, size_t& bytes) {
      return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, items.from, items.to, int(c.n), count, raw(offsets),
                                                raw(offsets) + 1);
    });
  } else {
    auto numbers = generate<u32>(c.n, SegmentOf{start}), moved = numbers;
    c.time_cub(merge_sort(thrust::make_zip_iterator(raw(numbers), items.from),
                          thrust::make_zip_iterator(raw(moved), items.to), c.n));
  }
  c.digest(items.to, c.n);
}

template <class T> void in_segments(const Case& c) { segments<T, 100, 100, false>(c); }
template <class T> void in_segments_by(const Case& c) { segments<T, 100, 100, true>(c); }
template <class T> void in_chunks(const Case& c) { segments<T, 30000, 1, false>(c); }
template <class T> void in_chunks_by(const Case& c) { segments<T, 30000, 1, true>(c); }

template <class T> Step least_in_any_order(T* from, T* to, int n, int k) {
  auto terms = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                        cuda::execution::output_ordering::unsorted);
  return [=](void* scratch, size_t& bytes) { return cub::DeviceTopK::MinKeys(scratch, bytes, from, to, n, k, terms); };
}

// The items come out sorted, as impel's do.
template <class T> void bottom(const Case& c, size_t k) {
  Column<T> items(c);
  k = std::min(k, c.n);
  c.time_cub(sort_keys(items.from, items.to, c.n));
  if constexpr (is_number<T>) {
    auto kept = room_for<T>(k);
    c.time_cub(steps({least_in_any_order(items.from, raw(kept), c.n, k), sort_keys(raw(kept), items.to, k)}));
  }
  c.digest(items.to, k);
}

template <class T> void bottom_few(const Case& c) { bottom<T>(c, 100); }
template <class T> void bottom_many(const Case& c) { bottom<T>(c, 100000); }

// The greatest of the lesser half, or else the middle of a sort.
template <class T> void median(const Case& c) {
  Column<T> items(c);
  T found, *middle = items.to + c.n / 2;
  Step read = without_scratch([&] { check(cudaMemcpy(&found, middle, sizeof(T), cudaMemcpyDeviceToHost)); });
  c.time_cub(steps({sort_keys(items.from, items.to, c.n), read}));
  if constexpr (is_number<T>) {
    auto half = room_for<T>(c.n / 2 + 1);
    auto greatest = [&](void* scratch, size_t& bytes) {
      return cub::DeviceReduce::Max(scratch, bytes, raw(half), middle, int(half.size()));
    };
    c.time_cub(steps({least_in_any_order(items.from, raw(half), c.n, half.size()), greatest, read}));
  }
  c.digest_value(found);
}

// CUB has to be told the length, so the host reads it first.
void prefix(const Case& c) {
  Column<u32> items(c);
  Vector<int> on_device(1, int(c.n));
  int len;
  auto read = [&] { check(cudaMemcpy(&len, raw(on_device), sizeof len, cudaMemcpyDeviceToHost)); };
  c.time_cub(steps({without_scratch(read), sort_keys(items.from, items.to, c.n)}));
  c.digest(items.to, c.n);
}

const Family family(Calls{31, 3}, {
    AT_EACH_WIDTH("sort", sort),
    AT_EACH_WIDTH("sort by comparator", by_comparator),
    AT_EACH_WIDTH("sort pairs with values of", pairs),
    AT_EACH_WIDTH("argsort", argsort),
    AT_EACH_WIDTH("sort segments", in_segments),
    AT_EACH_WIDTH("sort segments by comparator", in_segments_by),
    AT_EACH_WIDTH("sort long chunks", in_chunks),
    AT_EACH_WIDTH("sort long chunks by comparator", in_chunks_by),
    AT_EACH_WIDTH("bottom 100 of", bottom_few),
    AT_EACH_WIDTH("bottom 100000 of", bottom_many),
    AT_EACH_WIDTH("select_nth", median),
    {"sort by a field of 48 bytes", by_key},
    {"sort a prefix of 2^26", prefix},
});

}  // namespace
