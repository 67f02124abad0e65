// Lights a tiny or coarse curved shape by MuJoCo's triangles.
//
// OpenGL continues a triangle's light to the centre of the pixel, which on such a shape lies
// several facets away. So the colour depends on which triangle it is, and the true curve would miss
// it.
#pragma once

#include "facets.h"
#include "surfaces.h"

namespace raster {
namespace {

class FacetedSurface {
 public:
  INLINE FacetedSurface(const Canvas& canvas, const Item& item, const Lighting& lighting)
      : item_(item), lighting_(lighting), curved_(canvas, item, lighting) {}

  struct Interpolants {
    Vec position, normals[3];
    F weights[2];  // of the second and third corners
  };

  INLINE void prepare(const uint32_t (*)[N], int) const {}

  INLINE Interpolants place(int, const Pixels& pixels, const uint32_t* ids, Surface& out,
                            TexCoords& texel) const {
    const CurvedSurface::Hit hit = curved_.meet(pixels, ids);
    const Shape shape = item_.geometry.shape;
    if (shape == Shape::kCylinder || item_.material.mapping != Mapping::kNone) {
      curved_.place(hit, pixels, out, texel);  // for a flat end, or the texture
    } else {
      out.position = out.normal = Vec{};
    }

    // The triangle, from the diagonal of its quad. A tube's may have any height.
    const Patch facet(item_.geometry, hit.normal, hit.round_end);
    const F low = (1 - facet.over.part) * facet.over.cos[0];
    const Mask upper = lt(low, facet.around.part * (low + facet.over.part * facet.over.cos[1]));
    const Vec corners[3] = {facet.corner(1, 0), facet.corner(0, 1),
                            select(upper, facet.corner(1, 1), facet.corner(0, 0))};
    const F rise = select(hit.round_end, F{}, splat(1.0f));
    Vec a = corners[1] - corners[0], b = corners[2] - corners[0];
    a.z += rise;
    b.z += select(upper, rise, F{});
    const Vec area = cross(a, b), normal = unit(select(upper, -area, area));

    // Where the ray through the centre of the pixel meets its plane.
    const Vec3 scale = item_.geometry.mean_size();
    const Ray central = curved_.central_ray(pixels);
    const Vec level = central.origin + central.direction * hit.t, way = central.direction * scale;
    const Vec from = (level - hit.point + hit.normal) * scale - corners[0];
    constexpr float kLeastSteepness = 0.1f;  // at the outline, the one found may face away
    const F steepness = min(dot(normal, way), -kLeastSteepness * rough_root(dot(way, way)));
    const F further = -dot(normal, from) * rough_inverse(steepness);
    const Vec on_plane = from + way * further;
    const F per = rough_inverse(dot(area, area) + 1e-30f);

    Interpolants at;
    at.position = item_.to_eye.point(hit.point);
    unrolled<3>([&](int k) {
      at.normals[k] = select(hit.round_side, unit(item_.to_local.pull(corners[k])), out.normal);
    });
    at.weights[0] = dot(cross(on_plane, b), area) * per;
    at.weights[1] = dot(cross(a, on_plane), area) * per;
    Vec local = level + central.direction * further;
    if (curved_.lifted()) local = local + normal * max(1 - dot(normal, corners[0] + on_plane), 0);
    out.normal = select(hit.round_side, unit(item_.to_local.pull(normal)), out.normal);
    out.position = select(hit.round_side, item_.to_eye.point(local), out.position);
    return at;
  }

  INLINE void illuminate(const Interpolants& at, Mask, Surface& out) const {
    const Vec positions[3] = {at.position, at.position, at.position};
    lighting_.at<3>(item_.material, positions, at.normals, nullptr, [&](int pass, const Vec* lit) {
      out.light[pass] =
          lit[0] + (lit[1] - lit[0]) * at.weights[0] + (lit[2] - lit[0]) * at.weights[1];
    });
  }

 private:
  const Item& item_;
  const Lighting& lighting_;
  const CurvedSurface curved_;
};

}  // namespace
}  // namespace raster
