// Draws spheres, capsules and cylinders exactly, with a ray for each sample.
#pragma once

#include "canvas.h"
#include "facets.h"

namespace raster {
namespace {

// Every curved shape lies in the endless cylinder about its axis. This finds that one's outline.
INLINE void outline(const Canvas& canvas, const Item& item, const RayField& rays,
                    Linear (&edges)[2]) {
  Linear middle = {0, 0, 1}, side = {};
  const V3<Linear>&o = rays.origin, &d = rays.direction;
  const Vec3 eye = item.to_local.origin;
  const float outside = eye.x * eye.x + eye.y * eye.y - 1;
  if (canvas.projection.orthographic) {
    middle.c = length({d.x.c, d.y.c, 0});
    side = o.x * d.y.c - o.y * d.x.c;
  } else if (outside > 0.01f) {  // from inside it, or nearly so, there is no outline
    middle = d.x * -eye.x - d.y * eye.y;
    side = (d.y * eye.x - d.x * eye.y) * __builtin_sqrtf(outside);
  }
  edges[0] = middle - side;
  edges[1] = middle + side;
}

constexpr int kQuads =
    32;  // go through each stage together, since each is a long chain of operations

// A quad is its row << 8 | its column.
template <Shape shape, bool faceted>
__attribute__((noinline)) void draw_curved_quads(Canvas& canvas, const Item& item,
                                                 const RayField& rays, const uint32_t* quads,
                                                 int size) {
  const float extent = item.geometry.extent;
  const bool orthographic = canvas.projection.orthographic;
  F reversed_zs[kQuads + N][kPerQuad];
  Mask sides[kQuads + N][kPerQuad], lids[kQuads + N][kPerQuad];
  uint32_t met[kQuads + N];
  int kept = 0;
  for (int i = 0; i < size; i++) {
    const uint32_t quad = quads[i];
    Mask some = {};
    unrolled<kPerQuad>([&](int k) {
      F t;
      Mask lid = {};
      const Ray ray =
          rays.at(canvas.x_in_quad(quad & 255, k * N), canvas.y_in_quad(quad >> 8, k * N));
      Mask hit = enter<shape>(ray, extent, t, &lid);
      if constexpr (faceted) {
        // Their corners stand out of the mean curve.
        if (shape == Shape::kSphere || shape == Shape::kCapsule) hit = ~Mask{};
        hit = hit & within_facets<shape>(item.geometry, ray);
      }
      reversed_zs[i][k] = t + rays.depth;
      sides[i][k] = hit & ~lid;
      lids[i][k] = hit & lid;
      some = some | hit;
    });
    met[kept] = i;
    kept += any(some);
  }
  for (int j = 0; j < kept; j++) {
    const int i = met[j], qx = quads[i] & 255, qy = quads[i] >> 8;
    unrolled<kPerQuad>([&](int k) {
      reversed_zs[i][k] = orthographic ? -reversed_zs[i][k] : inverse(reversed_zs[i][k]);
    });
    canvas.draw_quad(qx, qy, item.id, sides[i], reversed_zs[i]);
    // A cylinder's ends have an id of their own, so that a pixel on the rim is shaded twice.
    if (shape == Shape::kCylinder) canvas.draw_quad(qx, qy, item.id + 1, lids[i], reversed_zs[i]);
  }
}

template <Shape shape>
void draw_curved(Canvas& canvas, const Item& item, Rect rect) {
  const RayField rays(canvas.projection, item.to_local, item.to_eye.origin);
  Linear edges[2];
  outline(canvas, item, rays, edges);

  const auto draw =
      item.geometry.coarse ? draw_curved_quads<shape, true> : draw_curved_quads<shape, false>;
  alignas(64) uint32_t quads[kQuads + N];
  int size = 0;
  for (int qy = rect.y0 / 2; qy <= rect.y1 / 2; qy++) {
    const U open = splat(canvas.open.rows[qy / 2]);
    for (int qx = rect.x0 / 2; qx <= rect.x1 / 2; qx += N) {
      const U column = lanes() + qx;
      const F x = to_float(column) * 2 + 1;
      const float y = 2 * qy + 1;
      const Mask near = le(x, rect.x1 + 1) & le(-edges[0].reach(1), edges[0].at(x, y)) &
                        le(-edges[1].reach(1), edges[1].at(x, y)) &
                        ~eq(open >> (column / 2 % kAcross) & 1, U{});
      store(lanes_at(quads, size), compress(near, column | qy << 8));
      size += count(near);
      if (size < kQuads) continue;
      draw(canvas, item, rays, quads, size);
      size = 0;
    }
  }
  draw(canvas, item, rays, quads, size);
}

}  // namespace
}  // namespace raster
