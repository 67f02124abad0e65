// The kernels with 8 lanes. The build gives this file its processor flags.
#ifdef __x86_64__
#include "avx2.h"
#include "../kernels/tile.h"

void raster::draw_tile_avx2(const Frame& frame, const Tile& tile, Workspace& workspace) {
  draw_tile(frame, tile, workspace);
}
#endif
