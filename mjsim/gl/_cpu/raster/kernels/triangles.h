// Draws a mesh. Boxes and normal cones cull whole packets; the rest are projected a lane each, and
// the few triangles that can hold a sample are queued by size, so that later stages run full.
#pragma once

#include "canvas.h"
#include "polygons.h"

namespace raster {
namespace {

// Local points to (x * w, y * w, depth) in pixels, where w is the depth or, if orthographic, 1.
INLINE Affine to_pixels(const Projection& projection, const Affine& to_view) {
  const float x = 1 / projection.sx, y = 1 / projection.sy;
  const Vec3 shift = {-projection.ox * x, -projection.oy * y, 0}, forward = {0, 0, 1};
  return (projection.orthographic ? Affine{{x, 0, 0}, {0, y, 0}, forward, shift}
                                  : Affine{{x, 0, 0}, {0, y, 0}, shift + forward, {}}) *
         to_view;
}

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

// Edges are measured from their midpoints, so two triangles get exactly opposite values on the
// edge that they share, and no sample falls between them.
template <class T>
struct Edges {
  T mid_x[3], mid_y[3], per_x[3], per_y[3], key, key1, key2;
};

INLINE Edges<F> edges_of(const Projected& t) {
  Edges<F> e;
  for (int k = 0; k < 3; k++) {
    const int a = (k + 1) % 3, b = (k + 2) % 3;
    e.mid_x[k] = (t.x[a] + t.x[b]) * 0.5f;
    e.mid_y[k] = (t.y[a] + t.y[b]) * 0.5f;
    e.per_x[k] = t.y[a] - t.y[b];
    e.per_y[k] = t.x[b] - t.x[a];
  }
  // The floor keeps the depth of a sliver, whose area is mostly rounding, near its corners'.
  const F per_area = inverse(max(e.per_x[1] * e.per_y[2] - e.per_y[1] * e.per_x[2], kLeastArea));
  e.key = t.key[0];
  e.key1 = (t.key[1] - t.key[0]) * per_area;
  e.key2 = (t.key[2] - t.key[0]) * per_area;
  return e;
}

// `get` turns a member of `e` into the lanes to use. `depth_offset` scales the key.
template <class Get>
INLINE Mask inside(const Edges<F>& e, Get get, F depth_offset, F x, F y, F& key) {
  F side[3];
  for (int k = 0; k < 3; k++)
    side[k] = (x - get(e.mid_x[k])) * get(e.per_x[k]) + (y - get(e.mid_y[k])) * get(e.per_y[k]);
  key = side[1] * get(e.key1) + side[2] * get(e.key2) + get(e.key) * depth_offset;
  return le(0, min(side[0], side[1], side[2]));
}

class MeshDrawer {
 public:
  MeshDrawer(Canvas& canvas, const Item& item, Rect rect)
      : canvas_(canvas),
        item_(item),
        mesh_(*item.geometry.mesh),
        rect_(rect),
        to_screen_(to_pixels(canvas.projection, item.to_eye)),
        facing_(item.to_eye.determinant() < 0 ? 1 : -1),
        wireframe_(canvas.frame.wireframe && canvas.pattern.zoom == 1 && item.material.lit),
        margin_(wireframe_ ? canvas.frame.line_width : 0),
        depth_offset_(1 + (item.duplicate && canvas.pattern.zoom == 1 ? kDuplicateOffset : 0) *
                              (1 - to_float((lanes() + 1) & 2))) {
    // Only the sides of the view that cut through the mesh are worth testing.
    const Affine& m = to_screen_;
    const Plane x = {{m.x.x, m.y.x, m.z.x}, m.origin.x};
    const Plane y = {{m.x.y, m.y.y, m.z.y}, m.origin.y};
    const Plane z = {{m.x.z, m.y.z, m.z.z}, m.origin.z};
    const Plane one = {{}, 1};
    const Plane w = canvas.projection.orthographic ? one : z;
    const auto add = [&](const Plane& a, float s, const Plane& b, float t) {
      const Plane p = {a.normal * s + b.normal * t, a.offset * s + b.offset * t};
      if (dot(p.normal, mesh_.center) - dot(abs(p.normal), mesh_.half) + p.offset < 0)
        sides_[side_count_++] = p;
    };
    add(x, 1, w, margin_);
    add(x, -1, w, canvas.width + margin_);
    add(y, 1, w, margin_);
    add(y, -1, w, canvas.height + margin_);
    add(z, 1, one, -canvas.projection.near);
    add(z, -1, one, canvas.projection.far);
  }

  void draw() {
    for (int section = 0; section < mesh_.sections.size(); section++) {
      int packets[kPacket * kPacket], size = 0;
      for (unsigned groups = visible<false>(mesh_.sections[section]); groups;) {
        const int group = section * kPacket + pop(groups);
        for (unsigned set = visible<true>(mesh_.groups[group]); set;)
          packets[size++] = group * kPacket + pop(set);
      }
      for (int i = 0; i < size; i++) {
        if (wireframe_) {
          draw_wires(packets[i]);
          continue;
        }
        // A large mesh does not stay in the cache from frame to frame.
        for (const auto& corner : mesh_.packets[packets[min(i + kAhead, size - 1)]].corner) {
          for (const float* axis : corner) __builtin_prefetch(axis);
        }
        for (int lane = 0; lane < kPacket; lane += N) project(packets[i], lane);
      }
    }
    if (tiny_.size) draw_tiny();
    if (small_.size) draw_small();
  }

 private:
  struct Plane {
    Vec3 normal;
    float offset;
  };

  // Triangles wider and higher than this many pixels are drawn by blocks.
  static constexpr float kBig = 10;
  static constexpr int kVisits = 256, kAhead = 4;

  template <bool cones>
  INLINE unsigned visible(const Group& group) const {
    unsigned found = 0;
    for (int lane = 0; lane < kPacket; lane += N) {
      const Vec center = load(group.center, lane);
      const Vec half = load(group.half, lane);
      Mask keep = le(0, half.x);
      for (int i = 0; i < side_count_; i++) {
        keep = keep & le(-sides_[i].offset,
                         dot(center, sides_[i].normal) + dot(half, abs(sides_[i].normal)));
      }
      if (cones && !item_.geometry.two_sided) {
        const bool parallel = canvas_.projection.orthographic;
        const Vec view = parallel ? splat(item_.to_local.z) : center - item_.to_local.origin;
        const F slack = parallel ? F{} : rough_root(dot(half, half));
        keep = keep & le(dot(view, load(group.axis, lane)),
                         load(group.sine + lane) * rough_root(dot(view, view)) + slack);
      }
      found |= bits(keep) << lane;
    }
    return found;
  }

  INLINE void project(int index, int lane) {
    const Packet& packet = mesh_.packets[index];
    const Projection& projection = canvas_.projection;
    Vec p[3];
    Projected t;
    for (int k = 0; k < 3; k++) {
      p[k] = to_screen_.point(load(packet.corner[k && facing_ < 0 ? 3 - k : k], lane));
      const F w = projection.orthographic ? splat(1.0f) : inverse(p[k].z);
      t.x[k] = p[k].x * w;
      t.y[k] = p[k].y * w;
      t.key[k] = projection.orthographic ? -p[k].z : w;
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

    // Samples lie on the odd eighths of a pixel, or on quarters.
    const F x0 = min(t.x[0], t.x[1], t.x[2]);
    const F x1 = max(t.x[0], t.x[1], t.x[2]);
    const F y0 = min(t.y[0], t.y[1], t.y[2]);
    const F y1 = max(t.y[0], t.y[1], t.y[2]);
    const F phase = splat(canvas_.pattern.x[0] * 4);
    keep =
        keep & le(ceil(x0 * 4 - phase), x1 * 4 - phase) & le(ceil(y0 * 4 - phase), y1 * 4 - phase);
    const U ids = lanes() + (item_.id + index * kPacket + lane);
    Mask big = keep & lt(kBig, min(x1 - x0, y1 - y0));
    if (side_count_) {
      const Mask crosses = lt(min(p[0].z, p[1].z, p[2].z), 0.5f * projection.near);
      keep =
          keep & ~crosses & lt(x0, canvas_.width) & lt(y0, canvas_.height) & le(0, x1) & le(0, y1);
      big = keep & (big | lt(4 * kTileSide, max(x1 - x0, y1 - y0)));
      for (unsigned set = bits(crosses & le(projection.near, max(p[0].z, p[1].z, p[2].z))); set;)
        draw_big(p, pop(set), ids, rect_);
    }
    for (unsigned set = bits(big); set;) {
      const int i = pop(set);
      draw_big(p, i, ids, canvas_.clip(x0[i], y0[i], x1[i], y1[i]));
    }

    const Mask tiny = keep & lt(max(x1 - x0, y1 - y0), canvas_.overlay ? 0.0f : 1.0f);
    const Mask small = keep & ~(tiny | big);
    if (any(tiny)) tiny_.add(tiny, t, ids);
    if (any(small)) small_.add(small, t, ids);
    if (tiny_.size >= N) draw_tiny();
    if (small_.size >= N) draw_small();
  }

  __attribute__((noinline)) void draw_big(const Vec (&p)[3], int i, U ids, Rect rect) {
    const auto corner = [&](int k) { return Vec3{p[k].x[i], p[k].y[i], p[k].z[i]}; };
    if (!rect.empty())
      draw_big_triangle(canvas_, {corner(0), corner(1), corner(2)}, !item_.geometry.two_sided, rect,
                        ids[i]);
  }

  // A triangle under a pixel in size has one candidate for each of the four samples.
  __attribute__((noinline)) void draw_tiny() {
    Projected t;
    U ids;
    const Mask present = tiny_.take(t, ids);
    const Edges<F> edges = edges_of(t);
    const F x0 = min(t.x[0], t.x[1], t.x[2]);
    const F y0 = min(t.y[0], t.y[1], t.y[2]);
    const F x1 = max(t.x[0], t.x[1], t.x[2]);
    const F y1 = max(t.y[0], t.y[1], t.y[2]);
    uint32_t places[5 * N], owners[5 * N];
    float keys[5 * N];
    int hits = 0;
    for (int k = 0; k < 4; k++) {
      const float dx = canvas_.pattern.x[k], dy = canvas_.pattern.y[k];
      const F column = ceil(x0 - dx);
      const F row = ceil(y0 - dy);
      const F x = column + dx;
      const F y = row + dy;
      const U px = U(truncate(column)), py = U(truncate(row));
      F key;
      Mask hit = inside(
                     edges, [](F v) { return v; }, splat(depth_offset_[k]), x, y, key) &
                 present & le(x, x1) & le(y, y1);
      hit = canvas_.admit(hit, x, y, key) & lt(px, splat(uint32_t(canvas_.width))) &
            lt(py, splat(uint32_t(canvas_.height)));
      const U place = sample_address(px, py) | k;
      store(places + hits, compress(hit, place));
      store(owners + hits, compress(hit, ids));
      store(keys + hits, compress(hit, key));
      hits += count(hit);
    }
    for (int i = 0; i < hits; i++) {
      Samples& samples = canvas_.touch(address_block(places[i]));
      const int at = address_in_block(places[i]);
      const uint32_t nearer = -uint32_t{keys[i] >= samples.key[at]};
      samples.id[at] ^= (samples.id[at] ^ owners[i]) & nearer;
      samples.key[at] = max(keys[i], samples.key[at]);
    }
  }

  __attribute__((noinline)) void draw_small() {
    Projected t;
    U ids;
    Mask left = small_.take(t, ids);
    const Edges<F> edges = edges_of(t);
    const auto quad = [](F v, int size) { return U(truncate(clamp(v, 0, size - 1))) >> 1; };
    const U x0 = quad(min(t.x[0], t.x[1], t.x[2]) + 0.125f, canvas_.width);
    const U x1 = quad(max(t.x[0], t.x[1], t.x[2]) - 0.125f, canvas_.width);
    const U y0 = quad(min(t.y[0], t.y[1], t.y[2]) + 0.125f, canvas_.height);
    const U y1 = quad(max(t.y[0], t.y[1], t.y[2]) - 0.125f, canvas_.height);

    // Each edge's greatest value at the samples of a quad, as a function of the quad.
    F most[3];
    for (int k = 0; k < 3; k++) {
      most[k] = kQuadReach * (abs(edges.per_x[k]) + abs(edges.per_y[k])) +
                (1 - edges.mid_x[k]) * edges.per_x[k] + (1 - edges.mid_y[k]) * edges.per_y[k];
    }

    // All the lanes walk their boxes at once and list the quads to draw, so that drawing is one
    // loop.
    U qx = x0, qy = y0;
    while (any(left)) {
      uint32_t visits[kVisits + N];
      int size = 0;
      do {
        const F x = to_float(2 * qx), y = to_float(2 * qy);
        const auto side = [&](int k) {
          return x * edges.per_x[k] + (y * edges.per_y[k] + most[k]);
        };
        const Mask meets = left & le(0, min(side(0), side(1), side(2)));
        store(visits + size, compress(meets, qy << 16 | qx << 8 | lanes()));
        size += count(meets);
        const Mask on = lt(qx, x1);
        left = left & (on | lt(qy, y1));
        qx = select(on, qx + 1, x0);
        qy = select(on, qy, qy + 1);
      } while (any(left) && size <= kVisits);

      for (int v = 0; v < size; v++) {
        const int i = visits[v] & 255;
        canvas_.draw_quad<false>(
            visits[v] >> 8 & 255, visits[v] >> 16, ids[i], [&](F x, F y, F& key) {
              return inside(edges, [i](const F& v) { return v[i]; }, depth_offset_, x, y, key);
            });
      }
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
  const float margin_;
  const F depth_offset_;  // puts a duplicate in front at two of a pixel's samples, and behind at
                          // the others
  Plane sides_[6];
  int side_count_ = 0;
  Queue tiny_, small_;
};

}  // namespace
}  // namespace raster
