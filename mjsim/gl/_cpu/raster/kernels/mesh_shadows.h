// Shadows of meshes. All of a tile's shadow rays go down each mesh's tree together, in the light's
// view, so the work follows the visible points and not the size of MuJoCo's shadow map.
//
// Rays start in packets of 16 neighbours, each tested as one rectangle. Where the nodes get smaller
// than a packet, it splits into single rays, which are traced in the mesh's own space. Either way a
// ray meets a triangle in the same arithmetic, so its answer never depends on its companions.
#pragma once

#include "boxes.h"
#include "shadow_rays.h"
#include "shadow_triangles.h"

namespace raster {
namespace {

// In a list, a packet is its index under the top bits of a float: the length of its longer side.
//
//     bit  31        16 15     0
//         |    size    | index  |
constexpr uint32_t kPacketIndex = 0xffff;

template <bool orthographic>
class MeshShadows {
 public:
  INLINE MeshShadows(const ShadowView& view, ShadowRays& rays, Workspace& workspace)
      : view_(view),
        x_(rays.x.begin()),
        y_(rays.y.begin()),
        reversed_z_(rays.reversed_z.begin()),
        count_(rays.x.size() / kGroup),
        packets_(workspace.ray_packets.reset(count_)),
        slab_terms_(workspace.slab_terms.reset(3 * kGroup * count_)),
        marks_(workspace.marks.reset(list_room() + size_t{3 * kGroup * kGroup} * (count_ + 1))),
        lists_(workspace.lists.reset(list_room())),
        workspace_(workspace) {
    assert_room(count_ <= int{kPacketIndex} + 1);
  }

  // Marks the rays that a mesh hides from the light.
  void cast() {
    for (int i = 0; i < count_; i++) lists_[i] = enclose(i);
    const List all = {lists_, count_, lists_ + count_ + N, 0};
    for (int group = 0; group < view_.mesh_bounds.groups.size(); group++) {
      const CasterBounds& bounds = view_.mesh_bounds.groups[group];
      Outlines outlines;
      for (int lane = 0; lane < kGroup; lane += N) {
        outlines.put(lane,
                     {load(bounds.x0 + lane), load(bounds.y0 + lane), load(bounds.x1 + lane),
                      load(bounds.y1 + lane), load(bounds.z0 + lane), F{}},
                     ~Mask{}, view_);
      }
      each_child(
          outlines, all, [](uint32_t) { return 0u; }, [](int) {},
          [&](int child, List& list) {
            begin(view_.meshes[group * kGroup + child]);
            descend(caster_->geometry.mesh->nodes[0], outlines, child, list);
          });
    }
  }

 private:
  // A packet falls apart in a node whose longer side is less than this many times its own.
  static constexpr float kLeastRoom = 8;
  static constexpr int kVectors = kGroup / N;

  struct List {
    uint32_t* packets;
    int packet_count;
    uint32_t* rays;
    int ray_count;
  };

  // Boxes as packets meet them: rectangles in the light's view.
  struct alignas(64) Outlines {
    float x0[kGroup], y0[kGroup], x1[kGroup], y1[kGroup], reversed_z[kGroup];

    INLINE void put(int lane, const Rectangles& r, Mask casts, const ShadowView& view) {
      const F z = max(r.z0, view.projection.near);
      store(x0 + lane, r.x0);
      store(y0 + lane, r.y0);
      store(x1 + lane, r.x1);
      store(y1 + lane, r.y1);
      store(reversed_z + lane, select(casts, orthographic ? -z : inverse(z), splat(-kInfinity)));
    }
    // Those that have a part before this packet.
    INLINE Mask before(const RayPacket& b, int lane) const {
      return le(load(x0 + lane), b.x1) & le(b.x0, load(x1 + lane)) & le(load(y0 + lane), b.y1) &
             le(b.y0, load(y1 + lane)) & lt(b.reversed_z, load(reversed_z + lane));
    }
  };

  // Boxes as single rays meet them. A ray's parameter is the depth, and `terms` holds what turns a
  // side of a box into the depth at which the ray crosses it: a term if orthographic, else a
  // factor.
  struct Slabs {
    Vec low, high;

    INLINE Mask met(const float* terms, float depth) const {
      F enter[3], exit[3];
      const F lows[3] = {low.x, low.y, low.z}, highs[3] = {high.x, high.y, high.z};
      unrolled<3>([&](int k) {
        const float term = terms[k * kGroup];
        enter[k] = orthographic ? lows[k] - term : min(lows[k] * term, highs[k] * term);
        exit[k] = orthographic ? highs[k] - term : max(lows[k] * term, highs[k] * term);
      });
      const F first = max(enter[0], enter[1], orthographic ? enter[2] : max(enter[2], 0));
      return lt(first, min(min(exit[0], exit[1], exit[2]), depth));
    }
  };

  // Each level of the tree holds a list of packets and one of rays. Few pages are ever touched.
  INLINE size_t list_room() const {
    return size_t{kMaxTreeDepth + 2} * (count_ + 4) * (kGroup + 1);
  }

  INLINE uint32_t enclose(int index) {
    F x0 = splat(kInfinity), y0 = x0, x1 = -x0, y1 = -x0, reversed_z = x0;
    for (int i = index * kGroup; i < (index + 1) * kGroup; i += N) {
      const Mask open = lt(load(reversed_z_ + i), kOccluded);
      x0 = select(open, min(x0, load(x_ + i)), x0);
      y0 = select(open, min(y0, load(y_ + i)), y0);
      x1 = select(open, max(x1, load(x_ + i)), x1);
      y1 = select(open, max(y1, load(y_ + i)), y1);
      reversed_z = min(reversed_z, load(reversed_z_ + i));
    }
    constexpr float kSlack = 0.01f;  // of a texel, for rounding
    const Float4 box = least_of_each(x0, y0, -x1, -y1);
    const RayPacket& b = packets_[index] = {box[0],
                                            box[1],
                                            -box[2],
                                            -box[3],
                                            least(reversed_z),
                                            0,
                                            (box[0] - box[2]) / 2,
                                            (box[1] - box[3]) / 2,
                                            (box[0] + box[2]) / -2 + kSlack,
                                            (box[1] + box[3]) / -2 + kSlack};
    const float size = max(b.x1 - b.x0, b.y1 - b.y0);
    return (load_as<uint32_t>(&size) & ~kPacketIndex) | index;
  }

  // Keeps the inverse of a direction finite.
  static INLINE F slanted(F v) { return flip_by_sign(max(abs(v), 1e-9f), v); }

  INLINE void begin(const Caster& caster) {
    caster_ = &caster;
    cut_ = caster.bounds.z0 < view_.projection.near;
    const Projection& projection = view_.projection;
    const Affine& m = caster.to_local;
    from_texels_ = {m.x * projection.sx, m.y * projection.sy, m.z,
                    m.x * projection.ox + m.y * projection.oy + (orthographic ? m.origin : m.z)};
    const Vec per = {inverse(slanted(splat(m.z.x))), inverse(slanted(splat(m.z.y))),
                     inverse(slanted(splat(m.z.z)))};
    per_depth_ = {per.x[0], per.y[0], per.z[0]};
    // More than rounding moves a ray by.
    const Vec3 reach =
        abs(caster.to_light.origin) +
        caster.to_light.spread(abs(caster.geometry.mesh->center) + caster.geometry.mesh->half);
    const float farthest =
        reach.x + reach.y + reach.z + (orthographic ? 2 * abs(projection.ox) : 0);
    margin_ = m.spread(Vec3{1, 1, 1}) * (1e-6f * farthest);
  }

  INLINE const float* terms_of(uint32_t ray) const {
    return slab_terms_ + (ray & -kGroup) * 2 + ray;
  }
  INLINE float depth_of(uint32_t ray) const {
    return orthographic ? -reversed_z_[ray] : 1 / reversed_z_[ray];
  }

  INLINE Slabs slabs_of(const Node& node, int lane) const {
    const Vec center = load(node.center, lane), half = load(node.half, lane) + margin_;
    if (!orthographic) {
      const Vec middle = center - caster_->to_local.origin;
      return {middle - half, middle + half};
    }
    const Vec middle = center * per_depth_, reach = half * abs(per_depth_);
    return {middle - reach, middle + reach};
  }

  // Calls `announce` for each box that has a part of the list behind it, and then `visit` with
  // that part. `meets` gives the boxes that a single ray is behind.
  template <class Meets, class Announce, class Visit>
  INLINE void each_child(const Outlines& outlines, const List& list, Meets meets, Announce announce,
                         Visit visit) {
    uint32_t* const packet_marks = marks_;
    uint32_t* const ray_marks = marks_ + list.packet_count + N;
    unsigned children = 0;
    for (int i = 0, size = list.packet_count; i < size; i++) {
      const RayPacket& packet = packets_[list.packets[i] & kPacketIndex];
      children |= packet_marks[i] =
          bits_of_group([&](int lane) { return outlines.before(packet, lane); });
    }
    for (int i = 0, size = list.ray_count; i < size; i++)
      children |= ray_marks[i] = meets(list.rays[i]);
    for (unsigned set = children; set;) announce(pop(set));
    marks_ = ray_marks + list.ray_count + N;
    assert_room(marks_ <= workspace_.marks.end());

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
      part.packets = list.rays + list.ray_count + N;
      part.packet_count =
          choose(list.packets, packet_marks, list.packet_count, child, part.packets);
      part.rays = part.packets + part.packet_count + N;
      part.ray_count = choose(list.rays, ray_marks, list.ray_count, child, part.rays);
      assert_room(part.rays + part.ray_count + N <= workspace_.lists.end());
      visit(child, part);
    }
    marks_ = packet_marks;
  }

  // Replaces the packets that are large beside a box with those of their rays that are behind it.
  INLINE void split_packets(const Outlines& outer, int box, List& list) {
    const float x0 = outer.x0[box], y0 = outer.y0[box], x1 = outer.x1[box], y1 = outer.y1[box];
    const float limit = max(x1 - x0, y1 - y0) / kLeastRoom, reversed_z = outer.reversed_z[box];
    const Affine m = from_texels_;
    const Vec3 per_depth = per_depth_;
    int kept = 0, rays = list.ray_count;
    for (int i = 0; i < list.packet_count; i += N) {
      const U packets = load(list.packets + i);
      const Mask listed = first_lanes(list.packet_count - i);
      const Mask large = listed & lt(limit, F(packets));
      for (unsigned set = bits(large); set;) {
        const int first = (list.packets[i + pop(set)] & kPacketIndex) * kGroup;
        for (int lane = 0, p = first; lane < kGroup; lane += N, p += N) {
          const F x = load(x_ + p), y = load(y_ + p);
          const Mask behind =
              between(x, x0, x1) & between(y, y0, y1) & lt(load(reversed_z_ + p), reversed_z);
          store(list.rays + rays, compress(behind, lanes() + p));
          rays += count(behind);
          const Vec v = m.origin + m.x * x + m.y * y;
          const Vec terms = orthographic ? v * per_depth
                                         : Vec{inverse(slanted(v.x)), inverse(slanted(v.y)),
                                               inverse(slanted(v.z))};
          store(slab_terms_ + 3 * first + lane, terms.x);
          store(slab_terms_ + 3 * first + lane + kGroup, terms.y);
          store(slab_terms_ + 3 * first + lane + 2 * kGroup, terms.z);
        }
      }
      store(list.packets + kept, compress(listed & ~large, packets));
      kept += count(listed & ~large);
    }
    list.packet_count = kept;
    list.ray_count = rays;
    assert_room(list.rays + rays + N <= workspace_.lists.end());
  }

  // `node` is the one inside box `box` of `outer`, which only packets need.
  void descend(const Node& node, const Outlines& outer, int box, List& list) {
    Outlines outlines;
    if (list.packet_count) split_packets(outer, box, list);
    if (!(list.packet_count | list.ray_count)) return;
    for (int lane = 0; list.packet_count && lane < kGroup; lane += N) {
      const Rectangles r = project_boxes(node, lane, caster_->to_texels, orthographic);
      outlines.put(lane, r, mask_of(node.children >> lane) & le(view_.projection.near, r.z1),
                   view_);
    }
    if (node.leaf && cut_) return cast_leaf<true>(node, outlines, list);
    if (node.leaf) return cast_leaf<false>(node, outlines, list);
    Slabs slabs[kVectors];
    unrolled<kVectors>([&](int k) { slabs[k] = slabs_of(node, k * N); });
    const Node* nodes = &caster_->geometry.mesh->nodes[node.first];
    const unsigned children = node.children;
    each_child(
        outlines, list,
        [&](uint32_t p) {
          return children & bits_of_group([&](int lane) {
                   return slabs[lane / N].met(terms_of(p), depth_of(p));
                 });
        },
        [&](int child) {
          prefetch(nodes[child].center);
          prefetch(nodes[child].half);
          prefetch(nodes[child].first);
        },
        [&](int child, List& part) { descend(nodes[child], outlines, child, part); });
  }

  // Lists pairs of a ray or packet and a meshlet, as index * kGroup + meshlet, and then tests
  // them. Each stage is one loop, since a loop for each meshlet would be mispredicted each time.
  template <bool cut>
  __attribute__((noinline)) void cast_leaf(const Node& node, const Outlines& outlines,
                                           const List& list) {
    unsigned met = 0;
    uint32_t* end = marks_;
    const auto pair = [&](uint32_t index, int lane, Mask with) {
      store(end, compress(with, lanes() + (index * kGroup + lane)));
      end += count(with);
      met |= bits(with) << lane;
    };
    Slabs slabs[kVectors];
    unrolled<kVectors>([&](int k) { slabs[k] = slabs_of(node, k * N); });
    const unsigned children = node.children;
    for (int i = 0, size = list.ray_count; i < size; i++) {
      const uint32_t p = list.rays[i];
      const float depth = depth_of(p);
      unrolled<kVectors>([&](int k) {
        pair(p, k * N, mask_of(children >> k * N) & slabs[k].met(terms_of(p), depth));
      });
    }
    uint32_t* const middle = end;
    for (int i = 0, size = list.packet_count; i < size; i++) {
      const uint32_t index = list.packets[i] & kPacketIndex;
      unrolled<kVectors>(
          [&](int k) { pair(index, k * N, outlines.before(packets_[index], k * N)); });
    }
    assert_room(end + N <= workspace_.marks.end());
    if (!met) return;

    const Meshlet* meshlets = &caster_->geometry.mesh->meshlets[node.first];
    for (unsigned set = met; set;) prefetch(meshlets[pop(set)]);
    // Triangles are measured from the middle of the first meshlet.
    Leaf<cut> leaf;
    const Vec3 center =
        caster_->to_texels.point(Vec3{node.center[0][0], node.center[1][0], node.center[2][0]});
    const float w = orthographic ? 1 : 1 / center.z;
    const float x = leaf.x = clamp(center.x * w, 0, view_.size);
    const float y = leaf.y = clamp(center.y * w, 0, view_.size);
    for (unsigned set = met; set;) {
      const int i = pop(set);
      for (int k = 0; k < kVectors; k++)
        leaf.triangles[i][k].set_up(view_, *caster_, meshlets[i], k * N, x, y);
    }
    cast_on_rays(leaf, marks_, middle);
    if (middle < end) cast_on_packets(leaf, middle, end, list);
  }

  // The meshlets of a leaf, and the texel that they are measured from.
  template <bool cut>
  struct Leaf {
    ShadowTriangles<orthographic, cut> triangles[kGroup][kVectors];
    float x, y;
  };

  // A ray's pairs follow each other, and a load that had to wait for each store would be slow.
  template <bool cut>
  INLINE void cast_on_rays(const Leaf<cut>& leaf, uint32_t* const begin, const uint32_t* end) {
    const F leaf_x = splat(leaf.x), leaf_y = splat(leaf.y);
    uint32_t* hidden = begin;
    for (const uint32_t* pair = begin; pair < end; pair++) {
      const uint32_t p = *pair / kGroup, meshlet = *pair % kGroup;
      const F x = splat(x_[p]) - leaf_x, y = splat(y_[p]) - leaf_y;
      Mask hit = {};
      unrolled<kVectors>([&](int k) {
        hit = hit |
              leaf.triangles[meshlet][k].hide([](F v) { return v; }, x, y, splat(reversed_z_[p]));
      });
      *hidden = p;
      hidden += any(hit);
    }
    while (hidden > begin) reversed_z_[*--hidden] = kOccluded;
  }

  // Narrows the pairs to single triangles, as (packet * kGroup + meshlet) * kGroup + triangle.
  template <bool cut>
  INLINE void cast_on_packets(const Leaf<cut>& leaf, const uint32_t* pair,
                              uint32_t* const pairs_end, const List& list) {
    const F leaf_x = splat(leaf.x), leaf_y = splat(leaf.y);
    uint32_t* const begin = pairs_end;
    uint32_t* end = begin;
    for (; pair < pairs_end; pair++) {
      const RayPacket& b = packets_[*pair / kGroup];
      const uint32_t meshlet = *pair % kGroup, first = *pair * kGroup;
      const F x = splat(b.x) - leaf_x, y = splat(b.y) - leaf_y;
      unrolled<kVectors>([&](int k) {
        const Mask reaches =
            leaf.triangles[meshlet][k].reach(x, y, b.half_x, b.half_y, b.reversed_z);
        store(end, compress(reaches, lanes() + (first + k * N)));
        end += count(reaches);
      });
    }
    assert_room(end + N <= workspace_.marks.end());
    for (const uint32_t* entry = begin; entry < end; entry++) {
      const uint32_t index = *entry / (kGroup * kGroup), meshlet = *entry / kGroup % kGroup;
      const uint32_t triangle = *entry % kGroup;
      const auto get = [lane = triangle % N](const F& v) { return splat(v[lane]); };
      packets_[index].occluded |= bits_of_group([&](int lane) {
        const uint32_t p = index * kGroup + lane;
        return leaf.triangles[meshlet][triangle / N].hide(
            get, load(x_ + p) - leaf_x, load(y_ + p) - leaf_y, load(reversed_z_ + p));
      });
    }
    for (int i = 0; end > begin && i < list.packet_count; i++) {
      const uint32_t index = list.packets[i] & kPacketIndex;
      RayPacket& b = packets_[index];
      Mask open = {};
      for (uint32_t lane = 0, p = index * kGroup; lane < kGroup; lane += N, p += N) {
        const F reversed_z =
            select(mask_of(b.occluded >> lane), splat(kOccluded), load(reversed_z_ + p));
        store(reversed_z_ + p, reversed_z);
        open = open | lt(reversed_z, kOccluded);
      }
      *(any(open) ? &spare_ : &b.reversed_z) = kOccluded;
    }
  }

  const ShadowView& view_;
  const float *const x_, *const y_;
  float* const reversed_z_;
  const int count_;  // of packets
  RayPacket* const packets_;
  float* const slab_terms_;  // for each packet that has fallen apart, three rows of kGroup
  uint32_t* marks_;          // a stack: for each entry of a list, the children that it is behind
  uint32_t* const lists_;
  const Workspace& workspace_;
  float spare_;  // takes the stores that would else need a branch

  const Caster* caster_ = nullptr;
  Affine from_texels_;  // to a ray's origin if orthographic, and else to its direction
  Vec3 per_depth_, margin_;
  bool cut_;  // by the near plane
};

// Adds the light of the rays that no mesh hides.
void resolve_mesh_shadows(const ShadowView& view, ShadowRays& rays, Workspace& workspace) {
  if (!rays.x.size()) return;
  if (view.projection.orthographic) {
    MeshShadows<true>(view, rays, workspace).cast();
  } else {
    MeshShadows<false>(view, rays, workspace).cast();
  }
  for (int i = 0; i < rays.targets.size(); i++) {
    uint32_t* const colors = rays.targets[i];
    const Mask lit = lt(load(&rays.reversed_z[i * N]), kOccluded);
    if (colors) store(colors, add_bytes(load(colors), select(lit, load(&rays.color[i * N]), U{})));
  }
}

}  // namespace
}  // namespace raster
