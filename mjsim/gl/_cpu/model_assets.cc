#include "model_assets.h"

#include <algorithm>

namespace mjsim {

void ModelAssets::use(const mjModel* m) {
  model_ = m;
  reader_ = AssetReader(m);
}

raster::Assets* ModelAssets::cache_for(raster::AssetKind kind, int id) {
  const bool is_own = kind == raster::AssetKind::kTexture
                          ? own.textures || (own.texels && own.texels[id])
                          : own.height_fields;
  return is_own ? own.cache : nullptr;
}

ImageView ModelAssets::texture(int id) {
  if (look_.sky_needs_material && model_->nmat == 0) return white_texture(true);
  const unsigned char* texels = own.texels ? own.texels[id] : nullptr;
  ImageView image = reader_.texture(id, texels);
  image.srgb &= !look_.raw_srgb;
  if (const int64_t address = model_->tex_adr[id]; own.textures && !texels && address >= 0) {
    const size_t size = size_t(image.width) * image.height * image.channels;
    own.read[0] = std::min<size_t>(own.read[0], address);
    own.read[1] = std::max<size_t>(own.read[1], address + size);
  }
  return image;
}

}  // namespace mjsim
