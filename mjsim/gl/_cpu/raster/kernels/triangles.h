// Draws a mesh. Its tree is walked from the front, and a node is skipped if it faces away or if no
// sample in its box is far enough. The packets that remain are projected a triangle to a lane, and
// the few triangles that can hold a sample are queued, so that later stages run full.
#pragma once

#include "boxes.h"
#include "quads.h"
#include "scanlines.h"

namespace raster {
namespace {

// The rectangles that have one of a pattern's samples in them, or else one outside the tile.
INLINE Mask holds_sample(const Pattern& pattern, F x0, F y0, F x1, F y1) {
  const F wide = x1 - x0, high = y1 - y0;
  Mask found = {};
  for (int k = 0; k < 4; k++) {
    found = found | (le(fraction(pattern.x[k] - x0), wide) & le(fraction(pattern.y[k] - y0), high));
  }
  return found;
}

template <bool orthographic>
class MeshDrawer {
 public:
  INLINE MeshDrawer(Canvas& canvas, const Item& item, Rect rect)
      : canvas_(canvas),
        item_(item),
        mesh_(*item.geometry.mesh),
        rect_(rect),
        to_screen_(canvas.projection.to_pixels(item.to_eye)),
        facing_(item.to_eye.determinant() < 0 ? 1 : -1),
        wireframe_(canvas.frame.wireframe && canvas.pattern.zoom == 1 && item.material.lit),
        cut_(item.bounds.z0 < 1.01f * canvas.projection.near),
        margin_(wireframe_ ? canvas.frame.line_width : kBoxRounding),
        snap_(canvas.pattern.zoom == 1 ? kSubpixelSnap : 0),
        scanlines_(canvas, depth_offset(), cut_ || canvas.restricted),
        quads_(canvas, depth_offset(), cut_ || canvas.restricted) {}

  INLINE void draw() {
    walk(mesh_.nodes[0]);
    draw_packets(0);
    if (projected_) distribute();
    scanlines_.flush();
    quads_.flush();
  }

 private:
  // Triangles wider and higher than this many pixels are drawn by blocks.
  static constexpr float kBig = 24;
  // Those whose doubled area is under kThin * (width + height) + kFew are drawn by rows.
  static constexpr float kThin = 0.75f, kFew = 8;
  static constexpr float kBoxRounding = 0.006f;  // in pixels
  // Its last bit is 1/256, the share of a pixel that Mesa and GPUs round corners to.
  static constexpr float kSubpixelSnap = 3 << 14;
  static constexpr int kAhead = 4;  // packets on their way from memory
  static constexpr int kRun = 16;   // packets that are worth a turn of the later stages

  // Puts a duplicate in front at two of a pixel's samples, and behind at the others.
  INLINE F depth_offset() const {
    return 1 + (item_.duplicate && canvas_.pattern.zoom == 1 ? kDuplicateOffset : 0) *
                   (1 - to_float((lanes() + 1) & 2));
  }

  // For boxes that reach behind the eye: whether they lie outside a side of the view.
  INLINE Mask outside(const Node& node, int lane) const {
    const Affine& m = to_screen_;
    const Vec center = m.point(load(node.center, lane)), half = load(node.half, lane);
    const Vec3 x = {m.x.x, m.y.x, m.z.x}, y = {m.x.y, m.y.y, m.z.y}, w = {m.x.z, m.y.z, m.z.z};
    const auto beyond = [&](F at, Vec3 per, float edge) {
      return lt(dot(half, abs(per - w * edge)), at - center.z * edge);
    };
    return beyond(-center.x, -x, margin_) | beyond(center.x, x, canvas_.width + margin_) |
           beyond(-center.y, -y, margin_) | beyond(center.y, y, canvas_.height + margin_);
  }

  void walk(const Node& node) {
    prefetch(node);
    alignas(64) float x0[kPacket], y0[kPacket], x1[kPacket], y1[kPacket], keys[kPacket];
    const float near = canvas_.projection.near;
    unsigned set =
        node.children & bits_of_packet([&](int lane) {
          Rectangles r = project_boxes(node, lane, to_screen_, orthographic);
          r = {r.x0 - margin_, r.y0 - margin_, r.x1 + margin_, r.y1 + margin_, r.z0, r.z1};
          Mask keep = le(0, r.x1) & le(0, r.y1) & lt(r.x0, canvas_.width) &
                      lt(r.y0, canvas_.height) & le(near, r.z1);
          if (!item_.geometry.two_sided)
            keep = keep & may_face(node, lane, item_.to_local, orthographic, 1);
          if (cut_ && !orthographic) keep = keep & ~outside(node, lane);
          const F z = max(r.z0, near) * (1 - 4 * kDuplicateOffset);
          store(keys + lane, orthographic ? -z : inverse(z));
          store(x0 + lane, r.x0);
          store(y0 + lane, r.y0);
          store(x1 + lane, r.x1);
          store(y1 + lane, r.y1);
          return keep & holds_sample(canvas_.pattern, max(r.x0, -1), max(r.y0, -1), r.x1, r.y1);
        });
    const auto shows = [&](int i) { return canvas_.may_show(x0[i], y0[i], x1[i], y1[i], keys[i]); };

    if (node.leaf) {
      for (int lane = 0; lane < kPacket; lane += N) {
        const Mask keep = mask_of(set >> lane);
        store(waiting_ + waits_, compress(keep, lanes() + (node.first + lane)));
        waits_ += count(keep);
      }
      if (waits_ >= kRun + kAhead) draw_packets(kAhead);
      return;
    }
    for (unsigned left = set; left;) prefetch(mesh_.nodes[node.first + pop(left)].center);
    while (set) {
      F nearest = splat(-kInfinity);
      for (int lane = 0; lane < kPacket; lane += N) {
        nearest = select(mask_of(set >> lane), max(nearest, load(keys + lane)), nearest);
      }
      const float key = greatest(nearest);
      const int child = __builtin_ctz(
          set & bits_of_packet([&](int lane) { return ~lt(load(keys + lane), key); }));
      set ^= 1u << child;
      if (shows(child)) walk(mesh_.nodes[node.first + child]);
    }
  }

  // All but the last `left` of those that wait, which are only fetched.
  __attribute__((noinline)) void draw_packets(int left) {
    const int end = waits_ - left;
    for (int i = fetched_; i < min(kAhead, waits_); i++) prefetch(mesh_.packets[waiting_[i]]);
    int size = projected_;
    for (int i = 0; i < end; i++) {
      prefetch(mesh_.packets[waiting_[min(i + kAhead, waits_ - 1)]]);
      if (wireframe_) {
        draw_wires(waiting_[i]);
        continue;
      }
      for (int lane = 0; lane < kPacket; lane += N) size = project(waiting_[i], lane, size);
    }
    for (int i = 0; i < kAhead; i++) waiting_[i] = waiting_[end + i];
    waits_ = fetched_ = left;
    for (projected_ = size; projected_ >= N;) distribute();
  }

  // Adding and subtracting `snap_` rounds to its last bit.
  INLINE void place(const Vec& p, F& x, F& y, F& key) const {
    const F w = orthographic ? splat(1.0f) : inverse(p.z);
    x = multiply_add(p.x, w, splat(snap_)) - snap_;
    y = multiply_add(p.y, w, splat(snap_)) - snap_;
    key = orthographic ? -p.z : w;
  }

  // Queues the triangles that can hold a sample, and returns the queue's size.
  INLINE int project(int index, int lane, int size) {
    const Packet& packet = mesh_.packets[index];
    F depths[3];
    Projected t;
    unrolled<3>([&](int k) {
      const Vec p = to_screen_.point(load(packet.corner[k && facing_ < 0 ? 3 - k : k], lane));
      place(p, t.x[k], t.y[k], t.key[k]);
      depths[k] = p.z;
    });
    // Comparing the products, unlike a fused difference, finds no area where two corners meet.
    const F plus = (t.x[1] - t.x[0]) * (t.y[2] - t.y[0]);
    const F minus = (t.x[2] - t.x[0]) * (t.y[1] - t.y[0]);
    Mask keep = lt(minus, plus);
    if (item_.geometry.two_sided) keep = keep | lt(plus, minus);

    const F x0 = min(t.x[0], t.x[1], t.x[2]), x1 = max(t.x[0], t.x[1], t.x[2]);
    const F y0 = min(t.y[0], t.y[1], t.y[2]), y1 = max(t.y[0], t.y[1], t.y[2]);
    keep = keep & holds_sample(canvas_.pattern, x0, y0, x1, y1) & lt(x0, canvas_.width) &
           lt(y0, canvas_.height) & le(0, x1) & le(0, y1);
    t.id = lanes() + (item_.id + index * kPacket + lane);
    if (cut_) {
      const float near = canvas_.projection.near;
      const Mask crosses = lt(min(depths[0], depths[1], depths[2]), 0.5f * near);
      keep = keep & ~crosses;
      for (unsigned set = bits(crosses & le(near, max(depths[0], depths[1], depths[2]))); set;) {
        draw_huge(index, lane + pop(set), rect_);
      }
    }
    return queue_.add(size, keep, t);
  }

  // Hands a vector of triangles to the ways of drawing that suit their sizes.
  __attribute__((noinline)) void distribute() {
    Projected t;
    Mask present;
    projected_ = queue_.take(projected_, t, present);
    const F x0 = min(t.x[0], t.x[1], t.x[2]), x1 = max(t.x[0], t.x[1], t.x[2]);
    const F y0 = min(t.y[0], t.y[1], t.y[2]), y1 = max(t.y[0], t.y[1], t.y[2]);
    const F wide = x1 - x0, high = y1 - y0;
    const Mask bounded = le(max(wide, high), 4 * kTileSide);
    const Mask thin = lt(abs(signed_area(t)), (wide + high) * kThin + kFew);
    const Mask scanned = canvas_.overlay ? Mask{} : present & bounded & thin;
    const Mask rest = present & ~scanned;
    if (any(rest)) {
      const Mask big = rest & bounded & lt(kBig, min(wide, high));
      quads_.add(t, rest & bounded & ~big);
      if (any(big)) draw_big(t, big, {x0, y0, x1, y1, F{}, F{}});
      for (unsigned set = bits(rest & ~bounded); set;) {
        const int i = pop(set);
        const uint32_t triangle = t.id[i] - item_.id;
        draw_huge(triangle / kPacket, triangle % kPacket, canvas_.clip(x0[i], y0[i], x1[i], y1[i]));
      }
    }
    scanlines_.add(t, scanned);
  }

  __attribute__((noinline)) void draw_big(Projected t, Mask big, const Rectangles& r) {
    swap_corners(t, 1, 2, lt(signed_area(t), 0));
    const Edges e = edges_of(t);
    Vec key = e.side[1] * e.key1 + e.side[2] * e.key2;
    key.z = e.key - key.x * t.x[0] - key.y * t.y[0];
    for (unsigned set = bits(big); set;) {
      const int i = pop(set);
      const auto linear = [&](const Vec& v) { return Linear{v.x[i], v.y[i], v.z[i]}; };
      const Rect rect = canvas_.clip(r.x0[i], r.y0[i], r.x1[i], r.y1[i]);
      if (rect.empty()) continue;
      const Linear sides[3] = {linear(e.side[0]), linear(e.side[1]), linear(e.side[2])};
      draw_polygon(canvas_, sides, linear(key), rect, t.id[i]);
    }
  }

  // One that reaches far beyond the tile, or behind the eye.
  __attribute__((noinline)) void draw_huge(int index, int lane, Rect rect) {
    if (rect.empty() || !canvas_.open.meets(rect)) return;
    V3<double> corners[3];
    for (int k = 0; k < 3; k++) {
      const auto& axes = mesh_.packets[index].corner[k && facing_ < 0 ? 3 - k : k];
      const Vec p = to_screen_.point(splat(Vec3{axes[0][lane], axes[1][lane], axes[2][lane]}));
      F x, y, key;
      place(p, x, y, key);
      // Its corners must be just where its smaller neighbours have them.
      const double w = orthographic ? 1 : p.z[0];
      const bool ahead = orthographic || w >= 0.5f * canvas_.projection.near;
      corners[k] = {ahead ? x[0] * w : p.x[0], ahead ? y[0] * w : p.y[0], p.z[0]};
    }
    draw_huge_triangle(canvas_, corners, !item_.geometry.two_sided, rect,
                       item_.id + index * kPacket + lane);
  }

  void draw_wires(int packet) {
    for (int index = packet * kPacket; index < (packet + 1) * kPacket; index++) {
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
  const Affine to_screen_;
  const int facing_;
  const bool wireframe_;
  const bool cut_;  // by the near plane
  const float margin_, snap_;
  uint32_t waiting_[kRun + 2 * kAhead + kPacket + N];
  int waits_ = 0, fetched_ = 0, projected_ = 0;
  Queue<(kRun + kAhead + kPacket) * kPacket + N> queue_;
  Scanlines scanlines_;
  Quads quads_;
};

__attribute__((noinline)) void draw_mesh(Canvas& canvas, const Item& item, Rect rect) {
  if (canvas.projection.orthographic) return MeshDrawer<true>(canvas, item, rect).draw();
  MeshDrawer<false>(canvas, item, rect).draw();
}

}  // namespace
}  // namespace raster
