// Shadows of meshes. All of a tile's probes go down each mesh's boxes together, thinned at every
// level, so the work follows the visible points and not the size of MuJoCo's shadow map.
#pragma once

#include "shadows.h"
#include "triangles.h"

namespace raster {
namespace {

constexpr float kBlocked = -kInfinity;  // the depth of a probe that is in shadow

INLINE void clear(Probes& probes) {
  probes.x.clear();
  probes.y.clear();
  probes.z.clear();
  probes.tag.clear();
}

// Lets a last vector overhang.
INLINE void seal(Probes& probes) {
  store(probes.x.room(N), F{});
  store(probes.y.room(N), F{});
  store(probes.tag.room(N), U{});
  store(probes.z.room(N), splat(kBlocked));
}

// Keeps the probes behind a box. They are tagged with their index in `from`, or keep their tags.
// Returns how many; with none, `to` is not to be read.
template <bool index>
INLINE int cull_probes(const Probes& from, const Bounds& box, Probes& to) {
  const int size = from.x.size();
  const float *xs = from.x.begin(), *ys = from.y.begin(), *zs = from.z.begin();
  const uint32_t* tags = from.tag.begin();
  const Bounds b = box;
  float *x = to.x.reset(size + N), *y = to.y.reset(size + N), *z = to.z.reset(size + N);
  uint32_t* tag = to.tag.reset(size + N);
  int kept = 0;
  for (int first = 0; first < size; first += 32 * N) {
    // Most vectors have none, and finding those that do needs no branch.
    unsigned occupied = 0;
    for (int i = first, bit = 0; bit < 32 && i < size; i += N, bit++)
      occupied |= unsigned{any(within(b, load(xs + i), load(ys + i), load(zs + i)))} << bit;
    while (occupied) {
      const int i = first + N * pop(occupied);
      const F px = load(xs + i), py = load(ys + i), pz = load(zs + i);
      const Mask keep = within(b, px, py, pz);
      store(x + kept, compress(keep, px));
      store(y + kept, compress(keep, py));
      store(z + kept, compress(keep, pz));
      store(tag + kept, compress(keep, index ? lanes() + i : load(tags + i)));
      kept += count(keep);
    }
  }
  if (!kept) return 0;
  clear(to);
  to.x.commit(kept);
  to.y.commit(kept);
  to.z.commit(kept);
  to.tag.commit(kept);
  seal(to);
  return kept;
}

class MeshCaster {
 public:
  MeshCaster(const Caster& caster, const ShadowView& view, Probes& all, Workspace& workspace)
      : mesh_(*caster.geometry.mesh),
        projection_(view.projection),
        back_faces_only_(view.back_faces_only),
        two_sided_(caster.geometry.two_sided),
        to_light_(caster.to_light),
        to_texels_(to_pixels(projection_, caster.to_light)),
        near_key_(projection_.key(projection_.near)),
        all_(all),
        near_mesh_(workspace.near_mesh),
        near_group_(workspace.near_group),
        near_packet_(workspace.near_packet) {}

  void cast(const Bounds& bounds) {
    if (!cull_probes<true>(all_, bounds, near_mesh_)) return;
    Boxes groups, packets;
    for (int section = 0; section < mesh_.sections.size(); section++) {
      for (unsigned set = project(mesh_.sections[section], groups); set;) {
        const int i = pop(set), group = section * kPacket + i;
        if (!cull_probes<false>(near_mesh_, groups.at(i), near_group_)) continue;
        for (unsigned left = project(mesh_.groups[group], packets); left;) {
          const int j = pop(left);
          cast_packet(mesh_.packets[group * kPacket + j], packets.at(j));
        }
      }
    }
  }

 private:
  struct Boxes : CasterBounds {
    INLINE Bounds at(int i) const { return {x0[i], y0[i], x1[i], y1[i], z0[i], 0}; }
  };

  // Returns the nodes that exist and reach past the near plane.
  INLINE unsigned project(const Group& group, Boxes& out) const {
    unsigned found = 0;
    for (int lane = 0; lane < kPacket; lane += N) {
      const Vec size = load(group.half, lane);
      const Vec center = to_light_.point(load(group.center, lane));
      const Vec half = to_light_.spread(size);
      const Vec low = center - half;
      const Vec high = center + half;
      const F a = projection_.orthographic ? splat(1.0f) : inverse(max(low.z, projection_.near));
      const F b = projection_.orthographic ? a : inverse(high.z);
      const float per = 1 / projection_.sx;
      store(out.x0 + lane, (min(low.x * a, low.x * b) - projection_.ox) * per);
      store(out.y0 + lane, (min(low.y * a, low.y * b) - projection_.oy) * per);
      store(out.x1 + lane, (max(high.x * a, high.x * b) - projection_.ox) * per);
      store(out.y1 + lane, (max(high.y * a, high.y * b) - projection_.oy) * per);
      store(out.z0 + lane, low.z);
      found |= bits(le(0, size.x) & le(projection_.near, high.z)) << lane;
    }
    return found;
  }

  // Linear functions of the texel, measured from one nearby so that tiny triangles stay exact.
  // Homogeneous edges need no clipping.
  struct Triangles {
    Vec edge[3], key;
    F bias;
  };

  INLINE Triangles prepare(const Packet& packet, int lane, float x, float y) const {
    const bool parallel = projection_.orthographic;
    Vec p[3], h[3];
    for (int k = 0; k < 3; k++) {
      p[k] = to_texels_.point(load(packet.corner[k], lane));
      const F w = parallel ? splat(1.0f) : p[k].z;
      p[k].x -= w * x;
      p[k].y -= w * y;
      h[k] = {p[k].x, p[k].y, w};
    }
    const Vec n = cross(p[1] - p[0], p[2] - p[0]);
    const F offset = dot(n, p[0]), toward = parallel ? n.z : offset;
    Triangles t;
    for (int k = 0; k < 3; k++) {
      const Vec e = cross(h[(k + 1) % 3], h[(k + 2) % 3]);
      t.edge[k] = {flip_by_sign(e.x, toward), flip_by_sign(e.y, toward), flip_by_sign(e.z, toward)};
    }
    // Without an area the key is NaN, which blocks nothing.
    t.key = Vec{n.x, n.y, parallel ? -offset : n.z} * inverse(toward);
    t.bias = kSlopeBias * max(abs(t.key.x), abs(t.key.y));
    if (back_faces_only_) t.bias = two_sided_ ? F{} : select(lt(toward, 0), F{}, splat(kInfinity));
    return t;
  }

  // One probe against a vector of triangles, or the reverse. `get` picks the lanes of a member of
  // `t`.
  template <class Get>
  INLINE Mask blocks(const Triangles& t, Get get, F x, F y, F key) const {
    const auto at = [&](const Vec& f) { return get(f.x) * x + (get(f.y) * y + get(f.z)); };
    const F own = at(t.key);
    return le(0, min(at(t.edge[0]), at(t.edge[1]), at(t.edge[2]))) & le(own, near_key_) &
           lt(key, own - get(t.bias));
  }

  INLINE F key_of(F z) const {
    z *= 1 - kDepthBias;
    return projection_.orthographic ? -z : inverse(z);
  }

  // For probes that are sparse beside the triangles.
  INLINE unsigned each_probe(const Triangles& t, F x, F y, F key, int size) const {
    unsigned blocked = 0;
    for (int i = 0; i < size; i++)
      blocked |=
          any(blocks(t, [](F v) { return v; }, splat(x[i]), splat(y[i]), splat(key[i]))) << i;
    return blocked;
  }

  // For a full vector of probes, whose box few of the triangles reach.
  INLINE unsigned each_triangle(const Triangles& t, F x, F y, F key) const {
    const float x0 = least(x);
    const float x1 = greatest(x);
    const float y0 = least(y);
    const float y1 = greatest(y);
    const auto most = [&](const Vec& f) {
      return max(f.x * x0, f.x * x1) + max(f.y * y0, f.y * y1) + f.z;
    };
    unsigned set = bits(le(0, min(most(t.edge[0]), most(t.edge[1]), most(t.edge[2]))) &
                        lt(least(key), most(t.key) - t.bias));
    Mask blocked = {};
    while (set) {
      const int i = pop(set);
      blocked = blocked | blocks(t, [i](const F& v) { return splat(v[i]); }, x, y, key);
    }
    return bits(blocked);
  }

  INLINE void cast_packet(const Packet& packet, const Bounds& box) {
    const int size = cull_probes<true>(near_group_, box, near_packet_);
    if (!size) return;
    const Probes& probes = near_packet_;
    const float x0 = probes.x[0], y0 = probes.y[0];
    for (int lane = 0; lane < kPacket; lane += N) {
      const Triangles triangles = prepare(packet, lane, x0, y0);
      for (int i = 0; i < size; i += N) {
        const F x = load(&probes.x[i]) - x0;
        const F y = load(&probes.y[i]) - y0;
        const F key = key_of(load(&probes.z[i]));
        unsigned blocked = i + N <= size ? each_triangle(triangles, x, y, key)
                                         : each_probe(triangles, x, y, key, size - i);
        while (blocked) {
          const int j = probes.tag[i + pop(blocked)];
          near_group_.z[j] = all_.z[near_group_.tag[j]] = kBlocked;
        }
      }
    }
  }

  const Mesh& mesh_;
  const Projection& projection_;
  const bool back_faces_only_, two_sided_;
  const Affine to_light_, to_texels_;
  const float near_key_;
  Probes &all_, &near_mesh_, &near_group_, &near_packet_;
};

// Adds the pending light that no mesh stops.
void resolve_mesh_shadows(Canvas& canvas, const ShadowView& view, Pending& pending,
                          Workspace& workspace) {
  Probes& probes = pending.probes;
  if (!probes.x.size()) return;
  seal(probes);
  for (const Caster& caster : view.meshes)
    MeshCaster(caster, view, probes, workspace).cast(caster.bounds);
  for (int i = 0; i < probes.x.size(); i += N) {
    for (unsigned set = bits(lt(kBlocked, load(&probes.z[i]))); set;) {
      const int j = i + pop(set);
      canvas.add_color(probes.tag[j], pending.color[j]);
    }
  }
}

}  // namespace
}  // namespace raster
