// Draws a mesh. Its tree is walked from the front, and a node is skipped if it faces away or if no
// sample in its box is far enough. The packets that remain are projected a triangle to a lane, and
// the few triangles that can hold a sample are queued by size, so that later stages run full.
#pragma once

#include "boxes.h"
#include "canvas.h"
#include "polygons.h"

namespace raster {
namespace {

constexpr float kQuadReach = 0.88f;  // samples lie within 7/8 of a pixel of their quad's centre
constexpr float kDuplicateOffset = 4e-6f;  // of the depth: more than rounding moves a mesh
constexpr float kLeastArea = 2e-4f;        // twice, in square pixels: what rounding adds in a tile

// Anticlockwise triangles on the screen.
struct Projected {
  F x[3], y[3], key[3];
};

struct Queue {
  alignas(64) float x[3][2 * N], y[3][2 * N], key[3][2 * N];
  alignas(64) uint32_t id[2 * N];
  int size = 0;

  INLINE void add(Mask keep, const Projected& t, U ids) {
    for (int k = 0; k < 3; k++) {
      store(x[k] + size, compress(keep, t.x[k]));
      store(y[k] + size, compress(keep, t.y[k]));
      store(key[k] + size, compress(keep, t.key[k]));
    }
    store(id + size, compress(keep, ids));
    size += count(keep);
  }

  // Removes up to N, and returns the lanes that hold one.
  INLINE Mask take(Projected& t, U& ids) {
    const int taken = min(size, N);
    size -= taken;
    for (int k = 0; k < 3; k++) {
      t.x[k] = load(x[k] + size);
      t.y[k] = load(y[k] + size);
      t.key[k] = load(key[k] + size);
    }
    ids = load(id + size);
    return first_lanes(taken);
  }
};

// Edges are functions of the pixel that are positive inside. Two triangles get exactly opposite
// values on the edge that they share, so no sample falls between them.
struct Edges {
  Vec side[3];
  F key, key1, key2;  // at corner 0, and for each unit of the other two sides
  F nearest;
};

INLINE Edges edges_of(const Projected& t) {
  Edges e;
  for (int k = 0; k < 3; k++) {
    const int a = (k + 1) % 3, b = (k + 2) % 3;
    const F per_x = t.y[a] - t.y[b], per_y = t.x[b] - t.x[a];
    e.side[k] = {per_x, per_y,
                 -0.5f * multiply_add(t.x[a] + t.x[b], per_x, (t.y[a] + t.y[b]) * per_y)};
  }
  // The floor keeps the depth of a sliver, whose area is mostly rounding, near its corners'.
  const F per_area =
      inverse(max(e.side[1].x * e.side[2].y - e.side[1].y * e.side[2].x, kLeastArea));
  e.key = t.key[0];
  e.key1 = (t.key[1] - t.key[0]) * per_area;
  e.key2 = (t.key[2] - t.key[0]) * per_area;
  e.nearest = max(t.key[0], t.key[1], t.key[2]);
  return e;
}

// `get` turns a member of `e` into the lanes to use. `depth_offset` scales the key.
template <class Get>
INLINE Mask inside(const Edges& e, Get get, F depth_offset, F x, F y, F& key) {
  F side[3];
  for (int k = 0; k < 3; k++) {
    side[k] =
        multiply_add(x, get(e.side[k].x), multiply_add(y, get(e.side[k].y), get(e.side[k].z)));
  }
  key = multiply_add(side[1], get(e.key1), multiply_add(side[2], get(e.key2), get(e.key)));
  key = min(key, get(e.nearest)) * depth_offset;
  return le(0, min(side[0], side[1], side[2]));
}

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
        depth_offset_(1 + (item.duplicate && canvas.pattern.zoom == 1 ? kDuplicateOffset : 0) *
                              (1 - to_float((lanes() + 1) & 2))) {}

  INLINE void draw() {
    walk(mesh_.nodes[0]);
    while (taken_ < queued_) project(waiting_[taken_++ % kWaiting]);
    if (tiny_.size) draw_tiny();
    if (small_.size) draw_small();
  }

 private:
  // Triangles wider and higher than this many pixels are drawn by blocks.
  static constexpr float kBig = 10;
  static constexpr float kBoxRounding = 0.004f;  // in pixels
  static constexpr int kVisits = 256;
  static constexpr unsigned kWaiting = 4;  // packets on their way from memory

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
      while (set) {
        const int child = pop(set);
        if (!shows(child)) continue;
        prefetch(mesh_.packets[node.first + child]);
        if (queued_ - taken_ == kWaiting) project(waiting_[taken_++ % kWaiting]);
        waiting_[queued_++ % kWaiting] = node.first + child;
      }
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

  __attribute__((noinline)) void project(int index) {
    if (wireframe_) return draw_wires(index);
    for (int lane = 0; lane < kPacket; lane += N) project(index, lane);
  }

  INLINE void project(int index, int lane) {
    const Packet& packet = mesh_.packets[index];
    Vec p[3];
    Projected t;
    for (int k = 0; k < 3; k++) {
      p[k] = to_screen_.point(load(packet.corner[k && facing_ < 0 ? 3 - k : k], lane));
      const F w = orthographic ? splat(1.0f) : inverse(p[k].z);
      t.x[k] = p[k].x * w;
      t.y[k] = p[k].y * w;
      t.key[k] = orthographic ? -p[k].z : w;
    }
    // Comparing the products, unlike a fused difference, finds no area where two corners meet.
    const F plus = (t.x[1] - t.x[0]) * (t.y[2] - t.y[0]);
    const F minus = (t.x[2] - t.x[0]) * (t.y[1] - t.y[0]);
    Mask keep = lt(minus, plus);
    if (item_.geometry.two_sided) {
      const Mask back = lt(plus, minus);
      const auto turn = [&](F* v) {
        const F second = v[1];
        v[1] = select(back, v[2], second);
        v[2] = select(back, second, v[2]);
      };
      turn(t.x);
      turn(t.y);
      turn(t.key);
      keep = keep | back;
    }

    const F x0 = min(t.x[0], t.x[1], t.x[2]), x1 = max(t.x[0], t.x[1], t.x[2]);
    const F y0 = min(t.y[0], t.y[1], t.y[2]), y1 = max(t.y[0], t.y[1], t.y[2]);
    keep = keep & holds_sample(canvas_.pattern, x0, y0, x1, y1) & lt(x0, canvas_.width) &
           lt(y0, canvas_.height) & le(0, x1) & le(0, y1);
    const U ids = lanes() + (item_.id + index * kPacket + lane);
    if (cut_) {
      const float near = canvas_.projection.near;
      const Mask crosses = lt(min(p[0].z, p[1].z, p[2].z), 0.5f * near);
      keep = keep & ~crosses;
      for (unsigned set = bits(crosses & le(near, max(p[0].z, p[1].z, p[2].z))); set;) {
        draw_big(index, lane + pop(set), rect_);
      }
    }
    if (!any(keep)) return;

    const F longer = max(x1 - x0, y1 - y0);
    const Mask big = keep & (lt(kBig, min(x1 - x0, y1 - y0)) | lt(4 * kTileSide, longer));
    const Mask tiny = keep & lt(longer, canvas_.overlay ? 0.0f : 1.0f);
    const Mask small = keep & ~(tiny | big);
    if (any(tiny)) tiny_.add(tiny, t, ids);
    if (any(small)) small_.add(small, t, ids);
    for (unsigned set = bits(big); set;) {
      const int i = pop(set);
      draw_big(index, lane + i, canvas_.clip(x0[i], y0[i], x1[i], y1[i]));
    }
    if (tiny_.size >= N) draw_tiny();
    if (small_.size >= N) draw_small();
  }

  __attribute__((noinline)) void draw_big(int index, int lane, Rect rect) {
    if (rect.empty() || !canvas_.open.meets(rect)) return;
    const auto corner = [&](int k) {
      const auto& axes = mesh_.packets[index].corner[k && facing_ < 0 ? 3 - k : k];
      return to_screen_.point(Vec3{axes[0][lane], axes[1][lane], axes[2][lane]});
    };
    draw_big_triangle(canvas_, {corner(0), corner(1), corner(2)}, !item_.geometry.two_sided, rect,
                      item_.id + index * kPacket + lane);
  }

  // A triangle under a pixel in size has one candidate for each of the four samples.
  __attribute__((noinline)) void draw_tiny() {
    Projected t;
    U ids;
    const Mask present = tiny_.take(t, ids);
    const Edges edges = edges_of(t);
    const F x0 = min(t.x[0], t.x[1], t.x[2]), y0 = min(t.y[0], t.y[1], t.y[2]);
    const F x1 = max(t.x[0], t.x[1], t.x[2]), y1 = max(t.y[0], t.y[1], t.y[2]);
    uint32_t places[5 * N], owners[5 * N];
    float keys[5 * N];
    int hits = 0;
    for (int k = 0; k < 4; k++) {
      const float dx = canvas_.pattern.x[k], dy = canvas_.pattern.y[k];
      const F column = ceil(x0 - dx), row = ceil(y0 - dy);
      const F x = column + dx, y = row + dy;
      const U px = U(truncate(column)), py = U(truncate(row));
      F key;
      Mask hit = inside(
                     edges, [](F v) { return v; }, splat(depth_offset_[k]), x, y, key) &
                 present & le(x, x1) & le(y, y1);
      hit = canvas_.admit(hit, x, y, key) & lt(px, splat(uint32_t(canvas_.width))) &
            lt(py, splat(uint32_t(canvas_.height)));
      store(places + hits, compress(hit, sample_address(px, py) | k));
      store(owners + hits, compress(hit, ids));
      store(keys + hits, compress(hit, key));
      hits += count(hit);
    }
    for (int i = 0; i < hits; i++) {
      Samples& samples = canvas_.touch(address_block(places[i]));
      float& key = samples.key[address_in_block(places[i])];
      uint32_t& id = samples.id[address_in_block(places[i])];
      const uint32_t nearer = -uint32_t((keys[i] > key) | ((keys[i] >= key) & (owners[i] > id)));
      id ^= (id ^ owners[i]) & nearer;
      key = max(keys[i], key);
    }
  }

  __attribute__((noinline)) void draw_small() {
    Projected t;
    U ids;
    Mask left = small_.take(t, ids);
    const Edges edges = edges_of(t);
    // Samples lie at least an eighth of a pixel from the sides of their quad.
    const auto quad = [](F v, int size) { return U(truncate(clamp(v, 0, size - 1))) >> 1; };
    const U x0 = quad(min(t.x[0], t.x[1], t.x[2]) + 0.125f, canvas_.width);
    const U x1 = quad(max(t.x[0], t.x[1], t.x[2]) - 0.125f, canvas_.width);
    const U y0 = quad(min(t.y[0], t.y[1], t.y[2]) + 0.125f, canvas_.height);
    const U y1 = quad(max(t.y[0], t.y[1], t.y[2]) - 0.125f, canvas_.height);

    // Each edge's greatest value at the samples of a quad, as a function of the quad.
    Vec most[3];
    for (int k = 0; k < 3; k++) {
      const Vec& e = edges.side[k];
      most[k] = {2 * e.x, 2 * e.y, kQuadReach * (abs(e.x) + abs(e.y)) + (e.x + e.y + e.z)};
    }

    // All the lanes walk their boxes at once and list the quads to draw, so that drawing is one
    // loop. A visit is the address of the quad, with the triangle's lane in its four low bits.
    U qx = x0, qy = y0;
    while (any(left)) {
      uint32_t visits[kVisits + N];
      int size = 0;
      do {
        const F x = to_float(qx), y = to_float(qy);
        const auto side = [&](int k) { return x * most[k].x + (y * most[k].y + most[k].z); };
        const Mask meets = left & le(0, min(side(0), side(1), side(2)));
        store(visits + size, compress(meets, quad_address(qx, qy) | lanes()));
        size += count(meets);
        const Mask on = lt(qx, x1);
        left = left & (on | lt(qy, y1));
        qx = select(on, qx + 1, x0);
        qy = select(on, qy, qy + 1);
      } while (any(left) && size <= kVisits);

      if (canvas_.overlay || canvas_.restricted || cut_) {
        draw_visits<true>(edges, ids, visits, size);
      } else {
        draw_visits<false>(edges, ids, visits, size);
      }
    }
  }

  // Unless it is `careful`, nothing is clipped and the canvas is no overlay.
  template <bool careful>
  INLINE void draw_visits(const Edges& edges, const U& ids, const uint32_t* visits, int size) {
    Canvas& canvas = canvas_;
    const F depth_offset = depth_offset_;
    for (int v = 0; v < size; v++) {
      const uint32_t lane = visits[v] & 15, block = address_block(visits[v]),
                     first = visits[v] & 48;
      Samples& samples = canvas.touch(block);
      const F left = splat(kBlockCenters[block % kAcross]),
              low = splat(kBlockCenters[block / kAcross]);
      unsigned shown = 0;
#pragma GCC unroll 4
      for (int i = 0; i < 16; i += N) {
        const F x = load(canvas.block_x + first + i) + left,
                y = load(canvas.block_y + first + i) + low;
        F key;
        Mask covered = inside(
            edges, [lane](const F& row) { return splat(row[lane]); }, depth_offset, x, y, key);
        if (careful) covered = canvas.admit(covered, x, y, key);
        if (careful && canvas.overlay) {
          shown |= bits(canvas.put<false>(samples, first + i, covered, key, U{}, false)) << i;
        } else {
          canvas.put<true>(samples, first + i, covered, key, splat(ids[lane]), true);
        }
      }
      if (careful && canvas.overlay) canvas.list_shown(block, first / 16, shown, ids[lane]);
    }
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
  const float margin_;
  const F depth_offset_;  // puts a duplicate in front at two of a pixel's samples, and behind at
                          // the others
  int waiting_[kWaiting];
  unsigned queued_ = 0, taken_ = 0;
  Queue tiny_, small_;
};

__attribute__((noinline)) void draw_mesh(Canvas& canvas, const Item& item, Rect rect) {
  if (canvas.projection.orthographic) return MeshDrawer<true>(canvas, item, rect).draw();
  MeshDrawer<false>(canvas, item, rect).draw();
}

}  // namespace
}  // namespace raster
