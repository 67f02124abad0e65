// A texture's mipmaps, laid out for bilinear fetches that need no wrapping.
#ifndef MJSIM_RASTER_TEXTURE_H_
#define MJSIM_RASTER_TEXTURE_H_

#include <cstdint>

#include "buffer.h"
#include "scene.h"

namespace raster {

// Texels are linear RGBA bytes. Each image has a border of one texel, copied from its opposite
// edge or from the neighbouring face of its cube. A level holds a cube's faces one after another.
// A flat image goes on for longer after its end, so that it holds a window from any of its texels.
struct Texture {
  static constexpr int kMaxLevels = 16;
  static constexpr int kMaxSide = 16384;
  static constexpr int kWindow = 8;  // texels along a side

  // For each level. `first` is the index of the first texel inside the border.
  alignas(64) float width[kMaxLevels], height[kMaxLevels];
  alignas(64) int32_t first[kMaxLevels];
  uint64_t serial;  // of this build of it
  int levels;
  bool cube;
  Buffer<uint32_t> texels;
  // A bit for each texel: whether neighbours differ visibly, in or beside the window from there on.
  Buffer<uint32_t> rough;

  INLINE int border() const { return cube ? 2 : kWindow; }  // both sides together
};

void build_texture(const ImageView& image, Texture& texture);

}  // namespace raster

#endif  // MJSIM_RASTER_TEXTURE_H_
