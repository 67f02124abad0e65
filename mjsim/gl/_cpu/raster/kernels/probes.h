// Light that arrives is added at once, and light that a mesh may hide waits as a probe.
#pragma once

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

constexpr float kOpaqueAlpha = 0.99f * 255;  // MuJoCo's alpha test, in the passes with shadows

// Adds light to up to kBatch vectors of colours where it arrives, or leaves a probe where a mesh
// may be in its way.
INLINE void add_unless_shaded(const ShadowView& view, const Item& item, const Receivers* points,
                              const U* added, uint32_t* const* to, int size, Probes& probes) {
  float* xs = probes.x.room(kBatch * N);
  float* ys = probes.y.room(kBatch * N);
  float* keys = probes.key.room(kBatch * N);
  uint32_t* colors = probes.color.room(kBatch * N);
  uint32_t** targets = probes.targets.room(kBatch);
  constexpr int kVectors = kPacket / N;
  int kept = 0;
  for (int first = 0; first < size; first += kVectors) {
    bool wanted = false;
    for (int i = first, at = kept; i < first + kVectors; i++, at++) {
      if (i >= size) {
        store(keys + at * N, splat(kSettled));
        targets[at] = nullptr;
        continue;
      }
      const Receivers& p = points[i];
      const Mask lit = p.lit(view, item), unsure = lit & p.near_meshes;
      store(to[i], add_bytes(load(to[i]), select(lit & ~unsure, added[i], U{})));
      if (!view.meshes.size()) continue;
      const F z = p.z * (1 - (view.back_faces_only ? kDepthBias : kOffsetDepthBias));
      store(xs + at * N, p.x);
      store(ys + at * N, p.y);
      store(keys + at * N,
            select(unsure, view.projection.orthographic ? -z : inverse(z), splat(kSettled)));
      store(colors + at * N, added[i]);
      targets[at] = to[i];
      wanted |= any(unsure);
    }
    kept += wanted * kVectors;
  }
  probes.x.commit(kept * N);
  probes.y.commit(kept * N);
  probes.key.commit(kept * N);
  probes.color.commit(kept * N);
  probes.targets.commit(kept);
}

}  // namespace
}  // namespace raster
