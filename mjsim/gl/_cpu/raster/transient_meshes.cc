#include "transient_meshes.h"

#include "assets.h"
#include "digest.h"

namespace raster {

void TransientMeshes::next_frame() { deformables_.used = shapes_.used = kept = 0; }

template <class Tessellate>
const Mesh* TransientMeshes::current(Slots& slots, uint64_t content, bool textured,
                                     Tessellate tessellate) {
  if (slots.used == slots.meshes.size()) slots.meshes.emplace_back();
  Mesh& mesh = slots.meshes[slots.used++];
  const uint64_t serial = Digest(textured).add(&content, 1).value();
  if (mesh.serial == serial) {
    kept++;
    return &mesh;
  }
  tessellate();
  build_mesh(triangles_, textured, Clustering::kNone, mesh);
  mesh.serial = serial;
  return &mesh;
}

const Mesh* TransientMeshes::deformable(const MeshView& view, bool textured) {
  return current(deformables_, digest_of(view), textured, [&] {
    triangles_.clear();
    tessellate_mesh(view, triangles_);
  });
}

const Mesh* TransientMeshes::of_triangles(bool textured) {
  const uint64_t content = Digest().add(triangles_.begin(), triangles_.size()).value();
  return current(shapes_, content, textured, [] {});
}

}  // namespace raster
