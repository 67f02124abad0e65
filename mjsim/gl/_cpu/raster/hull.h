// Finds the triangles that lie on their mesh's convex hull, so that shadow rays can skip it.
#ifndef MJSIM_RASTER_HULL_H_
#define MJSIM_RASTER_HULL_H_

#include "mesh.h"

namespace raster {

// Sets kHullBit. Only triangles that are worth the search are tried.
void mark_hull(Mesh& mesh);

}  // namespace raster

#endif  // MJSIM_RASTER_HULL_H_
