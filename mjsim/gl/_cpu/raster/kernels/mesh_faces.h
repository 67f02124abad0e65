// A triangle that covers whole blocks, such as half of a table's top, is shaded as a face.
#pragma once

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
  face.concave = !(facet.normal[0] & kHullBit);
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
  const U bits = select(second, splat(packed[1]), select(third, splat(packed[2]), splat(packed[0])));
  const Vec normals = unit(item.to_local.pull(unpack_normal(F(bits))));
  const Vec corners = face.to_eye.point(
      Vec{select(second, splat(1.0f), F{}), select(third, splat(1.0f), F{}), F{}});
  lighting.at<1>(item.material, &corners, &normals, nullptr,
                 [&](int pass, const Vec* lit) { surface.set_corners(pass, *lit); });
}

}  // namespace
}  // namespace raster
