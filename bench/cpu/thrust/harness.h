// What every family of cases shares: generated data, the clock, and the rows of output.
// Thrust's device system is OpenMP or TBB, as the Makefile chooses.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

#include <functional>
#include <string>
#include <vector>

#include "../../peers/draw.h"

using thrust::device;

// One case at one size.
struct Case {
  using Action = std::function<void()>;

  std::string name;
  size_t n;
  double budget_millis;

  // Prints the median time of warm calls. `reset` runs off the clock, for work that consumes its input.
  void time(const Action& call, const Action& reset = [] {}) const;

  template <class Item> auto generate(Item item_at) const {
    std::vector<decltype(item_at(u64{}))> items(n);
    thrust::tabulate(device, items.begin(), items.end(), item_at);
    return items;
  }

  template <class T> std::vector<T> draw(u64 seed, u64 modulus = 0) const { return generate(Draw<T>{seed, modulus}); }
};

// Keeps the compiler from dropping the work behind a value.
template <class T> void keep(const T& value) { asm volatile("" : : "g"(&value) : "memory"); }

// A static one of these adds a family to the program.
struct Family {
  Family(const char* name, std::initializer_list<std::pair<const char*, void (*)(const Case&)>> cases);
};
