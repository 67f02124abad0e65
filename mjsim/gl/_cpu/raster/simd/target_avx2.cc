// The kernels with 8 lanes. The build gives this file its processor flags.
#ifdef __x86_64__
#include "avx2.h"
#include "../kernels/tile.h"
#include "targets.h"

const raster::Target raster::kAvx2 = {"avx2", draw_tile, cover_mesh};
#endif
