// Triangles for every shape, with the vertices, normals and texture coordinates that MuJoCo's
// picture shows, in the order that it blends them. Each function appends to `out`.
#ifndef MJSIM_RASTER_TESSELLATE_H_
#define MJSIM_RASTER_TESSELLATE_H_

#include "frame.h"

namespace raster {

// Shapes of radius 1 about the z axis. The tube and cylinder span z = -1..1; the caps close the
// tube's ends, and the cone stands on z = 0.
enum class Solid { kSphere, kTopCap, kBottomCap, kTube, kCylinder, kCone, kCount };

void tessellate_solid(Solid solid, int slices, int stacks, Buffer<Triangle>& out);
void tessellate_disc(float outer, float inner, int slices, Buffer<Triangle>& out);
void tessellate_face(const Face& face, Buffer<Triangle>& out);
void tessellate_cell(const Face& face, const Affine& pose, int i, int j, Buffer<Triangle>& out);

// The band around the horizon, seen from inside. Its u coordinate is its opacity.
void tessellate_haze(float ratio, int slices, Buffer<Triangle>& out);

void tessellate_mesh(const MeshView& mesh, Buffer<Triangle>& out);
void tessellate_height_field(const HeightFieldView& field, int quads, Buffer<Triangle>& out);

}  // namespace raster

#endif  // MJSIM_RASTER_TESSELLATE_H_
