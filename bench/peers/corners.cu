// Each algorithm but the sorts, on items of each width, with its slices aligned and not.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_scan.cuh>
#include <cuda/iterator>
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/count.h>
#include <thrust/extrema.h>
#include <thrust/gather.h>
#include <thrust/merge.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/random.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/set_operations.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <array>

#include "item.cuh"
#include "offsets.cuh"
#include "pool.cuh"

namespace {

// That of the case which is running.
Pool* pool;

auto on() { return pool->policy(); }

template <class T> struct Plus {
  __device__ T operator()(T a, T b) const { return a + b; }
};

template <class T> struct Twice {
  __device__ void operator()(T& item) const { item = item + item; }
};

template <class T, u64 remainder = 1> struct IsOdd {
  __device__ bool operator()(const T& item) const { return u64(item) % 2 == remainder; }
};

struct Step {
  u64 seed, mean;
  __device__ u64 operator()(u64 index) const { return Draw<u64>{seed, mean}(index) == 0; }
};

template <class T> struct Scaled {
  const u64* bits;
  u64 scale;
  __device__ T operator()(u64 index) const { return T(bits[index] / scale); }
};

// See `Input` in ../src/corners.rs.
enum Input { drawn, runs, sorted };

template <class T> Vector<T> make(Input input, size_t len, u64 seed) {
  if (input == drawn) return draw<T>(len, seed);
  auto bits = generate<u64>(len, Step{seed, input == runs ? 8u : 2u});
  thrust::inclusive_scan(bits.begin(), bits.end(), bits.begin());
  return generate<T>(len, Scaled<T>{raw(bits), input == sorted && sizeof(T) == 1 ? len / 256 + 1 : 1});
}

// Two inputs of the case's size, and an output of twice that.
template <class T> struct Data {
  const T *a, *a_end, *b, *b_end;
  T *to, *to_end;

  void copy_input() const { check(cudaMemcpy(to, a, (a_end - a) * sizeof(T), cudaMemcpyDefault)); }
};

template <class T> void each_skew(const Case& c, Input input, const std::function<void(const Case&, Data<T>)>& run) {
  Pool own;
  pool = &own;
  auto a = make<T>(input, c.n + 1, 1), b = make<T>(input, c.n + 1, 2), output = room_for<T>(2 * c.n + 3);
  for (size_t skew : {0, 1}) {
    Case skewed = c;
    skewed.name += skew ? " unaligned" : "";
    T *first = raw(a) + skew, *second = raw(b) + skew, *to = raw(output) + 3 * skew;
    run(skewed, {first, first + c.n, second, second + c.n, to, to + c.n});
  }
}

// Times a call that gives the end of what it has written.
template <class T> void writing(const Case& c, Input input, const std::function<T*(Data<T>)>& call, bool in_place = false) {
  each_skew<T>(c, input, [&](const Case& c, Data<T> d) {
    T* end = nullptr;
    c.time("thrust", [&] { end = call(d); }, [&] { in_place ? d.copy_input() : void(); });
    c.digest(d.to, end - d.to);
  });
}

template <class T, class Call> void asking(const Case& c, Input input, Call call) {
  each_skew<T>(c, input, [&](const Case& c, Data<T> d) {
    decltype(call(d)) answer{};
    d.copy_input();
    c.time_blocking("thrust", [&] { answer = call(d); }, [] {});
    c.digest_value(answer);
  });
}

#define WRITING(name, input, ...) \
  template <class T> void name(const Case& c) { writing<T>(c, input, [](Data<T> d) { return __VA_ARGS__; }); }
#define IN_PLACE(name, input, ...) \
  template <class T> void name(const Case& c) { writing<T>(c, input, [](Data<T> d) { return __VA_ARGS__; }, true); }
#define ASKING(name, input, ...) \
  template <class T> void name(const Case& c) { asking<T>(c, input, [](Data<T> d) { return __VA_ARGS__; }); }

template <class T> std::array<ptrdiff_t, 2> from(const T* start, cuda::std::pair<const T*, const T*> both) {
  return {both.first - start, both.second - start};
}

IN_PLACE(fill, drawn, thrust::fill(on(), d.to, d.to_end, T{}), d.to_end)
WRITING(transform, drawn, thrust::transform(on(), d.a, d.a_end, d.b, d.to, Plus<T>{}))
IN_PLACE(transform_in_place, drawn, thrust::for_each(on(), d.to, d.to_end, Twice<T>{}))
ASKING(reduce, drawn, thrust::reduce(on(), d.a, d.a_end, T{}, Plus<T>{}))
ASKING(count, drawn, thrust::count_if(on(), d.a, d.a_end, IsOdd<T>{}))
ASKING(max, drawn, thrust::max_element(on(), d.a, d.a_end) - d.a)
ASKING(minmax, drawn, from(d.a, thrust::minmax_element(on(), d.a, d.a_end)))
ASKING(mismatch, drawn, thrust::mismatch(on(), d.a, d.a_end, d.to).first - d.a)
ASKING(is_sorted, sorted, thrust::is_sorted(on(), d.a, d.a_end))
WRITING(scan, drawn, thrust::inclusive_scan(on(), d.a, d.a_end, d.to, Plus<T>{}))
IN_PLACE(scan_in_place, drawn, thrust::exclusive_scan(on(), d.to, d.to_end, d.to, T{}, Plus<T>{}))
WRITING(adjacent, drawn, thrust::adjacent_difference(on(), d.a, d.a_end, d.to, Plus<T>{}))
WRITING(filter, drawn, thrust::copy_if(on(), d.a, d.a_end, d.to, IsOdd<T>{}))
IN_PLACE(retain, drawn, thrust::remove_if(on(), d.to, d.to_end, IsOdd<T, 0>{}))
IN_PLACE(partition, drawn, thrust::stable_partition(on(), d.to, d.to_end, IsOdd<T>{}), d.to_end)
WRITING(dedup, runs, thrust::unique_copy(on(), d.a, d.a_end, d.to))
IN_PLACE(dedup_in_place, runs, thrust::unique(on(), d.to, d.to_end))
WRITING(merge, sorted, thrust::merge(on(), d.a, d.a_end, d.b, d.b_end, d.to))
WRITING(set_union, sorted, thrust::set_union(on(), d.a, d.a_end, d.b, d.b_end, d.to))
WRITING(intersection, sorted, thrust::set_intersection(on(), d.a, d.a_end, d.b, d.b_end, d.to))
IN_PLACE(reverse, drawn, thrust::reverse(on(), d.to, d.to_end), d.to_end)
IN_PLACE(replace, drawn, thrust::replace_if(on(), d.to, d.to_end, IsOdd<T>{}, T{}), d.to_end)
WRITING(strided, drawn, thrust::copy_n(on(), cuda::make_strided_iterator(d.a, 3), (d.a_end - d.a + 2) / 3, d.to))

Vector<u32> words(const Case& c) { return make<u32>(runs, c.n, 3); }

template <class T> void run_lengths(const Case& c) {
  auto lengths = words(c);
  writing<T>(c, runs, [&](Data<T> d) {
    return thrust::reduce_by_key(on(), d.a, d.a_end, cuda::constant_iterator<u32>(1), d.to, raw(lengths)).first;
  });
}

template <class T> void reduce_by_key(const Case& c) {
  auto keys = words(c), firsts = keys;
  writing<T>(c, drawn, [&](Data<T> d) {
    return thrust::reduce_by_key(on(), raw(keys), raw(keys) + c.n, d.a, raw(firsts), d.to, cuda::std::equal_to<>{},
                                 Plus<T>{}).second;
  });
}

template <class T> void scan_by_key(const Case& c) {
  auto keys = words(c);
  writing<T>(c, drawn, [&](Data<T> d) {
    return thrust::inclusive_scan_by_key(on(), raw(keys), raw(keys) + c.n, d.a, d.to, cuda::std::equal_to<>{}, Plus<T>{});
  });
}

constexpr u64 segment_mean = 300;

template <class T> void segmented_reduce(const Case& c) {
  auto offsets = offsets_for(c.n, segment_mean);
  each_skew<T>(c, drawn, [&](const Case& c, Data<T> d) {
    c.time_cub([&](void* scratch, size_t& bytes) {
      return cub::DeviceSegmentedReduce::Reduce(scratch, bytes, d.a, d.to, int(offsets.size() - 1), raw(offsets),
                                                raw(offsets) + 1, Plus<T>{}, T{});
    });
    c.digest(d.to, offsets.size() - 1);
  });
}

template <class T> void segmented_scan(const Case& c) {
  auto offsets = offsets_for(c.n, segment_mean);
  each_skew<T>(c, drawn, [&](const Case& c, Data<T> d) {
    c.time_cub([&](void* scratch, size_t& bytes) {
      return cub::DeviceSegmentedScan::InclusiveSegmentedScan(scratch, bytes, d.a, d.to, raw(offsets), raw(offsets) + 1,
                                                              offsets.size() - 1, Plus<T>{});
    });
    c.digest(d.to, c.n);
  });
}

struct Far {
  u64 n;
  __device__ u32 operator()(u64 index) const { return index * 2654435761 % n; }
};

template <class T> void lower_bounds(const Case& c) {
  auto indices = generate<u32>(c.n, Far{c.n}), found = words(c);
  each_skew<T>(c, sorted, [&](const Case& c, Data<T> d) {
    thrust::gather(on(), raw(indices), raw(indices) + c.n, d.b, d.to);
    c.time("thrust", [&] { thrust::lower_bound(on(), d.a, d.a_end, d.to, d.to_end, raw(found)); });
    c.digest(found);
  });
}

template <class T> void gather(const Case& c) {
  auto indices = generate<u32>(c.n, Far{c.n});
  writing<T>(c, drawn, [&](Data<T> d) { return thrust::gather(on(), raw(indices), raw(indices) + c.n, d.a, d.to); });
}

template <class T> void scatter(const Case& c) {
  auto indices = generate<u32>(c.n, Far{c.n});
  writing<T>(c, drawn, [&](Data<T> d) { return thrust::scatter(on(), d.a, d.a_end, raw(indices), d.to), d.to_end; });
}

// The two libraries' orders differ, so it is the sums that are compared.
template <class T> void shuffle(const Case& c) {
  each_skew<T>(c, drawn, [&](const Case& c, Data<T> d) {
    d.copy_input();
    c.time("thrust", [&] { thrust::shuffle(on(), d.to, d.to_end, thrust::default_random_engine(1)); });
    c.digest_value(thrust::reduce(on(), d.to, d.to_end, T{}, Plus<T>{}));
  });
}

template <class T> struct LowestByte {
  __device__ u8 operator()(const T& item) const { return u64(item); }
};

template <class T> void histogram(const Case& c) {
  Vector<int> counts(256);
  each_skew<T>(c, drawn, [&](const Case& c, Data<T> d) {
    auto bytes_of = [&] {
      if constexpr (sizeof(T) == 1) return d.a;
      else return cuda::make_transform_iterator(d.a, LowestByte<T>{});
    };
    c.time_cub([&](void* scratch, size_t& bytes) {
      return cub::DeviceHistogram::HistogramEven(scratch, bytes, bytes_of(), raw(counts), 257, 0, 256, int(c.n));
    });
    c.digest(counts);
  });
}

const Family family(Calls{101, 5}, {
    AT_EACH_WIDTH("fill", fill),
    AT_EACH_WIDTH("transform", transform),
    AT_EACH_WIDTH("transform in place", transform_in_place),
    AT_EACH_WIDTH("reduce", reduce),
    AT_EACH_WIDTH("count_if", count),
    AT_EACH_WIDTH("max_element", max),
    AT_EACH_WIDTH("minmax_element", minmax),
    AT_EACH_WIDTH("mismatch", mismatch),
    AT_EACH_WIDTH("is_sorted", is_sorted),
    AT_EACH_WIDTH("inclusive_scan", scan),
    AT_EACH_WIDTH("exclusive_scan in place", scan_in_place),
    AT_EACH_WIDTH("adjacent_difference", adjacent),
    AT_EACH_WIDTH("copy_if", filter),
    AT_EACH_WIDTH("remove_if", retain),
    AT_EACH_WIDTH("stable_partition", partition),
    AT_EACH_WIDTH("unique_copy", dedup),
    AT_EACH_WIDTH("unique", dedup_in_place),
    AT_EACH_WIDTH("run_length_encode", run_lengths),
    AT_EACH_WIDTH("reduce_by_key", reduce_by_key),
    AT_EACH_WIDTH("scan_by_key", scan_by_key),
    AT_EACH_WIDTH("segmented reduce", segmented_reduce),
    AT_EACH_WIDTH("segmented scan", segmented_scan),
    AT_EACH_WIDTH("merge", merge),
    AT_EACH_WIDTH("set_union", set_union),
    AT_EACH_WIDTH("set_intersection", intersection),
    AT_EACH_WIDTH("lower_bound", lower_bounds),
    AT_EACH_WIDTH("gather", gather),
    AT_EACH_WIDTH("scatter", scatter),
    AT_EACH_WIDTH("shuffle", shuffle),
    AT_EACH_WIDTH("reverse", reverse),
    AT_EACH_WIDTH("replace_if", replace),
    AT_EACH_WIDTH("view strided", strided),
    AT_EACH_WIDTH("histogram", histogram),
});

}  // namespace
