// Whole jobs, as an expert would write them in Thrust: keys packed by hand, stages fused with iterators, and a pool
// for every temporary. ../src/jobs.rs has the data.
#include "pool.cuh"

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <memory>

namespace {

using i16 = std::int16_t;
using i64 = std::int64_t;

template <class T> T read(const T* item) { return *thrust::device_pointer_cast(item); }

__host__ __device__ u64 below(u64 index, u64 seed, u64 modulus) { return Draw<u64>{seed, modulus}(index); }

const thrust::counting_iterator<u32> numbers(0);

// For `count` items that each become `lengths` outputs: where each item's start, and the item of each output.
struct Expansion {
  std::shared_ptr<u32[]> starts, owners;
  u32 total;

  // There must be a length after the last.
  template <class Lengths> Expansion(Pool& pool, Lengths lengths, u32 count) : starts(pool.room<u32>(count + 1)) {
    thrust::exclusive_scan(pool.policy(), lengths, lengths + count + 1, starts.get(), 0u);
    total = read(starts.get() + count);
    owners = pool.room<u32>(total);
    thrust::fill_n(pool.policy(), owners.get(), total, 0u);
    thrust::scatter_if(pool.policy(), numbers, numbers + count, starts.get(), lengths, owners.get());
    thrust::inclusive_scan(pool.policy(), owners.get(), owners.get() + total, owners.get(), cuda::maximum<u32>{});
  }
};

constexpr u32 routes = 224, bias = 1 << 15;

struct Summary {
  i64 count, sum, quantiles[4];
};

struct RouteOf {
  __device__ u32 operator()(u32 key) const { return key >> 16; }
};

struct DelayOf {
  __host__ __device__ i64 operator()(u32 key) const { return i64(key & 0xffff) - bias; }
};

struct Packed {
  const u16* route;
  const i16* delay;
  __device__ u32 operator()(u32 i) const { return u32(route[i]) << 16 | u32(delay[i] + bias); }
};

struct Summarise {
  const u32 *keys, *ends, *group_routes;
  const i64* sums;
  Summary* summaries;

  __device__ void operator()(u32 group) const {
    u64 start = group == 0 ? 0 : ends[group - 1], last = ends[group] - start - 1;
    auto at = [&](u64 percent) { return DelayOf{}(keys[start + last * percent / 100]); };
    summaries[group_routes[group]] = {i64(last + 1), sums[group], {at(0), at(50), at(90), at(100)}};
  }
};

void group_by(Pool& pool, const u16* route, const i16* delay, const bool* is_known, u32 n, Summary* summaries) {
  auto keys = pool.room<u32>(n), group_routes = pool.room<u32>(routes), ends = pool.room<u32>(routes);
  auto sums = pool.room<i64>(routes);
  auto packed = thrust::make_transform_iterator(numbers, Packed{route, delay});
  u32 known = thrust::copy_if(pool.policy(), packed, packed + n, is_known, keys.get(), cuda::std::identity{}) - keys.get();
  thrust::sort(pool.policy(), keys.get(), keys.get() + known);
  auto sorted_routes = thrust::make_transform_iterator(keys.get(), RouteOf{});
  u32* end = thrust::reduce_by_key(pool.policy(), sorted_routes, sorted_routes + known,
                                   thrust::make_transform_iterator(keys.get(), DelayOf{}), group_routes.get(), sums.get()).first;
  thrust::upper_bound(pool.policy(), sorted_routes, sorted_routes + known, group_routes.get(), end, ends.get());
  thrust::fill_n(pool.policy(), summaries, routes, Summary{});
  thrust::for_each_n(pool.policy(), numbers, end - group_routes.get(),
                     Summarise{keys.get(), ends.get(), group_routes.get(), sums.get(), summaries});
}

struct Matches {
  const u32 *lower, *upper;
  u32 count;
  __device__ u32 operator()(u32 i) const { return i < count ? upper[i] - lower[i] : 0; }
};

struct Partner {
  const u32 *owners, *starts, *lower, *order;
  __device__ u32 operator()(u32 i) const { return order[lower[owners[i]] + i - starts[owners[i]]]; }
};

struct Joined {
  std::shared_ptr<u32[]> left, right;
  u32 count = 0;
};

Joined join(Pool& pool, const u32* left, u32 n, const u32* right, u32 planes) {
  auto sorted = pool.room<u32>(planes), order = pool.room<u32>(planes);
  auto lower = pool.room<u32>(n), upper = pool.room<u32>(n);
  thrust::copy_n(pool.policy(), right, planes, sorted.get());
  thrust::sequence(pool.policy(), order.get(), order.get() + planes);
  thrust::stable_sort_by_key(pool.policy(), sorted.get(), sorted.get() + planes, order.get());
  thrust::lower_bound(pool.policy(), sorted.get(), sorted.get() + planes, left, left + n, lower.get());
  thrust::upper_bound(pool.policy(), sorted.get(), sorted.get() + planes, left, left + n, upper.get());
  Expansion pairs(pool, thrust::make_transform_iterator(numbers, Matches{lower.get(), upper.get(), n}), n);
  auto partners = pool.room<u32>(pairs.total);
  thrust::tabulate(pool.policy(), partners.get(), partners.get() + pairs.total,
                   Partner{pairs.owners.get(), pairs.starts.get(), lower.get(), order.get()});
  return {pairs.owners, partners, pairs.total};
}

struct DrawRoute {
  __device__ u16 operator()(u64 i) const { return min(below(i, 1, routes), below(i, 2, routes)); }
};

struct DrawDelay {
  __device__ i16 operator()(u64 i) const { return (below(i, 4, 1280) >> below(i, 5, 6)) - 60; }
};

struct DrawIsKnown {
  __device__ bool operator()(u64 i) const { return below(i, 3, 36) > 0; }
};

struct DrawPlane {
  u32 planes;
  __device__ u32 operator()(u64 i) const { return i * 1000000007 % planes; }
};

void flights(const Case& c, u32 planes) {
  auto route = generate<u16>(c.n, DrawRoute{});
  auto delay = generate<i16>(c.n, DrawDelay{});
  auto is_known = generate<bool>(c.n, DrawIsKnown{});
  auto flown_by = draw<u32>(c.n, 6, planes * 6 / 5), fleet = generate<u32>(planes, DrawPlane{planes});
  auto summaries = room_for<Summary>(routes);
  Pool pool;
  Joined joined;
  c.time("thrust", [&] {
    group_by(pool, raw(route), raw(delay), raw(is_known), c.n, raw(summaries));
    joined = join(pool, raw(flown_by), c.n, raw(fleet), planes);
  }, [&] { joined = {}; });
  c.digest(summaries);
  c.digest(joined.left.get(), joined.count);
  c.digest(joined.right.get(), joined.count);
}

// Entries in order. A place is a row above a column.
struct Matrix {
  std::shared_ptr<u64[]> places;
  std::shared_ptr<u32[]> values, row_starts;
  u32 entries = 0;
};

struct RowStart {
  __device__ u64 operator()(u32 row) const { return u64(row) << 32; }
};

Matrix add_up(Pool& pool, u64* places, u32* values, u32 count, u32 rows) {
  thrust::stable_sort_by_key(pool.policy(), places, places + count, values);
  Matrix sum{pool.room<u64>(count), pool.room<u32>(count), pool.room<u32>(rows + 1)};
  u64* end = thrust::reduce_by_key(pool.policy(), places, places + count, values, sum.places.get(), sum.values.get()).first;
  sum.entries = end - sum.places.get();
  auto starts = thrust::make_transform_iterator(numbers, RowStart{});
  thrust::lower_bound(pool.policy(), sum.places.get(), end, starts, starts + rows + 1, sum.row_starts.get());
  return sum;
}

struct TermsOf {
  const u64* places;
  const u32* row_starts;
  u32 count;
  __device__ u32 operator()(u32 i) const {
    return i < count ? row_starts[u32(places[i]) + 1] - row_starts[u32(places[i])] : 0;
  }
};

struct Multiply {
  const u64* places;
  const u32 *values, *row_starts, *owners, *starts;
  u64* term_places;
  u32* terms;

  __device__ void operator()(u32 i) const {
    u32 left = owners[i], right = row_starts[u32(places[left])] + i - starts[left];
    term_places[i] = places[left] >> 32 << 32 | u32(places[right]);
    terms[i] = values[left] * values[right];
  }
};

Matrix squared(Pool& pool, const Matrix& m, u32 rows) {
  TermsOf terms_of{m.places.get(), m.row_starts.get(), m.entries};
  Expansion terms(pool, thrust::make_transform_iterator(numbers, terms_of), m.entries);
  auto places = pool.room<u64>(terms.total);
  auto values = pool.room<u32>(terms.total);
  thrust::for_each_n(pool.policy(), numbers, terms.total,
                     Multiply{m.places.get(), m.values.get(), m.row_starts.get(), terms.owners.get(), terms.starts.get(),
                              places.get(), values.get()});
  return add_up(pool, places.get(), values.get(), terms.total, rows);
}

struct RowLength {
  __device__ u32 operator()(u32 row) const { return 1 + below(row, 1, 15); }
};

struct DrawPlace {
  const u32 *owners, *starts;
  u64 rows;
  __device__ u64 operator()(u64 i) const {
    u64 row = owners[i];
    return row << 32 | (row + below(16 * row + i - starts[row], 2, 500)) % rows;
  }
};

struct ColumnOf {
  const u64* places;
  __device__ u32 operator()(u64 i) const { return places[i]; }
};

void product(const Case& c) {
  u32 rows = (c.n + 63) / 64;
  Pool pool;
  Expansion entries(pool, thrust::make_transform_iterator(numbers, RowLength{}), rows);
  auto places = generate<u64>(entries.total, DrawPlace{entries.owners.get(), entries.starts.get(), rows});
  Vector<u32> ones(entries.total, 1);
  Matrix matrix = add_up(pool, raw(places), raw(ones), entries.total, rows), square;
  c.time("thrust", [&] { square = squared(pool, matrix, rows); }, [&] { square = {}; });
  auto columns = generate<u32>(square.entries, ColumnOf{square.places.get()});
  c.digest(columns);
  c.digest(square.values.get(), square.entries);
}

const Family family(Calls{15, 5}, {
    {"job group by and join", [](const Case& c) { flights(c, (c.n + 99) / 100); }},
    {"job group by and join few planes", [](const Case& c) { flights(c, 3322); }},
    {"job sparse product", product},
});

}  // namespace
