// Shadows of meshes. All of a tile's probes go down each mesh's boxes together, thinned at every
// level, so the work follows the visible points and not the size of MuJoCo's shadow map.
#pragma once

#include "shadows.h"
#include "triangles.h"

namespace raster {
namespace {

constexpr float kBlocked = -kInfinity;  // the depth of a probe that is in shadow

INLINE void clear(Probes& probes) {
  probes.x.clear(), probes.y.clear(), probes.z.clear(), probes.tag.clear();
}

// Lets a last vector overhang.
INLINE void seal(Probes& probes) {
  store(probes.x.room(N), F{}), store(probes.y.room(N), F{}), store(probes.tag.room(N), U{});
  store(probes.z.room(N), splat(kBlocked));
}

// Keeps the probes behind a box. They are tagged with their index if `from` is the whole list.
template <bool whole>
INLINE int thin(const Probes& from, const Bounds& box, Probes& to) {
  const int size = from.x.size();
  float *x = to.x.reset(size + N), *y = to.y.reset(size + N), *z = to.z.reset(size + N);
  uint32_t* tag = to.tag.reset(size + N);
  int kept = 0;
  for (int i = 0; i < size; i += N) {
    const F px = load(&from.x[i]), py = load(&from.y[i]), pz = load(&from.z[i]);
    const Mask keep = within(box, px, py, pz);
    if (!any(keep)) continue;
    store(x + kept, compress(keep, px)), store(y + kept, compress(keep, py)),
        store(z + kept, compress(keep, pz));
    store(tag + kept, compress(keep, whole ? lanes() + i : load(&from.tag[i])));
    kept += count(keep);
  }
  clear(to);
  to.x.commit(kept), to.y.commit(kept), to.z.commit(kept), to.tag.commit(kept);
  seal(to);
  return kept;
}

class MeshCaster {
 public:
  MeshCaster(const Caster& caster, const Lens& lens, Probes& all, Workspace& workspace)
      : mesh_(*caster.form.mesh),
        lens_(lens),
        to_light_(caster.to_light),
        to_texels_(to_pixels(lens, caster.to_light)),
        all_(all),
        near_mesh_(workspace.near_mesh),
        near_group_(workspace.near_group) {}

  void cast(const Bounds& bounds) {
    if (!thin<true>(all_, bounds, near_mesh_)) return;
    Boxes groups, packets;
    for (int section = 0; section < mesh_.sections.size(); section++) {
      for (unsigned set = project(mesh_.sections[section], groups); set;) {
        const int i = pop(set), group = section * kPacket + i;
        if (!thin<false>(near_mesh_, groups.at(i), near_group_)) continue;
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
      const Vec size = load(group.half, lane), center = to_light_.point(load(group.center, lane));
      const Vec half = to_light_.spread(size), low = center - half, high = center + half;
      const F a = lens_.orthographic ? splat(1.0f) : inverse(max(low.z, lens_.near));
      const F b = lens_.orthographic ? a : inverse(high.z);
      const float per = 1 / lens_.sx;
      store(out.x0 + lane, (min(low.x * a, low.x * b) - lens_.ox) * per);
      store(out.y0 + lane, (min(low.y * a, low.y * b) - lens_.oy) * per);
      store(out.x1 + lane, (max(high.x * a, high.x * b) - lens_.ox) * per);
      store(out.y1 + lane, (max(high.y * a, high.y * b) - lens_.oy) * per);
      store(out.z0 + lane, low.z);
      found |= bits(le(0, size.x) & le(lens_.near, high.z)) << lane;
    }
    return found;
  }

  struct Triangles {
    Vec corner[3];
    F w[3], slope;
  };

  INLINE Triangles prepare(const Packet& packet, int lane) const {
    Triangles t;
    for (int k = 0; k < 3; k++) {
      t.corner[k] = to_texels_.point(load(packet.corner[k], lane));
      t.w[k] = lens_.orthographic ? splat(1.0f) : t.corner[k].z;
    }
    const Vec normal = cross(t.corner[1] - t.corner[0], t.corner[2] - t.corner[0]);
    const F toward = lens_.orthographic ? normal.z : dot(normal, t.corner[0]);
    t.slope = kSlopeBias * max(abs(normal.x), abs(normal.y)) * rough_inverse(abs(toward));
    return t;
  }

  // Moving the ray to the origin first needs no clipping, and keeps tiny triangles exact.
  INLINE Mask blocks(const Triangles& t, float x, float y, float z) const {
    F dx[3], dy[3], side[3];
    for (int k = 0; k < 3; k++)
      dx[k] = t.corner[k].x - t.w[k] * x, dy[k] = t.corner[k].y - t.w[k] * y;
    for (int k = 0; k < 3; k++)
      side[k] = dx[(k + 1) % 3] * dy[(k + 2) % 3] - dy[(k + 1) % 3] * dx[(k + 2) % 3];
    const Mask hit = le(0, min(side[0], side[1], side[2])) | le(max(side[0], side[1], side[2]), 0);
    const F per = inverse(side[0] + side[1] + side[2]), base = t.corner[0].z;
    const F depth =
        base + (side[1] * (t.corner[1].z - base) + side[2] * (t.corner[2].z - base)) * per;
    const F bias = lens_.orthographic ? t.slope : t.slope * depth * z;
    return hit & le(lens_.near, depth) & lt(depth + bias, z * (1 - kDepthBias));
  }

  INLINE void cast_packet(const Packet& packet, const Bounds& box) {
    Probes& probes = near_group_;
    const auto behind = [&](int i) {
      return bits(within(box, load(&probes.x[i]), load(&probes.y[i]), load(&probes.z[i])));
    };
    int first = 0;
    while (first < probes.x.size() && !behind(first)) first += N;
    if (first >= probes.x.size()) return;

    for (int lane = 0; lane < kPacket; lane += N) {
      const Triangles triangles = prepare(packet, lane);
      for (int i = first; i < probes.x.size(); i += N) {
        for (unsigned set = behind(i); set;) {
          const int j = i + pop(set);
          if (any(blocks(triangles, probes.x[j], probes.y[j], probes.z[j])))
            probes.z[j] = all_.z[probes.tag[j]] = kBlocked;
        }
      }
    }
  }

  const Mesh& mesh_;
  const Lens& lens_;
  const Affine to_light_, to_texels_;
  Probes &all_, &near_mesh_, &near_group_;
};

// Adds the pending light that no mesh stops.
void settle(Canvas& canvas, const ShadowView& view, Pending& pending, Workspace& workspace) {
  Probes& probes = pending.probes;
  if (!probes.x.size()) return;
  seal(probes);
  for (const Caster& caster : view.meshes)
    MeshCaster(caster, view.lens, probes, workspace).cast(caster.bounds);
  for (int i = 0; i < probes.x.size(); i += N) {
    for (unsigned set = bits(lt(kBlocked, load(&probes.z[i]))); set;) {
      const int j = i + pop(set);
      canvas.brighten(probes.tag[j], pending.color[j]);
    }
  }
}

}  // namespace
}  // namespace raster
