// Vectors of RASTER_LANES lanes. Everything under kernels/ is compiled once for each processor, so
// it all has internal linkage and uses no template of the standard library.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../linear.h"

namespace raster {
namespace {

constexpr int N = RASTER_LANES;

typedef float F __attribute__((vector_size(4 * N)));
typedef int32_t I __attribute__((vector_size(4 * N)));
typedef uint32_t U __attribute__((vector_size(4 * N)));
typedef int16_t Halves __attribute__((vector_size(4 * N)));

// The four samples of one pixel.
typedef uint32_t U4 __attribute__((vector_size(16)));

using raster::abs;
using raster::clamp;
using raster::max;
using raster::min;

template <class V, class T>
INLINE V load_as(const T* from) {
  V v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}
INLINE F load(const float* from) { return load_as<F>(from); }
INLINE I load(const int32_t* from) { return load_as<I>(from); }
INLINE U load(const uint32_t* from) { return load_as<U>(from); }

// Typed, unlike memcpy, so that the compiler knows which values a store cannot change.
INLINE void store(float* to, F v) {
  typedef F Unaligned __attribute__((aligned(4)));
  *reinterpret_cast<Unaligned*>(to) = v;
}
INLINE void store(uint32_t* to, U v) {
  typedef U Unaligned __attribute__((aligned(4)));
  *reinterpret_cast<Unaligned*>(to) = v;
}

INLINE F splat(float v) { return v - F{}; }
INLINE U splat(uint32_t v) { return v - U{}; }

}  // namespace
}  // namespace raster
