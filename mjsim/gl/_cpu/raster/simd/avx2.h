// What vector extensions cannot say, on AVX2. portable.h describes each operation.
#pragma once

#include <immintrin.h>

#define RASTER_LANES 8
#include "masks.h"
#include "x86.h"

namespace raster {
namespace {

INLINE unsigned bits(Mask a) { return _mm256_movemask_ps(F(a.m)); }

INLINE F multiply_add(F a, F b, F c) { return _mm256_fmadd_ps(a, b, c); }
INLINE F min(F a, F b) { return _mm256_min_ps(a, b); }
INLINE F max(F a, F b) { return _mm256_max_ps(a, b); }
INLINE F floor(F a) { return _mm256_floor_ps(a); }
INLINE F ceil(F a) { return _mm256_ceil_ps(a); }
INLINE F fraction(F a) { return a - floor(a); }
INLINE I nearest(F a) { return I(_mm256_cvtps_epi32(a)); }
INLINE F inverse(F a) { return 1 / a; }
INLINE F rough_inverse(F a) { return 1 / a; }
INLINE F inverse_root(F a) {
  const F r = _mm256_rsqrt_ps(a);
  return r * (1.5f - 0.5f * a * r * r);  // one step of Newton's method
}

INLINE U add_bytes(U a, U b) { return U(_mm256_adds_epu8(__m256i(a), __m256i(b))); }
INLINE Halves scale_halves(Halves a, Halves b) {
  return Halves(_mm256_mulhrs_epi16(__m256i(a), __m256i(b)));
}

// For each mask, a byte with the position of each of its bits.
constexpr struct Compressions {
  uint64_t lanes[256] = {};
  constexpr Compressions() {
    for (int mask = 0; mask < 256; mask++) {
      for (int lane = 7; lane >= 0; lane--) {
        if (mask >> lane & 1) lanes[mask] = lanes[mask] << 8 | lane;
      }
    }
  }
} kCompressions;

INLINE U positions(unsigned set) {
  return U(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kCompressions.lanes[set])));
}
INLINE F compress(Mask m, F v) { return _mm256_permutevar8x32_ps(v, __m256i(positions(bits(m)))); }
INLINE F permute(F v, U index) { return _mm256_permutevar8x32_ps(v, __m256i(index)); }
INLINE F lookup(const float* table, I index) {
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(load(table), __m256i(index)),
                          _mm256_permutevar8x32_ps(load(table + 8), __m256i(index)),
                          F(U(index) << 28));
}
template <int a, int b, int c, int d>
INLINE F within_fours(F v) {
  return _mm256_permute_ps(v, a | b << 2 | c << 4 | d << 6);
}

INLINE void unzip(U low, U high, U& even, U& odd) {
  even = U(_mm256_permute4x64_pd(__m256d(_mm256_shuffle_ps(F(low), F(high), 0x88)), 0xd8));
  odd = U(_mm256_permute4x64_pd(__m256d(_mm256_shuffle_ps(F(low), F(high), 0xdd)), 0xd8));
}

// Plain loads, since gathers are slow on most processors that stop at AVX2.
INLINE void gather_pairs(const uint32_t* base, const uint32_t* index, U& first, U& second) {
  typedef uint64_t Pairs __attribute__((vector_size(32)));
  const auto at = [&](int lane) { return load_as<uint64_t>(base + index[lane]); };
  const F low = F(Pairs{at(0), at(1), at(4), at(5)});
  const F high = F(Pairs{at(2), at(3), at(6), at(7)});
  first = U(_mm256_shuffle_ps(low, high, 0x88));
  second = U(_mm256_shuffle_ps(low, high, 0xdd));
}

INLINE void gather_fours(const float* const* rows, int offset, F* out) {
  F r[4];
  for (int i = 0; i < 4; i++)
    r[i] = _mm256_set_m128(_mm_loadu_ps(rows[i + 4] + offset), _mm_loadu_ps(rows[i] + offset));
  const F a = _mm256_unpacklo_ps(r[0], r[1]);
  const F b = _mm256_unpacklo_ps(r[2], r[3]);
  const F c = _mm256_unpackhi_ps(r[0], r[1]);
  const F d = _mm256_unpackhi_ps(r[2], r[3]);
  out[0] = _mm256_shuffle_ps(a, b, 0x44);
  out[1] = _mm256_shuffle_ps(a, b, 0xee);
  out[2] = _mm256_shuffle_ps(c, d, 0x44);
  out[3] = _mm256_shuffle_ps(c, d, 0xee);
}

INLINE Float4 least_of_fours(F v) {
  return _mm_min_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
}
INLINE float least(F v) {
  v = min(v, F(_mm256_permute2f128_ps(v, v, 1)));
  v = min(v, within_fours<2, 3, 0, 1>(v));
  return min(v[0], v[1]);
}

}  // namespace
}  // namespace raster
