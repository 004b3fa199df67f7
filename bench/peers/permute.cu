// The permute family: gathers, scatters, rearrangements in place, lazy views and random numbers.
#include <thrust/copy.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/shuffle_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/random.h>
#include <thrust/reduce.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>
#include <thrust/swap.h>

#include <cuda/std/random>

#include "harness.cuh"

namespace {

using Indices = Vector<u32> (*)(size_t n);

template <class T> Vector<T> input(size_t n) { return draw<T>(n, 1); }

struct Local {
  u64 n;
  __device__ u32 operator()(u64 i) const { return (i + Draw<u64>{4, 256}(i)) % n; }
};
struct Far {
  u64 n;
  __device__ u32 operator()(u64 i) const { return i * 2654435761 % n; }
};
struct Near {
  u64 n;
  __device__ u32 operator()(u64 i) const { return n - 1 - i; }
};
struct IsOdd {
  __device__ bool operator()(u32 n) const { return n % 2 == 1; }
};

template <class Index> Vector<u32> indices_by(size_t n) { return generate<u32>(n, Index{n}); }

Vector<u32> random_indices(size_t n) { return draw<u32>(n, 4, n); }

Vector<u32> sorted_indices(size_t n) {
  auto indices = random_indices(n);
  thrust::sort(indices.begin(), indices.end());
  return indices;
}

template <class T, Indices make> void gather(const Case& c) {
  auto table = input<T>(c.n), to = room_for<T>(c.n);
  auto indices = make(c.n);
  c.time("thrust", [&] { thrust::gather(indices.begin(), indices.end(), table.begin(), to.begin()); });
  c.digest(to);
}

void gather_if(const Case& c) {
  auto table = input<u32>(c.n), to = input<u32>(c.n), indices = indices_by<Local>(c.n);
  c.time("thrust", [&] {
    thrust::gather_if(indices.begin(), indices.end(), indices.begin(), table.begin(), to.begin(), IsOdd{});
  });
  c.digest(to);
}

template <class Index> void scatter(const Case& c) {
  auto values = input<u32>(c.n), to = room_for<u32>(c.n), indices = indices_by<Index>(c.n);
  c.time("thrust", [&] { thrust::scatter(values.begin(), values.end(), indices.begin(), to.begin()); });
  c.digest(to);
}

void scatter_if(const Case& c) {
  auto values = input<u32>(c.n), to = Vector<u32>(c.n), indices = indices_by<Far>(c.n);
  c.time("thrust", [&] {
    thrust::scatter_if(values.begin(), values.end(), indices.begin(), values.begin(), to.begin(), IsOdd{});
  });
  c.digest(to);
}

template <class Item> struct Filled {
  __device__ Item operator()(u64 i) const {
    if constexpr (sizeof(Item) == 16) return {i, i};
    else return {i, i, i};
  }
};

template <class Item> void scatter_wide(const Case& c) {
  auto values = generate<Item>(c.n, Filled<Item>{}), to = room_for<Item>(c.n);
  auto indices = indices_by<Near>(c.n);
  c.time("thrust", [&] { thrust::scatter(values.begin(), values.end(), indices.begin(), to.begin()); });
  c.digest(to);
}

struct AddAtomically {
  u32 *indices, *values, *sums;
  __device__ void operator()(size_t i) const { atomicAdd(sums + indices[i], values[i]); }
};

// Thrust has no scatter_reduce. These are the ways to write one whose result repeats.
void scatter_integer_sum(const Case& c) {
  auto indices = random_indices(c.n), values = input<u32>(c.n), sums = room_for<u32>(c.n);
  AddAtomically add{raw(indices), raw(values), raw(sums)};
  c.time(
      "thrust", [&] { thrust::for_each_n(thrust::counting_iterator<size_t>(0), c.n, add); },
      [&] { thrust::fill(sums.begin(), sums.end(), 0); });
  c.digest(sums);
}

void scatter_float_sum(const Case& c) {
  auto indices = random_indices(c.n), keys = indices, distinct = indices;
  auto values = draw<float>(c.n, 2, 100), sorted = values, totals = values, sums = values;
  auto call = [&] {
    keys = indices;
    sorted = values;
    thrust::stable_sort_by_key(keys.begin(), keys.end(), sorted.begin());
    auto end = thrust::reduce_by_key(keys.begin(), keys.end(), sorted.begin(), distinct.begin(), totals.begin());
    auto named = thrust::make_permutation_iterator(sums.begin(), distinct.begin());
    thrust::transform(totals.begin(), end.second, named, named, cuda::std::plus<float>{});
  };
  c.time("thrust", call, [&] { thrust::fill(sums.begin(), sums.end(), 0); });
  c.digest(sums);
}

// The two libraries' orders differ, so it is the sorted items that are compared.
template <class T> void digest_sorted(const Case& c, Vector<T>& items) {
  thrust::sort(items.begin(), items.end());
  c.digest(items);
}

template <class T> void shuffle(const Case& c) {
  auto items = input<T>(c.n);
  c.time("thrust", [&] { thrust::shuffle(items.begin(), items.end(), thrust::default_random_engine(1)); });
  digest_sorted(c, items);
}

template <void (*change)(Vector<u32>&)> void in_place(const Case& c) {
  auto from = input<u32>(c.n), items = from;
  c.time("thrust", [&] { change(items); }, [&] { items = from; });
  c.digest(items);
}

void reverse(Vector<u32>& v) { thrust::reverse(v.begin(), v.end()); }
void swap_halves(Vector<u32>& v) { thrust::swap_ranges(v.begin(), v.begin() + v.size() / 2, v.begin() + v.size() / 2); }
void replace(Vector<u32>& v) { thrust::replace(v.begin(), v.end(), 7u, 0u); }
void replace_if(Vector<u32>& v) { thrust::replace_if(v.begin(), v.end(), IsOdd{}, 0u); }

void sequence(const Case& c) {
  auto to = room_for<u32>(c.n);
  c.time("thrust", [&] { thrust::sequence(to.begin(), to.end(), 5u, 3u); });
  c.digest(to);
}

struct Stride {
  size_t step;
  __device__ size_t operator()(size_t i) const { return i * step; }
};
struct Stretch {
  size_t times;
  __device__ size_t operator()(size_t i) const { return i / times; }
};
struct Wrap {
  size_t period;
  __device__ size_t operator()(size_t i) const { return i % period; }
};
struct Rotate {
  size_t by, n;
  __device__ size_t operator()(size_t i) const { return i + by < n ? i + by : i + by - n; }
};

template <class Source> void view(const Case& c, size_t len, Source source) {
  auto from = input<u32>(len), to = room_for<u32>(c.n);
  auto indices = thrust::make_transform_iterator(thrust::counting_iterator<size_t>(0), source);
  c.time("thrust", [&] { thrust::copy_n(thrust::make_permutation_iterator(from.begin(), indices), c.n, to.begin()); });
  c.digest(to);
}

struct Shuffled {
  thrust::shuffle_iterator<u32> order;
  __device__ u32 operator()(u32 i) const { return order[i]; }
};

void shuffled_range(const Case& c) {
  auto to = room_for<u32>(c.n);
  c.time("thrust", [&] {
    thrust::tabulate(to.begin(), to.end(), Shuffled{{u32(c.n), thrust::default_random_engine(1)}});
  });
  digest_sorted(c, to);
}

template <class Engine, u64 stride> struct Skipping {
  __device__ u32 operator()(u64 i) const {
    Engine engine(1);
    engine.discard(stride * i);
    return engine();
  }
};

struct Normal {
  __device__ float operator()(u64 i) const {
    cuda::std::philox4x32 engine(1);
    engine.set_counter({0, u32(i), 0, 0});
    return cuda::std::normal_distribution<float>{}(engine);
  }
};

template <class T, class Item> void stream(const Case& c) {
  auto to = room_for<T>(c.n);
  c.time("thrust", [&] { thrust::tabulate(to.begin(), to.end(), Item{}); });
  c.digest(to);
}

Family family{
    Calls{31, 7},
    {
        {"gather u32 random", gather<u32, random_indices>},
        {"gather u64 random", gather<u64, random_indices>},
        {"gather u32 sorted", gather<u32, sorted_indices>},
        {"gather u32 local", gather<u32, indices_by<Local>>},
        {"gather_if u32 local", gather_if},
        {"scatter u32 far", scatter<Far>},
        {"scatter u32 near", scatter<Near>},
        {"scatter_if u32 far", scatter_if},
        {"scatter 16 bytes near", scatter_wide<ulonglong2>},
        {"scatter_unique 16 bytes near", scatter_wide<ulonglong2>},
        {"scatter 24 bytes near", scatter_wide<ulonglong3>},
        {"scatter_unique 24 bytes near", scatter_wide<ulonglong3>},
        {"scatter_reduce u32 random", scatter_integer_sum},
        {"scatter_reduce f32 random", scatter_float_sum},
        {"shuffle u32", shuffle<u32>},
        {"shuffle u64", shuffle<u64>},
        {"reverse u32", in_place<reverse>},
        {"swap_ranges u32", in_place<swap_halves>},
        {"replace u32 sparse", in_place<replace>},
        {"replace_if u32 half", in_place<replace_if>},
        {"sequence u32", sequence},
        {"view strided u32", [](const Case& c) { view(c, 3 * c.n, Stride{3}); }},
        {"view repeated u32", [](const Case& c) { view(c, (c.n + 2) / 3, Stretch{3}); }},
        {"view tiled u32", [](const Case& c) { view(c, 1000, Wrap{1000}); }},
        {"view chained u32", [](const Case& c) { view(c, c.n, Rotate{c.n / 3, c.n}); }},
        {"view shuffled u32", shuffled_range},
        {"random minstd", stream<u32, Skipping<thrust::minstd_rand, 1>>},
        {"random philox", stream<u32, Skipping<cuda::std::philox4x32, 4>>},
        {"random normal f32", stream<float, Normal>},
    }};

}  // namespace
