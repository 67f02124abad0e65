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

INLINE Mask lt(F a, F b) { return {a < b}; }
INLINE Mask le(F a, F b) { return {a <= b}; }
INLINE Mask lt(U a, U b) { return {a < b}; }
INLINE Mask eq(U a, U b) { return {a == b}; }
INLINE F select(Mask m, F a, F b) { return m.m < 0 ? a : b; }
INLINE U select(Mask m, U a, U b) { return m.m < 0 ? a : b; }

}  // namespace
}  // namespace raster
