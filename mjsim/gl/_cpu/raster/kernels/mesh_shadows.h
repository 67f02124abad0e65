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
        spared_(rays.spared.begin()),
        count_(rays.x.size() / kGroup),
        packets_(workspace.ray_packets.reset(count_)),
        terms_(three_rows(workspace.slab_terms, kGroup * count_)),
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
            drop_spared(list);
            descend(0, outlines, child, list);
          });
    }
  }

 private:
  // A packet falls apart in a node whose longer side is less than this many times its own.
  static constexpr float kLeastRoom = 6;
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

  // Boxes as single rays meet them. A ray's parameter is the depth, and `ray` holds what turns a
  // side of a box into the depth at which the ray crosses it: a term if orthographic, else a
  // factor.
  struct Slabs {
    Vec first, second;  // the two sides if orthographic, and else the centre and the half-extent

    INLINE Mask met(const Vec3& ray, float depth) const {
      // Positive depths are ordered as their bits are, which more of a processor's units compare.
      I enter = {}, exit = I(splat(depth));
      const F firsts[3] = {first.x, first.y, first.z}, seconds[3] = {second.x, second.y, second.z};
      unrolled<3>([&](int k) {
        const F term = splat(k == 0 ? ray.x : k == 1 ? ray.y : ray.z), middle = firsts[k] * term;
        const I in = I(orthographic ? firsts[k] - term : middle - seconds[k] * abs(term));
        const I out = I(orthographic ? seconds[k] - term : middle + seconds[k] * abs(term));
        enter = !k ? in : in > enter ? in : enter;
        exit = out < exit ? out : exit;
      });
      return lt(enter, exit);
    }
  };

  static INLINE V3<float*> three_rows(Buffer<float>& buffer, size_t length) {
    float* const first = buffer.reset(3 * length);
    return {first, first + length, first + 2 * length};
  }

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

  INLINE void begin(const Caster& caster) {
    caster_ = &caster;
    cut_ = caster.bounds.z0 < view_.projection.near;
    const Projection& projection = view_.projection;
    const Affine m = caster.geometry.mesh->turn.transposed() * caster.to_local;
    to_texels_ = caster.to_texels * caster.geometry.mesh->turn;
    light_ = m.origin;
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

  INLINE void drop_spared(List& list) const {
    int kept = 0;
    for (int i = 0, part = caster_->part; i < list.packet_count; i++) {
      const uint32_t packet = list.packets[kept] = list.packets[i];
      kept += spared_[packet & kPacketIndex] != part;
    }
    list.packet_count = kept;
  }

  INLINE Vec3 terms_of(size_t ray) const { return {terms_.x[ray], terms_.y[ray], terms_.z[ray]}; }
  INLINE float depth_of(uint32_t ray) const {
    return orthographic ? -reversed_z_[ray] : 1 / reversed_z_[ray];
  }

  INLINE Slabs slabs_of(const Boxes& boxes) const {
    const Vec center = boxes.center, half = boxes.half + margin_;
    if (!orthographic) return {center - light_, half};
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
          store(list.rays + rays, positions(behind) + p);
          rays += count(behind);
          const Vec v = m.origin + m.x * x + m.y * y;
          const Vec terms = orthographic ? v * per_depth
                                         : Vec{inverse(slanted(v.x)), inverse(slanted(v.y)),
                                               inverse(slanted(v.z))};
          store(terms_.x + p, terms.x);
          store(terms_.y + p, terms.y);
          store(terms_.z + p, terms.z);
        }
      }
      store(list.packets + kept, compress(listed & ~large, packets));
      kept += count(listed & ~large);
    }
    list.packet_count = kept;
    list.ray_count = rays;
    assert_room(list.rays + rays + N <= workspace_.lists.end());
  }

  // The node is the one inside box `box` of `outer`, which only packets need.
  void descend(int index, const Outlines& outer, int box, List& list) {
    if (list.packet_count) split_packets(outer, box, list);
    if (!(list.packet_count | list.ray_count)) return;
    const Mesh& mesh = *caster_->geometry.mesh;
    const Children children = mesh.children[index];
    Outlines outlines;
    Vec3 anchor;
    Slabs slabs[kVectors];
    unrolled<kVectors>([&](int k) {
      const Boxes boxes = boxes_of(mesh, mesh.nodes[index], k * N);
      slabs[k] = slabs_of(boxes);
      if (!k) anchor = {boxes.center.x[0], boxes.center.y[0], boxes.center.z[0]};
      if (!list.packet_count) return;
      const Rectangles r = project_boxes(boxes, to_texels_, orthographic);
      outlines.put(k * N, r, mask_of(children.set >> k * N) & le(view_.projection.near, r.z1),
                   view_);
    });
    if (children.meshlets && cut_) return cast_leaf<true>(children, anchor, slabs, outlines, list);
    if (children.meshlets) return cast_leaf<false>(children, anchor, slabs, outlines, list);
    each_child(
        outlines, list,
        [&](uint32_t p) {
          return children.set & bits_of_group([&](int lane) {
                   return slabs[lane / N].met(terms_of(p), depth_of(p));
                 });
        },
        [&](int child) {
          prefetch(mesh.nodes[children.first + child].box);
          prefetch(mesh.children[children.first + child]);
        },
        [&](int child, List& part) { descend(children.first + child, outlines, child, part); });
  }

  // Lists pairs of a ray or packet and a meshlet, as index * kGroup + meshlet, and then tests
  // them. Each stage is one loop, since a loop for each meshlet would be mispredicted each time.
  template <bool cut>
  __attribute__((noinline)) void cast_leaf(Children children, Vec3 anchor,
                                           const Slabs (&boxes)[kVectors], const Outlines& outlines,
                                           const List& list) {
    unsigned met = 0;
    uint32_t* end = marks_;
    const auto pair = [&](uint32_t index, int lane, Mask with) {
      store(end, positions(with) + (splat(index) * kGroup + lane));
      end += count(with);
      met |= bits(with) << lane;
    };
    Slabs slabs[kVectors];  // which no store can change
    unrolled<kVectors>([&](int k) { slabs[k] = boxes[k]; });
    for (int i = 0, size = list.ray_count; i < size; i++) {
      const uint32_t p = list.rays[i];
      Mask with[kVectors];
      unrolled<kVectors>([&](int k) {
        with[k] = mask_of(children.set >> k * N) & slabs[k].met(terms_of(p), depth_of(p));
      });
      unrolled<kVectors>([&](int k) { pair(p, k * N, with[k]); });
    }
    uint32_t* const middle = end;
    for (int i = 0, size = list.packet_count; i < size; i++) {
      const uint32_t index = list.packets[i] & kPacketIndex;
      unrolled<kVectors>(
          [&](int k) { pair(index, k * N, outlines.before(packets_[index], k * N)); });
    }
    assert_room(end + N <= workspace_.marks.end());
    if (!met) return;

    const Meshlet* meshlets = &caster_->geometry.mesh->meshlets[children.first];
    for (unsigned set = met; set;) prefetch(meshlets[pop(set)]);
    // Triangles are measured from the middle of the first meshlet.
    Leaf<cut> leaf;
    const Vec3 center = to_texels_.point(anchor);
    const float w = orthographic ? 1 : 1 / center.z;
    const float x = leaf.x = clamp(center.x * w, 0, view_.size);
    const float y = leaf.y = clamp(center.y * w, 0, view_.size);
    for (unsigned set = met; set;) {
      const int i = pop(set);
      for (int lane = 0; lane < kGroup; lane += N) {
        ShadowTriangles<orthographic, cut> triangles;
        triangles.set_up(view_, *caster_, meshlets[i], lane, x, y);
        triangles.each([&](F v, int row) { store(leaf.rows[row] + i * kGroup + lane, v); });
      }
    }
    cast_on_rays(leaf, marks_, middle);
    if (middle < end) cast_on_packets(leaf, middle, end, list);
  }

  // The meshlets of a leaf, and the texel that they are measured from.
  template <bool cut>
  struct Leaf {
    alignas(64) float rows[cut ? 13 : 10][kGroup * (kGroup + 1)];
    float x, y;

    // A vector of triangles from `first` on, or that one in every lane.
    template <bool one>
    INLINE ShadowTriangles<orthographic, cut> at(size_t first) const {
      ShadowTriangles<orthographic, cut> triangles;
      triangles.each(
          [&](F& v, int row) { v = one ? splat(rows[row][first]) : load(rows[row] + first); });
      return triangles;
    }
  };

  // A ray's pairs follow each other, and a load that had to wait for each store would be slow.
  template <bool cut>
  INLINE void cast_on_rays(const Leaf<cut>& leaf, uint32_t* const begin, const uint32_t* end) {
    const F leaf_x = splat(leaf.x), leaf_y = splat(leaf.y);
    const float *const xs = x_, *const ys = y_, *const zs = reversed_z_;
    uint32_t* hidden = begin;
    for (const uint32_t* pair = begin; pair < end; pair++) {
      const size_t p = *pair / kGroup, meshlet = *pair % kGroup;
      const F x = splat(xs[p]) - leaf_x, y = splat(ys[p]) - leaf_y;
      Mask hit = {};
      unrolled<kVectors>([&](int k) {
        hit = hit | leaf.template at<false>(meshlet * kGroup + k * N).hide(x, y, splat(zs[p]));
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
    const float *const xs = x_, *const ys = y_, *const zs = reversed_z_;
    RayPacket* const packets = packets_;
    uint32_t* const begin = pairs_end;
    uint32_t* end = begin;
    for (; pair < pairs_end; pair++) {
      const RayPacket& b = packets[*pair / kGroup];
      const size_t first = *pair % kGroup * kGroup;
      const F x = splat(b.x) - leaf_x, y = splat(b.y) - leaf_y;
      const U entry = splat(*pair) * kGroup;
      Mask reaches[kVectors];
      unrolled<kVectors>([&](int k) {
        reaches[k] =
            leaf.template at<false>(first + k * N).reach(x, y, b.half_x, b.half_y, b.reversed_z);
      });
      unrolled<kVectors>([&](int k) {
        store(end, positions(reaches[k]) + (entry + k * N));
        end += count(reaches[k]);
      });
    }
    assert_room(end + N <= workspace_.marks.end());
    for (const uint32_t* entry = begin; entry < end; entry++) {
      const size_t index = *entry / (kGroup * kGroup);
      const auto triangle = leaf.template at<true>(*entry % (kGroup * kGroup));
      packets[index].occluded |= bits_of_group([&](int lane) {
        const size_t p = index * kGroup + lane;
        return triangle.hide(load(xs + p) - leaf_x, load(ys + p) - leaf_y, load(zs + p));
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
  const int* const spared_;
  const int count_;  // of packets
  RayPacket* const packets_;
  const V3<float*> terms_;  // for the rays of the packets that have fallen apart
  uint32_t* marks_;         // a stack: for each entry of a list, the children that it is behind
  uint32_t* const lists_;
  const Workspace& workspace_;
  float spare_;  // takes the stores that would else need a branch

  const Caster* caster_ = nullptr;
  // These are along the axes of its boxes.
  Affine to_texels_;
  Affine from_texels_;  // to a ray's origin if orthographic, and else to its direction
  Vec3 light_, per_depth_, margin_;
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
