// The children of a mesh's node as a camera or a light sees them.
#pragma once

#include "../frame.h"
#include "../simd/simd.h"

namespace raster {
namespace {

// One bit for each of 16 lanes, from `test(first lane)` for each vector of them.
template <class Test>
INLINE unsigned bits_of_group(Test test) {
  unsigned found = 0;
#pragma GCC unroll 4
  for (int lane = 0; lane < kGroup; lane += N) found |= bits(test(lane)) << lane;
  return found;
}

struct Rectangles {
  F x0, y0, x1, y1, z0, z1;
};

// Along the axes of Mesh::turn.
struct Boxes {
  Vec center, half;
};

INLINE Boxes boxes_of(const Mesh& mesh, const Node& node, int lane) {
  const U x = load(node.box[0] + lane), y = load(node.box[1] + lane), z = load(node.box[2] + lane);
  const Vec steps = {to_float(x & 0xffff), to_float(y & 0xffff), to_float(z & 0xffff)};
  return {mesh.corner + steps * mesh.step, {F(x), F(y), F(z)}};
}

// Around boxes in pixels and depth. One that reaches the eye's own plane is everywhere.
INLINE Rectangles project_boxes(const Boxes& boxes, const Affine& to_pixels, bool orthographic) {
  constexpr float kSlack = 1.001f;  // covers the rounding of corners, and the rough inverse
  const Affine& m = to_pixels;
  const Vec half = boxes.half, center = m.point(boxes.center);
  const F deep = dot(half, abs(Vec3{m.x.z, m.y.z, m.z.z})) * kSlack;
  F x = center.x, y = center.y, wide, high;
  if (orthographic) {
    wide = dot(half, abs(Vec3{m.x.x, m.y.x, m.z.x}));
    high = dot(half, abs(Vec3{m.x.y, m.y.y, m.z.y}));
  } else {
    // Measured across the ray through the centre, and scaled as at the nearest corner.
    const F w = inverse(max(center.z, 1e-12f)), per = rough_inverse(center.z - deep) * kSlack;
    const Mask ahead = lt(deep * kSlack, center.z);
    x *= w;
    y *= w;
    wide = abs(m.x.x - x * m.x.z) * half.x + abs(m.y.x - x * m.y.z) * half.y +
           abs(m.z.x - x * m.z.z) * half.z;
    high = abs(m.x.y - y * m.x.z) * half.x + abs(m.y.y - y * m.y.z) * half.y +
           abs(m.z.y - y * m.z.z) * half.z;
    wide = select(ahead, wide * per, splat(kInfinity));
    high = select(ahead, high * per, splat(kInfinity));
  }
  return {x - wide, y - high, x + wide, y + high, center.z - deep, center.z + deep};
}

// The children that may have a triangle with its front to the eye. `to_local` is from the eye's
// space to the boxes'.
INLINE Mask may_face(const Node& node, int lane, const Boxes& boxes, const Affine& to_local,
                     bool orthographic) {
  const U cone = load(node.cone + lane);
  const auto byte = [&](int k) { return to_float(I(cone << (24 - 8 * k)) >> 24); };
  const Vec axis = {byte(0), byte(1), byte(2)};
  const F sine = to_float(cone >> 24);
  if (orthographic) return le(dot(axis, unit(to_local.z)), sine);
  const Vec view = boxes.center - to_local.origin;
  return le(dot(view, axis), sine * rough_root(dot(view, view)) +
                                 kConeUnit * rough_root(dot(boxes.half, boxes.half)));
}

void cover_node(const Mesh& mesh, int node, const Affine& to_pixels, bool orthographic, float side,
                int depth, Buffer<Bounds>& out) {
  const Children children = mesh.children[node];
  for (int lane = 0; lane < kGroup; lane += N) {
    const Rectangles r =
        project_boxes(boxes_of(mesh, mesh.nodes[node], lane), to_pixels, orthographic);
    const Mask ahead = mask_of(children.set >> lane) & le(0, r.z1);
    const bool descends = depth && !children.meshlets;
    const unsigned large = descends ? bits(ahead & ~le(max(r.x1 - r.x0, r.y1 - r.y0), side)) : 0;
    for (unsigned set = bits(ahead) & ~large; set;) {
      const int i = pop(set);
      out.push({r.x0[i], r.y0[i], r.x1[i], r.y1[i], 0, 0});
    }
    for (unsigned set = large; set;) {
      cover_node(mesh, children.first + lane + pop(set), to_pixels, orthographic, side, depth - 1,
                 out);
    }
  }
}

void cover_mesh(const Mesh& mesh, const Affine& to_pixels, bool orthographic, float side,
                Buffer<Bounds>& out) {
  cover_node(mesh, 0, to_pixels * mesh.turn, orthographic, side, 1, out);
}

}  // namespace
}  // namespace raster
