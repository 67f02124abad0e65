// Shadows of planes and primitives: a ray through the centre of the texel that MuJoCo would read.
#pragma once

#include "../workspace.h"
#include "rays.h"

namespace raster {
namespace {

// MuJoCo pushes casters away from the light by this many texels of their slope.
constexpr float kSlopeBias = 1.5f;
constexpr float kDepthBias = 4e-6f;  // of the depth, for rounding
constexpr float kSteepestSlope = 8;  // keeps the bias of a grazing receiver finite

INLINE Mask within(const Bounds& b, F x, F y, F z) {
  return between(x, b.x0, b.x1) & between(y, b.y0, b.y1) & lt(b.z0, z);
}

template <Shape shape>
INLINE Mask blocked_by(const Caster& caster, const ShadowView& view, const Vec& through, F z) {
  const Projection& projection = view.projection;
  const Vec3 center = caster.to_light.origin;
  const F scale = splat(projection.orthographic ? 1 : center.z);
  const Vec offset = {through.x * scale - center.x, through.y * scale - center.y, F{}};
  Ray ray = {caster.to_local.x * offset.x + caster.to_local.y * offset.y,
             projection.orthographic ? splat(caster.to_local.z) : caster.to_local.vector(through)};
  F t;
  const Mask hit = enter<shape>(ray, caster.geometry.extent, t);
  F depth = center.z + t;
  if (view.back_faces_only || caster.bounds.z0 < projection.near) {
    // Where the near plane has cut its front away, its back casts.
    ray.direction = -ray.direction;
    enter<shape>(ray, caster.geometry.extent, t);
    depth =
        select(view.back_faces_only ? ~Mask{} : lt(depth, projection.near), center.z - t, depth);
  }
  return hit & le(projection.near, depth) & lt(depth, z);
}

INLINE Mask blocked_by_plane(const Caster& caster, const Projection& projection, const Vec& through,
                             F z) {
  const Affine& m = caster.to_local;
  const Vec origin =
      projection.orthographic ? m.point(Vec{through.x, through.y, F{}}) : splat(m.origin);
  const Vec direction = projection.orthographic ? splat(m.z) : m.vector(through);
  const F depth = -origin.z * inverse(direction.z);
  return le(projection.near, depth) & lt(depth, z) &
         le(abs(origin.x + depth * direction.x), caster.geometry.grid[0].half) &
         le(abs(origin.y + depth * direction.y), caster.geometry.grid[1].half);
}

// Calls `visit` with the index of each caster that overlaps the box around some rectangles, until
// it returns false.
template <class Visit>
INLINE void each_caster(const BoundsList& list, Mask lanes, F x0, F y0, F x1, F y1, Visit visit) {
  const F far = splat(kInfinity);
  const Float4 box = least_of_each(select(lanes, x0, far), select(lanes, y0, far),
                                   select(lanes, -x1, far), select(lanes, -y1, far));
  for (int first = 0; first < list.count; first += N) {
    const CasterBounds& b = list.groups[first / kGroup];
    const int lane = first % kGroup;
    unsigned set = bits(le(load(b.x0 + lane), -box[2]) & le(box[0], load(b.x1 + lane)) &
                        le(load(b.y0 + lane), -box[3]) & le(box[1], load(b.y1 + lane)) &
                        first_lanes(list.count - first));
    while (set) {
      if (!visit(first + pop(set))) return;
    }
  }
}

// Points of one item in one light's view.
class Receivers {
 public:
  // Has no branches that depend on the points.
  INLINE void find(const ShadowView& view, const Item& item, const Vec& position, const Vec& normal,
                   Mask asked) {
    const Projection& projection = view.projection;
    const Vec p = view.from_eye.point(position);
    const F w = projection.orthographic ? splat(1.0f) : inverse(p.z);
    x = floor(p.x * w * view.per_texel + 0.5f * view.size) + 0.5f;
    y = floor(p.y * w * view.per_texel + 0.5f * view.size) + 0.5f;
    z = p.z;
    normal_ = &normal;
    // Beyond the edge of the map, everything is lit.
    const auto mapped = [&] { return within({1, 1, view.size - 1, view.size - 1, 0, 0}, x, y, z); };
    if (item.closed && !view.back_faces_only)
      asked = asked & (lt(toward(projection, view.from_eye.vector(normal)), -kGrazing) | ~mapped());
    unshaded_ = asked;
    near_solids_ = asked & within(view.solid_bounds.around, x, y, z);
    near_meshes = view.meshes.size() ? within(view.mesh_bounds.around, x, y, z) : Mask{};
    beyond_planes_ = asked & beyond_planes(view, item, p);
    if (view.planes.size()) beyond_planes_ = beyond_planes_ & mapped();
  }

  // For points in the light's space.
  static INLINE Mask beyond_planes(const ShadowView& view, const Item& item, const Vec& p) {
    Mask found = {};
    for (const Caster& plane : view.planes) {
      if (casts(view, plane, item)) found = found | beyond(plane, view.projection, p);
    }
    return found;
  }

  // Those that were asked for, and that no plane or primitive shades.
  INLINE Mask lit(const ShadowView& view, const Item& item) const {
    if (!any(near_solids_ | beyond_planes_)) return unshaded_;
    // A caster that lies flush with the receiver has the receiver's slope.
    const Projection& projection = view.projection;
    const Vec n = view.from_eye.vector(*normal_);
    const F slope =
        min(max(abs(n.x), abs(n.y)) * rough_inverse(abs(toward(projection, n))), kSteepestSlope);
    const float bias = view.back_faces_only ? 0 : kSlopeBias;
    const F limit = z * (1 - kDepthBias) -
                    slope * (bias * projection.sx) * (projection.orthographic ? splat(1.0f) : z);
    Mask open = unshaded_;
    for (const Caster& plane : view.planes) {
      if (casts(view, plane, item) && any(beyond_planes_))
        open =
            open & ~(beyond_planes_ & blocked_by_plane(plane, projection, ray(projection), limit));
    }
    // Without an offset, a back face shades half of itself, which dims the light's ambient.
    const Mask own = view.back_faces_only ? lt(kGrazing, toward(projection, n)) : Mask{};
    if (any(near_solids_)) open = open & ~blocked_by_solids(view, item, own, limit, near_solids_);
    return open;
  }

  F x, y, z;
  Mask near_meshes;

 private:
  INLINE Vec ray(const Projection& projection) const {
    return {x * projection.sx + projection.ox, y * projection.sy + projection.oy, splat(1.0f)};
  }
  INLINE F toward(const Projection& projection, const Vec& normal) const {
    return projection.orthographic ? normal.z : dot(normal, ray(projection));
  }
  // Positive if the light meets the plane's front.
  static INLINE float light_side(const Caster& plane, const Projection& projection) {
    return projection.orthographic ? -plane.to_local.z.z : plane.to_local.origin.z;
  }
  static INLINE bool casts(const ShadowView& view, const Caster& plane, const Item& item) {
    return plane.part != item.part &&
           !(view.back_faces_only && light_side(plane, view.projection) > 0);
  }
  static INLINE Mask beyond(const Caster& plane, const Projection& projection, const Vec& p) {
    const Affine& m = plane.to_local;
    const F height = p.x * m.x.z + p.y * m.y.z + p.z * m.z.z + m.origin.z;
    return lt(height * light_side(plane, projection), 0);
  }

  INLINE Mask blocked_by_solids(const ShadowView& view, const Item& item, Mask own, F limit,
                                const Mask asked) const {
    const Vec through = ray(view.projection);
    Mask open = asked;
    each_caster(view.solid_bounds, asked, x, y, x, y, [&](int index) {
      const Caster& caster = view.solids[index];
      if (caster.part == item.part && !view.back_faces_only) return true;
      const Mask exposed =
          (caster.part == item.part ? open & own : open) & within(caster.bounds, x, y, limit);
      if (!any(exposed)) return true;
      const auto test = [&](auto tag) {
        return blocked_by<decltype(tag)::shape>(caster, view, through, limit);
      };
      const Shape shape = caster.geometry.shape;
      open = open & ~(exposed & (shape == Shape::kBox ? test(ShapeTag<Shape::kBox>())
                                                      : with_curved(shape, test)));
      return any(open);
    });
    return asked & ~open;
  }

  const Vec* normal_;
  Mask unshaded_, near_solids_, beyond_planes_;
};

}  // namespace
}  // namespace raster
