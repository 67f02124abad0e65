// The kernels for any processor: four lanes, which is SSE2 or NEON.
#include "portable.h"
#include "../kernels/tile.h"

void raster::draw_tile_baseline(const Frame& frame, const Tile& tile, Workspace& workspace) {
  draw_tile(frame, tile, workspace);
}
