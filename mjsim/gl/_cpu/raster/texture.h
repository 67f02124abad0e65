// A texture's mipmaps, laid out for bilinear fetches that need no wrapping.
#ifndef MJSIM_RASTER_TEXTURE_H_
#define MJSIM_RASTER_TEXTURE_H_

#include <cstdint>

#include "buffer.h"
#include "scene.h"

namespace raster {

// Texels are linear RGBA bytes. Each image has a border of one texel, copied from its opposite
// edge or from the neighbouring face of its cube. A level holds a cube's faces one after another.
struct Texture {
  static constexpr int kMaxLevels = 16;
  static constexpr int kMaxSide = 16384;

  // For each level. `first` is the index of the first texel inside the border.
  alignas(64) float width[kMaxLevels], height[kMaxLevels];
  alignas(64) int32_t first[kMaxLevels];
  int levels;
  bool cube;
  Buffer<uint32_t> texels;
};

void build_texture(const ImageView& image, Texture& texture);

}  // namespace raster

#endif  // MJSIM_RASTER_TEXTURE_H_
