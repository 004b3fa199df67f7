// The generator behind all the data, here and in `../cpu/thrust/`.
#pragma once

#include <thrust/detail/config.h>

#include <cstdint>

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

// Item `index` of a stream of SplitMix64 values, reduced by `modulus` unless that is zero.
template <class T> struct Draw {
  u64 seed, modulus;

  _CCCL_HOST_DEVICE T operator()(u64 index) const {
    u64 bits = (seed << 40) + index + 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
    return static_cast<T>(modulus == 0 ? bits : bits % modulus);
  }
};
