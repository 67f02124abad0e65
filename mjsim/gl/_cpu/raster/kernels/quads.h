// Draws triangles of a few pixels, and transparent ones, a quad of 16 samples at a time.
#pragma once

#include "canvas.h"
#include "projected.h"

namespace raster {
namespace {

constexpr float kQuadReach = 0.88f;     // samples lie within 7/8 of a pixel of their quad's centre
constexpr float kLeastArea = 2e-4f;     // twice, in square pixels: what rounding adds in a tile
constexpr float kEdgeRounding = 3e-7f;  // of the terms of an edge's function

// Edges are functions of the pixel that are positive inside. Two triangles get exactly opposite
// values on the edge that they share, so no sample falls between them.
struct Edges {
  Vec side[3];
  F reversed_z, reversed_z1, reversed_z2;  // at corner 0, and for each unit of the other two sides
  F nearest;
};

INLINE Edges edges_of(const Projected& t) {
  Edges e;
  for (int k = 0; k < 3; k++) {
    const int a = (k + 1) % 3, b = (k + 2) % 3;
    const F per_x = t.y[a] - t.y[b], per_y = t.x[b] - t.x[a];
    e.side[k] = {per_x, per_y,
                 -0.5f * multiply_add(t.x[a] + t.x[b], per_x, (t.y[a] + t.y[b]) * per_y)};
  }
  // The floor keeps the depth of a sliver, whose area is mostly rounding, near its corners'.
  const F per_area =
      inverse(max(e.side[1].x * e.side[2].y - e.side[1].y * e.side[2].x, kLeastArea));
  e.reversed_z = t.reversed_z[0];
  e.reversed_z1 = (t.reversed_z[1] - t.reversed_z[0]) * per_area;
  e.reversed_z2 = (t.reversed_z[2] - t.reversed_z[0]) * per_area;
  e.nearest = max(t.reversed_z[0], t.reversed_z[1], t.reversed_z[2]);
  return e;
}

// `get` turns a member of `e` into the lanes to use. `depth_offset` scales the reversed depth.
template <class Get>
INLINE Mask inside(const Edges& e, Get get, F depth_offset, F x, F y, F& reversed_z) {
  F side[3];
  for (int k = 0; k < 3; k++) {
    side[k] =
        multiply_add(x, get(e.side[k].x), multiply_add(y, get(e.side[k].y), get(e.side[k].z)));
  }
  reversed_z = multiply_add(side[1], get(e.reversed_z1),
                            multiply_add(side[2], get(e.reversed_z2), get(e.reversed_z)));
  reversed_z = min(reversed_z, get(e.nearest)) * depth_offset;
  return le(0, min(side[0], side[1], side[2]));
}

class Quads {
 public:
  // `depth_offset` scales each reversed depth. Unless it is `careful`, nothing is clipped.
  INLINE Quads(Canvas& canvas, F depth_offset, bool careful)
      : canvas_(canvas), depth_offset_(depth_offset), careful_(careful) {}

  INLINE void add(const Projected& t, Mask present) {
    size_ = queue_.add(size_, present, t);
    if (size_ >= N) draw();
  }
  INLINE void flush() {
    if (size_) draw();
  }

 private:
  static constexpr int kVisits = 256;

  __attribute__((noinline)) void draw() {
    Mask left = first_lanes(size_);
    size_ = max(size_ - N, 0);
    Projected t = queue_.at(size_);
    swap_corners(t, 1, 2, lt(signed_area(t), 0));
    const U ids = t.id;
    Edges edges = edges_of(t);
    // A smaller neighbour may leave a sample on their edge to this triangle, so each edge moves out
    // by as much as rounding could move it in.
    for (int k = 0; k < 3 && !canvas_.overlay; k++) {
      const int a = (k + 1) % 3, b = (k + 2) % 3;
      Vec& e = edges.side[k];
      e.z += kEdgeRounding *
             (abs(e.x) * max(abs(t.x[a]), abs(t.x[b])) + abs(e.y) * max(abs(t.y[a]), abs(t.y[b])));
    }
    // Samples lie at least an eighth of a pixel from the sides of their quad.
    const auto quad = [](F v, int size) { return U(truncate(clamp(v, 0, size - 1))) >> 1; };
    const U x0 = quad(min(t.x[0], t.x[1], t.x[2]) + 0.125f, canvas_.width);
    const U x1 = quad(max(t.x[0], t.x[1], t.x[2]) - 0.125f, canvas_.width);
    const U y0 = quad(min(t.y[0], t.y[1], t.y[2]) + 0.125f, canvas_.height);
    const U y1 = quad(max(t.y[0], t.y[1], t.y[2]) - 0.125f, canvas_.height);

    // Each edge's greatest value at the samples of a quad, as a function of the quad.
    Vec most[3];
    for (int k = 0; k < 3; k++) {
      const Vec& e = edges.side[k];
      most[k] = {2 * e.x, 2 * e.y, kQuadReach * (abs(e.x) + abs(e.y)) + (e.x + e.y + e.z)};
    }

    // All the lanes walk their boxes at once and list the quads to draw, so that drawing is one
    // loop. A visit is the address of the quad, with the triangle's lane in its four low bits.
    U qx = x0, qy = y0;
    while (any(left)) {
      uint32_t visits[kVisits + N];
      int size = 0;
      do {
        const F x = to_float(qx), y = to_float(qy);
        const auto side = [&](int k) { return x * most[k].x + (y * most[k].y + most[k].z); };
        const Mask meets = left & le(0, min(side(0), side(1), side(2)));
        store(lanes_at(visits, size), compress(meets, quad_address(qx, qy) | lanes()));
        size += count(meets);
        const Mask on = lt(qx, x1);
        left = left & (on | lt(qy, y1));
        qx = select(on, qx + 1, x0);
        qy = select(on, qy, qy + 1);
      } while (any(left) && size <= kVisits);

      if (careful_ || canvas_.overlay) {
        draw_visits<true>(edges, ids, visits, size);
      } else {
        draw_visits<false>(edges, ids, visits, size);
      }
    }
  }

  // Unless it is `careful`, nothing is clipped and the canvas is no overlay.
  template <bool careful>
  INLINE void draw_visits(const Edges& edges, const U& ids, const uint32_t* visits, int size) {
    Canvas& canvas = canvas_;
    const F depth_offset = depth_offset_;
    for (int v = 0; v < size; v++) {
      const uint32_t lane = visits[v] & 15, block = address_block(visits[v]),
                     first = visits[v] & 48;
      Samples& samples = canvas.touch(block);
      const F left = splat(kBlockCenters[block % kAcross]),
              low = splat(kBlockCenters[block / kAcross]);
      unsigned shown = 0;
#pragma GCC unroll 4
      for (int i = 0; i < 16; i += N) {
        const F x = load(canvas.block_x + first + i) + left,
                y = load(canvas.block_y + first + i) + low;
        F reversed_z;
        Mask covered = inside(
            edges, [lane](const F& row) { return splat(row[lane]); }, depth_offset, x, y,
            reversed_z);
        if (careful) covered = canvas.admit(covered, x, y, reversed_z);
        if (careful && canvas.overlay) {
          shown |= bits(canvas.put<false>(samples, first + i, covered, reversed_z, U{}, false))
                   << i;
        } else {
          canvas.put<true>(samples, first + i, covered, reversed_z, splat(ids[lane]), true);
        }
      }
      if (careful && canvas.overlay) canvas.list_shown(block, first / 16, shown, ids[lane]);
    }
  }

  Canvas& canvas_;
  const F depth_offset_;
  const bool careful_;
  int size_ = 0;
  Queue<N> queue_;
};

}  // namespace
}  // namespace raster
