// The sets of kernels, one for each kind of processor.
#ifndef MJSIM_RASTER_SIMD_TARGETS_H_
#define MJSIM_RASTER_SIMD_TARGETS_H_

#include "../workspace.h"

namespace raster {

struct Target {
  const char* name;
  // Writes its part of frame.picture. Throws std::bad_alloc.
  void (*draw_tile)(const Frame& frame, const Tile& tile, const OpenBlocks& open,
                    Workspace& workspace);
  // Appends rectangles of pixels that together cover a mesh, and are mostly under `side` long.
  void (*cover_mesh)(const Mesh& mesh, const Affine& to_pixels, bool orthographic, float side,
                     Buffer<Bounds>& out);
};

extern const Target kBaseline, kAvx2, kAvx512, kNeon;

// The index-th that this processor runs, slowest first; null past the last.
const Target* find_target(int index);

// While it lives, this thread treats denormal numbers as zero. Highlights underflow all the time,
// and denormal numbers are a hundred times slower.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();

 private:
  uint64_t saved_;
};

}  // namespace raster

#endif  // MJSIM_RASTER_SIMD_TARGETS_H_
