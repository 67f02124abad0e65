// Where rays meet the unit shapes, for the view and for shadows.
#pragma once

#include "../frame.h"
#include "../simd/simd.h"

namespace raster {
namespace {

// In a shape's local space. The origin should lie near the shape, or precision is lost.
struct Ray {
  Vec origin, direction;
};

// The first root of a t^2 + 2 b t + c, or the closest approach where there is none.
INLINE Mask first_root(F a, F b, F c, F& t) {
  const F discriminant = b * b - a * c;
  t = (-b - rough_root(discriminant)) * rough_inverse(a);
  return le(0, discriminant);
}

// Narrows enter..exit to where one coordinate is within +-1.
INLINE void clip_to_slab(F origin, F direction, F& enter, F& exit) {
  const F per = inverse(flip_by_sign(max(abs(direction), 1e-15f), direction));
  const F middle = -origin * per;
  enter = max(middle - abs(per), enter);
  exit = min(middle + abs(per), exit);
}

// Returns the rays that hit, and where they enter. The others get a `t` close to the shape.
// `lid` receives those that enter a cylinder by a flat end.
template <Shape shape>
INLINE Mask enter(const Ray& ray, float extent, F& t, Mask* lid = nullptr) {
  const Vec &o = ray.origin, &d = ray.direction;
  if constexpr (shape == Shape::kSphere) {
    return first_root(dot(d, d), dot(o, d), dot(o, o) - 1, t);
  } else if constexpr (shape == Shape::kBox) {
    F exit = splat(kInfinity);
    t = -exit;
    clip_to_slab(o.x, d.x, t, exit);
    clip_to_slab(o.y, d.y, t, exit);
    clip_to_slab(o.z, d.z, t, exit);
    return le(t, exit);
  } else {
    // The tiny term keeps a ray along the axis finite.
    const F a = d.x * d.x + d.y * d.y + 1e-12f * d.z * d.z;
    const F b = o.x * d.x + o.y * d.y;
    const F c = o.x * o.x + o.y * o.y - 1;
    const Mask side = first_root(a, b, c, t);
    if constexpr (shape == Shape::kCapsule) {
      // It meets the ball at the height where it meets the endless cylinder.
      const F z = o.z - clamp(o.z + t * d.z, -extent, extent);
      return side & first_root(a + d.z * d.z, b + z * d.z, c + z * z, t);
    } else if constexpr (shape == Shape::kTube) {
      return side & le(abs(o.z + t * d.z), 1);
    } else {
      F exit = -2 * b * rough_inverse(a) - t;
      const F wall = t;
      clip_to_slab(o.z, d.z, t, exit);
      if (lid) *lid = lt(wall, t);
      return side & le(t, exit);
    }
  }
}

template <Shape value>
struct ShapeTag {
  static constexpr Shape shape = value;
};

// Calls `run` with a tag that holds this curved shape as a constant.
template <class Run>
INLINE auto with_curved(Shape shape, Run run) {
  switch (shape) {
    case Shape::kSphere:
      return run(ShapeTag<Shape::kSphere>());
    case Shape::kCapsule:
      return run(ShapeTag<Shape::kCapsule>());
    case Shape::kCylinder:
      return run(ShapeTag<Shape::kCylinder>());
    default:
      return run(ShapeTag<Shape::kTube>());
  }
}

// A projection's rays in a shape's space. They start at the depth of its centre, and t is added
// depth.
struct RayField {
  V3<Linear> origin, direction;
  float depth;

  INLINE RayField(const Projection& projection, const Affine& to_local, Vec3 center)
      : depth(center.z) {
    const auto spread = [&](float scale, Vec3 shift) {
      const Vec3 x = to_local.x * (projection.sx * scale);
      const Vec3 y = to_local.y * (projection.sy * scale);
      const Vec3 c = to_local.vector(Vec3{projection.ox * scale, projection.oy * scale, 0} + shift);
      return V3<Linear>{{x.x, y.x, c.x}, {x.y, y.y, c.y}, {x.z, y.z, c.z}};
    };
    origin = spread(projection.orthographic ? 1 : depth, {-center.x, -center.y, 0});
    direction = spread(projection.orthographic ? 0 : 1, {0, 0, 1});
  }
  INLINE Ray at(F x, F y) const {
    return {{origin.x.at(x, y), origin.y.at(x, y), origin.z.at(x, y)},
            {direction.x.at(x, y), direction.y.at(x, y), direction.z.at(x, y)}};
  }
};

}  // namespace
}  // namespace raster
