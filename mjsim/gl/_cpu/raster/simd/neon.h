// What vector extensions cannot say, on 64-bit ARM. portable.h describes each operation.
#pragma once

#include <arm_neon.h>

#define RASTER_LANES 4
#include "masks.h"

namespace raster {
namespace {

INLINE unsigned bits(Mask a) { return vaddvq_u32(uint32x4_t(U(a.m) & U{1, 2, 4, 8})); }

INLINE F multiply_add(F a, F b, F c) { return vfmaq_f32(c, a, b); }
// NEON's own minimum and maximum treat NaN otherwise.
INLINE F min(F a, F b) { return a < b ? a : b; }
INLINE F max(F a, F b) { return a > b ? a : b; }
INLINE F floor(F a) { return vrndmq_f32(a); }
INLINE F ceil(F a) { return vrndpq_f32(a); }
INLINE F fraction(F a) { return a - floor(a); }
INLINE I nearest(F a) { return I(vcvtnq_s32_f32(a)); }

// The estimates have 8 bits, and one step of Newton's method doubles them.
INLINE F inverse(F a) { return 1 / a; }
INLINE F rough_inverse(F a) {
  const F r = vrecpeq_f32(a);
  return r * vrecpsq_f32(a, r);
}
INLINE F inverse_root(F a) {
  const F r = vrsqrteq_f32(a);
  return r * vrsqrtsq_f32(a * r, r);
}

INLINE U add_bytes(U a, U b) { return U(vqaddq_u8(uint8x16_t(a), uint8x16_t(b))); }
INLINE Halves scale_halves(Halves a, Halves b) {
  return Halves(vqrdmulhq_s16(int16x8_t(a), int16x8_t(b)));
}

// The bytes of the lanes that `index` names, for a table lookup.
INLINE uint8x16_t bytes_of_lanes(U index) { return uint8x16_t(index * 0x04040404 + 0x03020100); }

// For each mask, the position of each of its bits.
constexpr struct Compressions {
  uint32_t lanes[16][4] = {};
  constexpr Compressions() {
    for (int mask = 0; mask < 16; mask++) {
      for (int lane = 0, kept = 0; lane < 4; lane++) {
        if (mask >> lane & 1) lanes[mask][kept++] = lane;
      }
    }
  }
} kCompressions;

INLINE F compress(Mask m, F v) {
  return F(vqtbl1q_u8(uint8x16_t(v), bytes_of_lanes(load(kCompressions.lanes[bits(m)]))));
}
INLINE F permute(F v, U index) { return F(vqtbl1q_u8(uint8x16_t(v), bytes_of_lanes(index & 3))); }
INLINE F lookup(const float* table, I index) {
  const uint8x16x4_t bytes = vld1q_u8_x4(reinterpret_cast<const uint8_t*>(table));
  return F(vqtbl4q_u8(bytes, bytes_of_lanes(U(index) & 15)));
}
template <int a, int b, int c, int d>
INLINE F within_fours(F v) {
  return F{v[a], v[b], v[c], v[d]};
}

INLINE void unzip(U low, U high, U& even, U& odd) {
  even = U(vuzp1q_u32(uint32x4_t(low), uint32x4_t(high)));
  odd = U(vuzp2q_u32(uint32x4_t(low), uint32x4_t(high)));
}

INLINE void gather_pairs(const uint32_t* base, const uint32_t* index, U& first, U& second) {
  const auto two = [&](int lane) {
    return U(vcombine_u32(vld1_u32(base + index[lane]), vld1_u32(base + index[lane + 1])));
  };
  unzip(two(0), two(2), first, second);
}

INLINE void gather_fours(const float* const* rows, int offset, F* out) {
  const F a = load(rows[0] + offset), b = load(rows[1] + offset);
  const F c = load(rows[2] + offset), d = load(rows[3] + offset);
  const F low_ac = vzip1q_f32(a, c), low_bd = vzip1q_f32(b, d);
  const F high_ac = vzip2q_f32(a, c), high_bd = vzip2q_f32(b, d);
  out[0] = vzip1q_f32(low_ac, low_bd);
  out[1] = vzip2q_f32(low_ac, low_bd);
  out[2] = vzip1q_f32(high_ac, high_bd);
  out[3] = vzip2q_f32(high_ac, high_bd);
}

INLINE void store_rgb_rows(const uint32_t* pixels, unsigned char* to, ptrdiff_t pitch) {
  const uint8x16_t lower = {0, 1, 2, 4, 5, 6, 16, 17, 18, 20, 21, 22, 0, 0, 0, 0};
  for (int row = 0; row < 4; row++, to += pitch) {
    const uint8x16x2_t quads =
        vld1q_u8_x2(reinterpret_cast<const uint8_t*>(pixels + (row & 2) * 4));
    const uint8x16_t bytes = vqtbl2q_u8(quads, vaddq_u8(lower, vdupq_n_u8(8 * (row & 1))));
    __builtin_memcpy(to, &bytes, 12);
  }
}

INLINE void load_rgb_rows(const unsigned char* from, ptrdiff_t pitch, uint32_t* pixels) {
  // An index beyond the table reads as 0.
  const uint8x16_t left = {0, 1, 2, 64, 3, 4, 5, 64, 16, 17, 18, 64, 19, 20, 21, 64};
  for (int i = 0; i < 16; i += 8, from += 2 * pitch) {
    uint8x16x2_t rows = {};
    __builtin_memcpy(&rows.val[0], from, 12);
    __builtin_memcpy(&rows.val[1], from + pitch, 12);
    store(pixels + i, U(vqtbl2q_u8(rows, left)));
    store(pixels + i + 4, U(vqtbl2q_u8(rows, vaddq_u8(left, vdupq_n_u8(6)))));
  }
}

INLINE Float4 least_of_fours(F v) { return v; }
INLINE float least(F v) { return vminnmvq_f32(v); }

}  // namespace
}  // namespace raster
