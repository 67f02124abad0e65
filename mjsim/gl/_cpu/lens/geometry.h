// Resamples depth, ids and normals. Each pixel takes them from the one surface that its nearest
// pixel in the face shows, so nothing is blended across an outline.
#ifndef MJSIM_CPU_LENS_GEOMETRY_H_
#define MJSIM_CPU_LENS_GEOMETRY_H_

#include "../raster/scene.h"
#include "warp.h"

namespace mjsim {

// Writes the face's rectangle of `out`. `drawn` has depth, with a spare row before and after it.
// With `far_sphere`, `far` limits the distance instead of the depth.
void sample_geometry(const Face& face, const raster::Picture& drawn, float far, bool far_sphere,
                     const raster::Picture& out);

}  // namespace mjsim

#endif  // MJSIM_CPU_LENS_GEOMETRY_H_
