// Runs of keys. Thrust has no segments and no histogram.

#include <cuda/iterator>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/unique.h>

#include <numeric>

#include "harness.h"

namespace {

std::vector<u32> keys_of(const Case& c, u64 mean) {
  auto keys = c.generate([=](u64 index) { return u32(Draw<u64>{2, mean}(index) == 0); });
  std::inclusive_scan(keys.begin(), keys.end(), keys.begin());
  return keys;
}

void dedup(const Case& c) {
  auto keys = keys_of(c, 8), out = keys;
  c.time([&] { thrust::unique_copy(device, keys.begin(), keys.end(), out.begin()); });
}

template <u64 mean> void run_lengths(const Case& c) {
  auto keys = keys_of(c, mean), firsts = keys, lengths = keys;
  const auto ones = cuda::constant_iterator<u32>(1);
  c.time([&] { thrust::reduce_by_key(device, keys.begin(), keys.end(), ones, firsts.begin(), lengths.begin()); });
}

template <u64 mean> void reduce_by_key(const Case& c) {
  auto keys = keys_of(c, mean), values = c.draw<u32>(1, 100), firsts = keys, totals = keys;
  c.time([&] { thrust::reduce_by_key(device, keys.begin(), keys.end(), values.begin(), firsts.begin(), totals.begin()); });
}

template <u64 mean> void scan_by_key(const Case& c) {
  auto keys = keys_of(c, mean), values = c.draw<u32>(1, 100), out = keys;
  c.time([&] { thrust::inclusive_scan_by_key(device, keys.begin(), keys.end(), values.begin(), out.begin()); });
}

const Family family("keyed", {
    {"dedup_8", dedup},
    {"run_lengths_8", run_lengths<8>},
    {"run_lengths_500", run_lengths<500>},
    {"reduce_by_key_8", reduce_by_key<8>},
    {"reduce_by_key_500", reduce_by_key<500>},
    {"scan_by_key_8", scan_by_key<8>},
    {"scan_by_key_500", scan_by_key<500>},
});

}  // namespace
