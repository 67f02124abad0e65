// Checked views of an mjModel's textures, meshes and height fields.
#ifndef MJSIM_CPU_MODEL_ASSETS_H_
#define MJSIM_CPU_MODEL_ASSETS_H_

#include <vector>

#include "mjsim/_core/capi.h"

#include "raster/scene.h"

namespace mjsim {

// The ids that it is asked for are the model's.
class ModelAssets final : public raster::AssetSource {
 public:
  explicit ModelAssets(raster::Look look = {}) : look_(look) {}

  raster::ImageView texture(int id) override;
  raster::MeshView mesh(int id, bool hull) override;
  raster::HeightFieldView height_field(int id) override;

  // Also lets go of what the last view needed.
  void use(const mjModel* m);

 private:
  void use_hull(int id, raster::MeshView& view);

  const raster::Look look_;
  const mjModel* model_ = nullptr;
  std::vector<uint8_t> decoded_;  // a texture that the model left on disk
  std::vector<int> hull_uvs_;
};

}  // namespace mjsim

#endif  // MJSIM_CPU_MODEL_ASSETS_H_
