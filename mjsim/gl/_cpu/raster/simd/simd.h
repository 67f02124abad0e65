// Arithmetic on lanes, built on the processor's header that the target's source file included
// first.
#pragma once

#include "../buffer.h"
#include "types.h"

namespace raster {
namespace {

using Vec = V3<F>;

// Shading is a long chain of dependent operations. Each stage of it runs over this many vectors
// before the next begins, so that the processor can overlap them.
constexpr int kBatch = N < 16 ? 16 : 8;

constexpr unsigned kAllLanes = (1u << N) - 1;
alignas(64) constexpr uint32_t kCounting[16] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                8, 9, 10, 11, 12, 13, 14, 15};

INLINE U lanes() { return load(kCounting); }
INLINE Mask first_lanes(int count) { return lt(I(lanes()), count - I{}); }
INLINE bool any(Mask m) { return bits(m); }
INLINE bool all(Mask m) { return bits(m) == kAllLanes; }
INLINE int count(Mask m) { return __builtin_popcount(bits(m)); }

template <class T>
INLINE void prefetch(const T& object) {
  for (size_t line = 0; line < sizeof object; line += 64) {
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + line);
  }
}

// Calls `run` for 0 to count - 1, with no loop left, so that its arrays stay in registers.
template <int count, class Run>
INLINE void unrolled(Run run) {
#pragma GCC unroll 4
  for (int k = 0; k < count; k++) run(k);
}

// Where a vector goes in an array, which must have room for all its lanes.
template <class T, size_t size>
INLINE T* lanes_at(T (&array)[size], size_t first, const char* file = __builtin_FILE(),
                   int line = __builtin_LINE()) {
  assert_room(first <= size - N, file, line);
  return array + first;
}

// Removes the lowest set bit and returns its position.
INLINE int pop(unsigned& set) {
  const int position = __builtin_ctz(set);
  set &= set - 1;
  return position;
}

INLINE F to_float(I a) { return __builtin_convertvector(a, F); }
INLINE F to_float(U a) { return to_float(I(a)); }
INLINE I truncate(F a) { return __builtin_convertvector(a, I); }

INLINE Mask lt(F a, float b) { return lt(a, splat(b)); }
INLINE Mask lt(float a, F b) { return lt(splat(a), b); }
INLINE Mask le(F a, float b) { return le(a, splat(b)); }
INLINE Mask le(float a, F b) { return le(splat(a), b); }
INLINE Mask between(F a, float low, float high) { return le(low, a) & le(a, high); }
INLINE F min(F a, float b) { return min(a, splat(b)); }
INLINE F max(F a, float b) { return max(a, splat(b)); }
INLINE F min(F a, F b, F c) { return min(min(a, b), c); }
INLINE F max(F a, F b, F c) { return max(max(a, b), c); }
INLINE F abs(F a) { return F(U(a) & 0x7fffffff); }
INLINE F flip_by_sign(F a, F sign) { return F(U(a) ^ (U(sign) & 0x80000000)); }
INLINE float greatest(F v) { return -least(-v); }
INLINE U compress(Mask m, U v) { return U(compress(m, F(v))); }

// The least lane of each of four vectors.
INLINE Float4 least_of_each(F a, F b, F c, F d) {
  const U lane = lanes();
  const Mask even = eq(lane & 1, U{}), low = eq(lane & 2, U{});
  const F ab = min(select(even, a, b), within_fours<1, 0, 3, 2>(select(even, b, a)));
  const F cd = min(select(even, c, d), within_fours<1, 0, 3, 2>(select(even, d, c)));
  return least_of_fours(min(select(low, ab, cd), within_fours<2, 3, 0, 1>(select(low, cd, ab))));
}

// NaN becomes `low`, so the result is safe to index with.
INLINE F clamp(F a, float low, float high) { return min(max(a, low), high); }

// Zero for negative numbers.
INLINE F rough_root(F a) {
  a = max(a, 1e-30f);
  return a * inverse_root(a);
}

INLINE Vec splat(Vec3 a) { return {splat(a.x), splat(a.y), splat(a.z)}; }
INLINE Vec unit(const Vec& a) { return a * inverse_root(dot(a, a) + 1e-30f); }
INLINE Vec saturate(const Vec& a) { return {clamp(a.x, 0, 1), clamp(a.y, 0, 1), clamp(a.z, 0, 1)}; }
INLINE Vec select(Mask m, const Vec& a, const Vec& b) {
  return {select(m, a.x, b.x), select(m, a.y, b.y), select(m, a.z, b.z)};
}
INLINE Vec load(const float (*rows)[16], int lane) {
  return {load(rows[0] + lane), load(rows[1] + lane), load(rows[2] + lane)};
}

template <class T, class V>
INLINE void append(Buffer<T>& buffer, Mask keep, V values) {
  store(buffer.room(N), compress(keep, values));
  buffer.commit(count(keep));
}

// The numbers of the lanes whose bits are set, at the front. A processor may have its own.
template <class = void>
INLINE U positions(unsigned set) {
  return compress(mask_of(set), lanes());
}

// Writes those of four values whose bits are set. A processor may have its own.
template <class = void>
INLINE void store_covered(uint32_t* four, unsigned covered, uint32_t value) {
  U4& values = *reinterpret_cast<U4*>(four);
  values = (covered & U4{1, 2, 4, 8}) == 0 ? values : value + U4{};
}

// The 2x2 values from (column, row) on, within a window of 8x8. A processor may have its own.
template <class = void>
INLINE void gather_window(const uint32_t* origin, size_t stride, U column, U row, U& a, U& b, U& c,
                          U& d) {
  alignas(64) uint32_t index[N];
  store(index, row * uint32_t(stride) + column);
  asm("" : "+m"(index));  // loading each index is cheaper than extracting it
  gather_pairs(origin, index, a, b);
  gather_pairs(origin + stride, index, c, d);
}

// The first floats of one record for each lane.
template <class Record, int size>
INLINE void gather(const Buffer<Record>& records, U indices, F (&out)[size]) {
  const float* rows[N];
  for (int lane = 0; lane < N; lane++)
    rows[lane] = reinterpret_cast<const float*>(&records[indices[lane]]);
  for (int k = 0; k < size; k += 4) gather_fours(rows, k, out + k);
}

// A function that is linear across the screen.
struct Linear {
  float x, y, c;
  template <class A, class B>
  INLINE auto at(A px, B py) const {
    return px * x + (py * y + c);
  }
  // How far it strays from its value at the centre of a square.
  INLINE float reach(float half_side) const { return (abs(x) + abs(y)) * half_side; }
};
INLINE Linear operator+(Linear a, Linear b) { return {a.x + b.x, a.y + b.y, a.c + b.c}; }
INLINE Linear operator-(Linear a, Linear b) { return {a.x - b.x, a.y - b.y, a.c - b.c}; }
INLINE Linear operator*(Linear a, float s) { return {a.x * s, a.y * s, a.c * s}; }

}  // namespace
}  // namespace raster
