// Checked views of an mjModel's textures, meshes and height fields.
#ifndef MJSIM_CPU_MODEL_ASSETS_H_
#define MJSIM_CPU_MODEL_ASSETS_H_

#include <vector>

#include "mjsim/_core/capi.h"

#include "raster/scene.h"

namespace mjsim {

// The assets that one simulation does not share with the others of its model.
struct OwnAssets {
  raster::Assets* prepared;            // null if it has none
  const unsigned char* const* texels;  // null, or by texture id: what replaces the model's, or null
  bool textures, height_fields;        // whether all those in its model are its own
  size_t* read;  // with `textures`: the start and stop of the bytes of tex_data that were read
};

// The ids that it is asked for are the model's.
class ModelAssets final : public raster::AssetSource {
 public:
  explicit ModelAssets(raster::Look look = {}) : look_(look) {}

  raster::ImageView texture(int id) override;
  raster::MeshView mesh(int id, bool hull) override;
  raster::HeightFieldView height_field(int id) override;
  raster::Assets* keeper(raster::AssetKind kind, int id) override;

  // Also lets go of what the last view needed.
  void use(const mjModel* m);

  OwnAssets own = {};

 private:
  void use_hull(int id, raster::MeshView& view);

  const raster::Look look_;
  const mjModel* model_ = nullptr;
  std::vector<uint8_t> decoded_;  // a texture that the model left on disk
  std::vector<int> hull_uvs_;
};

}  // namespace mjsim

#endif  // MJSIM_CPU_MODEL_ASSETS_H_
