// Shadows of meshes. All of a tile's probes go down each mesh's tree together, in the light's view,
// so the work follows the visible points and not the size of MuJoCo's shadow map.
//
// Probes start in bundles of 16 neighbours, each tested as one box. Where the nodes get smaller
// than a bundle, it falls apart into single probes. Either way a probe meets a triangle in the same
// arithmetic, so its answer never depends on its companions.
#pragma once

#include "boxes.h"
#include "shadows.h"

namespace raster {
namespace {

constexpr float kOffsetDepthBias = 1e-6f;  // kDepthBias, where casters have an offset as well
constexpr float kSettled = kInfinity;  // the key of a probe that is in shadow, or was not asked for

INLINE void clear(Probes& probes) {
  probes.x.clear();
  probes.y.clear();
  probes.key.clear();
  probes.color.clear();
  probes.targets.clear();
}

// In a list, a bundle is its index under the top bits of a float: the length of its longer side.
//
//     bit  31        16 15     0
//         |    size    | index  |
constexpr uint32_t kBundleIndex = 0xffff;

template <bool orthographic>
class MeshShadows {
 public:
  INLINE MeshShadows(const ShadowView& view, Probes& probes, Workspace& workspace)
      : view_(view),
        x_(probes.x.begin()),
        y_(probes.y.begin()),
        key_(probes.key.begin()),
        count_(probes.x.size() / kPacket),
        near_key_(view.projection.key(view.projection.near)),
        bundles_(workspace.bundles.reset(count_)),
        marks_(workspace.marks.reset(list_room())),

        lists_(workspace.lists.reset(list_room())) {}

  // Settles the probes that a mesh hides from the light.
  void cast() {
    for (int i = 0; i < count_; i++) lists_[i] = enclose(i);
    const List all = {lists_, count_, lists_ + count_ + N, 0};
    for (int group = 0; group < view_.mesh_bounds.packets.size(); group++) {
      const CasterBounds& bounds = view_.mesh_bounds.packets[group];
      Boxes boxes;
      for (int lane = 0; lane < kPacket; lane += N) {
        boxes.put(lane,
                  {load(bounds.x0 + lane), load(bounds.y0 + lane), load(bounds.x1 + lane),
                   load(bounds.y1 + lane), load(bounds.z0 + lane), F{}},
                  ~Mask{}, view_);
      }
      each_child(
          boxes, all, [](int) {},
          [&](int child, List& list) {
            caster_ = &view_.meshes[group * kPacket + child];
            descend(caster_->geometry.mesh->nodes[0], boxes, child, list);
          });
    }
  }

 private:
  // A bundle falls apart in a node whose longer side is less than this many times its own.
  static constexpr float kLeastRoom = 6;

  struct List {
    uint32_t* bundles;
    int bundle_count;
    uint32_t* probes;
    int probe_count;
  };

  struct alignas(64) Boxes {
    float x0[kPacket], y0[kPacket], x1[kPacket], y1[kPacket], key[kPacket];

    INLINE void put(int lane, const Rectangles& r, Mask casts, const ShadowView& view) {
      const F z = max(r.z0, view.projection.near);
      store(x0 + lane, r.x0);
      store(y0 + lane, r.y0);
      store(x1 + lane, r.x1);
      store(y1 + lane, r.y1);
      store(key + lane, select(casts, orthographic ? -z : inverse(z), splat(-kInfinity)));
    }
    // Those that have a part before this box.
    INLINE unsigned before(const Bundle& b) const {
      return bits_of_packet([&](int lane) {
        return le(load(x0 + lane), b.x1) & le(b.x0, load(x1 + lane)) & le(load(y0 + lane), b.y1) &
               le(b.y0, load(y1 + lane)) & lt(b.key, load(key + lane));
      });
    }
  };

  // Each level of the tree holds a list of bundles and one of probes. Few pages are ever touched.
  INLINE size_t list_room() const {
    return size_t{kMaxTreeDepth + 2} * (count_ + 4) * (kPacket + 1);
  }

  INLINE uint32_t enclose(int index) {
    F x0 = splat(kInfinity), y0 = x0, x1 = -x0, y1 = -x0, key = x0;
    for (int i = index * kPacket; i < (index + 1) * kPacket; i += N) {
      const Mask open = lt(load(key_ + i), kSettled);
      x0 = select(open, min(x0, load(x_ + i)), x0);
      y0 = select(open, min(y0, load(y_ + i)), y0);
      x1 = select(open, max(x1, load(x_ + i)), x1);
      y1 = select(open, max(y1, load(y_ + i)), y1);
      key = min(key, load(key_ + i));
    }
    const Float4 box = least_of_each(x0, y0, -x1, -y1);
    const Bundle& b = bundles_[index] = {box[0], box[1], -box[2], -box[3], least(key)};
    const float size = max(b.x1 - b.x0, b.y1 - b.y0);
    return (load_as<uint32_t>(&size) & ~kBundleIndex) | index;
  }

  // Calls `announce` for each box that has a part of the list behind it, and then `visit` with
  // that part.
  template <class Announce, class Visit>
  INLINE void each_child(const Boxes& boxes, const List& list, Announce announce, Visit visit) {
    uint32_t* const bundle_marks = marks_;
    uint32_t* const probe_marks = marks_ + list.bundle_count + N;
    unsigned children = 0;
    for (int i = 0; i < list.bundle_count; i++) {
      children |= bundle_marks[i] = boxes.before(bundles_[list.bundles[i] & kBundleIndex]);
    }
    for (int i = 0; i < list.probe_count; i++) {
      const uint32_t p = list.probes[i];
      children |= probe_marks[i] = boxes.before({x_[p], y_[p], x_[p], y_[p], key_[p]});
    }
    for (unsigned set = children; set;) announce(pop(set));
    marks_ = probe_marks + list.probe_count + N;

    const auto choose = [](const uint32_t* from, const uint32_t* marks, int count, int child,
                           uint32_t* to) {
      int kept = 0, i = 0;
      do {
        const Mask keep = first_lanes(count - i) & ~eq(load(marks + i) & (1u << child), U{});
        store(to + kept, compress(keep, load(from + i)));
        kept += raster::count(keep);
      } while ((i += N) < count);
      return kept;
    };
    while (children) {
      const int child = pop(children);
      List part;
      part.bundles = list.probes + list.probe_count + N;
      part.bundle_count =
          choose(list.bundles, bundle_marks, list.bundle_count, child, part.bundles);
      part.probes = part.bundles + part.bundle_count + N;
      part.probe_count = choose(list.probes, probe_marks, list.probe_count, child, part.probes);
      visit(child, part);
    }
    marks_ = bundle_marks;
  }

  // Replaces the bundles that are large beside a box with those of their probes that are behind it.
  INLINE void unbundle(const Boxes& boxes, int box, List& list) {
    const float x0 = boxes.x0[box], y0 = boxes.y0[box], x1 = boxes.x1[box], y1 = boxes.y1[box];
    const float limit = max(x1 - x0, y1 - y0) / kLeastRoom;
    int kept = 0;
    for (int i = 0; i < list.bundle_count; i += N) {
      const U bundles = load(list.bundles + i);
      const Mask listed = first_lanes(list.bundle_count - i);
      const Mask large = listed & lt(limit, F(bundles));
      for (unsigned set = bits(large); set;) {
        const int first = (list.bundles[i + pop(set)] & kBundleIndex) * kPacket;
        for (int p = first; p < first + kPacket; p += N) {
          const Mask behind = between(load(x_ + p), x0, x1) & between(load(y_ + p), y0, y1) &
                              lt(load(key_ + p), boxes.key[box]);
          store(list.probes + list.probe_count, compress(behind, lanes() + p));
          list.probe_count += count(behind);
        }
      }
      store(list.bundles + kept, compress(listed & ~large, bundles));
      kept += count(listed & ~large);
    }
    list.bundle_count = kept;
  }

  // `node` is the one inside box `box` of `outer`.
  void descend(const Node& node, const Boxes& outer, int box, List& list) {
    unbundle(outer, box, list);
    if (!(list.bundle_count | list.probe_count)) return;
    Boxes boxes;
    for (int lane = 0; lane < kPacket; lane += N) {
      const Rectangles r = project_boxes(node, lane, caster_->to_texels, orthographic);
      boxes.put(lane, r, mask_of(node.children >> lane) & le(view_.projection.near, r.z1), view_);
    }
    const Mesh& mesh = *caster_->geometry.mesh;
    if (node.leaf) {
      const Packet* packets = &mesh.packets[node.first];
      each_child(
          boxes, list, [&](int child) { prefetch(packets[child]); },
          [&](int child, List& part) { cast_packet(packets[child], boxes, child, part); });
    } else {
      const Node* nodes = &mesh.nodes[node.first];
      each_child(
          boxes, list,
          [&](int child) {
            prefetch(nodes[child].center);
            prefetch(nodes[child].half);
            prefetch(nodes[child].first);
          },
          [&](int child, List& part) { descend(nodes[child], boxes, child, part); });
    }
  }

  // Linear functions of the texel. Homogeneous edges need no clipping. Keys include the offset.
  struct Triangles {
    Vec edge[3], key;
    F nearest;  // the key at the near plane
  };

  // Measured from a texel nearby, so that tiny triangles stay exact.
  INLINE Triangles prepare(const Packet& packet, int lane, float x, float y) const {
    Vec p[3];
    for (int k = 0; k < 3; k++) {
      p[k] = caster_->to_texels.point(load(packet.corner[k], lane));
      const F w = orthographic ? splat(1.0f) : p[k].z;
      p[k].x -= w * x;
      p[k].y -= w * y;
    }
    const Vec n = cross(p[1] - p[0], p[2] - p[0]);
    const F offset = dot(n, p[0]), toward = orthographic ? n.z : offset;
    Triangles t;
    for (int k = 0; k < 3; k++) {
      const Vec &a = p[(k + 1) % 3], &b = p[(k + 2) % 3];
      const Vec e = orthographic ? Vec{a.y - b.y, b.x - a.x, a.x * b.y - a.y * b.x} : cross(a, b);
      t.edge[k] = {flip_by_sign(e.x, toward), flip_by_sign(e.y, toward), flip_by_sign(e.z, toward)};
    }
    // Without an area the key is NaN, which blocks nothing.
    t.key = Vec{n.x, n.y, orthographic ? -offset : n.z} * inverse(toward);
    F bias = kSlopeBias * max(abs(t.key.x), abs(t.key.y)) + view_.key_offset;
    if (view_.back_faces_only) {
      bias = caster_->geometry.two_sided ? F{} : select(lt(toward, 0), F{}, splat(kInfinity));
    }
    t.key.z -= bias;
    t.nearest = near_key_ - bias;
    return t;
  }

  // One probe against a vector of triangles, or the reverse. `get` picks the lanes of a member.
  template <class Get>
  static INLINE Mask hides(const Triangles& t, Get get, F x, F y, F key) {
    const auto at = [&](const Vec& f) {
      return multiply_add(get(f.x), x, multiply_add(get(f.y), y, get(f.z)));
    };
    const F own = at(t.key);
    return le(0, min(at(t.edge[0]), at(t.edge[1]), at(t.edge[2]))) & lt(key, own) &
           le(own, get(t.nearest));
  }

  INLINE void cast_packet(const Packet& packet, const Boxes& boxes, int box, const List& list) {
    const float x = clamp(0.5f * (boxes.x0[box] + boxes.x1[box]), 0, view_.size);
    const float y = clamp(0.5f * (boxes.y0[box] + boxes.y1[box]), 0, view_.size);
    for (int lane = 0; lane < kPacket; lane += N) {
      const Triangles t = prepare(packet, lane, x, y);
      for (int i = 0; i < list.probe_count; i++) {
        const uint32_t p = list.probes[i];
        const Mask hit =
            hides(t, [](F v) { return v; }, splat(x_[p]) - x, splat(y_[p]) - y, splat(key_[p]));
        *(any(hit) ? key_ + p : &spare_) = kSettled;
      }
      if (list.bundle_count) cast_on_bundles(t, x, y, list);
    }
  }

  // Lists the pairs of a bundle and a triangle that reaches its box, and then tests those.
  INLINE void cast_on_bundles(const Triangles& t, float x, float y, const List& list) {
    uint32_t* const pairs = list.probes + list.probe_count;  // bundle * N + triangle
    int size = 0;
    for (int i = 0; i < list.bundle_count; i++) {
      const uint32_t index = list.bundles[i] & kBundleIndex;
      const Bundle& b = bundles_[index];
      const F x0 = splat(b.x0) - x, x1 = splat(b.x1) - x, y0 = splat(b.y0) - y,
              y1 = splat(b.y1) - y;
      const auto most = [&](const Vec& f) {
        return multiply_add(f.x, select_by_sign(f.x, x0, x1),
                            multiply_add(f.y, select_by_sign(f.y, y0, y1), f.z));
      };
      const Mask reaches =
          le(0, min(most(t.edge[0]), most(t.edge[1]), most(t.edge[2]))) & lt(b.key, most(t.key));
      store(pairs + size, compress(reaches, lanes() + index * N));
      size += count(reaches);
    }
    const Triangles kept = t;
    for (int i = 0; i < size; i++) {
      const uint32_t index = pairs[i] / N, triangle = pairs[i] % N;
      const auto get = [triangle](const F& v) { return splat(v[triangle]); };
      Mask open = {};
      for (uint32_t lane = 0; lane < kPacket; lane += N) {
        const uint32_t p = index * kPacket + lane;
        const F old = load(key_ + p);
        const F key =
            select(hides(kept, get, load(x_ + p) - x, load(y_ + p) - y, old), splat(kSettled), old);
        store(key_ + p, key);
        open = open | lt(key, kSettled);
      }
      *(any(open) ? &spare_ : &bundles_[index].key) = kSettled;
    }
  }

  const ShadowView& view_;
  const float *const x_, *const y_;
  float* const key_;
  const int count_;  // of bundles
  const float near_key_;
  Bundle* const bundles_;
  uint32_t* marks_;  // a stack: for each entry of a list, the children that it is behind
  uint32_t* const lists_;
  const Caster* caster_ = nullptr;
  float spare_;  // takes the stores that would else need a branch
};

// Adds the light of the probes that no mesh hides.
void resolve_mesh_shadows(const ShadowView& view, Probes& probes, Workspace& workspace) {
  if (!probes.x.size()) return;
  if (view.projection.orthographic) {
    MeshShadows<true>(view, probes, workspace).cast();
  } else {
    MeshShadows<false>(view, probes, workspace).cast();
  }
  for (int i = 0; i < probes.targets.size(); i++) {
    uint32_t* const colors = probes.targets[i];
    const Mask lit = lt(load(&probes.key[i * N]), kSettled);
    if (colors)
      store(colors, add_bytes(load(colors), select(lit, load(&probes.color[i * N]), U{})));
  }
}

}  // namespace
}  // namespace raster
