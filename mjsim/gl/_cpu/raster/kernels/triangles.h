// Draws a mesh. Its tree is walked from the front, and a node or meshlet is skipped if it faces
// away or if no sample in its box is far enough. The meshlets that remain are projected a triangle
// to a lane, and the few triangles that can hold a sample are queued, so that later stages run
// full.
#pragma once

#include "boxes.h"
#include "quads.h"
#include "scanlines.h"

namespace raster {
namespace {

// Its last bit is 1/256, the share of a pixel that Mesa and GPUs round corners to.
constexpr float kSubpixelSnap = 3 << 14;

// The rectangles that may have one of a pattern's samples in them. It works in 1/256 of a pixel, so
// that a byte wraps around as the pattern does, and a lane holds all four samples.
INLINE Mask holds_sample(const Pattern& pattern, F x0, F y0, F x1, F y1) {
  typedef uint8_t Bytes __attribute__((vector_size(4 * N)));
  constexpr uint32_t kEach = 0x01010101;
  // 255 where the way from the low side to the next sample is no longer than the rectangle.
  const auto reached = [](F low, F high, uint32_t samples) {
    const U size = U(nearest(min((high - low) * 256 + 1, 255))) * kEach;
    return add_bytes(U(Bytes((U(low + kSubpixelSnap) & 255) * kEach) + Bytes(splat(~samples))),
                     size);
  };
  const U both = reached(x0, x1, pattern.x_bytes) & reached(y0, y1, pattern.y_bytes);
  return ~eq((~both - kEach) & both & kEach << 7, U{});
}

template <bool orthographic>
class MeshDrawer {
 public:
  INLINE MeshDrawer(Canvas& canvas, const Item& item, Rect rect)
      : canvas_(canvas),
        item_(item),
        mesh_(*item.geometry.mesh),
        rect_(rect),
        to_screen_(canvas.projection.to_pixels(pose_of(canvas, item))),
        boxes_to_screen_(to_screen_ * mesh_.turn),
        eye_to_boxes_(mesh_.turn.transposed() * item.to_local),
        facing_(item.to_eye.determinant() < 0 ? 1 : -1),
        wireframe_(canvas.frame.wireframe &&
                   (canvas.pattern.zoom == 1 || canvas.frame.wire_depth) && item.material.lit),
        cut_(item.bounds.z0 < 1.01f * canvas.projection.near),
        margin_(wireframe_ ? canvas.frame.line_width : kBoxRounding),
        snap_(canvas.pattern.zoom == 1 ? kSubpixelSnap : 0),
        scanlines_(canvas, depth_offset(), cut_ || canvas.restricted),
        quads_(canvas, depth_offset(), cut_ || canvas.restricted) {}

  INLINE void draw() {
    walk(0);
    draw_meshlets(0);
    if (projected_) distribute(projected_);
    scanlines_.flush();
    quads_.flush();
  }

 private:
  // Triangles wider and higher than this many pixels are drawn by blocks.
  static constexpr float kBig = 24;
  // Those whose doubled area is under kThin * (width + height) + kFew are drawn by rows.
  static constexpr float kThin = 0.75f, kFew = 12;
  static constexpr float kBoxRounding = 0.006f;  // in pixels
  static constexpr int kAhead = 4;               // meshlets on their way from memory
  static constexpr int kRun = 16;  // meshlets that are worth a turn of the later stages
  static constexpr int kMostWaiting = kRun + kAhead + kGroup,
                       kMostQueued = kMostWaiting * kGroup + N;

  // A transparent mesh shows on its opaque twin, but break_ties changes its depth. So it comes
  // nearer by more than that, along the lines of sight.
  static INLINE Affine pose_of(const Canvas& canvas, const Item& item) {
    if (!item.on_opaque || !canvas.overlay) return item.to_eye;
    constexpr float kLead = 0.05f;  // in widths of a pixel
    const float lead = kLead * max(canvas.projection.sx, canvas.projection.sy);
    if (canvas.projection.orthographic) return kIdentity.moved({0, 0, -lead}) * item.to_eye;
    const float scale = 1 - min(lead, 0.005f);
    return kIdentity.scaled({scale, scale, scale}) * item.to_eye;
  }

  // Puts a duplicate in front at two of a pixel's samples, and behind at the others.
  INLINE F depth_offset() const {
    return 1 + (item_.duplicate && canvas_.pattern.zoom == 1 ? kDuplicateOffset : 0) *
                   (1 - to_float((lanes() + 1) & 2));
  }

  // For boxes that reach behind the eye: whether they lie outside a side of the view.
  INLINE Mask outside(const Boxes& boxes) const {
    const Affine& m = boxes_to_screen_;
    const Vec center = m.point(boxes.center), half = boxes.half;
    const Vec3 x = {m.x.x, m.y.x, m.z.x}, y = {m.x.y, m.y.y, m.z.y}, w = {m.x.z, m.y.z, m.z.z};
    const auto beyond = [&](F at, Vec3 per, float edge) {
      return lt(dot(half, abs(per - w * edge)), at - center.z * edge);
    };
    return beyond(-center.x, -x, margin_) | beyond(center.x, x, canvas_.width + margin_) |
           beyond(-center.y, -y, margin_) | beyond(center.y, y, canvas_.height + margin_);
  }

  void walk(int index) {
    const Node& node = mesh_.nodes[index];
    const Children children = mesh_.children[index];
    alignas(64) float x0[kGroup], y0[kGroup], x1[kGroup], y1[kGroup], reversed_zs[kGroup];
    const float near = canvas_.projection.near;
    unsigned set =
        children.set & bits_of_group([&](int lane) {
          const Boxes boxes = boxes_of(mesh_, node, lane);
          Rectangles r = project_boxes(boxes, boxes_to_screen_, orthographic);
          r = {r.x0 - margin_, r.y0 - margin_, r.x1 + margin_, r.y1 + margin_, r.z0, r.z1};
          Mask keep = le(0, r.x1) & le(0, r.y1) & lt(r.x0, canvas_.width) &
                      lt(r.y0, canvas_.height) & le(near, r.z1);
          if (!item_.geometry.two_sided)
            keep = keep & may_face(node, lane, boxes, eye_to_boxes_, orthographic);
          if (cut_ && !orthographic) keep = keep & ~outside(boxes);
          const F z = max(r.z0, near) * (1 - 4 * kDuplicateOffset);
          store(reversed_zs + lane, orthographic ? -z : inverse(z));
          store(x0 + lane, r.x0);
          store(y0 + lane, r.y0);
          store(x1 + lane, r.x1);
          store(y1 + lane, r.y1);
          return keep & holds_sample(canvas_.pattern, max(r.x0, -1), max(r.y0, -1), r.x1, r.y1);
        });
    const auto shows = [&](int i) {
      return canvas_.may_show(x0[i], y0[i], x1[i], y1[i], reversed_zs[i]);
    };

    if (children.meshlets) {
      int waits = waits_;
      while (set) {
        const int i = pop(set);
        if (!shows(i)) continue;
        prefetch(mesh_.meshlets[children.first + i]);
        waiting_[waits++] = children.first + i;
      }
      waits_ = waits;
      if (waits_ >= kRun + kAhead) draw_meshlets(kAhead);
      return;
    }
    for (unsigned left = set; left;) prefetch(mesh_.nodes[children.first + pop(left)]);
    prefetch(mesh_.children[children.first]);
    while (set) {
      F nearest = splat(-kInfinity);
      for (int lane = 0; lane < kGroup; lane += N) {
        nearest = select(mask_of(set >> lane), max(nearest, load(reversed_zs + lane)), nearest);
      }
      const float reversed_z = greatest(nearest);
      const int child = __builtin_ctz(
          set & bits_of_group([&](int lane) { return ~lt(load(reversed_zs + lane), reversed_z); }));
      set ^= 1u << child;
      if (shows(child)) walk(children.first + child);
    }
  }

  // All but the last `left` of those that wait, which may not have come from memory yet.
  __attribute__((noinline)) void draw_meshlets(int left) {
    const int end = waits_ - left;
    if (wireframe_) {
      for (int i = 0; i < end; i++) draw_wires(waiting_[i]);
    } else {
      project(end);
    }
    for (int i = 0; i < kAhead; i++) waiting_[i] = waiting_[end + i];
    waits_ = left;
    if (!left || projected_ < N) return;
    const int whole = projected_ & -N;
    distribute(whole);
    projected_ = queue_.add(0, first_lanes(projected_ - whole), queue_.at(whole));
  }

  // Adding and subtracting `snap` rounds to its last bit.
  static INLINE void place(const Vec& p, float snap, F& x, F& y, F& reversed_z) {
    const F w = orthographic ? splat(1.0f) : inverse(p.z);
    x = multiply_add(p.x, w, splat(snap)) - snap;
    y = multiply_add(p.y, w, splat(snap)) - snap;
    reversed_z = orthographic ? -p.z : w;
  }

  // Snapped edges often run right through samples, which both their triangles would then blend.
  // This is less than the snap, and takes level, upright and diagonal edges farther than kSeam.
  static INLINE void break_ties(F& x, F& y) {
    x -= 1.9e-3f;
    y -= 0.7e-3f;
  }

  // Queues the triangles of the first meshlets that can hold a sample. As one loop, its chain of
  // operations would be too long for the processor to overlap the meshlets.
  INLINE void project(int meshlets) {
    constexpr int kVectors = kGroup / N;
    Projected all[kMostWaiting * kVectors];
    const Meshlet* const source = mesh_.meshlets.begin();
    const Affine to_screen = to_screen_;
    const float snap = snap_;
    for (int i = 0; i < meshlets; i++) {
      const uint32_t index = waiting_[i];
      unrolled<kVectors>([&](int part) {
        Projected& t = all[i * kVectors + part];
        unrolled<3>([&](int k) {
          place(to_screen.point(load(source[index].corner[k], part * N)), snap, t.x[k], t.y[k],
                t.reversed_z[k]);
        });
        t.id = lanes() + (item_.id + index * kGroup + part * N);
      });
    }

    Mask masks[kMostWaiting * kVectors];
    int kept[kMostWaiting * kVectors], count = 0;
    const bool two_sided = item_.geometry.two_sided, cut = cut_;
    const F facing = splat(float(facing_));
    // The last column and row of samples lie a little before these.
    const float right = canvas_.width, top = canvas_.height;
    const Pattern& pattern = canvas_.pattern;
    for (int i = 0; i < meshlets * kVectors; i++) {
      const Projected& t = all[i];
      // Comparing the products, unlike a fused difference, finds no area where two corners meet.
      const F plus = flip_by_sign((t.x[1] - t.x[0]) * (t.y[2] - t.y[0]), facing);
      const F minus = flip_by_sign((t.x[2] - t.x[0]) * (t.y[1] - t.y[0]), facing);
      const Mask faces = two_sided ? lt(minus, plus) | lt(plus, minus) : lt(minus, plus);
      const F x0 = min(t.x[0], t.x[1], t.x[2]), x1 = max(t.x[0], t.x[1], t.x[2]);
      const F y0 = min(t.y[0], t.y[1], t.y[2]), y1 = max(t.y[0], t.y[1], t.y[2]);
      Mask keep = faces & lt(0, min(min(right - x0, top - y0), min(x1, y1))) &
                  holds_sample(pattern, x0, y0, x1, y1);
      if (cut) keep = keep & ~draw_crossing(waiting_[i / kVectors], i % kVectors * N);
      masks[count] = keep;
      kept[count] = i;
      count += any(keep);
    }

    int size = projected_;
    for (int i = 0; i < count; i++) size = queue_.add(size, masks[i], all[kept[i]]);
    projected_ = size;
  }

  // Draws the triangles that reach too near the eye to be projected, and returns their lanes.
  __attribute__((noinline)) Mask draw_crossing(int index, int lane) {
    F z[3];
    unrolled<3>(
        [&](int k) { z[k] = to_screen_.point(load(mesh_.meshlets[index].corner[k], lane)).z; });
    const float near = canvas_.projection.near;
    const Mask crosses = lt(min(z[0], z[1], z[2]), 0.5f * near);
    for (unsigned set = bits(crosses & le(near, max(z[0], z[1], z[2]))); set;)
      draw_huge(index, lane + pop(set), rect_);
    return crosses;
  }

  static INLINE Rectangles bounds_of(const Projected& t) {
    return {min(t.x[0], t.x[1], t.x[2]),
            min(t.y[0], t.y[1], t.y[2]),
            max(t.x[0], t.x[1], t.x[2]),
            max(t.y[0], t.y[1], t.y[2]),
            F{},
            F{}};
  }
  static INLINE Mask is_bounded(const Rectangles& r) {
    return le(max(r.x1 - r.x0, r.y1 - r.y0), 4 * kTileSide);
  }

  // Hands the first of the queue to the ways of drawing that suit their sizes.
  __attribute__((noinline)) void distribute(int size) {
    Mask others[kMostQueued / N];
    int firsts[kMostQueued / N], count = 0;
    for (int first = 0; first < size; first += N) {
      const Projected t = queue_.at(first);
      const Rectangles r = bounds_of(t);
      const Mask present = first_lanes(size - first);
      const Mask thin = lt(abs(signed_area(t)), (r.x1 - r.x0 + r.y1 - r.y0) * kThin + kFew);
      const Mask scanned = canvas_.overlay ? Mask{} : present & is_bounded(r) & thin;
      others[count] = present & ~scanned;
      firsts[count] = first;
      count += any(others[count]);
      scanlines_.add(t, scanned, lt(r.x1 - r.x0, r.y1 - r.y0));
    }
    for (int i = 0; i < count; i++) {
      Projected t = queue_.at(firsts[i]);
      if (canvas_.overlay) unrolled<3>([&](int k) { break_ties(t.x[k], t.y[k]); });
      const Rectangles r = bounds_of(t);
      const Mask bounded = others[i] & is_bounded(r);
      const Mask big = bounded & lt(kBig, min(r.x1 - r.x0, r.y1 - r.y0));
      quads_.add(t, bounded & ~big);
      if (any(big)) draw_big(t, big, r);
      for (unsigned set = bits(others[i] & ~bounded); set;) {
        const int lane = pop(set);
        const uint32_t triangle = t.id[lane] - item_.id;
        draw_huge(triangle / kGroup, triangle % kGroup,
                  canvas_.clip(r.x0[lane], r.y0[lane], r.x1[lane], r.y1[lane]));
      }
    }
  }

  __attribute__((noinline)) void draw_big(Projected t, Mask big, const Rectangles& r) {
    swap_corners(t, 1, 2, lt(signed_area(t), 0));
    const Edges e = edges_of(t);
    Vec reversed_z = e.side[1] * e.reversed_z1 + e.side[2] * e.reversed_z2;
    reversed_z.z = e.reversed_z - reversed_z.x * t.x[0] - reversed_z.y * t.y[0];
    for (unsigned set = bits(big); set;) {
      const int i = pop(set);
      const auto linear = [&](const Vec& v) { return Linear{v.x[i], v.y[i], v.z[i]}; };
      const Rect rect = canvas_.clip(r.x0[i], r.y0[i], r.x1[i], r.y1[i]);
      if (rect.empty()) continue;
      const Linear sides[3] = {linear(e.side[0]), linear(e.side[1]), linear(e.side[2])};
      draw_polygon(canvas_, sides, linear(reversed_z), rect, t.id[i]);
    }
  }

  // One that reaches far beyond the tile, or behind the eye.
  __attribute__((noinline)) void draw_huge(int index, int lane, Rect rect) {
    if (rect.empty() || !canvas_.open.meets(rect)) return;
    V3<double> corners[3];
    for (int k = 0; k < 3; k++) {
      const auto& axes = mesh_.meshlets[index].corner[k && facing_ < 0 ? 3 - k : k];
      const Vec p = to_screen_.point(splat(Vec3{axes[0][lane], axes[1][lane], axes[2][lane]}));
      F x, y, reversed_z;
      place(p, snap_, x, y, reversed_z);
      if (canvas_.overlay) break_ties(x, y);
      // Its corners must be just where its smaller neighbours have them.
      const double w = orthographic ? 1 : p.z[0];
      const bool ahead = orthographic || w >= 0.5f * canvas_.projection.near;
      corners[k] = {ahead ? x[0] * w : p.x[0], ahead ? y[0] * w : p.y[0], p.z[0]};
    }
    draw_huge_triangle(canvas_, corners, !item_.geometry.two_sided, rect,
                       item_.id + index * kGroup + lane);
  }

  void draw_wires(int meshlet) {
    for (int index = meshlet * kGroup; index < (meshlet + 1) * kGroup; index++) {
      const Facet& facet = mesh_.facets[index];
      const Vec3 origin = item_.to_eye.point(facet.origin);
      const Vec3 a = item_.to_eye.vector(facet.edge1);
      const Vec3 b = item_.to_eye.vector(facet.edge2);
      const Vec3 view = canvas_.projection.orthographic ? Vec3{0, 0, 1} : origin;
      const Vec3 p[3] = {origin, origin + a, origin + b};
      if (!item_.geometry.two_sided && !(dot(cross(a, b), view) * facing_ > 0)) continue;
      for (int k = 0; k < 3; k++) {
        if (facet.normal[k] & kWireBit)
          draw_line(canvas_, p[k], p[(k + 1) % 3], margin_, item_.id + index);
      }
    }
  }

  Canvas& canvas_;
  const Item& item_;
  const Mesh& mesh_;
  const Rect rect_;
  const Affine to_screen_, boxes_to_screen_, eye_to_boxes_;
  const int facing_;
  const bool wireframe_;
  const bool cut_;  // by the near plane
  const float margin_, snap_;
  uint32_t waiting_[kMostWaiting + kAhead + N];
  int waits_ = 0, projected_ = 0;
  Queue<kMostQueued> queue_;
  Scanlines scanlines_;
  Quads quads_;
};

__attribute__((noinline)) void draw_mesh(Canvas& canvas, const Item& item, Rect rect) {
  if (canvas.projection.orthographic) return MeshDrawer<true>(canvas, item, rect).draw();
  MeshDrawer<false>(canvas, item, rect).draw();
}

}  // namespace
}  // namespace raster
