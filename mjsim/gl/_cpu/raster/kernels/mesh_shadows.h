// Shadows of meshes. All of a tile's shadow rays go down each mesh's tree together, in the light's
// view, so the work follows the visible points and not the size of MuJoCo's shadow map.
//
// Rays start in packets of 16 neighbours. The rectangle around a packet chooses among a node's
// children, and each chosen box keeps the rays that really meet it. A packet falls apart into
// single rays once it has too few for the children that it overlaps. Either way a ray meets a
// triangle in the same arithmetic, so its answer never depends on its companions.
#pragma once

#include "ray_boxes.h"
#include "shadow_rays.h"
#include "shadow_triangles.h"

namespace raster {
namespace {

// In a list, a packet is its index and a bit for each of its rays that has come this far.
//
//     bit  31     16 15      0
//         |  index  |  rays   |
INLINE uint32_t packet_index(uint32_t entry) { return entry >> kGroup; }
INLINE int ray_count(uint32_t entry) { return __builtin_popcount(entry << kGroup); }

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
        terms_(workspace.slab_terms.reset(size_t{3 * kGroup} * count_)),
        marks_(workspace.marks.reset(list_room() + size_t{3 * kGroup * kGroup} * (count_ + 1))),
        lists_(workspace.lists.reset(list_room())),
        workspace_(workspace) {
    assert_room(count_ <= 1 << kGroup);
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
      unsigned casters = 0;
      for (int i = 0; i < count_; i++) casters |= marks_[i] = outlines.before(packets_[i]);
      each_child(casters, all, [&](int child, List& list) {
        cast_mesh(view_.meshes[group * kGroup + child], list);
      });
    }
  }

 private:
  static constexpr int kVectors = kGroup / N;
  // A packet with so few rays falls apart, and one with so many meets a meshlet as a whole.
  static constexpr int kFewRays = 3, kManyRays = 8;
  using Box = Slabs<orthographic>;

  struct Pair {
    uint32_t packet, meshlet;
  };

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
    INLINE unsigned before(const RayPacket& b) const {
      return bits_of_group([&](int lane) {
        return le(load(x0 + lane), b.x1) & le(b.x0, load(x1 + lane)) & le(load(y0 + lane), b.y1) &
               le(b.y0, load(y1 + lane)) & lt(b.reversed_z, load(reversed_z + lane));
      });
    }
  };

  // Each level of the tree holds a list of packets and one of rays. Few pages are ever touched.
  INLINE size_t list_room() const {
    return size_t{kMaxTreeDepth + 2} * (count_ + 4) * (kGroup + 1);
  }

  INLINE uint32_t enclose(int index) {
    F x0 = splat(kInfinity), y0 = x0, x1 = -x0, y1 = -x0, reversed_z = x0;
    const uint32_t rays = bits_of_group([&](int lane) {
      const int i = index * kGroup + lane;
      const Mask open = lt(load(reversed_z_ + i), kOccluded);
      x0 = select(open, min(x0, load(x_ + i)), x0);
      y0 = select(open, min(y0, load(y_ + i)), y0);
      x1 = select(open, max(x1, load(x_ + i)), x1);
      y1 = select(open, max(y1, load(y_ + i)), y1);
      reversed_z = min(reversed_z, load(reversed_z_ + i));
      return open;
    });
    constexpr float kSlack = 0.01f;  // of a texel, for rounding
    const Float4 box = least_of_each(x0, y0, -x1, -y1);
    packets_[index] = {box[0],
                       box[1],
                       -box[2],
                       -box[3],
                       least(reversed_z),
                       0,
                       (box[0] - box[2]) / 2,
                       (box[1] - box[3]) / 2,
                       (box[0] + box[2]) / -2 + kSlack,
                       (box[1] + box[3]) / -2 + kSlack};
    return index << kGroup | rays;
  }

  static INLINE F depth_of(F reversed_z) {
    return orthographic ? -reversed_z : inverse(reversed_z);
  }

  INLINE float* terms_row(int axis) const { return terms_ + size_t(axis * kGroup) * count_; }
  INLINE Vec terms_at(size_t ray) const {
    return {load(terms_row(0) + ray), load(terms_row(1) + ray), load(terms_row(2) + ray)};
  }

  // Leaves a packet the rays that meet a box.
  INLINE uint32_t narrow(uint32_t entry, const Box& box) const {
    const size_t first = packet_index(entry) * kGroup;
    return entry & (~0u << kGroup | bits_of_group([&](int lane) {
             return box.met(terms_at(first + lane), depth_of(load(reversed_z_ + first + lane)));
           }));
  }

  // The children of a node that one ray meets.
  INLINE Mask met_by(size_t ray, const Box& boxes) const {
    const Vec3 terms = {terms_row(0)[ray], terms_row(1)[ray], terms_row(2)[ray]};
    return boxes.met(splat(terms), depth_of(splat(reversed_z_[ray])));
  }

  // Appends `first + step * position` for each of the kGroup low bits that is set.
  static INLINE uint32_t* list_bits(unsigned set, uint32_t step, uint32_t first, uint32_t* end) {
    unrolled<kVectors>([&](int k) {
      const unsigned part = set >> k * N & kAllLanes;
      store(end, positions(part) * step + (splat(first) + k * N * step));
      end += __builtin_popcount(part);
    });
    return end;
  }
  static INLINE uint32_t* list_rays(uint32_t entry, uint32_t step, uint32_t offset, uint32_t* end) {
    return list_bits(entry, step, packet_index(entry) * kGroup * step + offset, end);
  }

  INLINE void cast_mesh(const Caster& caster, List& list) {
    caster_ = &caster;
    const Mesh& mesh = *caster.geometry.mesh;
    cut_ = caster.bounds.z0 < view_.projection.near;
    to_texels_ = caster.to_texels * mesh.turn;
    const RaysInMesh<orthographic> rays = rays_ = {view_.projection, caster};
    int kept = 0;
    for (int i = 0; i < list.packet_count; i++) {
      const uint32_t entry = list.packets[kept] = list.packets[i], index = packet_index(entry);
      kept += spared_[index] != caster.part;
      for (size_t ray = index * kGroup; ray < (index + 1) * kGroup; ray += N) {
        const Vec terms = rays.terms(load(x_ + ray), load(y_ + ray));
        store(terms_row(0) + ray, terms.x);
        store(terms_row(1) + ray, terms.y);
        store(terms_row(2) + ray, terms.z);
      }
    }
    list.packet_count = kept;
    const Vec3 half = mesh.step * (kLastStep / 2.0f);
    descend(0, rays.slabs({splat(mesh.corner + half), splat(half * 1.0001f)}), list);
  }

  // Calls `visit` for each of the children, with the part of the list that `marks_` gives it: first
  // a set of children for each packet and then, a vector later, one for each ray.
  template <class Visit>
  INLINE void each_child(unsigned children, const List& list, Visit visit) {
    uint32_t* const packet_marks = marks_;
    uint32_t* const ray_marks = marks_ + list.packet_count + N;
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

  // Narrows the list's packets to a node's box, and puts the children that each overlaps in
  // `marks_`. Returns all those children. A packet that is not worth keeping becomes single rays.
  INLINE unsigned sort_packets(int index, const Box& box, List& list) {
    uint32_t* const loose = marks_ + list.packet_count;
    uint32_t* const packets = list.packets;
    int kept = 0, apart = 0;
    for (int i = 0, size = list.packet_count; i < size; i++) {
      const uint32_t entry = packets[kept] = loose[apart] = narrow(packets[i], box);
      const int rays = ray_count(entry);
      kept += rays > kFewRays;
      apart += unsigned(rays - 1) < unsigned(kFewRays);
    }

    unsigned children = 0;
    if (const int size = kept) {
      const Mesh& mesh = *caster_->geometry.mesh;
      Outlines outlines;
      for (int lane = 0; lane < kGroup; lane += N) {
        const Rectangles r =
            project_boxes(boxes_of(mesh, mesh.nodes[index], lane), to_texels_, orthographic);
        outlines.put(lane, r,
                     mask_of(mesh.children[index].set >> lane) & le(view_.projection.near, r.z1),
                     view_);
      }
      kept = 0;
      uint32_t* const marks = marks_;
      for (int i = 0; i < size; i++) {
        const uint32_t entry = packets[kept] = loose[apart] = packets[i];
        const unsigned overlaps = marks[kept] = outlines.before(packets_[packet_index(entry)]);
        const bool splits = __builtin_popcount(overlaps) >= ray_count(entry);
        children |= splits ? 0 : overlaps;
        kept += !splits & (overlaps != 0);
        apart += splits;
      }
    }
    uint32_t* end = list.rays + list.ray_count;
    for (int i = 0; i < apart; i++) end = list_rays(loose[i], 1, 0, end);
    assert_room(end + N <= workspace_.lists.end());
    list.packet_count = kept;
    list.ray_count = end - list.rays;
    return children;
  }

  // `box` is the node's own, in every lane.
  void descend(int index, const Box& box, List& list) {
    unsigned met = list.packet_count ? sort_packets(index, box, list) : 0;
    if (!(list.packet_count | list.ray_count)) return;
    const Mesh& mesh = *caster_->geometry.mesh;
    const Children children = mesh.children[index];
    Vec3 anchor;
    Box boxes[kVectors];
    unrolled<kVectors>([&](int k) {
      const Boxes own = boxes_of(mesh, mesh.nodes[index], k * N);
      boxes[k] = rays_.slabs(own);
      if (!k) anchor = {own.center.x[0], own.center.y[0], own.center.z[0]};
    });
    if (children.meshlets && cut_) return cast_leaf<true>(children, anchor, boxes, list);
    if (children.meshlets) return cast_leaf<false>(children, anchor, boxes, list);

    uint32_t* const marks = marks_ + list.packet_count + N;
    for (int i = 0, size = list.ray_count; i < size; i++) {
      const uint32_t ray = list.rays[i];
      met |= marks[i] =
          children.set & bits_of_group([&](int lane) { return met_by(ray, boxes[lane / N]); });
    }
    for (unsigned set = met; set;) {
      const int child = children.first + pop(set);
      prefetch(mesh.nodes[child].box);
      prefetch(mesh.children[child]);
    }
    each_child(met, list, [&](int child, List& part) {
      descend(children.first + child, boxes[child / N].only(child % N), part);
    });
  }

  // Lists pairs of a ray or packet and a meshlet, and then tests them. Each stage is one loop,
  // since a loop for each meshlet would be mispredicted each time.
  template <bool cut>
  __attribute__((noinline)) void cast_leaf(Children children, Vec3 anchor,
                                           const Box (&boxes)[kVectors], const List& list) {
    uint32_t* const overlaps = marks_ + list.packet_count;
    uint32_t* end = overlaps;
    for (int i = 0, size = list.packet_count; i < size; i++)
      end = list_bits(marks_[i], 1, i * kGroup, end);

    const int count = end - overlaps;
    Pair *const dense = reinterpret_cast<Pair*>(end + N), *dense_end = dense;
    Pair *const sparse = dense + count, *sparse_end = sparse;
    unsigned met = 0;
    for (int i = 0; i < count; i++) {
      const uint32_t meshlet = overlaps[i] % kGroup;
      const uint32_t packet =
          narrow(list.packets[overlaps[i] / kGroup], boxes[meshlet / N].only(meshlet % N));
      const int rays = ray_count(packet);
      *dense_end = *sparse_end = {packet, meshlet};
      dense_end += rays >= kManyRays;
      sparse_end += (0 < rays) & (rays < kManyRays);
      met |= unsigned{rays != 0} << meshlet;
    }
    // A single ray's pair is ray * kGroup + meshlet.
    uint32_t* const single = end = &sparse_end->packet;
    for (const Pair* pair = sparse; pair < sparse_end; pair++)
      end = list_rays(pair->packet, kGroup, pair->meshlet, end);

    Box slabs[kVectors];  // which no store can change
    unrolled<kVectors>([&](int k) { slabs[k] = boxes[k]; });
    for (int i = 0, size = list.ray_count; i < size; i++) {
      const uint32_t ray = list.rays[i];
      const unsigned with =
          children.set & bits_of_group([&](int lane) { return met_by(ray, slabs[lane / N]); });
      end = list_bits(with, 1, ray * kGroup, end);
      met |= with;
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
    cast_on_rays(leaf, single, end);
    if (dense < dense_end) cast_on_packets(leaf, dense, dense_end - dense, list);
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

  // Lists the triangles that reach each pair's packet, as pair * kGroup + triangle, and tests them.
  template <bool cut>
  INLINE void cast_on_packets(const Leaf<cut>& leaf, Pair* const pairs, int count,
                              const List& list) {
    const F leaf_x = splat(leaf.x), leaf_y = splat(leaf.y);
    const float *const xs = x_, *const ys = y_, *const zs = reversed_z_;
    RayPacket* const packets = packets_;
    uint32_t* const begin = &pairs[count].packet;
    uint32_t* end = begin;
    for (int i = 0; i < count; i++) {
      const RayPacket& b = packets[packet_index(pairs[i].packet)];
      const F x = splat(b.x) - leaf_x, y = splat(b.y) - leaf_y;
      const unsigned reached = bits_of_group([&](int lane) {
        return leaf.template at<false>(pairs[i].meshlet * kGroup + lane)
            .reach(x, y, b.half_x, b.half_y, b.reversed_z);
      });
      end = list_bits(reached, 1, i * kGroup, end);
    }
    assert_room(end + N <= workspace_.marks.end());
    for (const uint32_t* entry = begin; entry < end; entry++) {
      const Pair pair = pairs[*entry / kGroup];
      const size_t index = packet_index(pair.packet);
      const auto triangle = leaf.template at<true>(pair.meshlet * kGroup + *entry % kGroup);
      packets[index].occluded |=
          pair.packet & bits_of_group([&](int lane) {
            const size_t p = index * kGroup + lane;
            return triangle.hide(load(xs + p) - leaf_x, load(ys + p) - leaf_y, load(zs + p));
          });
    }
    for (int i = 0; end > begin && i < list.packet_count; i++) {
      const uint32_t index = packet_index(list.packets[i]);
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
  float* const terms_;  // a row for each axis, in the mesh in hand
  uint32_t* marks_;     // a stack: for each entry of a list, the children that it is behind
  uint32_t* const lists_;
  const Workspace& workspace_;
  float spare_;  // takes the stores that would else need a branch

  const Caster* caster_ = nullptr;
  Affine to_texels_;  // from the axes of its boxes
  RaysInMesh<orthographic> rays_;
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
