// Blends the fragments of transparent items over a tile, in the order that OpenGL does.
#pragma once

#include "canvas.h"

namespace raster {
namespace {

// Blends fragments over their samples by their own alpha.
void blend(Canvas& canvas, const Fragments& list, int begin, int end, bool additive) {
  typedef uint16_t H8 __attribute__((vector_size(16)));
  const auto scale = [](U4 bytes, uint16_t factor) {
    const auto half = [&](U4 v) {
      // Blinn's exact division by 255.
      const H8 product = H8(v & kRedAndBlue) * factor + 128;
      return U4((product + (product >> 8)) >> 8);
    };
    return half(bytes) | half(bytes >> 8) << 8;
  };
  for (int i = begin; i < end; i++) {
    const uint32_t fragment = list.fragment[i];
    const uint32_t color = list.color[i];
    const uint32_t alpha = color >> 24;
    U4& pixel = samples_of(*canvas.blocks.samples[fragment_block(fragment)], fragment);
    const U4 kept = scale(pixel, additive ? 255 : 255 - alpha);
    pixel = where_covered(fragment, add_bytes4(kept, scale(color + U4{}, alpha)), pixel);
  }
}

// A mesh's triangles are drawn as its tree is walked, but OpenGL blends them in the order of the
// faces. This sorts the fragments from `first` on that share a pixel, by insertion.
void sort_by_face(Fragments& list, int first, const Item& item, Workspace& workspace) {
  const int count = list.fragment.size() - first;
  uint32_t *fragments = &list.fragment[first], *ids = &list.id[first], *colors = &list.color[first];
  const Buffer<uint32_t>& faces = item.geometry.mesh->faces;
  int* const latest = workspace.latest_in_pixel.reset(kTileSide * kTileSide);
  int* const earlier = workspace.earlier_in_pixel.reset(count);
  for (int i = 0; i < count; i++) latest[fragments[i] >> 4] = -1;
  for (int i = 0; i < count; i++) {
    const uint32_t fragment = fragments[i], id = ids[i], color = colors[i];
    earlier[i] = latest[fragment >> 4];
    latest[fragment >> 4] = i;
    int at = i;
    for (int before; (before = earlier[at]) >= 0; at = before) {
      if (faces[ids[before] - item.id] <= faces[id - item.id]) break;
      fragments[at] = fragments[before];
      ids[at] = ids[before];
      colors[at] = colors[before];
    }
    fragments[at] = fragment;
    ids[at] = id;
    colors[at] = color;
  }
}

// The front of a convex shape covers no sample twice, and nor does the haze.
INLINE bool may_overlap_itself(const Item& item) {
  const Geometry& geometry = item.geometry;
  return geometry.shape == Shape::kMesh && item.material.mapping != Mapping::kHaze &&
         (geometry.two_sided || !geometry.mesh->curved);
}

}  // namespace
}  // namespace raster
