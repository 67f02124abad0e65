// Triangles on the screen, a triangle to a lane, and queues that keep the lanes full.
#pragma once

#include "../simd/simd.h"

namespace raster {
namespace {

constexpr float kDuplicateOffset = 4e-6f;  // of the depth: more than rounding moves a mesh

struct Projected {
  F x[3], y[3], reversed_z[3];
  U id;
};

template <int capacity>
struct Queue {
  alignas(64) float x[3][capacity + N], y[3][capacity + N], reversed_z[3][capacity + N];
  alignas(64) uint32_t id[capacity + N];

  // Returns the new size, which the caller keeps in a register.
  INLINE int add(int size, Mask keep, const Projected& t) {
    unrolled<3>([&](int k) {
      store(lanes_at(x[k], size), compress(keep, t.x[k]));
      store(lanes_at(y[k], size), compress(keep, t.y[k]));
      store(lanes_at(reversed_z[k], size), compress(keep, t.reversed_z[k]));
    });
    store(lanes_at(id, size), compress(keep, t.id));
    return size + count(keep);
  }

  INLINE Projected at(int first) const {
    Projected t;
    unrolled<3>([&](int k) {
      t.x[k] = load(x[k] + first);
      t.y[k] = load(y[k] + first);
      t.reversed_z[k] = load(reversed_z[k] + first);
    });
    t.id = load(id + first);
    return t;
  }
};

// Exchanges two corners in some lanes.
INLINE void swap_corners(Projected& t, int a, int b, Mask lanes) {
  const auto swap = [&](F* v) {
    const F first = v[a];
    v[a] = select(lanes, v[b], first);
    v[b] = select(lanes, first, v[b]);
  };
  swap(t.x);
  swap(t.y);
  swap(t.reversed_z);
}

// Twice the area, positive if the corners run anticlockwise.
INLINE F signed_area(const Projected& t) {
  return (t.x[1] - t.x[0]) * (t.y[2] - t.y[0]) - (t.x[2] - t.x[0]) * (t.y[1] - t.y[0]);
}

}  // namespace
}  // namespace raster
