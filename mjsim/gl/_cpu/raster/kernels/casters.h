// Finds the few casters that can matter to a group of points, before any ray is traced.
#pragma once

#include "../frame.h"
#include "../simd/simd.h"

namespace raster {
namespace {

// MuJoCo pushes casters away from the light by this many texels of their slope.
constexpr float kSlopeBias = 1.5f;

INLINE Mask within(const Bounds& b, F x, F y, F z) {
  return between(x, b.x0, b.x1) & between(y, b.y0, b.y1) & lt(b.z0, z);
}

// Around points in a light's view, lane by lane.
struct Extents {
  F x0, y0, x1, y1, z1;

  static INLINE Extents none() {
    const F far = splat(kInfinity);
    return {far, far, -far, -far, -far};
  }
  // A point that is NaN changes nothing.
  INLINE void add(Mask lanes, const Extents& e) {
    *this = {select(lanes, min(e.x0, x0), x0), select(lanes, min(e.y0, y0), y0),
             select(lanes, max(e.x1, x1), x1), select(lanes, max(e.y1, y1), y1),
             select(lanes, max(e.z1, z1), z1)};
  }
  INLINE Bounds whole() const {
    const Float4 box = least_of_each(x0, y0, -x1, -y1);
    return {box[0], box[1], -box[2], -box[3], -kInfinity, greatest(z1)};
  }
  INLINE Mask are_behind(const Bounds& b) const {
    return le(x0, b.x1) & le(b.x0, x1) & le(y0, b.y1) & le(b.y0, y1) & lt(b.z0, z1);
  }
};

// Calls `visit` with the index of each caster whose bounds lie before a part of `box`, until it
// returns false.
template <class Visit>
INLINE void each_caster(const BoundsList& list, const Bounds& box, Visit visit) {
  for (int first = 0; first < list.count; first += N) {
    const CasterBounds& b = list.groups[first / kGroup];
    const int lane = first % kGroup;
    unsigned set = bits(le(load(b.x0 + lane), box.x1) & le(box.x0, load(b.x1 + lane)) &
                        le(load(b.y0 + lane), box.y1) & le(box.y0, load(b.y1 + lane)) &
                        lt(load(b.z0 + lane), box.z1));
    while (set) {
      if (!visit(first + pop(set))) return;
    }
  }
}

// Whether a triangle, whose edges are the pose's x and y, faces the light so squarely that neither
// it nor its neighbours speckle it. Towards the map's edges, MuJoCo reads up to a texel farther out
// than it has drawn, and that can outweigh the bias.
INLINE bool is_free_of_acne(const ShadowView& view, const Affine& to_light) {
  constexpr float kSteepest = 1.5f, kLevel = 1e-5f;
  const bool parallel = view.projection.orthographic;
  Vec3 normal = unit(cross(to_light.x, to_light.y));
  if (dot(normal, to_light.z) > 0) normal = -normal;  // into the mesh
  const float slope = max(abs(normal.x), abs(normal.y));
  const float room = kSlopeBias * slope - (abs(normal.x) + abs(normal.y)) / 2 + kLevel;
  for (int k = 0; k < 3; k++) {
    const Vec3 p = to_light.point(Vec3{float(k == 1), float(k == 2), 0});
    if (!(p.z > 0)) return false;
    const Vec3 ray = parallel ? Vec3{p.x, p.y, 1} : p * (1 / p.z);
    const float stray = (normal.x * ray.x + normal.y * ray.y) * 2 * view.per_texel / view.size;
    if (!(stray < room && slope < kSteepest * (parallel ? normal.z : dot(normal, ray))))
      return false;
  }
  return true;
}

// Whether a caster is the item's own part, and cannot shade it. Without a bias, a back face shades
// half of itself. A mesh lies behind each plane of its hull.
INLINE bool spares(const ShadowView& view, const Item& item, int part) {
  if (part != item.part || view.back_faces_only) return false;
  if (!item.is_triangle) return item.geometry.shape != Shape::kMesh;
  return item.on_hull && is_free_of_acne(view, view.from_eye * item.to_eye);
}

// The plane of a face, in a light's space. What lies beyond it does not shade the face: the legs of
// a table, or the box that collides for its top.
class Horizon {
 public:
  Horizon() = default;
  INLINE Horizon(const ShadowView& view, const Item& item)
      : view_(&view), normal_{}, height_(-kInfinity) {
    if (item.geometry.shape != Shape::kFace) return;
    const Vec3 origin = view.from_eye.point(item.to_eye.origin);
    normal_ = unit(view.from_eye.vector(cross(item.to_eye.x, item.to_eye.y)));
    if ((view.projection.orthographic ? normal_.z : dot(normal_, origin)) > 0) normal_ = -normal_;
    height_ = dot(normal_, origin);
  }

  INLINE bool hides(const Caster& caster) const {
    // A ray passes this many texels from its point at most. Only solids have a bias that covers it.
    constexpr float kStray = 3, kFlush = 2e-6f;
    const Projection& projection = view_->projection;
    const float depth = caster.bounds.z1;
    const bool biased = caster.geometry.shape != Shape::kMesh && !view_->back_faces_only;
    const float margin =
        biased ? -kFlush * depth : kStray * projection.sx * (projection.orthographic ? 1 : depth);
    const auto [center, half] = caster.geometry.box();
    const Vec3 up = caster.to_light.pull(normal_);
    return dot(normal_, caster.to_light.origin) + dot(up, center) + dot(abs(up), half) + margin <
           height_;
  }

 private:
  const ShadowView* view_;
  Vec3 normal_;  // towards the light
  float height_;
};

// Keeps the inverse of a direction finite.
INLINE F slanted(F v) { return flip_by_sign(max(abs(v), 1e-9f), v); }

// The beams from the light to these extents that pass clear of a caster's own box.
INLINE Mask miss_box(const Extents& e, const Caster& caster, const Projection& projection) {
  constexpr float kSlack = 1.01f;  // covers a curved shape's rough root
  const Affine& m = caster.to_local;
  const auto [center, half] = caster.geometry.box();
  const bool parallel = projection.orthographic;
  const F x = (e.x0 + e.x1) * (projection.sx / 2) + projection.ox;
  const F y = (e.y0 + e.y1) * (projection.sy / 2) + projection.oy;
  const Vec across = m.x * x + m.y * y, way = parallel ? splat(m.z) : across + m.z;
  const Vec from = parallel ? (center - m.origin) - across : splat(center - m.origin);
  const float scale = projection.sx / 2 * (parallel ? 1 : caster.bounds.z1);
  const Vec reach =
      half * kSlack + abs(m.x) * ((e.x1 - e.x0) * scale) + abs(m.y) * ((e.y1 - e.y0) * scale);
  F enter = F{}, exit = e.z1;
  const auto slab = [&](F middle, F side, F direction) {
    const F per = inverse(slanted(direction));
    enter = max(enter, middle * per - side * abs(per));
    exit = min(exit, middle * per + side * abs(per));
  };
  slab(from.x, reach.x, way.x);
  slab(from.y, reach.y, way.y);
  slab(from.z, reach.z, way.z);
  return lt(exit * 1.0001f, enter);
}

}  // namespace
}  // namespace raster
