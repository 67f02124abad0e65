// Shadows of planes and primitives: a ray through the centre of the texel that MuJoCo would read.
#pragma once

#include "../workspace.h"
#include "casters.h"
#include "rays.h"

namespace raster {
namespace {

constexpr float kDepthBias = 4e-6f;  // of the depth, for rounding
constexpr float kSteepestSlope = 8;  // keeps the bias of a grazing receiver finite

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

// Up to kBatch vectors of one item's points, in one light's view.
class Receivers {
 public:
  INLINE Receivers(const ShadowView& light, const Item& receiver) : view(light), item(receiver) {}

  // Has no branches that depend on the points. The normal must outlive this.
  INLINE void add(const Vec& position, const Vec& normal, Mask asked) {
    const Projection& projection = view.projection;
    const int i = size++;
    const Vec p = view.from_eye.point(position);
    const F w = projection.orthographic ? splat(1.0f) : inverse(p.z);
    x[i] = floor(p.x * w * view.per_texel + 0.5f * view.size) + 0.5f;
    y[i] = floor(p.y * w * view.per_texel + 0.5f * view.size) + 0.5f;
    z[i] = p.z;
    normals_[i] = &normal;
    // Beyond the edge of the map, everything is lit.
    const Mask mapped = within({1, 1, view.size - 1, view.size - 1, 0, 0}, x[i], y[i], p.z);
    if (item.closed && !view.back_faces_only)
      asked = asked & (lt(toward(i, view.from_eye.vector(normal)), -kGrazing) | ~mapped);
    lit[i] = asked & ~mapped;
    unsure[i] = asked & mapped;
    beyond_planes_[i] = unsure[i] & beyond_planes(view, item, p);
  }

  // For points in the light's space.
  static INLINE Mask beyond_planes(const ShadowView& view, const Item& item, const Vec& p) {
    Mask found = {};
    for (const Caster& plane : view.planes) {
      if (casts(view, plane, item)) found = found | beyond(plane, view.projection, p);
    }
    return found;
  }

  // Tests planes and solids. A point stays unsure only if a mesh may shade it.
  __attribute__((noinline, flatten)) void test() {
    Extents extents = Extents::none();
    Mask beyond = {};
    for (int i = 0; i < size; i++) {
      extents.add(unsure[i], {x[i], y[i], x[i], y[i], z[i]});
      beyond = beyond | beyond_planes_[i];
    }
    if (any(beyond)) test_planes();
    const Bounds box = extents.whole();
    const Horizon horizon(view, item);
    each_caster(view.solid_bounds, box, [&](int index) {
      const Caster& caster = view.solids[index];
      if (!spares(view, item, caster.part) && !horizon.hides(caster)) test_solid(caster);
      return true;
    });
    Bounds around = kNowhere;
    each_caster(view.mesh_bounds, box, [&](int index) {
      const Caster& caster = view.meshes[index];
      if (!spares(view, item, caster.part) && !horizon.hides(caster)) around.add(caster.bounds);
      return true;
    });
    for (int i = 0; i < size; i++) {
      const Mask near = within(around, x[i], y[i], z[i]);
      lit[i] = lit[i] | (unsure[i] & ~near);
      unsure[i] = unsure[i] & near;
    }
  }

  const ShadowView& view;
  const Item& item;
  int size = 0;
  F x[kBatch], y[kBatch], z[kBatch];
  Mask lit[kBatch], unsure[kBatch];

 private:
  INLINE Vec ray(int i) const {
    const Projection& projection = view.projection;
    return {x[i] * projection.sx + projection.ox, y[i] * projection.sy + projection.oy,
            splat(1.0f)};
  }
  INLINE F toward(int i, const Vec& normal) const {
    return view.projection.orthographic ? normal.z : dot(normal, ray(i));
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

  // The depth that a caster must be before. One that lies flush with the receiver has its slope.
  INLINE F limit(int i) {
    if (has_limit_ >> i & 1) return limits_[i];
    has_limit_ |= 1u << i;
    const Projection& projection = view.projection;
    const Vec n = view.from_eye.vector(*normals_[i]);
    const F slope = min(max(abs(n.x), abs(n.y)) * rough_inverse(abs(toward(i, n))), kSteepestSlope);
    const float bias = view.back_faces_only ? 0 : kSlopeBias * projection.sx;
    return limits_[i] = z[i] * (1 - kDepthBias) -
                        slope * bias * (projection.orthographic ? splat(1.0f) : z[i]);
  }

  __attribute__((noinline, flatten)) void test_planes() {
    for (int i = 0; i < size; i++) {
      if (!any(beyond_planes_[i])) continue;
      for (const Caster& plane : view.planes) {
        if (!casts(view, plane, item)) continue;
        const Mask blocked = blocked_by_plane(plane, view.projection, ray(i), limit(i));
        unsure[i] = unsure[i] & ~(beyond_planes_[i] & blocked);
      }
    }
  }

  INLINE void test_solid(const Caster& caster) {
    unsigned behind = 0;
    for (int i = 0; i < size; i++)
      behind |= any(unsure[i] & within(caster.bounds, x[i], y[i], z[i])) << i;
    const auto test = [&](auto tag) {
      while (behind) {
        const int i = pop(behind);
        const F before = limit(i);
        Mask blocked = within(caster.bounds, x[i], y[i], before) &
                       blocked_by<decltype(tag)::shape>(caster, view, ray(i), before);
        // Without an offset, a back face shades half of itself, which dims the light's ambient.
        if (caster.part == item.part)
          blocked = blocked & lt(kGrazing, toward(i, view.from_eye.vector(*normals_[i])));
        unsure[i] = unsure[i] & ~blocked;
      }
    };
    if (caster.geometry.shape == Shape::kBox) return test(ShapeTag<Shape::kBox>());
    with_curved(caster.geometry.shape, test);
  }

  const Vec* normals_[kBatch];
  Mask beyond_planes_[kBatch];
  F limits_[kBatch];
  unsigned has_limit_ = 0;
};

}  // namespace
}  // namespace raster
