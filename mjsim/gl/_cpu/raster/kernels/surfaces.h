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

// Each kind has two stages: `place` finds the point and its texture coordinates, and leaves in its
// Interpolants what `illuminate` needs to light it.

// Its fragments must be whole quads.
class FaceSurface {
 public:
  INLINE FaceSurface(const Canvas& canvas, const Item& item, const Lighting& lighting)
      : canvas_(canvas),
        item_(item),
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

  INLINE void prefetch(const uint32_t*) const {}

  INLINE Interpolants place(const Pixels& pixels, const uint32_t*, Surface& out,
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

  // A cell is two triangles that meet between its corners (1, 0) and (0, 1).
  INLINE void illuminate(const Interpolants& at, Mask active, Surface& out) {
    const F i = at.i, j = at.j, across = at.across, up = at.up;
    const Mask upper = lt(1, across + up);
    const F far = select(upper, splat(1.0f), F{});
    const F to_right = select(upper, 1 - up, across);
    const F to_top = select(upper, 1 - across, up);
    const F to_own = 1 - to_right - to_top;
    const auto blend = [&](const Vec& own, const Vec& right, const Vec& top) {
      return own * to_own + right * to_right + top * to_top;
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

  const Canvas& canvas_;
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
        rays_(canvas.projection, item.to_local, item.to_eye.origin) {}

  using Interpolants = Vec;  // the normal that the facets lean to

  INLINE void prefetch(const uint32_t*) const {}

  INLINE Interpolants place(const Pixels& pixels, const uint32_t* ids, Surface& out,
                            TexCoords& texel) const {
    const I covered = I(pixels.fragment);
    const Ray ray = rays_.at(pixels.x + lookup(canvas_.pattern.centroid_x, covered),
                             pixels.y + lookup(canvas_.pattern.centroid_y, covered));
    const Shape shape = item_.geometry.shape;
    F t;
    with_curved(shape, [&](auto tag) {
      return enter<decltype(tag)::shape>(ray, item_.geometry.extent, t);
    });
    const Vec local = ray.origin + ray.direction * t;

    // The normal, and the axes along which it turns.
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

    // Slide along the plane to the centre of the pixel. A facet is seldom quite edge-on.
    constexpr float kLeastSteepness = 0.15f;  // about the sine of half the angle between facets
    const Ray central = rays_.at(pixels.x, pixels.y);
    const Vec aside = central.origin + central.direction * t - local;
    const F steepness = min(dot(normal, ray.direction),
                            -kLeastSteepness * rough_root(dot(ray.direction, ray.direction)));
    const F further = -dot(normal, aside) * rough_inverse(steepness);
    const Vec slide = aside + central.direction * further;
    const Vec turn = {select(round_side, slide.x, F{}), select(round_side, slide.y, F{}),
                      select(round_end, slide.z, F{})};

    const Vec through = canvas_.ray(pixels.x, pixels.y);
    const Vec outward = item_.to_local.pull(normal);
    const F scale = inverse_root(dot(outward, outward) + 1e-30f);
    out.position = canvas_.point(through, t + further + rays_.depth);
    out.normal = outward * scale;
    const Material& material = item_.material;
    if (material.mapping != Mapping::kNone) {
      Vec per_x, per_y;
      steps_on_plane(canvas_.projection, through, out.position.z, out.normal, per_x, per_y);
      Footprint f = {local + slide, item_.to_local.vector(per_x), item_.to_local.vector(per_y)};
      if (shape == Shape::kCapsule) {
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
  const Canvas& canvas_;
  const Item& item_;
  const Lighting& lighting_;
  const RayField rays_;
};

// Not of unit length.
INLINE Vec unpack_normal(F bits) {
  const auto axis = [&](int k) {
    return to_float(I(U(bits) << (32 - kNormalBits * (k + 1))) >> (32 - kNormalBits));
  };
  return {axis(0), axis(1), axis(2)};
}

// All that depends on the triangles alone is kept, since one that is large fills many vectors.
class MeshSurface {
 public:
  INLINE MeshSurface(const Canvas& canvas, const Item& item, const Lighting& lighting)
      : canvas_(canvas), item_(item), lighting_(lighting), mesh_(*item.geometry.mesh) {}

  struct Interpolants {};

  INLINE void prefetch(const uint32_t* ids) const {
    if (ids[0] == ids[N - 1]) return;
    for (int lane = 0; lane < N; lane++) {
      const Facet& facet = mesh_.facets[ids[lane] - item_.id];
      __builtin_prefetch(&facet);
      __builtin_prefetch(&facet.normal[2]);
    }
  }

  INLINE Interpolants place(const Pixels& pixels, const uint32_t* ids, Surface& out,
                            TexCoords& texel) {
    if (!all(eq(load(ids), ids_))) set_up(ids);
    const Material& material = item_.material;
    F s, t;
    locate(pixels.x, pixels.y, s, t);
    if (canvas_.frame.wireframe && material.lit) {
      s = clamp(s, 0, 1);
      t = min(max(t, 0), 1 - s);
    }
    out.position = position_.at(s, t);
    out.normal = normal_;
    for (int pass = 0; pass < lighting_.passes; pass++) out.light[pass] = light_[pass].at(s, t);
    if (material.mapping == Mapping::kHaze) {
      out.opacity = clamp(texture_.at(s, t).x, 0, 1);
    } else if (material.mapping != Mapping::kNone) {
      // The level of detail comes from the first pixel of the quad and its two neighbours.
      const F x = to_float(fragment_x(pixels.fragment) & ~1u) + 0.5f;
      const F y = to_float(fragment_y(pixels.fragment) & ~1u) + 0.5f;
      F s0, t0, s1, t1, s2, t2;
      locate(x, y, s0, t0);
      locate(x + 1, y, s1, t1);
      locate(x, y + 1, s2, t2);
      texel = on_texture(*material.texture, {texture_.at(s, t), texture_.step(s1 - s0, t1 - t0),
                                             texture_.step(s2 - s0, t2 - t0)});
    }
    return {};
  }

  INLINE void illuminate(Interpolants, Mask, Surface&) const {}

 private:
  // A value at each triangle's first corner, and its changes to the other two.
  struct Varying {
    Vec base, a, b;
    INLINE Vec at(F s, F t) const { return base + a * s + b * t; }
    INLINE Vec step(F s, F t) const { return a * s + b * t; }
    INLINE Varying through(const Affine& m) const {
      return {m.point(base), m.vector(a), m.vector(b)};
    }
  };

  __attribute__((noinline, flatten)) void set_up(const uint32_t* ids) {
    const Material& material = item_.material;
    ids_ = load(ids);
    F f[12];
    gather(mesh_.facets, load(ids) - item_.id, f);
    const Varying local = {{f[0], f[1], f[2]}, {f[3], f[4], f[5]}, {f[6], f[7], f[8]}};
    const Varying eye = local.through(item_.to_eye);
    position_ = eye;
    normal_ = item_.to_local.pull(cross(local.a, local.b));
    if (material.mapping == Mapping::kLocal) {
      texture_ = local.through(material.to_texture);
    } else if (material.mapping != Mapping::kNone) {
      F uv[8];
      gather(mesh_.uvs, load(ids) - item_.id, uv);
      const Varying own = {{uv[0], uv[1], F{}},
                           {uv[2] - uv[0], uv[3] - uv[1], F{}},
                           {uv[4] - uv[0], uv[5] - uv[1], F{}}};
      texture_ = own.through(material.to_texture);
    }
    if (material.mapping == Mapping::kHaze) {
      light_[0] = {splat(material.color), Vec{}, Vec{}};
      return;
    }

    const auto normal = [&](F bits) { return unit(item_.to_local.pull(unpack_normal(bits))); };
    const Vec corners[3] = {eye.base, eye.base + eye.a, eye.base + eye.b};
    const Vec normals[3] = {normal(f[9]), normal(f[10]), normal(f[11])};
    lighting_.at<3>(material, corners, normals, nullptr, [&](int pass, const Vec* lit) {
      light_[pass] = {lit[0], lit[1] - lit[0], lit[2] - lit[0]};
    });
  }

  // Solves for the point p + s a + t b that a pixel shows.
  INLINE void locate(F x, F y, F& s, F& t) const {
    const auto& [p, a, b] = position_;
    const bool parallel = canvas_.projection.orthographic;
    const Vec ray = canvas_.ray(x, y);
    const F lean_x = parallel ? F{} : ray.x;
    const F lean_y = parallel ? F{} : ray.y;
    const F w = parallel ? ray.z : p.z;
    const F px = ray.x * w - p.x, py = ray.y * w - p.y;
    const F ax = a.x - lean_x * a.z;
    const F ay = a.y - lean_y * a.z;
    const F bx = b.x - lean_x * b.z;
    const F by = b.y - lean_y * b.z;
    const F per = inverse(ax * by - ay * bx);
    s = (px * by - py * bx) * per;
    t = (ax * py - ay * px) * per;
  }

  const Canvas& canvas_;
  const Item& item_;
  const Lighting& lighting_;
  const Mesh& mesh_;
  U ids_ = {};  // of the triangles that the rest describes
  Varying position_, texture_, light_[kMaxPasses];
  Vec normal_;
};

class LineSurface {
 public:
  INLINE LineSurface(const Canvas& canvas, const Item& item, const Lighting& lighting)
      : canvas_(canvas), item_(item), passes_(lighting.passes) {}

  struct Interpolants {};

  INLINE void prefetch(const uint32_t*) const {}

  // The point of the line that is nearest to the ray.
  INLINE Interpolants place(const Pixels& pixels, const uint32_t*, Surface& out, TexCoords&) const {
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
