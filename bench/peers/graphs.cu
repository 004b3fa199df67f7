// Ten small steps in a row, as a frame loop has them. ../src/graphs.rs says what they compute.
#include "harness.cuh"

#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/memory_resource.h>
#include <thrust/transform.h>

namespace {

constexpr u32 cell_bits = 10, cell_count = 1 << cell_bits;

struct CellOf {
  __device__ u32 operator()(u32 value) const { return value >> (32 - cell_bits); }
};

void ten_steps(const Case& c) {
  auto input = draw<u32>(c.n, 1);
  auto cells = room_for<u32>(c.n), order = cells, values = cells, within = cells, totals = cells, placed = cells;
  auto ends = room_for<u32>(cell_count), counts = ends;
  const thrust::counting_iterator<u32> numbers(0);
  auto steps = [&](auto policy) {
    thrust::transform(policy, input.begin(), input.end(), cells.begin(), CellOf{});
    thrust::sequence(policy, order.begin(), order.end());
    thrust::stable_sort_by_key(policy, cells.begin(), cells.end(), order.begin());
    thrust::gather(policy, order.begin(), order.end(), input.begin(), values.begin());
    thrust::upper_bound(policy, cells.begin(), cells.end(), numbers, numbers + cell_count, ends.begin());
    thrust::adjacent_difference(policy, ends.begin(), ends.end(), counts.begin());
    thrust::inclusive_scan_by_key(policy, cells.begin(), cells.end(), values.begin(), within.begin());
    thrust::scatter(policy, within.begin(), within.end(), order.begin(), placed.begin());
    thrust::exclusive_scan(policy, values.begin(), values.end(), totals.begin());
    thrust::reverse(policy, totals.begin(), totals.end());
  };
  using Pool = thrust::mr::disjoint_unsynchronized_pool_resource<thrust::cuda::memory_resource,
                                                                 thrust::mr::new_delete_resource>;
  Pool pool;
  thrust::mr::allocator<char, Pool> pooled(&pool);
  c.time("thrust-nosync-pooled", [&] { steps(thrust::cuda::par_nosync(pooled)); });
  c.time("thrust-nosync", [&] { steps(thrust::cuda::par_nosync); });
  c.time("thrust", [&] { steps(thrust::device); });
  for (auto* output : {&counts, &placed, &totals}) c.digest(*output);
}

const Family family{{{"ten steps replayed", ten_steps}, {"ten steps called", ten_steps}}};

}  // namespace
