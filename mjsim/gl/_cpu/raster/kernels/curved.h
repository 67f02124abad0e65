// Draws spheres, capsules and cylinders exactly, with a ray for each sample.
#pragma once

#include "canvas.h"
#include "rays.h"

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

template <Shape shape>
void draw_curved(Canvas& canvas, const Item& item, Rect rect) {
  const RayField rays(canvas.projection, item.to_local, item.to_eye.origin);
  const float extent = item.geometry.extent;
  const bool orthographic = canvas.projection.orthographic;
  Linear edges[2];
  outline(canvas, item, rays, edges);
  // A cylinder's ends have an id of their own, so that a pixel on the rim is shaded twice.
  Mask lid = {};
  bool drawing_lid = false, saw_lid = false;
  const auto cover = [&](F x, F y, F& key) {
    F t;
    const Mask hit = enter<shape>(rays.at(x, y), extent, t, &lid);
    key = orthographic ? -(t + rays.depth) : inverse(t + rays.depth);
    if constexpr (shape != Shape::kCylinder) return hit;
    saw_lid |= any(hit & lid);
    return hit & (drawing_lid ? lid : ~lid);
  };

  for (int qy = rect.y0 / 2; qy <= rect.y1 / 2; qy++) {
    for (int qx = rect.x0 / 2; qx <= rect.x1 / 2; qx += N) {
      const F x = to_float(lanes() + qx) * 2 + 1;
      const float y = 2 * qy + 1;
      unsigned quads = bits(le(x, rect.x1 + 1) & le(-edges[0].reach(1), edges[0].at(x, y)) &
                            le(-edges[1].reach(1), edges[1].at(x, y)));
      while (quads) {
        const int column = qx + pop(quads);
        if (!canvas.open.has(qy / 2 * kAcross + column / 2)) continue;
        drawing_lid = saw_lid = false;
        canvas.draw_quad(column, qy, item.id, cover);
        if ((drawing_lid = saw_lid)) canvas.draw_quad(column, qy, item.id + 1, cover);
      }
    }
  }
}

}  // namespace
}  // namespace raster
