//! The types and functions that emitted code refers to. A kernel gets only those that it needs.

/// A name, and the C++ that defines it. It may refer to the definitions before it.
pub(super) type Definition = (&'static str, &'static str);

/// Memory is read as other types than it was written, hence `may_alias`.
const TYPES: &[Definition] = &[
    ("u8", "typedef unsigned char u8;"),
    ("u16", "typedef unsigned short __attribute__((may_alias)) u16;"),
    ("u32", "typedef unsigned __attribute__((may_alias)) u32;"),
    ("u64", "typedef unsigned long long __attribute__((may_alias)) u64;"),
    ("u128", "typedef unsigned __int128 __attribute__((may_alias)) u128;"),
    ("i8", "typedef signed char i8;"),
    ("i16", "typedef short __attribute__((may_alias)) i16;"),
    ("i32", "typedef int __attribute__((may_alias)) i32;"),
    ("i64", "typedef long long __attribute__((may_alias)) i64;"),
    ("i128", "typedef __int128 __attribute__((may_alias)) i128;"),
    ("f32", "typedef float __attribute__((may_alias)) f32;"),
    ("f64", "typedef double __attribute__((may_alias)) f64;"),
];

/// What not every compiler provides for 128-bit integers.
const WIDE_INTEGERS: &[Definition] = &[
    (
        "count_ones_u128",
        "static __device__ u32 count_ones_u128(u128 a) { return __popcll((u64)a) + __popcll((u64)(a >> 64)); }",
    ),
    (
        "leading_zeros_u128",
        "static __device__ u32 leading_zeros_u128(u128 a) {
  return a >> 64 ? __clzll((u64)(a >> 64)) : 64 + __clzll((u64)a);
}",
    ),
    (
        "reverse_bits_u128",
        "static __device__ u128 reverse_bits_u128(u128 a) {
  return (u128)__brevll((u64)a) << 64 | __brevll((u64)(a >> 64));
}",
    ),
    (
        "magnitude_i128",
        "static __device__ u128 magnitude_i128(i128 a) { return a < 0 ? 0 - (u128)a : (u128)a; }",
    ),
    (
        "divide_u128",
        "static __device__ __attribute__((noinline)) u128 divide_u128(u128 a, u128 b) {
  if ((a | b) >> 64 == 0) return (u64)a / (u64)b;
  u128 quotient = 0;
  #pragma unroll 1
  for (int shift = (int)leading_zeros_u128(b) - (int)leading_zeros_u128(a); shift >= 0; --shift) {
    bool fits = a >= b << shift;
    if (fits) a -= b << shift;
    quotient = quotient << 1 | fits;
  }
  return quotient;
}",
    ),
    (
        "divide_i128",
        "static __device__ i128 divide_i128(i128 a, i128 b) {
  u128 quotient = divide_u128(magnitude_i128(a), magnitude_i128(b));
  return (a ^ b) < 0 ? 0 - quotient : quotient;
}",
    ),
    // The top 64 bits, with the lowest set if any below were, round as the whole number does.
    (
        "narrow_u128",
        "static __device__ u64 narrow_u128(u128 a, int& shift) {
  shift = 64 - __clzll((u64)(a >> 64));
  return (u64)(a >> shift) | (a >> shift << shift != a);
}",
    ),
    (
        "u128_to_f32",
        "static __device__ f32 u128_to_f32(u128 a) {
  int shift;
  f32 top = narrow_u128(a, shift);
  return top * __uint_as_float((127u + shift) << 23);
}",
    ),
    (
        "u128_to_f64",
        "static __device__ f64 u128_to_f64(u128 a) {
  int shift;
  f64 top = narrow_u128(a, shift);
  return top * __longlong_as_double((1023ll + shift) << 52);
}",
    ),
    (
        "f64_to_u128",
        "static __device__ u128 f64_to_u128(f64 a) {
  u64 high = (u64)(a * 0x1p-64);
  return (u128)high << 64 | (u64)(a - (f64)high * 0x1p64);
}",
    ),
];

/// The definitions that `code` needs, from the common ones and a vendor's.
pub(super) fn needed_by(code: &str, vendor: &[Definition]) -> String {
    let mut needed: Vec<&str> = Vec::new();
    for (name, definition) in TYPES.iter().chain(WIDE_INTEGERS).chain(vendor).rev() {
        if code.contains(name) || needed.iter().any(|later| later.contains(name)) {
            needed.push(definition);
        }
    }
    needed.iter().rev().flat_map(|definition| [definition, "\n"]).collect()
}
