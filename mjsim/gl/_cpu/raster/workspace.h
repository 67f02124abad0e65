// The memory that one thread draws tiles in.
#ifndef MJSIM_RASTER_WORKSPACE_H_
#define MJSIM_RASTER_WORKSPACE_H_

#include <cstdint>

#include "buffer.h"
#include "frame.h"

namespace raster {

// A tile has blocks of 2x2 quads, a quad has 2x2 pixels, and a pixel has four samples.
constexpr int kTileSide = 128;
constexpr int kAcross = kTileSide / 4;
constexpr int kBlocks = kAcross * kAcross;

// In pixels from the bottom left. x and y are multiples of 4.
struct Tile {
  int x, y, width, height;
};

struct alignas(64) Samples {
  float key[64];
  uint32_t id[64], color[64];
};

// A block is plain while one flat surface covers it: it then has a depth plane, an id and a colour
// for each pixel. Once it is mixed it has `samples`, and its plane is only a bound behind them.
struct Blocks {
  alignas(64) float key[kBlocks], per_x[kBlocks], per_y[kBlocks];
  alignas(64) uint32_t id[kBlocks], stamp[kBlocks], flat[kBlocks][16];
  Samples* samples[kBlocks];
  Samples pool[kBlocks];
  uint32_t mixed[kBlocks];  // the block of each of the pool's samples

  // The blocks that each item drew in.
  struct Span {
    const Item* item;
    int begin, end;
  };
  Buffer<uint32_t> touched;
  Buffer<Span> spans;
  Buffer<Identity> identities;
};

// The colours of a flat surface over a whole mixed block, for those samples that have its id.
struct alignas(64) BlockColors {
  uint32_t color[16], block, id;
};

// Pieces of surface to shade. kernels/layouts.h draws their bits.
struct Fragments {
  Buffer<uint32_t> fragment, id, color;
  Buffer<BlockColors> blocks;
};

// Light that is added to a colour unless a mesh turns out to be in the way. Each probe is a point
// in the light's view: the centre of a texel, and a depth key. They come in bundles of kPacket.
struct Probes {
  Buffer<float> x, y, key;
  Buffer<uint32_t> color;
  Buffer<uint32_t*> targets;  // for each vector of probes, the colours to add to, or null
};

// The box around a bundle of probes, with their least key.
struct Bundle {
  float x0, y0, x1, y1, key;
  uint32_t settled;  // a bit for each probe that is known to be in shadow
  float x, y, half_x, half_y;
};

struct Workspace {
  Blocks direct, mirrored;
  Fragments fragments;
  Buffer<int> layer_ends;
  Probes probes[kMaxLights];
  Buffer<Bundle> bundles;
  Buffer<float> rays;
  Buffer<unsigned char> scratch;
  Buffer<uint32_t> lists, marks;
};

}  // namespace raster

#endif  // MJSIM_RASTER_WORKSPACE_H_
