// Gathers, scatters and shuffles, at random indices.

#include <thrust/gather.h>
#include <thrust/random.h>
#include <thrust/scatter.h>
#include <thrust/shuffle.h>

#include "harness.h"

namespace {

void gather(const Case& c) {
  auto table = c.draw<u32>(1), indices = c.draw<u32>(2, c.n), out = table;
  c.time([&] { thrust::gather(device, indices.begin(), indices.end(), table.begin(), out.begin()); });
}

void scatter(const Case& c, const std::vector<u32>& indices) {
  auto values = c.draw<u32>(1), out = values;
  c.time([&] { thrust::scatter(device, values.begin(), values.end(), indices.begin(), out.begin()); });
}

void shuffle(const Case& c) {
  auto items = c.draw<u32>(1);
  c.time([&] { thrust::shuffle(device, items.begin(), items.end(), thrust::default_random_engine(1)); });
}

const Family family("permute", {
    {"gather_u32", gather},
    {"scatter_u32", [](const Case& c) { scatter(c, c.draw<u32>(2, c.n)); }},
    {"scatter_reversed_u32", [](const Case& c) { scatter(c, c.generate([&](u64 index) { return u32(c.n - 1 - index); })); }},
    {"shuffle_u32", shuffle},
});

}  // namespace
