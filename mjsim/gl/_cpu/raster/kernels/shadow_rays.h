// Light that arrives is added at once, and light that a mesh may hide waits as a shadow ray.
#pragma once

#include "shadows.h"

namespace raster {
namespace {

constexpr float kOffsetDepthBias = 1e-6f;  // kDepthBias, where casters have an offset as well
// The reversed depth of a ray that is in shadow, or was not asked for.
constexpr float kOccluded = kInfinity;

INLINE void clear(ShadowRays& rays) {
  rays.x.clear();
  rays.y.clear();
  rays.reversed_z.clear();
  rays.color.clear();
  rays.targets.clear();
  rays.spared.clear();
}

constexpr float kOpaqueAlpha = 0.99f * 255;  // MuJoCo's alpha test, in the passes with shadows

// Adds light to up to kBatch vectors of colours where it arrives, or leaves a shadow ray where a
// mesh may be in its way.
INLINE void add_unless_shaded(Receivers& points, const U* added, uint32_t* const* to,
                              ShadowRays& rays) {
  const ShadowView& view = points.view;
  const int size = points.size;
  points.test();
  Mask some = {};
  for (int i = 0; i < size; i++) {
    store(to[i], add_bytes(load(to[i]), select(points.lit[i], added[i], U{})));
    some = some | points.unsure[i];
  }
  if (!any(some)) return;

  float* xs = rays.x.room(kBatch * N);
  float* ys = rays.y.room(kBatch * N);
  float* reversed_zs = rays.reversed_z.room(kBatch * N);
  uint32_t* colors = rays.color.room(kBatch * N);
  uint32_t** targets = rays.targets.room(kBatch);
  constexpr int kVectors = kGroup / N;
  int kept = 0;
  for (int first = 0; first < size; first += kVectors) {
    bool wanted = false;
    for (int i = first, at = kept; i < first + kVectors; i++, at++) {
      if (i >= size) {
        store(reversed_zs + at * N, splat(kOccluded));
        targets[at] = nullptr;
        continue;
      }
      const Mask unsure = points.unsure[i];
      const F z = points.z[i] * (1 - (view.back_faces_only ? kDepthBias : kOffsetDepthBias));
      store(xs + at * N, points.x[i]);
      store(ys + at * N, points.y[i]);
      store(reversed_zs + at * N,
            select(unsure, view.projection.orthographic ? -z : inverse(z), splat(kOccluded)));
      store(colors + at * N, added[i]);
      targets[at] = to[i];
      wanted |= any(unsure);
    }
    kept += wanted * kVectors;
  }
  rays.x.commit(kept * N);
  rays.y.commit(kept * N);
  rays.reversed_z.commit(kept * N);
  rays.color.commit(kept * N);
  rays.targets.commit(kept);
  const int part = points.item.part, spared = spares(view, points.item, part) ? part : -1;
  for (int i = 0; i < kept; i += kVectors) rays.spared.push(spared);
}

}  // namespace
}  // namespace raster
