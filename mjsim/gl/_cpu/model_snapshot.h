// What an mjrContext holds of a model: its assets and settings, as they were when it was made.
#ifndef MJSIM_CPU_MODEL_SNAPSHOT_H_
#define MJSIM_CPU_MODEL_SNAPSHOT_H_

#include <memory>
#include <vector>

#include "fonts.h"
#include "mjsim/_core/capi.h"
#include "raster/assets.h"

namespace mjsim {

// The textures and meshes of a model that nobody edits, and which `owner` keeps alive. Nothing of
// an asset is read until it is drawn. A texture that is not in the model's arrays as RGB(A) is
// null.
struct FixedAssets {
  FixedAssets(const mjModel* m, raster::Look look, std::shared_ptr<void> owner);

  std::shared_ptr<void> owner;
  raster::AssetSnapshot assets;
};

// A copy shares all arrays and assets, and a change to it leaves the original as it is.
class ModelSnapshot {
 public:
  struct Plane {
    raster::Vec3 size;
    float repeat[2];
  };

  // Both warn through MuJoCo, and throw std::bad_alloc. The id is within both models.
  // `fixed`, unless null, has the same look, and the same textures and meshes as `m`.
  ModelSnapshot(const mjModel* m, raster::Look look, const FixedAssets* fixed);
  void upload(const mjModel* m, int objtype, int id, raster::Reach reach);

  // Each has as many values as the model's array of that name.
  void set_materials(const int* texid, const float* texrepeat, const mjtByte* texuniform);

  mjModel model;  // only what SceneReader reads; all else is zero
  raster::AssetSnapshot assets;
  std::vector<Plane> planes;  // by the dataid that a scene gives them
  int font_scale = kDefaultFontScale;

 private:
  using Arrays = std::vector<std::shared_ptr<void>>;
  raster::DeferredTexture read_texture(const mjModel* m, int id, raster::Reach reach) const;

  raster::Look look_;
  std::shared_ptr<void> lender_;  // of the fixed assets
  Arrays arrays_, materials_;     // that `model` points into
};

// The constructor and `upload`, for callers that cannot catch. They return null or a message.
const char* take_snapshot(const mjModel* m, raster::Look look, const FixedAssets* fixed,
                          ModelSnapshot** out);
const char* upload_into(ModelSnapshot* snapshot, const mjModel* m, int objtype, int id);

// The repeats of a plane geom's material, or 0. Throws std::runtime_error.
void read_plane_repeat(const mjModel* m, int geom, float repeat[2]);

}  // namespace mjsim

#endif  // MJSIM_CPU_MODEL_SNAPSHOT_H_
