// The kernels with 16 lanes. The build gives this file its processor flags.
#ifdef __x86_64__
#include "avx512.h"
#include "../kernels/tile.h"
#include "targets.h"

const raster::Target raster::kAvx512 = {"avx512", draw_tile, cover_mesh};
#endif
