// What every family of cases shares: generated data, the clock, the digests, and the rows of output.
#pragma once

#include <cuda_runtime.h>
#include <thrust/device_vector.h>
#include <thrust/tabulate.h>

#include <functional>
#include <string>

#include "draw.h"

template <class T> using Vector = thrust::device_vector<T>;

template <class T> T* raw(Vector<T>& vector) { return thrust::raw_pointer_cast(vector.data()); }

// Throws unless the status is success.
void check(cudaError_t status);

// How many calls a median is taken of, up to 2^24 items and above.
struct Calls {
  size_t small = 101, large = 15;
};

// One case at one size. Each method times an implementation of it and prints a row.
struct Case {
  using Action = std::function<void()>;

  std::string name;
  size_t n;
  Calls calls;
  // Whether each call is made once, and digests are printed in place of times.
  bool is_digested;

  // `reset` runs off the clock before each call, for work that consumes its input.
  void time(const char* implementation, const Action& call, const Action& reset = [] {}) const;

  // For a call that has finished when it returns, and is too short to be charged for a further wait.
  void time_blocking(const char* implementation, const Action& call, const Action& reset) const;

  // For an implementation that can be written in several ways, and deserves its best.
  void time_fastest(const char* implementation, std::initializer_list<Action> ways) const;

  // `call` is a CUB function of its scratch memory, which is allocated beforehand.
  void time_cub(const std::function<cudaError_t(void* scratch, size_t& bytes)>& call) const;

  // Offers an output for comparison with impel's. Both sides offer the same outputs in the same order.
  template <class T> void digest(Vector<T>& output) const { digest(raw(output), output.size()); }
  template <class T> void digest(const T* output, size_t count) const { digest_bytes(output, count * sizeof(T)); }
  template <class T> void digest_value(const T& output) const { digest(&output, 1); }

  // The bytes may be on the host or on the device.
  void digest_bytes(const void* start, size_t count) const;
};

// A static one of these adds a family to the program, named as its file is. Cases run in the order given.
struct Family {
  struct Entry {
    const char* name;
    void (*run)(const Case&);
    Calls calls = {};
    std::string family = {};
  };

  Family(std::initializer_list<Entry> entries, const char* file = __builtin_FILE()) : Family(Calls{}, entries, file) {}
  Family(Calls calls, std::initializer_list<Entry> entries, const char* file = __builtin_FILE());
};

template <class T> Vector<T> room_for(size_t n) { return Vector<T>(n, thrust::no_init); }

template <class T, class Item> Vector<T> generate(size_t n, Item item_at) {
  auto items = room_for<T>(n);
  thrust::tabulate(items.begin(), items.end(), item_at);
  return items;
}

template <class T> Vector<T> draw(size_t n, u64 seed, u64 modulus = 0) {
  return generate<T>(n, Draw<T>{seed, modulus});
}
