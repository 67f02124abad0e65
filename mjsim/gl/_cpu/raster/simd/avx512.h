// What vector extensions cannot say, on AVX-512. portable.h describes each operation.
#pragma once

// GCC 12 warns about the undefined vectors inside its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#define RASTER_LANES 16
#include "types.h"
#include "x86.h"

namespace raster {
namespace {

struct Mask {
  __mmask16 m;
};
INLINE Mask operator&(Mask a, Mask b) { return {__mmask16(a.m & b.m)}; }
INLINE Mask operator|(Mask a, Mask b) { return {_kor_mask16(a.m, b.m)}; }
INLINE Mask operator~(Mask a) { return {_knot_mask16(a.m)}; }
INLINE unsigned bits(Mask a) { return a.m; }

INLINE Mask mask_of(unsigned set) { return {__mmask16(set)}; }

INLINE Mask lt(F a, F b) { return {_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ)}; }
INLINE Mask le(F a, F b) { return {_mm512_cmp_ps_mask(a, b, _CMP_LE_OQ)}; }
INLINE Mask lt(I a, I b) { return {_mm512_cmplt_epi32_mask(__m512i(a), __m512i(b))}; }
INLINE Mask lt(U a, U b) { return {_mm512_cmplt_epu32_mask(__m512i(a), __m512i(b))}; }
INLINE Mask eq(U a, U b) { return {_mm512_cmpeq_epi32_mask(__m512i(a), __m512i(b))}; }
INLINE F select(Mask m, F a, F b) { return _mm512_mask_blend_ps(m.m, b, a); }
INLINE U select(Mask m, U a, U b) {
  return U(_mm512_mask_blend_epi32(m.m, __m512i(b), __m512i(a)));
}

INLINE F select_by_sign(F sign, F negative, F positive) {
  return select({_mm512_movepi32_mask(__m512i(sign))}, negative, positive);
}

INLINE F multiply_add(F a, F b, F c) { return _mm512_fmadd_ps(a, b, c); }
INLINE F min(F a, F b) { return _mm512_min_ps(a, b); }
INLINE F max(F a, F b) { return _mm512_max_ps(a, b); }
INLINE F floor(F a) { return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
INLINE F ceil(F a) { return _mm512_roundscale_ps(a, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC); }
INLINE F fraction(F a) { return _mm512_reduce_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
INLINE I nearest(F a) { return I(_mm512_cvtps_epi32(a)); }
INLINE F rough_inverse(F a) { return _mm512_rcp14_ps(a); }
INLINE F inverse(F a) {
  const F r = rough_inverse(a);
  return r + r * (1 - a * r);
}
INLINE F inverse_root(F a) { return _mm512_rsqrt14_ps(a); }

INLINE U add_bytes(U a, U b) { return U(_mm512_adds_epu8(__m512i(a), __m512i(b))); }
INLINE Halves scale_halves(Halves a, Halves b) {
  return Halves(_mm512_mulhrs_epi16(__m512i(a), __m512i(b)));
}

INLINE void store_covered(uint32_t* four, unsigned covered, uint32_t value) {
  _mm_mask_storeu_epi32(four, covered, _mm_set1_epi32(value));
}

INLINE F compress(Mask m, F v) { return _mm512_mask_compress_ps(v, m.m, v); }
INLINE F permute(F v, U index) { return _mm512_permutexvar_ps(__m512i(index), v); }
INLINE F lookup(const float* table, I index) {
  return _mm512_permutexvar_ps(__m512i(index), load(table));
}
template <int a, int b, int c, int d>
INLINE F within_fours(F v) {
  return _mm512_permute_ps(v, a | b << 2 | c << 4 | d << 6);
}

INLINE void unzip(U low, U high, U& even, U& odd) {
  const U index = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
  even = U(_mm512_permutex2var_epi32(__m512i(low), __m512i(index), __m512i(high)));
  odd = U(_mm512_permutex2var_epi32(__m512i(low), __m512i(index + 1), __m512i(high)));
}

// Plain loads, since gathers are slow on AMD's processors and on Intel's patched ones.
INLINE void gather_pairs(const uint32_t* base, const uint32_t* at, U& first, U& second) {
  const auto two = [&](int lane) {
    const __m128 low = __m128(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(base + at[lane])));
    return _mm_loadh_pi(low, reinterpret_cast<const __m64*>(base + at[lane + 1]));
  };
  const auto eight = [&](int lane) {
    const __m256 low = _mm256_set_m128(two(lane + 2), two(lane));
    const __m256 high = _mm256_set_m128(two(lane + 6), two(lane + 4));
    return U(_mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1));
  };
  unzip(eight(0), eight(8), first, second);
}

// The whole window fits in four registers.
INLINE void gather_window(const uint32_t* origin, size_t stride, U column, U row, U& a, U& b, U& c,
                          U& d) {
  __m512i rows[4];
  for (int i = 0; i < 4; i++) {
    const __m512i first = _mm512_castsi256_si512(load_as<__m256i>(origin + 2 * i * stride));
    rows[i] = _mm512_inserti64x4(first, load_as<__m256i>(origin + (2 * i + 1) * stride), 1);
  }
  const auto pair = [&](U index, U& left, U& right) {
    const __mmask16 high = _mm512_test_epi32_mask(__m512i(index), __m512i(splat(32u)));
    const auto at = [&](U place) {
      const __m512i half = _mm512_mask2_permutex2var_epi32(rows[2], __m512i(place), high, rows[3]);
      return U(_mm512_mask2_permutex2var_epi32(rows[0], half, _knot_mask16(high), rows[1]));
    };
    left = at(index);
    right = at(index + 1);
  };
  pair(8 * row + column, a, b);
  pair(8 * row + column + 8, c, d);
}

INLINE void gather_fours(const float* const* rows, int offset, F* out) {
  F r[4];
  for (int i = 0; i < 4; i++) {
    r[i] = _mm512_castps128_ps512(_mm_loadu_ps(rows[i] + offset));
    r[i] = _mm512_mask_broadcast_f32x4(r[i], 0x00f0, _mm_loadu_ps(rows[i + 4] + offset));
    r[i] = _mm512_mask_broadcast_f32x4(r[i], 0x0f00, _mm_loadu_ps(rows[i + 8] + offset));
    r[i] = _mm512_mask_broadcast_f32x4(r[i], 0xf000, _mm_loadu_ps(rows[i + 12] + offset));
  }
  const F a = _mm512_unpacklo_ps(r[0], r[1]);
  const F b = _mm512_unpacklo_ps(r[2], r[3]);
  const F c = _mm512_unpackhi_ps(r[0], r[1]);
  const F d = _mm512_unpackhi_ps(r[2], r[3]);
  out[0] = _mm512_shuffle_ps(a, b, 0x44);
  out[1] = _mm512_shuffle_ps(a, b, 0xee);
  out[2] = _mm512_shuffle_ps(c, d, 0x44);
  out[3] = _mm512_shuffle_ps(c, d, 0xee);
}

INLINE Float4 least_of_fours(F v) {
  const __m256 half = _mm256_min_ps(_mm512_castps512_ps256(v), _mm512_extractf32x8_ps(v, 1));
  return _mm_min_ps(_mm256_castps256_ps128(half), _mm256_extractf128_ps(half, 1));
}
INLINE float least(F v) { return _mm512_reduce_min_ps(v); }

}  // namespace
}  // namespace raster
