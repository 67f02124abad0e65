// Turns a tile's distances into what its picture asks for.
#ifndef MJSIM_RASTER_DEPTH_BUFFER_H_
#define MJSIM_RASTER_DEPTH_BUFFER_H_

#include "frame.h"
#include "workspace.h"

namespace raster {

void finish_depth(const Frame& frame, const Picture& picture, const Tile& tile);

}  // namespace raster

#endif  // MJSIM_RASTER_DEPTH_BUFFER_H_
