// The kernels for any processor: four lanes, which is SSE2 or NEON.
#include "portable.h"
#include "../kernels/tile.h"
#include "targets.h"

const raster::Target raster::kBaseline = {"baseline", draw_tile};
