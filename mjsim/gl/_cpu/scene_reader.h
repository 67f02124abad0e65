// Describes an mjvScene to the renderer, checking all that drawing will follow.
#ifndef MJSIM_CPU_SCENE_READER_H_
#define MJSIM_CPU_SCENE_READER_H_

#include "model_assets.h"
#include "mjsim/_core/capi.h"
#include "mjsim/gl/_model/checks.h"
#include "model_snapshot.h"
#include "raster/scene.h"

namespace mjsim {

class SceneReader {
 public:
  explicit SceneReader(raster::Look look) : assets_(look) { out_.look = look; }

  // The result points into both structs, and lasts until the next call. Anyone may have filled the
  // scene, even for another model. Throws std::runtime_error and std::bad_alloc.
  // With a snapshot, `m` is its model, and what the scene names in vain is left out, as by OpenGL.
  raster::Scene& read(const mjModel* m, const ModelSnapshot* snapshot, const mjvScene* scene);

  void use_own(const OwnAssets& own) { assets_.own = own; }

 private:
  bool exists(Field field, int id, int64_t count) const;
  int64_t capacity(const int* counts, int objects, int64_t in_model) const;
  void read_plane(const mjvGeom* geom, raster::Geom& out) const;
  void read_camera();
  void read_lights();
  void read_effects();
  void read_geom(const mjvGeom* geom, raster::Geom& out);
  void read_texture(const mjvGeom* geom, raster::Geom& out) const;
  void read_shape(const mjvGeom* geom, raster::Geom& out);
  raster::DeformableView read_skin(int id) const;
  raster::DeformableView read_flex(const mjvGeom* geom) const;
  raster::TextureRef texture(int id) const;

  const mjModel* model_ = nullptr;
  const ModelSnapshot* snapshot_ = nullptr;
  const mjvScene* scene_ = nullptr;
  ModelAssets assets_;
  raster::Scene out_{};
};

}  // namespace mjsim

#endif  // MJSIM_CPU_SCENE_READER_H_
