// The operations that each processor must supply, here for any with four lanes.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define RASTER_LANES 4
#include "masks.h"

namespace raster {
namespace {

#ifdef __SSE2__
INLINE unsigned bits(Mask a) { return _mm_movemask_ps(F(a.m)); }
INLINE F min(F a, F b) { return _mm_min_ps(a, b); }
INLINE F max(F a, F b) { return _mm_max_ps(a, b); }
INLINE F root(F a) { return _mm_sqrt_ps(a); }
INLINE I nearest(F a) { return I(_mm_cvtps_epi32(a)); }
INLINE U add_bytes(U a, U b) { return U(_mm_adds_epu8(__m128i(a), __m128i(b))); }
INLINE Halves high_product(Halves a, Halves b) {
  return Halves(_mm_mulhi_epi16(__m128i(a), __m128i(b)));
}
#else
// One bit a lane.
INLINE unsigned bits(Mask a) { return (a.m[0] & 1) | (a.m[1] & 2) | (a.m[2] & 4) | (a.m[3] & 8); }

// Both return b when either is NaN.
INLINE F min(F a, F b) { return a < b ? a : b; }
INLINE F max(F a, F b) { return a > b ? a : b; }
INLINE F root(F a) {
  return F{__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]),
           __builtin_sqrtf(a[3])};
}
// Adding 1.5 * 2^23 rounds the fraction away.
INLINE I nearest(F a) { return __builtin_convertvector(a + 12582912.0f - 12582912.0f, I); }

// Each byte stops at 255.
INLINE U add_bytes(U a, U b) {
  typedef uint8_t Bytes __attribute__((vector_size(16)));
  const Bytes sum = Bytes(a) + Bytes(b);
  return U(sum) | U(sum < Bytes(a));
}
INLINE Halves high_product(Halves a, Halves b) {
  typedef int32_t Wide __attribute__((vector_size(32)));
  return __builtin_convertvector(
      __builtin_convertvector(a, Wide) * __builtin_convertvector(b, Wide) >> 16, Halves);
}
#endif

// Rounds alike wherever it is used, which the compiler does not promise of `a * b + c`.
INLINE F multiply_add(F a, F b, F c) { return a * b + c; }

INLINE F floor(F a) {
  const F whole = __builtin_convertvector(
      __builtin_convertvector(min(max(a, splat(-2e9f)), splat(2e9f)), I), F);
  // What is too large for an integer is whole already.
  return select(lt(max(a, -a), splat(2e9f)), whole - select(lt(a, whole), splat(1.0f), F{}), a);
}
INLINE F fraction(F a) { return a - floor(a); }
INLINE F ceil(F a) { return -floor(-a); }

// The rough one and the root need only 14 bits.
INLINE F inverse(F a) { return 1 / a; }
INLINE F rough_inverse(F a) { return 1 / a; }
INLINE F inverse_root(F a) { return 1 / root(a); }

// a * b / 32768, rounded.
INLINE Halves scale_halves(Halves a, Halves b) {
  typedef uint16_t Words __attribute__((vector_size(4 * N)));
  return Halves(Words(high_product(a, b)) * 2 + (((Words(a) * Words(b) >> 14) + 1) >> 1));
}

// Moves the chosen lanes to the front.
INLINE F compress(Mask m, F v) {
  F out = v;
  for (int lane = 0, kept = 0; lane < N; kept -= m.m[lane++]) out[kept] = v[lane];
  return out;
}

// The lanes of `v` that the low bits of each index name.
INLINE F permute(F v, U index) {
  index &= 3;
  return F{v[index[0]], v[index[1]], v[index[2]], v[index[3]]};
}

// In a table of 16, by the low four bits of each index.
INLINE F lookup(const float* table, I index) {
  index &= 15;
  return F{table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

// Reorders each run of four lanes.
template <int a, int b, int c, int d>
INLINE F within_fours(F v) {
  return F{v[a], v[b], v[c], v[d]};
}

INLINE void unzip(U low, U high, U& even, U& odd) {
  even = U{low[0], low[2], high[0], high[2]};
  odd = U{low[1], low[3], high[1], high[3]};
}

// base[index] and base[index + 1].
INLINE void gather_pairs(const uint32_t* base, const uint32_t* index, U& first, U& second) {
  typedef uint64_t Pairs __attribute__((vector_size(16)));
  const auto at = [&](int lane) { return load_as<uint64_t>(base + index[lane]); };
  unzip(U(Pairs{at(0), at(1)}), U(Pairs{at(2), at(3)}), first, second);
}

// out[k][lane] = rows[lane][offset + k] for k < 4.
INLINE void gather_fours(const float* const* rows, int offset, F* out) {
  for (int k = 0; k < 4; k++)
    out[k] = F{rows[0][offset + k], rows[1][offset + k], rows[2][offset + k], rows[3][offset + k]};
}

// Writes a block's 16 colours, which come quad by quad, as four rows of 12 bytes.
INLINE void store_rgb_rows(const uint32_t* pixels, unsigned char* to, ptrdiff_t pitch) {
  for (int row = 0; row < 4; row++, to += pitch) {
    const uint32_t* left = pixels + (row & 2) * 4 + (row & 1) * 2;
    const uint32_t a = left[0] & 0xffffff, b = left[1] & 0xffffff, c = left[4] & 0xffffff,
                   d = left[5];
    const uint32_t words[3] = {a | b << 24, b >> 8 | c << 16, c >> 16 | d << 8};
    __builtin_memcpy(to, words, sizeof words);
  }
}

// The reverse.
INLINE void load_rgb_rows(const unsigned char* from, ptrdiff_t pitch, uint32_t* pixels) {
  for (int row = 0; row < 4; row++, from += pitch) {
    uint32_t* left = pixels + (row & 2) * 4 + (row & 1) * 2;
    left[0] = load_as<uint32_t>(from) & 0xffffff;
    left[1] = load_as<uint32_t>(from + 3) & 0xffffff;
    left[4] = load_as<uint32_t>(from + 6) & 0xffffff;
    left[5] = load_as<uint32_t>(from + 8) >> 8;
  }
}

// Lane by lane, over the runs of four lanes.
INLINE Float4 least_of_fours(F v) { return v; }
INLINE float least(F v) { return min(min(v[0], v[1]), min(v[2], v[3])); }

}  // namespace
}  // namespace raster
