// A packet of triangles in a light's view, and whether they hide a probe from it.
#pragma once

#include "shadows.h"

namespace raster {
namespace {

// Linear functions of the texel. Homogeneous edges need no clipping. Keys include the offset.
struct ShadowTriangles {
  Vec edge[3], key;
  F nearest;  // the key at the near plane

  // Measured from the texel (x, y), which is nearby so that tiny triangles stay exact.
  template <bool orthographic>
  INLINE void set_up(const ShadowView& view, const Caster& caster, const Packet& packet, int lane,
                     float x, float y) {
    Vec p[3];
    unrolled<3>([&](int k) {
      p[k] = caster.to_texels.point(load(packet.corner[k], lane));
      const F w = orthographic ? splat(1.0f) : p[k].z;
      p[k].x -= w * x;
      p[k].y -= w * y;
    });
    const Vec n = cross(p[1] - p[0], p[2] - p[0]);
    const F offset = dot(n, p[0]), toward = orthographic ? n.z : offset;
    unrolled<3>([&](int k) {
      const Vec &a = p[(k + 1) % 3], &b = p[(k + 2) % 3];
      const Vec e = orthographic ? Vec{a.y - b.y, b.x - a.x, a.x * b.y - a.y * b.x} : cross(a, b);
      edge[k] = {flip_by_sign(e.x, toward), flip_by_sign(e.y, toward), flip_by_sign(e.z, toward)};
    });
    // Without an area the key is NaN, which blocks nothing.
    const Vec plane = Vec{n.x, n.y, orthographic ? -offset : n.z} * inverse(toward);
    F bias = kSlopeBias * max(abs(plane.x), abs(plane.y)) + view.key_offset;
    if (view.back_faces_only)
      bias = caster.geometry.two_sided ? F{} : select(lt(toward, 0), F{}, splat(kInfinity));
    key = {plane.x, plane.y, plane.z - bias};
    nearest = view.projection.key(view.projection.near) - bias;
  }

  // One probe against a vector of triangles, or the reverse. `get` picks the lanes of a member.
  template <class Get>
  INLINE Mask hide(Get get, F x, F y, F probe_key) const {
    const auto at = [&](const Vec& f) {
      return multiply_add(get(f.x), x, multiply_add(get(f.y), y, get(f.z)));
    };
    const F own = at(key);
    return le(0, min(at(edge[0]), at(edge[1]), at(edge[2]))) & lt(probe_key, own) &
           le(own, get(nearest));
  }

  // Those that may have a part before a box, which is measured from the same texel.
  INLINE Mask reach(F x0, F y0, F x1, F y1, float least_key) const {
    const auto most = [&](const Vec& f) {
      return multiply_add(f.x, select_by_sign(f.x, x0, x1),
                          multiply_add(f.y, select_by_sign(f.y, y0, y1), f.z));
    };
    return le(0, min(most(edge[0]), most(edge[1]), most(edge[2]))) & lt(least_key, most(key));
  }
};

}  // namespace
}  // namespace raster
