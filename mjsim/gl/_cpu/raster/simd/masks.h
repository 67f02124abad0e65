// Masks for processors that keep them in ordinary vectors.
#pragma once

#include "types.h"

namespace raster {
namespace {

struct Mask {
  I m;
};
INLINE Mask operator&(Mask a, Mask b) { return {a.m & b.m}; }
INLINE Mask operator|(Mask a, Mask b) { return {a.m | b.m}; }
INLINE Mask operator~(Mask a) { return {~a.m}; }

// The lanes whose bits are set.
INLINE Mask mask_of(unsigned set) {
  constexpr uint32_t kBits[8] = {1, 2, 4, 8, 16, 32, 64, 128};
  return {(load(kBits) & set) == load(kBits)};
}

INLINE Mask lt(F a, F b) { return {a < b}; }
INLINE Mask le(F a, F b) { return {a <= b}; }
INLINE Mask lt(I a, I b) { return {a < b}; }
INLINE Mask lt(U a, U b) { return {a < b}; }
INLINE Mask eq(U a, U b) { return {a == b}; }
INLINE F select(Mask m, F a, F b) { return m.m < 0 ? a : b; }
INLINE F select_by_sign(F sign, F negative, F positive) {
  return I(sign) < 0 ? negative : positive;
}
INLINE U select(Mask m, U a, U b) { return m.m < 0 ? a : b; }

}  // namespace
}  // namespace raster
