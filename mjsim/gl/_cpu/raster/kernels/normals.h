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

// Interleaves the 64 values of each coordinate into a block's rows, 2x2 pixels at a time.
INLINE void store_normals(const float (*normals)[64], float* corner, ptrdiff_t pitch) {
  for (int row = 0; row < 8; row += 2) {
    for (int column = 0; column < 8; column += 2) {
      const int sample = sample_of(column, row);
      const Float4 x = load_as<Float4>(normals[0] + sample);
      const Float4 y = load_as<Float4>(normals[1] + sample);
      const Float4 z = load_as<Float4>(normals[2] + sample);
      const Float4 low = {x[0], y[0], x[1], y[1]}, high = {x[2], y[2], x[3], y[3]};
      const Float4 heads[2] = {{low[0], low[1], z[0], low[2]}, {high[0], high[1], z[2], high[2]}};
      const Float4 tails = {y[1], z[1], y[3], z[3]};
      for (int i = 0; i < 2; i++) {
        float* const to = corner + (row + i) * pitch + 3 * column;
        __builtin_memcpy(to, heads + i, 16);
        __builtin_memcpy(to + 4, reinterpret_cast<const float*>(&tails) + 2 * i, 8);
      }
    }
  }
}

// Gives `count` blocks, from `block` to the right, one normal. Long runs of aligned stores are
// several times faster than a block's short rows.
void fill_blocks(const Canvas& canvas, int block, int count, Vec3 normal) {
  float pattern[N + 4];  // a vector of it may begin at any coordinate
  for (int i = 0; i < N + 4; i++)
    pattern[i] = i % 3 == 0 ? normal.x : i % 3 == 1 ? normal.y : normal.z;
  const int x = block % kAcross * 8, y = block / kAcross * 8;
  const int size = 3 * min(canvas.tile.width - x, 8 * count), rows = min(canvas.tile.height - y, 8);
  const F head = load(pattern), tail = load(pattern + (3 - N % 3));
  for (int row = 0; row < rows; row++) {
    float* const to = canvas.frame.picture.normals + 3 * pixel_index(canvas, x, y + row);
    if (size < N) {
      for (int i = 0; i < size; i++) to[i] = pattern[i];
      continue;
    }
    store(to, head);
    int i = N - reinterpret_cast<uintptr_t>(to) / sizeof(float) % N;
    const F a = load(pattern + i % 3), b = load(pattern + (i + N) % 3),
            c = load(pattern + (i + 2 * N) % 3);
    for (; i + 3 * N <= size; i += 3 * N) {
      store(to + i, a);
      store(to + i + N, b);
      store(to + i + 2 * N, c);
    }
    if (i + N <= size) store(to + i, a);
    if (i + 2 * N <= size) store(to + i + N, b);
    store(to + size - N, tail);
  }
}

class NormalWriter {
 public:
  explicit NormalWriter(const Canvas& canvas) : canvas_(canvas), blocks_(canvas.blocks) {}

  void write_row(int row) {
    const int end = row * kAcross + canvas_.columns;
    for (int block = row * kAcross, count; block < end; block += count) {
      const uint32_t span = blocks_.flat[block][0], id = blocks_.id[block];
      const Item* item = !blocks_.samples[block] && span ? blocks_.spans[span - 1].item : nullptr;
      count = 1;
      if (blocks_.samples[block] || (item && item->geometry.mesh && item->geometry.mesh->curved)) {
        write_varying(block);
        continue;
      }
      if (item && id != flat_id_) {
        const Vec point = points(block, 0, splat(blocks_.reversed_z[block]));
        const Vec normal = world_normal(canvas_, *item, point, splat(id));
        flat_id_ = id;
        flat_normal_ = {normal.x[0], normal.y[0], normal.z[0]};
      }
      while (block + count < end && !blocks_.samples[block + count] &&
             blocks_.id[block + count] == id)
        count++;
      fill_blocks(canvas_, block, count, item ? flat_normal_ : Vec3{0, 0, 0});
    }
  }

 private:
  INLINE Vec points(int block, int first, F reversed_z) const {
    const F x = load(canvas_.block_x + first) + kBlockCenters[block % kAcross];
    const F y = load(canvas_.block_y + first) + kBlockCenters[block / kAcross];
    return canvas_.point(canvas_.ray(x, y), canvas_.depth(reversed_z));
  }

  // Those of N samples of a block.
  INLINE Vec normals_at(int block, int first) const {
    const Samples* samples = blocks_.samples[block];
    const Linear plane = {blocks_.per_x[block], blocks_.per_y[block], blocks_.reversed_z[block]};
    const U spans = samples ? load(samples->color + first) : splat(blocks_.flat[block][0]);
    const U ids = samples ? load(samples->id + first) : splat(blocks_.id[block]);
    // Beside an outline there is mostly the floor, or nothing.
    const Mask known = eq(ids, splat(flat_id_));
    Vec normal = select(known, splat(flat_normal_), Vec{});
    unsigned left = bits(~(known | eq(spans, U{})));
    if (!left) return normal;
    const Vec point = points(
        block, first,
        samples ? load(samples->reversed_z + first) : canvas_.reversed_z_in_block(plane, first));
    while (left) {
      const uint32_t next = spans[__builtin_ctz(left)];
      const Item& item = *blocks_.spans[next - 1].item;
      const Mask own = eq(spans, splat(next));
      normal =
          select(own, world_normal(canvas_, item, point, select(own, ids, splat(item.id))), normal);
      left &= ~bits(own);
    }
    return normal;
  }

  void write_varying(int block) const {
    alignas(64) float normals[3][64];
    for (int i = 0; i < 64; i += N) {
      const Vec normal = normals_at(block, i);
      store(normals[0] + i, normal.x);
      store(normals[1] + i, normal.y);
      store(normals[2] + i, normal.z);
    }
    const Picture& picture = canvas_.frame.picture;
    const int x = block % kAcross * 8, y = block / kAcross * 8;
    if (x + 8 <= canvas_.tile.width && y + 8 <= canvas_.tile.height) {
      return store_normals(normals, picture.normals + 3 * pixel_index(canvas_, x, y),
                           -3 * picture.row_stride());
    }
    Vec3 rows[8][8];
    store_normals(normals, &rows[0][0].x, 24);
    each_row(canvas_, block, [&](ptrdiff_t at, int count, int row) {
      copy_row(rows[row], count, reinterpret_cast<Vec3*>(picture.normals) + at);
    });
  }

  const Canvas& canvas_;
  const Blocks& blocks_;
  uint32_t flat_id_ = 0;  // the last face or triangle that filled a block
  Vec3 flat_normal_ = {0, 0, 0};
};

// After number_spans. Every block is open.
void write_normals(const Canvas& canvas) {
  NormalWriter writer(canvas);
  for (int row = 0; row < canvas.rows; row++) writer.write_row(row);
}

}  // namespace
}  // namespace raster
