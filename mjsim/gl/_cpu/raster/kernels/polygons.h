// Draws large flat shapes block by block: faces, lines and big triangles.
#pragma once

#include "canvas.h"

namespace raster {
namespace {

// Widens an edge by this many pixels, so that rounding opens no crack beside a neighbour.
constexpr float kSeam = 2e-4f;

// Of a reversed depth: more than rounding changes it by, wherever it is computed.
constexpr float kDepthRounding = 2e-6f;

// The reversed depth beyond which a point of this tile may be outside the sky.
INLINE float sky_reversed_z(const Canvas& canvas) {
  const Projection& projection = canvas.projection;
  const float x = max(abs(projection.ox), abs(projection.ox + projection.sx * 4 * canvas.columns));
  const float y = max(abs(projection.oy), abs(projection.oy + projection.sy * 4 * canvas.rows));
  const float radius = canvas.frame.sky_apothem;
  return projection.orthographic ? x + y - radius : length({x, y, 1}) / radius;
}

// Draws sample by sample. `reversed_z` is measured from the block's centre.
template <bool by_id, int corners>
INLINE void draw_in_block(Canvas& canvas, const Linear (&edges)[corners], Linear reversed_z,
                          int block, uint32_t id) {
  const float x = block % kAcross * 4 + 2, y = block / kAcross * 4 + 2;
  F sides[64 / N], inmost = splat(-1.0f);
  for (int k = 0; k < corners; k++) {
    const Linear edge = {edges[k].x, edges[k].y, edges[k].at(x, y)};
#pragma GCC unroll 16
    for (int i = 0; i < 64 / N; i++) {
      // The pixels share their columns and rows.
      const F side =
          edge.at(load(canvas.block_x + (i * N & 20)), load(canvas.block_y + (i * N & 40)));
      sides[i] = k ? min(sides[i], side) : side;
    }
  }
  for (const F side : sides) inmost = max(side, inmost);
  if (!any(le(0, inmost))) return;

  Samples& samples = canvas.touch(block);
  if (!canvas.overlay && !canvas.restricted) {
#pragma GCC unroll 16
    for (int i = 0; i < 64; i += N) {
      const F depth = canvas.reversed_z_in_block(reversed_z, i);
      canvas.put<by_id>(samples, i, le(0, sides[i / N]) & le(depth, canvas.near_reversed_z), depth,
                        splat(id), true);
    }
    return;
  }
  for (int quad = 0; quad < 4; quad++) {
    unsigned shown = 0;
    for (int lane = 0, i = 16 * quad; lane < 16; lane += N, i += N) {
      const F depth = canvas.reversed_z_in_block(reversed_z, i);
      const Mask covered = canvas.admit(le(0, sides[i / N]), load(canvas.block_x + i) + x,
                                        load(canvas.block_y + i) + y, depth);
      shown |= bits(canvas.overlay ? canvas.put<false>(samples, i, covered, depth, splat(id), false)
                                   : canvas.put<by_id>(samples, i, covered, depth, splat(id), true))
               << lane;
    }
    if (canvas.overlay) canvas.list_shown(block, quad, shown, id);
  }
}

// Covers the part of `rect` where all the edges are positive.
template <int corners>
void draw_polygon(Canvas& canvas, const Linear (&sides)[corners], Linear reversed_z, Rect rect,
                  uint32_t id) {
  Blocks& blocks = canvas.blocks;
  Linear edges[corners];
  for (int k = 0; k < corners; k++)
    edges[k] = {sides[k].x, sides[k].y, sides[k].c + sides[k].reach(kSeam)};
  const float nearest = canvas.near_reversed_z - reversed_z.reach(2);
  const float farthest =
      canvas.past_sky ? sky_reversed_z(canvas) + reversed_z.reach(2) : -kInfinity;
  const Linear below_mirror =
      canvas.in_mirror ? canvas.mirror_reversed_z - reversed_z : Linear{0, 0, 1};
  const float tie = canvas.ties_by_id ? kDepthRounding : 0;

  for (int row = rect.y0 / 4; row <= rect.y1 / 4; row++) {
    for (int column = rect.x0 / 4 / N * N; column <= rect.x1 / 4; column += N) {
      const int first = row * kAcross + column;
      const F x = to_float(lanes() + column) * 4 + 2;
      const float y = 4 * row + 2;
      Mask touched = between(x, rect.x0 / 4 * 4, rect.x1 / 4 * 4 + 4) &
                     mask_of(canvas.open.rows[row] >> column);
      Mask inside = touched;
      for (const Linear& edge : edges) {
        touched = touched & le(-edge.reach(2), edge.at(x, y));
        inside = inside & le(edge.reach(2), edge.at(x, y));
      }
      if (!any(touched)) continue;

      // A block that it covers, and where it is wholly in front, stays compressed.
      const F center = reversed_z.at(x, y), old = load(blocks.reversed_z + first);
      const F old_x = load(blocks.per_x + first);
      const F old_y = load(blocks.per_y + first);
      const F tilt = 2 * (abs(old_x - reversed_z.x) + abs(old_y - reversed_z.y));
      touched = touched & le(old, center + tilt + abs(center) * kDepthRounding);
      inside = inside & le(old, center - tilt - abs(center) * tie) &
               between(center, farthest, nearest) &
               le(below_mirror.reach(2), below_mirror.at(x, y));
      unsigned partial = bits(touched);
      if (!canvas.overlay) {
        const U owner = load(blocks.id + first);
        const Mask taken = inside & ~eq(owner, splat(Canvas::kExpanded));
        store(blocks.reversed_z + first, select(inside, center, old));
        store(blocks.per_x + first, select(inside, splat(reversed_z.x), old_x));
        store(blocks.per_y + first, select(inside, splat(reversed_z.y), old_y));
        store(blocks.id + first, select(taken, splat(id), owner));
        partial &= ~bits(taken);
        canvas.claim(first, taken);
      }
      while (partial) {
        const int lane = pop(partial);
        const Linear plane = {reversed_z.x, reversed_z.y, center[lane]};
        if (canvas.ties_by_id) {
          draw_in_block<true>(canvas, edges, plane, first + lane, id);
        } else {
          draw_in_block<false>(canvas, edges, plane, first + lane, id);
        }
      }
    }
  }
}

// A face across the screen: its local position is (u / w, v / w).
struct FacePlanes {
  Linear reversed_z, u, v, w;
};

INLINE FacePlanes face_planes(const Canvas& canvas, const Item& item) {
  const Affine& m = item.to_local;
  const Vec3 to_u = {m.x.x, m.y.x, m.z.x};
  const Vec3 to_v = {m.x.y, m.y.y, m.z.y};
  const Vec3 normal = {m.x.z, m.y.z, m.z.z};
  if (!canvas.projection.orthographic) {
    const Linear reversed_z = canvas.along_ray(normal * (-1 / m.origin.z));
    return {reversed_z, canvas.along_ray(to_u) + reversed_z * m.origin.x,
            canvas.along_ray(to_v) + reversed_z * m.origin.y, reversed_z};
  }
  const Linear reversed_z = canvas.along_ray({normal.x, normal.y, m.origin.z}) * (1 / normal.z);
  return {reversed_z,
          canvas.along_ray({to_u.x, to_u.y, m.origin.x}) - reversed_z * to_u.z,
          canvas.along_ray({to_v.x, to_v.y, m.origin.y}) - reversed_z * to_v.z,
          {0, 0, 1}};
}

void draw_face(Canvas& canvas, const Item& item, Rect rect) {
  const FacePlanes p = face_planes(canvas, item);
  const Linear half_u = p.w * item.geometry.grid[0].half;
  const Linear half_v = p.w * item.geometry.grid[1].half;
  draw_polygon(canvas, {half_u - p.u, half_u + p.u, half_v - p.v, half_v + p.v}, p.reversed_z, rect,
               item.id);
}

// Between two points in eye space, `width` pixels wide.
void draw_line(Canvas& canvas, Vec3 a, Vec3 b, float width, uint32_t id) {
  const Projection& projection = canvas.projection;
  if (a.z < projection.near && b.z < projection.near) return;
  const auto project = [&](Vec3 p, Vec3 other) {
    if (p.z < projection.near) {
      p = p + (other - p) * ((projection.near - p.z) / (other.z - p.z));
      p.z = projection.near;
    }
    const float w = projection.orthographic ? 1 : 1 / p.z;
    return Vec3{(p.x * w - projection.ox) / projection.sx,
                (p.y * w - projection.oy) / projection.sy, projection.reversed_z(p.z)};
  };
  const Vec3 p = project(a, b), q = project(b, a), d = q - p;
  const float half = width / (2 * canvas.pattern.zoom);
  const float span = length({d.x, d.y, 0});
  const Rect rect = canvas.clip(min(p.x, q.x) - half, min(p.y, q.y) - half, max(p.x, q.x) + half,
                                max(p.y, q.y) + half);
  if (rect.empty() || !(span > 0)) return;

  // The nearer end to the tile keeps the most precision.
  const bool from_p = abs(p.x) + abs(p.y) < abs(q.x) + abs(q.y);
  const Vec3 end = from_p ? p : q, way = d * ((from_p ? 1 : -1) / span);
  const Linear along = {way.x, way.y, -way.x * end.x - way.y * end.y};
  const Linear across = {-way.y, way.x, way.y * end.x - way.x * end.y};
  const Linear rim = {0, 0, half};
  draw_polygon(canvas, {along, Linear{0, 0, span} - along, rim - across, rim + across},
               along * way.z + Linear{0, 0, end.z}, rect, id);
}

// A triangle of corners (x * w, y * w, depth) in pixels, which may reach behind the eye. `facing`
// is the sign of its area when seen from the front, or 0 to show both sides.
void draw_huge_triangle(Canvas& canvas, const V3<double> (&corners)[3], int facing, Rect rect,
                        uint32_t id) {
  const bool orthographic = canvas.projection.orthographic;
  V3<double> p[3], edges[3], reversed_z = {};
  for (int k = 0; k < 3; k++) p[k] = {corners[k].x, corners[k].y, orthographic ? 1 : corners[k].z};
  for (int k = 0; k < 3; k++) {
    edges[k] = cross(p[(k + 1) % 3], p[(k + 2) % 3]);
    reversed_z = reversed_z + edges[k] * (orthographic ? -corners[k].z : 1.0);
  }
  const double area = dot(edges[0], p[0]);
  if (area == 0 || area * facing < 0) return;
  const auto linear = [&](V3<double> a) {
    return Linear{float(a.x / area), float(a.y / area), float(a.z / area)};
  };
  draw_polygon(canvas, {linear(edges[0]), linear(edges[1]), linear(edges[2])}, linear(reversed_z),
               rect, id);
}

}  // namespace
}  // namespace raster
