// Gives the renderer a model's assets, with a simulation's own in their place, in a release's look.
#ifndef MJSIM_CPU_MODEL_ASSETS_H_
#define MJSIM_CPU_MODEL_ASSETS_H_

#include "mjsim/gl/_model/asset_reader.h"
#include "raster/scene.h"

namespace mjsim {

// The assets that one simulation does not share with the others of its model.
struct OwnAssets {
  raster::Assets* cache;               // null if it has none
  const unsigned char* const* texels;  // null, or by texture id: what replaces the model's, or null
  bool textures, height_fields;        // whether all those in its model are its own
  size_t* read;  // with `textures`: the start and stop of the bytes of tex_data that were read
};

inline ImageView white_texture(bool cube) {
  static constexpr uint8_t kWhite[3] = {255, 255, 255};
  return {kWhite, 1, 1, 3, cube, false};
}

// The ids that it is asked for are the model's.
class ModelAssets final : public raster::AssetSource {
 public:
  explicit ModelAssets(raster::Look look = {}) : look_(look) {}

  ImageView texture(int id) override;
  MeshView mesh(int id, bool hull) override { return reader_.mesh(id, hull); }
  HeightFieldView height_field(int id) override { return reader_.height_field(id); }
  raster::Assets* cache_for(raster::AssetKind kind, int id) override;

  // Also lets go of what the last view needed.
  void use(const mjModel* m);

  OwnAssets own = {};

 private:
  const raster::Look look_;
  const mjModel* model_ = nullptr;
  AssetReader reader_;
};

}  // namespace mjsim

#endif  // MJSIM_CPU_MODEL_ASSETS_H_
