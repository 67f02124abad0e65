// Meshes that a scene brings with it: skins, flexes, and shapes that are cut up for one view. Each
// is built again only if its content has changed, so cameras share it and a still one is kept.
#ifndef MJSIM_RASTER_TRANSIENT_MESHES_H_
#define MJSIM_RASTER_TRANSIENT_MESHES_H_

#include <deque>

#include "mesh.h"
#include "scene.h"

namespace raster {

// A result stays valid until `next_frame`.
class TransientMeshes {
 public:
  void next_frame();
  const Mesh* deformable(const MeshView& view, bool textured);

  // `tessellate` adds to a list of triangles.
  template <class Tessellate>
  const Mesh* shape(bool textured, Tessellate tessellate) {
    triangles_.clear();
    tessellate(triangles_);
    return of_triangles(textured);
  }

  int count() const { return deformables_.used + shapes_.used; }
  int kept = 0;  // of this frame's

 private:
  // The nth of a frame is compared with the nth of the last.
  struct Slots {
    std::deque<Mesh> meshes;
    size_t used = 0;
  };

  const Mesh* of_triangles(bool textured);
  template <class Tessellate>
  const Mesh* current(Slots& slots, uint64_t content, bool textured, Tessellate tessellate);

  Slots deformables_, shapes_;  // apart, since only the shapes depend on the camera
  Buffer<Triangle> triangles_;
};

}  // namespace raster

#endif  // MJSIM_RASTER_TRANSIENT_MESHES_H_
