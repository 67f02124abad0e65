// Where a camera or a light stands, and where a shape falls in its view.
#ifndef MJSIM_RASTER_PROJECTION_H_
#define MJSIM_RASTER_PROJECTION_H_

#include "frame.h"

namespace raster {

// From world space to the view's.
Affine look_at(Vec3 eye, Vec3 forward, Vec3 up);

Bounds bound(const Geometry& geometry, const Affine& to_view, const Projection& projection);

}  // namespace raster

#endif  // MJSIM_RASTER_PROJECTION_H_
