// A triangle that covers whole blocks, such as half of a table's top, is shaded as a face.
#pragma once

#include "flat_blocks.h"
#include "mesh_surface.h"

namespace raster {
namespace {

// A face of one cell, whose local x and y run along two of the triangle's edges.
INLINE Item face_of(const Item& item, uint32_t id) {
  const Mesh& mesh = *item.geometry.mesh;
  const Facet& facet = mesh.facets[id - item.id];
  const Affine to_mesh = {facet.edge1, facet.edge2, unit(cross(facet.edge1, facet.edge2)),
                          facet.origin};
  Item face = item;
  face.geometry.shape = Shape::kFace;
  face.geometry.grid[0] = face.geometry.grid[1] = {0, 1, 1, 1};
  face.to_eye = item.to_eye * to_mesh;
  face.to_local = face.to_eye.inverse();
  face.id = id;
  face.is_triangle = true;
  face.on_hull = facet.normal[0] & kHullBit;
  Affine& to_texture = face.material.to_texture;
  if (item.material.mapping == Mapping::kLocal) to_texture = to_texture * to_mesh;
  if (item.material.mapping == Mapping::kUv) {
    const auto& uv = mesh.uvs[id - item.id].uv;
    const auto at = [&](int k) { return Vec3{uv[k][0], uv[k][1], 0}; };
    to_texture = to_texture * Affine{at(1) - at(0), at(2) - at(0), {}, at(0)};
  }
  return face;
}

// Gives that face's surface the light at the triangle's corners.
INLINE void light_corners(const Item& item, const Item& face, const Lighting& lighting,
                          FaceSurface& surface) {
  const uint32_t* packed = item.geometry.mesh->facets[face.id - item.id].normal;
  const Mask second = eq(lanes(), splat(1u)), third = eq(lanes(), splat(2u));
  const U bits =
      select(second, splat(packed[1]), select(third, splat(packed[2]), splat(packed[0])));
  const Vec normals = unit(item.to_local.pull(unpack_normal(F(bits))));
  const Vec corners = face.to_eye.point(
      Vec{select(second, splat(1.0f), F{}), select(third, splat(1.0f), F{}), F{}});
  lighting.at<1>(item.material, &corners, &normals, nullptr,
                 [&](int pass, const Vec* lit) { surface.set_corners(pass, *lit); });
}

// Whether a triangle covers enough pixels to repay setting up a face. It does not matter how much
// of it shows, or else one geom would change the colours of another.
INLINE bool is_large(const Item& item, uint32_t id, const Projection& projection) {
  constexpr float kLeastArea = 300;  // in pixels
  const Facet& facet = item.geometry.mesh->facets[id - item.id];
  const Vec3 corner = item.to_eye.point(facet.origin);
  const Vec3 a = item.to_eye.vector(facet.edge1), b = item.to_eye.vector(facet.edge2);
  const Vec3 normal = cross(a, b);
  const float least = 2 * kLeastArea * projection.sx * projection.sy;
  if (projection.orthographic) return abs(normal.z) > least;
  return abs(dot(normal, corner)) > least * corner.z * (corner.z + a.z) * (corner.z + b.z);
}

// The blocks of a mesh that show a single triangle. It must not matter whether they are compressed,
// since a hidden triangle may have expanded them.
class WholeBlocks {
 public:
  // Returns whether it has taken the block.
  INLINE bool add(const Blocks& blocks, const Item& item, uint32_t block) {
    const Samples* samples = blocks.samples[block];
    const uint32_t id = samples ? samples->id[0] : blocks.id[block];
    if (samples && samples->id[63] != id) return false;
    if (id - item.id >= item.geometry.ids() || ~owned(blocks, block, id, 1)) return false;
    blocks_[size_] = block;
    ids_[size_++] = id;
    return true;
  }

  INLINE int size() const { return size_; }

  // Takes out the blocks of one triangle. Those that it does not colour are left in `flat`.
  __attribute__((noinline)) void shade_next(const Canvas& canvas, const Item& item,
                                            const Lighting& lighting, FlatBlocks& flat,
                                            Workspace& workspace) {
    const uint32_t id = ids_[0];
    uint32_t own[kBlocks + N];
    int taken = 0, kept = 0;
    for (int i = 0; i < size_; i += N) {
      const U blocks = load(blocks_ + i), ids = load(ids_ + i);
      const Mask listed = first_lanes(size_ - i), same = eq(ids, splat(id));
      store(lanes_at(own, taken), compress(listed & same, blocks));
      store(lanes_at(blocks_, kept), compress(listed & ~same, blocks));
      store(lanes_at(ids_, kept), compress(listed & ~same, ids));
      taken += count(listed & same);
      kept += count(listed & ~same);
    }
    size_ = kept;
    flat.take(id, own, taken);
    if (!is_large(item, id, canvas.frame.projection)) return;
    const Item face = face_of(item, id);
    FaceSurface surface(canvas, face, lighting);
    light_corners(item, face, lighting, surface);
    flat.shade_face(canvas, face, lighting, surface, workspace.fragments, workspace.shadow_rays);
  }

 private:
  alignas(64) uint32_t blocks_[kBlocks + N], ids_[kBlocks + N];
  int size_ = 0;
};

}  // namespace
}  // namespace raster
