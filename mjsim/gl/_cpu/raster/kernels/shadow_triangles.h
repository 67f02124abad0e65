// A meshlet of triangles in a light's view, and whether they hide a shadow ray from it.
#pragma once

#include "shadows.h"

namespace raster {
namespace {

// Linear functions of the texel: the weights of two corners, and the reversed depth with its
// offset. If they are `cut` by the light's near plane, they are homogeneous, which takes the third
// weight as well.
template <bool orthographic, bool cut>
struct ShadowTriangles {
  Vec weight[cut ? 3 : 2], reversed_z;
  F limit;  // the most that two weights add up to or, if cut, the near plane's reversed depth

  // Measured from the texel (x, y), which is nearby so that tiny triangles stay exact.
  INLINE void set_up(const ShadowView& view, const Caster& caster, const Meshlet& meshlet, int lane,
                     float x, float y) {
    Vec p[3];
    unrolled<3>([&](int k) { p[k] = caster.to_texels.point(load(meshlet.corner[k], lane)); });
    F toward;
    const Vec plane = cut ? set_up_homogeneous(p, x, y, toward) : set_up_flat(p, x, y, toward);
    // Without an area the reversed depth is NaN, which blocks nothing.
    F bias = kSlopeBias * max(abs(plane.x), abs(plane.y)) + view.polygon_offset;
    if (view.back_faces_only)
      bias = caster.geometry.two_sided ? F{} : select(lt(toward, 0), F{}, splat(kInfinity));
    reversed_z = {plane.x, plane.y, plane.z - bias};
    if (cut) limit = view.projection.reversed_z(view.projection.near) - bias;
  }

  // One ray against a vector of triangles, or the reverse.
  INLINE Mask hide(F x, F y, F ray_reversed_z) const {
    const auto at = [&](const Vec& f) { return multiply_add(f.x, x, multiply_add(f.y, y, f.z)); };
    const F own = at(reversed_z), first = at(weight[0]), second = at(weight[1]);
    if constexpr (cut) {
      return le(0, min(first, second, at(weight[2]))) & lt(ray_reversed_z, own) & le(own, limit);
    } else {
      return le(0, min(first, second, limit - first - second)) & lt(ray_reversed_z, own);
    }
  }

  // Calls `visit(member, its number)` for each vector.
  template <class Visit>
  INLINE void each(Visit visit) {
    unrolled<cut ? 4 : 3>([&](int k) {
      Vec& v = k ? weight[k - 1] : reversed_z;
      visit(v.x, 3 * k + 1);
      visit(v.y, 3 * k + 2);
      visit(v.z, 3 * k + 3);
    });
    visit(limit, 0);
  }

  // Those that may have a part before a box, whose centre is measured from the same texel.
  INLINE Mask reach(F x, F y, float half_x, float half_y, float least_reversed_z) const {
    const auto most = [&](const Vec& f) {
      return f.x * x + (f.y * y + (abs(f.x) * half_x + (abs(f.y) * half_y + f.z)));
    };
    const Vec third = cut ? weight[cut ? 2 : 0] : Vec{F{}, F{}, limit} - weight[0] - weight[1];
    return le(0, min(most(weight[0]), most(weight[1]), most(third))) &
           lt(least_reversed_z, most(reversed_z));
  }

 private:
  INLINE Vec set_up_flat(Vec (&p)[3], float x, float y, F& toward) {
    // Widens a triangle by this many texels, so that rounding lets no light past an edge.
    constexpr float kLeak = 1e-4f;
    unrolled<3>([&](int k) {
      const F w = orthographic ? splat(1.0f) : inverse(p[k].z);
      p[k] = {p[k].x * w - x, p[k].y * w - y, orthographic ? -p[k].z : w};
    });
    const Vec a = p[1] - p[0], b = p[2] - p[0];
    toward = a.x * b.y - a.y * b.x;
    const F per = inverse(toward);
    const auto through_corner = [&](F per_x, F per_y, F value) {
      return Vec{per_x, per_y, value - per_x * p[0].x - per_y * p[0].y};
    };
    const F ux = b.y * per, uy = -b.x * per, vx = -a.y * per, vy = a.x * per;
    const F leak = kLeak * max(max(abs(ux), abs(uy)), max(abs(vx), abs(vy)));
    weight[0] = through_corner(ux, uy, leak);
    weight[1] = through_corner(vx, vy, leak);
    limit = 1 + 3 * leak;
    return through_corner(ux * a.z + vx * b.z, uy * a.z + vy * b.z, p[0].z);
  }

  INLINE Vec set_up_homogeneous(Vec (&p)[3], float x, float y, F& toward) {
    unrolled<3>([&](int k) {
      const F w = orthographic ? splat(1.0f) : p[k].z;
      p[k].x -= w * x;
      p[k].y -= w * y;
    });
    const Vec n = cross(p[1] - p[0], p[2] - p[0]);
    const F offset = dot(n, p[0]);
    toward = orthographic ? n.z : offset;
    unrolled<cut ? 3 : 2>([&](int k) {
      const Vec &a = p[(k + 1) % 3], &b = p[(k + 2) % 3];
      const Vec e = orthographic ? Vec{a.y - b.y, b.x - a.x, a.x * b.y - a.y * b.x} : cross(a, b);
      weight[k] = {flip_by_sign(e.x, toward), flip_by_sign(e.y, toward), flip_by_sign(e.z, toward)};
    });
    return Vec{n.x, n.y, orthographic ? -offset : n.z} * inverse(toward);
  }
};

}  // namespace
}  // namespace raster
