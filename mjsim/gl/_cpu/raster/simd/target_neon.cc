// The kernels for 64-bit ARM, whose processors all have NEON.
#ifdef __aarch64__
#include "neon.h"
#include "../kernels/tile.h"
#include "targets.h"

const raster::Target raster::kNeon = {"neon", draw_tile, cover_mesh};
#endif
