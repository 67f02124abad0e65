// A renderer's textures and meshes. Each is prepared on first use, and shared with every other
// renderer in the process whose asset has the same content.
#ifndef MJSIM_RASTER_ASSETS_H_
#define MJSIM_RASTER_ASSETS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "mesh.h"
#include "scene.h"
#include "tessellate.h"
#include "texture.h"

namespace raster {

// How many of its callers' meshes this process has built, and not found in the library.
int64_t prepared_meshes();

// Results stay valid until `forget`, or until that asset's settings change.
class Assets {
 public:
  const Texture* texture(AssetSource& source, TextureRef texture);
  const Mesh* mesh(AssetSource& source, int id, bool hull);
  const Mesh* height_field(AssetSource& source, int id, int quads);
  const Mesh* solid(Solid solid, int slices, int stacks);
  const Mesh* haze(float ratio, int slices);

  void forget(AssetKind kind, int id);
  void forget_kept();  // all that AssetSource::keeper can have put here

 private:
  template <class T>
  struct Slot {
    std::shared_ptr<const T> asset;
    uint64_t settings = 0;  // a digest of the small parameters, which are checked at each use
    bool stale = true;
  };

  template <class T, class Load>
  const T* current(Slot<T>& slot, uint64_t settings, Load load);

  std::vector<Slot<Texture>> textures_;
  std::vector<Slot<Mesh>> meshes_, hulls_, height_fields_;
  Slot<Mesh> solids_[static_cast<int>(Solid::kCount)], haze_;
};

}  // namespace raster

#endif  // MJSIM_RASTER_ASSETS_H_
