// A renderer's textures and meshes. Each is prepared on first use, and shared with every other
// renderer in the process whose model has the same content.
#ifndef MJSIM_RASTER_ASSETS_H_
#define MJSIM_RASTER_ASSETS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include <mujoco/mujoco.h>

#include "mesh.h"
#include "tessellate.h"
#include "texture.h"

namespace raster {

// Results stay valid until `forget`, or until the model's settings for that asset change.
class Assets {
 public:
  const Texture* texture(const mjModel* m, int id);
  const Mesh* mesh(const mjModel* m, int dataid);  // 2 * id, plus 1 for the convex hull
  const Mesh* hfield(const mjModel* m, int id);
  const Mesh* solid(Solid solid, int slices, int stacks);
  const Mesh* haze(float ratio, int slices);

  void forget(int objtype, int id);

 private:
  template <class T>
  struct Slot {
    std::shared_ptr<const T> asset;
    uint64_t settings = 0;  // a digest of the small parameters, which are checked at each use
    bool stale = true;
  };

  std::vector<Slot<Texture>> textures_;
  std::vector<Slot<Mesh>> meshes_, hfields_;
  Slot<Mesh> solids_[static_cast<int>(Solid::kCount)], haze_;
};

}  // namespace raster

#endif  // MJSIM_RASTER_ASSETS_H_
