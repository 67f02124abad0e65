// A renderer's textures and meshes. Each is prepared on first use, and shared with every other
// renderer in the process whose asset has the same content.
#ifndef MJSIM_RASTER_ASSETS_H_
#define MJSIM_RASTER_ASSETS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "mesh.h"
#include "scene.h"
#include "tessellate.h"
#include "texture.h"

namespace raster {

// How many of its callers' meshes this process has built, and not found in the library.
int64_t prepared_meshes();

uint64_t digest_of(MeshView mesh);

// An asset as it was at one moment. It holds a copy of the source until it is first drawn, unless
// the process has it prepared already. All snapshots of the same content are one object.
template <class T>
class Deferred;
using DeferredTexture = std::shared_ptr<Deferred<Texture>>;
using DeferredMesh = std::shared_ptr<Deferred<Mesh>>;

// Who may use a prepared asset: this process, or all that have joined its run (shared_assets.h).
enum class Reach { kProcess, kRun };

DeferredTexture defer(const ImageView& image, Reach reach);
DeferredMesh defer(const MeshView& mesh, Reach reach);
DeferredMesh defer(const HeightFieldView& field, int quads);

// One that copies nothing, and is what `load` returns or throws when it is first drawn.
template <class T>
std::shared_ptr<Deferred<T>> defer_load(std::function<std::shared_ptr<const T>()> load);
std::shared_ptr<const Texture> prepare(const ImageView& image, Reach reach);
std::shared_ptr<const Mesh> prepare(const MeshView& mesh, Reach reach);

struct AssetSnapshot {
  std::vector<DeferredTexture> textures;
  std::vector<DeferredMesh> meshes, hulls, height_fields;
};

// Results stay valid until `forget`, or until that asset's settings change.
class Assets {
 public:
  const Texture* texture(AssetSource& source, TextureRef texture);
  const Mesh* mesh(AssetSource& source, int id, bool hull);
  const Mesh* height_field(AssetSource& source, int id, int quads);
  const Mesh* solid(Solid solid, int slices, int stacks);
  const Mesh* haze(float ratio, int slices);

  void forget(AssetKind kind, int id);
  void forget_own();  // all that AssetSource::cache_for can have put here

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
