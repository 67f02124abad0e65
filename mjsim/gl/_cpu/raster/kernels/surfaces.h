// What each kind of shape looks like at a vector of fragments: position, light and texture.
//
// As with multisampling in OpenGL, a surface is read at the centre of the pixel even where it
// covers only some samples, and light is computed at vertices and interpolated.
#pragma once

#include "lighting.h"
#include "polygons.h"
#include "rays.h"
#include "sampler.h"

namespace raster {
namespace {

struct Surface {
  Vec position, normal;  // in eye space
  Vec light[kMaxPasses];
  F opacity;  // of the haze
};

struct Pixels {
  U fragment;
  F x, y;  // the centres of their pixels
  Mask active;

  INLINE explicit Pixels(U packed)
      : fragment(packed),
        x(to_float(fragment_x(packed)) + 0.5f),
        y(to_float(fragment_y(packed)) + 0.5f),
        active(~eq(packed & kFullCoverage, U{})) {}
};

// Each kind has three stages. `prepare` sees the ids of a batch of vectors. For each of those,
// `place` finds the point and its texture coordinates, and leaves in its Interpolants what
// `illuminate` needs to light it.

// Its fragments must be whole quads.
class FaceSurface {
 public:
  INLINE FaceSurface(const Canvas& canvas, const Item& item, const Lighting& lighting)
      : item_(item),
        lighting_(lighting),
        planes_(face_planes(canvas, item)),
        normal_(raster::unit(item.to_local.pull(Vec3{0, 0, 1}))) {
    for (int k = 0; k < 2; k++) {
      const Grid& grid = item.geometry.grid[k];
      const float per = 1 / grid.step, origin = -grid.start * per;
      axes_[k] = {per, origin, origin - grid.half * per, origin + grid.half * per,
                  grid.cells - 1.0f};
    }
  }

  struct Interpolants {
    F i, j, across, up;
  };

  INLINE void prepare(const uint32_t (*)[N], int) const {}

  INLINE Interpolants place(int, const Pixels& pixels, const uint32_t*, Surface& out,
                            TexCoords& texel) const {
    F u, v;
    const Interpolants at = place_at(pixels.x, pixels.y, out, u, v);
    const Material& material = item_.material;
    if (material.mapping != Mapping::kNone) {
      const Affine& m = material.to_texture;
      texel = on_texture(*material.texture, quad_footprint(m.origin + m.x * u + m.y * v));
    }
    return at;
  }

  // Without the texture. (u, v) is the local position.
  INLINE Interpolants place_at(F x, F y, Surface& out, F& u, F& v) const {
    out.position = position(x, y, u, v);
    out.normal = splat(normal_);
    Interpolants at;
    locate(0, u, at.i, at.across);
    locate(1, v, at.j, at.up);
    return at;
  }

  INLINE Vec position(F x, F y) const {
    F u, v;
    return position(x, y, u, v);
  }
  INLINE Vec3 normal() const { return normal_; }

  // For a face of one cell that stands for a triangle, whose corners are the first three lanes.
  INLINE void set_corners(int pass, const Vec& lit) {
    patch_i_ = patch_j_ = 0;
    unrolled<3>([&](int k) {
      const F v = k == 0 ? lit.x : k == 1 ? lit.y : lit.z;
      for (int i = 0; i < 16; i += N) {
        const U vertex = lanes() + i;
        store(patch_[pass][k] + i,
              v[0] + to_float(vertex & 3) * (v[1] - v[0]) + to_float(vertex >> 2) * (v[2] - v[0]));
      }
    });
  }

  // A cell is two triangles that meet between its corners (1, 0) and (0, 1).
  INLINE void illuminate(const Interpolants& at, Mask active, Surface& out) {
    const F i = at.i, j = at.j, across = at.across, up = at.up;
    const Mask upper = lt(1, across + up);
    const F far = select(upper, splat(1.0f), F{});
    const F to_right = select(upper, 1 - up, across);
    const F to_top = select(upper, 1 - across, up);
    const F to_own = 1 - to_right - to_top;
    const auto blend = [&](const Vec& own, const Vec& right, const Vec& top) {
      // Spelt out, so that both ways below round alike.
      const auto sum = [&](F a, F b, F c) {
        return multiply_add(a, to_own, multiply_add(b, to_right, c * to_top));
      };
      return Vec{sum(own.x, right.x, top.x), sum(own.y, right.y, top.y),
                 sum(own.z, right.z, top.z)};
    };
    if (cached(i, j, active) || cache(i, j, active)) {
      const I cell = truncate((j - patch_j_) * 4 + (i - patch_i_));
      const I own = cell + truncate(far * 5);
      for (int pass = 0; pass < lighting_.passes; pass++) {
        const auto read = [&](I index) {
          return Vec{lookup(patch_[pass][0], index), lookup(patch_[pass][1], index),
                     lookup(patch_[pass][2], index)};
        };
        out.light[pass] = blend(read(own), read(cell + 1), read(cell + 4));
      }
    } else {
      Vec own[kMaxPasses], right[kMaxPasses], top[kMaxPasses];
      light(i + far, j + far, own);
      light(i + 1, j, right);
      light(i, j + 1, top);
      for (int pass = 0; pass < lighting_.passes; pass++)
        out.light[pass] = blend(own[pass], right[pass], top[pass]);
    }
  }

 private:
  INLINE Vec position(F x, F y, F& u, F& v) const {
    const F w = inverse(planes_.w.at(x, y));
    u = planes_.u.at(x, y) * w;
    v = planes_.v.at(x, y) * w;
    return point(u, v);
  }
  INLINE Vec point(F u, F v) const {
    return item_.to_eye.origin + item_.to_eye.x * u + item_.to_eye.y * v;
  }
  INLINE F line(int axis, F index) const {
    const Grid& grid = item_.geometry.grid[axis];
    return clamp(index * grid.step + grid.start, -grid.half, grid.half);
  }
  INLINE void locate(int axis, F position, F& cell, F& part) const {
    const Axis& a = axes_[axis];
    const F steps = position * a.per_step + a.origin;
    cell = clamp(floor(steps), 0, a.last);
    const F low = max(cell, a.low);
    part = (steps - low) * rough_inverse(min(cell + 1, a.high) - low);
  }
  __attribute__((noinline, flatten)) void light(F i, F j, Vec* out) const {
    const Vec normal = splat(normal_);
    const Vec position = point(line(0, i), line(1, j));
    lighting_.at<1>(item_.material, &position, &normal, nullptr,
                    [&](int pass, const Vec* lit) { out[pass] = *lit; });
  }

  // The light at 4x4 vertices is kept, since neighbouring blocks mostly need the same ones.
  INLINE bool cached(F i, F j, Mask active) const {
    return !any(active & lt(1, max(abs(i - (patch_i_ + 1)), abs(j - (patch_j_ + 1)))));
  }
  INLINE bool cache(F i, F j, Mask active) {
    const float i0 = least(select(active, i, splat(kHuge)));
    const float j0 = least(select(active, j, splat(kHuge)));
    if (any(active & lt(2, max(i - i0, j - j0)))) return false;
    patch_i_ = i0;
    patch_j_ = j0;
    for (int lane = 0; lane < 16; lane += N) {
      Vec lit[kMaxPasses];
      light(to_float((lanes() + lane) & 3) + i0, to_float((lanes() + lane) >> 2) + j0, lit);
      for (int pass = 0; pass < lighting_.passes; pass++) {
        store(patch_[pass][0] + lane, lit[pass].x);
        store(patch_[pass][1] + lane, lit[pass].y);
        store(patch_[pass][2] + lane, lit[pass].z);
      }
    }
    return true;
  }

  const Item& item_;
  const Lighting& lighting_;
  const FacePlanes planes_;
  const Vec3 normal_;
  // A grid in units of its step, where the face's edges cut the outer cells short.
  struct Axis {
    float per_step, origin, low, high, last;
  } axes_[2];
  float patch_i_ = -9, patch_j_ = -9;  // near no cell
  alignas(64) float patch_[kMaxPasses][3][16];
};

// How a point on a plane moves from one pixel to the next.
INLINE void steps_on_plane(const Projection& projection, const Vec& ray, F depth, const Vec& normal,
                           Vec& per_x, Vec& per_y) {
  const Vec way = projection.orthographic ? splat(Vec3{0, 0, 1}) : ray;
  const F scale = projection.orthographic ? splat(1.0f) : depth;
  const F per = rough_inverse(dot(normal, way));
  per_x = (Vec3{1, 0, 0} - way * (normal.x * per)) * (scale * projection.sx);
  per_y = (Vec3{0, 1, 0} - way * (normal.y * per)) * (scale * projection.sy);
}

// Stands in for MuJoCo's facets with the tangent plane between the covered samples, since the
// centre of the pixel may miss the shape.
class CurvedSurface {
 public:
  INLINE CurvedSurface(const Canvas& canvas, const Item& item, const Lighting& lighting)
      : canvas_(canvas),
        item_(item),
        lighting_(lighting),
        rays_(canvas.projection, item.to_local, item.to_eye.origin),
        lifted_(lighting.passes > 1 && !canvas.frame.shadows[0].back_faces_only),
        clearance_(1 - item.geometry.mean_size().x + kRootError) {}

  using Interpolants = Vec;  // the normal that the facets lean to

  INLINE void prepare(const uint32_t (*)[N], int) const {}

  // Where the ray between the covered samples enters, in local space.
  struct Hit {
    Vec direction, point, normal;
    F t;
    Mask round_side, round_end;  // the axes along which the normal turns
  };

  INLINE Hit meet(const Pixels& pixels, const uint32_t* ids) const {
    const I covered = I(pixels.fragment);
    const Ray ray = rays_.at(pixels.x + lookup(canvas_.pattern.centroid_x, covered),
                             pixels.y + lookup(canvas_.pattern.centroid_y, covered));
    const Shape shape = item_.geometry.shape;
    F t;
    with_curved(shape, [&](auto tag) {
      return enter<decltype(tag)::shape>(ray, item_.geometry.extent, t);
    });
    const Vec local = ray.origin + ray.direction * t;

    Vec normal = local;
    Mask round_side = ~Mask{}, round_end = round_side;
    if (shape == Shape::kCapsule) {
      normal.z -= clamp(local.z, -item_.geometry.extent, item_.geometry.extent);
      round_end = lt(0, abs(normal.z));
    } else if (shape != Shape::kSphere) {
      const Mask lid = ~eq(load(ids), splat(item_.id));
      normal = select(lid, Vec{F{}, F{}, local.z}, Vec{local.x, local.y, F{}});
      round_side = ~lid;
      round_end = Mask{};
    }
    return {ray.direction, local, normal, t, round_side, round_end};
  }

  // Another shape that shares this surface, as at an elbow of capsules, would shade a point that is
  // found just beneath it. So points that receive shadows are lifted clear, along their normals.
  INLINE bool lifted() const { return lifted_; }

  INLINE Ray central_ray(const Pixels& pixels) const { return rays_.at(pixels.x, pixels.y); }

  INLINE Interpolants place(int, const Pixels& pixels, const uint32_t* ids, Surface& out,
                            TexCoords& texel) const {
    return place(meet(pixels, ids), pixels, out, texel);
  }

  INLINE Interpolants place(const Hit& hit, const Pixels& pixels, Surface& out,
                            TexCoords& texel) const {
    const auto& [direction, local, normal, t, round_side, round_end] = hit;
    // Slide along the plane to the centre of the pixel. A facet is seldom quite edge-on.
    constexpr float kLeastSteepness = 0.15f;  // about the sine of half the angle between facets
    const Ray central = central_ray(pixels);
    const Vec aside = central.origin + central.direction * t - local;
    const F actual = dot(normal, direction);
    const F steepness = min(actual, -kLeastSteepness * rough_root(dot(direction, direction)));
    const F further = -dot(normal, aside) * rough_inverse(steepness);
    const Vec slide = aside + central.direction * further;
    const Vec turn = {select(round_side, slide.x, F{}), select(round_side, slide.y, F{}),
                      select(round_end, slide.z, F{})};

    const Vec through = canvas_.ray(pixels.x, pixels.y);
    const Vec outward = item_.to_local.pull(normal);
    const F scale = inverse_root(dot(outward, outward) + 1e-30f);
    out.position = canvas_.point(through, t + further + rays_.depth);
    out.normal = outward * scale;
    if (lifted_) {
      const F height = further * (actual - steepness);  // above the plane
      const F lift = max(select(round_side, splat(clearance_), F{}) - height, 0);
      out.position = out.position + out.normal * (lift * scale);
    }
    const Material& material = item_.material;
    if (material.mapping != Mapping::kNone) {
      Vec per_x, per_y;
      steps_on_plane(canvas_.projection, through, out.position.z, out.normal, per_x, per_y);
      Footprint f = {local + slide, item_.to_local.vector(per_x), item_.to_local.vector(per_y)};
      if (item_.geometry.shape == Shape::kCapsule) {
        // MuJoCo maps a capsule as a unit cylinder with a unit dome on each end.
        const float extent = item_.geometry.extent;
        const F stretch = select(round_end, splat(1.0f), splat(1 / extent));
        f.at.z =
            f.at.z * stretch + select(round_end, flip_by_sign(splat(1 - extent), local.z), F{});
        f.per_x.z *= stretch;
        f.per_y.z *= stretch;
      }
      const Affine& m = material.to_texture;
      texel = on_texture(*material.texture, {m.point(f.at), m.vector(f.per_x), m.vector(f.per_y)});
    }
    return item_.to_local.pull(normal + turn) * scale;
  }

  INLINE void illuminate(const Interpolants& leaning, Mask, Surface& out) const {
    lighting_.at<1>(item_.material, &out.position, &out.normal, &leaning,
                    [&](int pass, const Vec* lit) { out.light[pass] = *lit; });
  }

 private:
  // Of a radius: more than the error of a ray's rough root.
  static constexpr float kRootError = 1.5e-3f;

  const Canvas& canvas_;
  const Item& item_;
  const Lighting& lighting_;
  const RayField rays_;
  const bool lifted_;
  const float clearance_;  // in radii, up to the corners of the facets
};

class LineSurface {
 public:
  INLINE LineSurface(const Canvas& canvas, const Item& item, const Lighting& lighting)
      : canvas_(canvas), item_(item), passes_(lighting.passes) {}

  struct Interpolants {};

  INLINE void prepare(const uint32_t (*)[N], int) const {}

  // The point of the line that is nearest to the ray.
  INLINE Interpolants place(int, const Pixels& pixels, const uint32_t*, Surface& out,
                            TexCoords&) const {
    const Vec ray = canvas_.ray(pixels.x, pixels.y);
    const Vec from = item_.to_local.point(canvas_.point(ray, F{}));
    const Vec way = item_.to_local.point(canvas_.point(ray, ray.z)) - from;
    const F depth = -(from.x * way.x + from.y * way.y) * inverse(way.x * way.x + way.y * way.y);
    out.position = item_.to_eye.origin + item_.to_eye.z * clamp(from.z + way.z * depth, 0, 1);
    out.normal = -out.position;
    return {};
  }

  INLINE void illuminate(Interpolants, Mask, Surface& out) const {
    for (int pass = 0; pass < passes_; pass++) out.light[pass] = splat(item_.material.color);
  }

 private:
  const Canvas& canvas_;
  const Item& item_;
  const int passes_;
};

}  // namespace
}  // namespace raster
