// The tables that say where each pixel of a lens's image lies in the pinhole images behind it.
#ifndef MJSIM_CPU_LENS_WARP_H_
#define MJSIM_CPU_LENS_WARP_H_

#include <memory>
#include <mutex>
#include <vector>

#include "../raster/block_mask.h"
#include "filter.h"
#include "layout.h"

namespace mjsim {

// Where four pixels in a row find their depths, ids and normals.
struct Samples {
  typedef int16_t Offsets __attribute__((vector_size(8)));
  static constexpr float kUnit = 1 << 14;

  uint32_t nearest[4];  // a pixel of the face, never on its edge
  Offsets x, y;         // from that pixel's centre, in 1 / kUnit of a pixel
  // Times the face's depth, these give the lens's depth and the distance. 0 beyond the horizon.
  raster::Float4 to_depth, to_distance;
};

// The blocks of a face that some pixels read, as the renderer counts them. Both ends are included.
struct BlockRange {
  int16_t left = INT16_MAX, bottom = INT16_MAX, right = -1, top = -1;
};

// One pinhole image, and the rectangle of the lens's image that is made from it.
struct Face {
  static constexpr int kCellWidth = 16, kCellHeight = 4;

  int samples_across() const { return (rect.width + 3) / 4; }
  int cells_across() const { return (rect.width + kCellWidth - 1) / kCellWidth; }

  PixelRect rect;
  Axes axes;
  ImagePoint low, high;  // its corners at a depth of 1
  int width, height;
  std::vector<Samples> samples;   // for each row of `rect`, if the warp is sampled. Otherwise:
  std::vector<Taps> taps;         // for each of its pixels
  raster::BlockMask wanted;       // the blocks that they read
  std::vector<BlockRange> cells;  // and those that each cell of `rect` reads
};

struct Warp {
  // It filters colours or, if `sampled`, it samples depth, ids and normals.
  Warp(const Optics& optics, bool sampled);

  const Optics optics;
  const bool sampled;
  const uint64_t serial = raster::next_serial();
  const Lens lens;
  std::vector<Face> faces;
  bool has_gaps;  // there are pixels in no face
  size_t bytes = sizeof(Warp);
};

// The warps that were used last, for any number of threads.
class WarpCache {
 public:
  std::shared_ptr<const Warp> get(const Optics& optics, bool sampled);

 private:
  static constexpr size_t kMostBytes = 256 << 20, kMostWarps = 4096;

  struct Entry {
    uint64_t key, last_use;
    std::shared_ptr<const Warp> warp;
  };

  std::mutex mutex_;
  std::vector<Entry> entries_;
  uint64_t uses_ = 0;
  size_t bytes_ = 0;
};

}  // namespace mjsim

#endif  // MJSIM_CPU_LENS_WARP_H_
