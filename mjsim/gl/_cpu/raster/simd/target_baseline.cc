// The kernels for any processor, with four lanes.
#include "portable.h"
#include "../kernels/tile.h"
#include "targets.h"

const raster::Target raster::kBaseline = {"baseline", draw_tile, cover_mesh};
