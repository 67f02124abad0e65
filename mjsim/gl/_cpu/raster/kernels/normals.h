// Writes the normal of the surface at the centre of each pixel. A mesh has that of its triangle,
// which agrees with the depth, and a curved primitive that of the true shape.
#pragma once

#include "mesh_surface.h"
#include "output.h"

namespace raster {
namespace {

// All but the last function are in the item's local space, and not of unit length.
INLINE Vec curved_normal(const Item& item, const Vec& point, U ids) {
  const float extent = item.geometry.extent;
  switch (item.geometry.shape) {
    case Shape::kSphere:
      return point;
    case Shape::kCapsule:
      return {point.x, point.y, point.z - clamp(point.z, -extent, extent)};
    default:
      return select(eq(ids, splat(item.id)), Vec{point.x, point.y, F{}}, Vec{F{}, F{}, point.z});
  }
}

INLINE Vec mesh_normal(const Mesh& mesh, const Vec& point, U triangles) {
  F f[12];
  gather(mesh.facets, triangles, f);
  const Vec a = {f[3], f[4], f[5]}, b = {f[6], f[7], f[8]}, area = cross(a, b);
  // Scaled first, since the square of a tiny area would vanish.
  const F per = inverse(abs(area.x) + abs(area.y) + abs(area.z));
  const Vec normal = area * per;
  if (!mesh.curved) return normal;
  const Vec p = point - Vec{f[0], f[1], f[2]};
  const F s = dot(cross(p, b), normal), t = dot(cross(a, p), normal);
  return unpack_normal(f[9]) * (dot(area, normal) - s - t) + unpack_normal(f[10]) * s +
         unpack_normal(f[11]) * t;
}

// At points of an item in eye space, on the side that shows.
INLINE Vec world_normal(const Canvas& canvas, const Item& item, const Vec& point, U ids) {
  const Geometry& geometry = item.geometry;
  const Vec view = canvas.projection.orthographic ? splat(Vec3{0, 0, 1}) : point;
  const Vec local = item.to_local.point(point);
  Vec normal = geometry.shape == Shape::kFace   ? splat(Vec3{0, 0, 1})
               : geometry.shape == Shape::kMesh ? mesh_normal(*geometry.mesh, local, ids - item.id)
                                                : curved_normal(item, local, ids);
  normal = geometry.shape == Shape::kLine ? -view : item.to_local.pull(normal);
  if (geometry.two_sided) normal = select(lt(0, dot(normal, view)), -normal, normal);
  normal = canvas.frame.to_world.vector(normal);
  const F square = dot(normal, normal) + 1e-30f, rough = inverse_root(square);
  normal = normal * (rough * (1.5f - 0.5f * square * rough * rough));  // a step of Newton's method
  // Rounding can pass 1, which has no arc cosine.
  return {clamp(normal.x, -1, 1), clamp(normal.y, -1, 1), clamp(normal.z, -1, 1)};
}

// After number_spans.
void write_normals(const Canvas& canvas) {
  const Blocks& blocks = canvas.blocks;
  Vec3* const picture = reinterpret_cast<Vec3*>(canvas.frame.picture.normals);
  const auto points = [&](int block, int first, F key) {
    const F x = load(canvas.block_x + first) + kBlockCenters[block % kAcross];
    const F y = load(canvas.block_y + first) + kBlockCenters[block / kAcross];
    return canvas.point(canvas.ray(x, y), canvas.depth(key));
  };
  uint32_t plain_id = 0;  // whose normal `plain` holds, since the next block mostly has the same
  Vec3 plain[8] = {};
  canvas.each_block([&](int block) {
    const Samples* samples = blocks.samples[block];
    const uint32_t span = blocks.flat[block][0];
    const Mesh* mesh = !samples && span ? blocks.spans[span - 1].item->geometry.mesh : nullptr;
    if (!samples && !(mesh && mesh->curved)) {
      if (blocks.id[block] != plain_id) {
        plain_id = blocks.id[block];
        const Vec n =
            !span ? Vec{}
                  : world_normal(canvas, *blocks.spans[span - 1].item,
                                 points(block, 0, splat(blocks.key[block])), splat(plain_id));
        for (Vec3& value : plain) value = {n.x[0], n.y[0], n.z[0]};
      }
      return each_row(canvas, block,
                      [&](ptrdiff_t at, int count, int) { copy_row(plain, count, picture + at); });
    }

    alignas(64) float normals[3][64];
    const Linear plane = {blocks.per_x[block], blocks.per_y[block], blocks.key[block]};
    for (int i = 0; i < 64; i += N) {
      const U spans = samples ? load(samples->color + i) : splat(span);
      const U ids = samples ? load(samples->id + i) : splat(blocks.id[block]);
      const Vec point =
          points(block, i, samples ? load(samples->key + i) : canvas.key_in_block(plane, i));
      Vec normal = {};
      for (unsigned left = bits(~eq(spans, U{})); left;) {
        const uint32_t next = spans[__builtin_ctz(left)];
        const Item& item = *blocks.spans[next - 1].item;
        const Mask own = eq(spans, splat(next));
        normal = select(own, world_normal(canvas, item, point, select(own, ids, splat(item.id))),
                        normal);
        left &= ~bits(own);
      }
      store(normals[0] + i, normal.x);
      store(normals[1] + i, normal.y);
      store(normals[2] + i, normal.z);
    }
    each_row(canvas, block, [&](ptrdiff_t at, int count, int row) {
      Vec3 values[8];
      for (int i = 0, first = sample_of(0, row); i < 8; i++) {
        const int sample = first + sample_of(i, 0);
        values[i] = {normals[0][sample], normals[1][sample], normals[2][sample]};
      }
      copy_row(values, count, picture + at);
    });
  });
}

}  // namespace
}  // namespace raster
