// MuJoCo's facets on a curved shape, found by their angles. For a shape of a few pixels this is
// several times cheaper than its mesh. Points are in the space where the corners are at radius 1.
#pragma once

#include "rays.h"

namespace raster {
namespace {

// Angles are in turns. This is a parabola, fitted to within 0.001.
INLINE F sine(F angle) {
  const F near = angle - floor(angle + 0.5f), parabola = near * (8 - 16 * abs(near));
  return parabola * (0.775f + 0.225f * abs(parabola));
}

// Of the point (x, y), from -0.5 to 0.5. The polynomial is a fit of the first octant.
INLINE F angle_of(F x, F y) {
  const F a = abs(x), b = abs(y), slope = min(a, b) * rough_inverse(max(max(a, b), 1e-20f));
  F angle = slope * (0.125f + (1 - slope) * (0.03895f + 0.01055f * slope));
  angle = select(lt(a, b), 0.25f - angle, angle);
  return flip_by_sign(select(lt(x, 0), 0.5f - angle, angle), y);
}

// The one of a circle's equal arcs that holds an angle, and how far along it that is.
struct Arc {
  F cos[2], sin[2], part;

  INLINE Arc(F angle, int arcs) {
    const F start = floor(angle * float(arcs));
    part = angle * float(arcs) - start;
    unrolled<2>([&](int end) {
      const F at = (start + float(end)) * (1.0f / arcs);
      cos[end] = sine(at + 0.25f);
      sin[end] = sine(at);
    });
  }
};

// The quad of tessellate_solid that lies in some direction from the axis: on a ball where `round`
// holds, and else on a tube, whose two rings are then taken to be the equator.
struct Patch {
  Arc around, over;

  INLINE Patch(const Geometry& geometry, const Vec& way, Mask round)
      : around(angle_of(way.x, way.y), geometry.slices),
        over(latitude(way), geometry.stacks / 2 * 4) {
    unrolled<2>([&](int ring) {
      over.cos[ring] = select(round, over.cos[ring], splat(1.0f));
      over.sin[ring] = select(round, over.sin[ring], F{});
    });
  }

  // It is also the normal there.
  INLINE Vec corner(int slice, int ring) const {
    return {around.cos[slice] * over.cos[ring], around.sin[slice] * over.cos[ring], over.sin[ring]};
  }

 private:
  // Short of the poles, beyond which there is no arc.
  static INLINE F latitude(const Vec& way) {
    return clamp(angle_of(rough_root(way.x * way.x + way.y * way.y), way.z), -0.2499f, 0.2499f);
  }
};

// Whether a ray passes within the outline of the facets. A cylinder's ends are not tested.
template <Shape shape>
INLINE Mask within_facets(const Geometry& geometry, const Ray& ray) {
  const Vec3 scale = geometry.mean_size();
  Vec o = ray.origin * scale, d = ray.direction * scale;
  Mask round = shape == Shape::kSphere ? ~Mask{} : Mask{};
  if constexpr (shape == Shape::kCapsule) {
    const float extent = geometry.extent * scale.z;
    const F z = o.z - d.z * (o.x * d.x + o.y * d.y) * rough_inverse(d.x * d.x + d.y * d.y + 1e-20f);
    round = lt(extent, abs(z));
    o.z -= clamp(z, -extent, extent);
  }
  o.z = select(round, o.z, F{});
  d.z = select(round, d.z, F{});
  d = unit(d);
  const Vec nearest = o - d * dot(o, d);
  const Patch facet(geometry, nearest, round);
  const Vec a = facet.corner(0, 0), b = facet.corner(1, 0);
  const Vec c = facet.corner(1, 1), e = facet.corner(0, 1);
  const Vec normal = select(round, cross(c - a, e - b), a + b);

  // The ray is deepest where it leaves the cone of that facet, going down its slope.
  const Vec down = d * flip_by_sign(splat(-1.0f), dot(normal, d));
  F far = splat(1.0f);
  const auto leave = [&](const Vec& inward) {
    const F rate = dot(inward, down);
    far = min(far, select(lt(rate, -1e-9f), -dot(inward, nearest) * rough_inverse(rate), far));
  };
  leave({-facet.around.sin[0], facet.around.cos[0], F{}});
  leave({facet.around.sin[1], -facet.around.cos[1], F{}});
  leave(cross(a, b));
  leave(cross(c, e));
  return le(dot(normal, nearest + down * max(far, 0) - a), 0);
}

}  // namespace
}  // namespace raster
