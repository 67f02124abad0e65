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

// Pixels of a tile, both ends included.
struct Rect {
  int x0, y0, x1, y1;
  INLINE bool empty() const { return x0 > x1 || y0 > y1; }
};

// A bit for each block of a tile.
struct BlockSet {
  uint32_t rows[kAcross];

  // Those of a rectangle of pixels at the origin.
  static INLINE BlockSet covering(int width, int height) {
    BlockSet set = {};
    for (int row = 0; 4 * row < height; row++) set.rows[row] = ~0u >> (kAcross - (width + 3) / 4);
    return set;
  }

  INLINE bool has(int block) const { return rows[block / kAcross] >> block % kAcross & 1; }
  INLINE void add(int block) { rows[block / kAcross] |= 1u << block % kAcross; }
  INLINE bool meets(Rect rect) const {
    uint32_t columns = 0;
    for (int row = rect.y0 / 4; row <= rect.y1 / 4; row++) columns |= rows[row];
    return columns >> rect.x0 / 4 & ~0u >> (31 - rect.x1 / 4 + rect.x0 / 4);
  }
  // Those of twice the side that hold one of these.
  INLINE BlockSet halved() const {
    BlockSet set = {};
    for (int row = 0; row < kAcross / 2; row++) {
      uint32_t bits = rows[2 * row] | rows[2 * row + 1];
      bits = (bits | bits >> 1) & 0x55555555;
      bits = (bits | bits >> 1) & 0x33333333;
      bits = (bits | bits >> 2) & 0x0f0f0f0f;
      bits = (bits | bits >> 4) & 0x00ff00ff;
      set.rows[row] = (bits | bits >> 8) & 0xffff;
    }
    return set;
  }
  INLINE bool empty() const { return !meets({0, 0, kTileSide - 1, kTileSide - 1}); }
};

// The blocks of a tile that are to be drawn. Those of depth, ids and normals have 8x8 pixels.
struct OpenBlocks {
  BlockSet colors, geometry;

  static INLINE OpenBlocks all(const Tile& tile) {
    return {BlockSet::covering(tile.width, tile.height),
            BlockSet::covering((tile.width + 1) / 2, (tile.height + 1) / 2)};
  }
};

struct alignas(64) Samples {
  float reversed_z[64];
  uint32_t id[64], color[64];
};

// A block is compressed while one flat surface covers it: it then has a depth plane, an id and a
// colour for each pixel. Once it is expanded it has `samples`, and its plane is only a bound behind
// them.
struct BlockArrays {
  alignas(64) float reversed_z[kBlocks], per_x[kBlocks], per_y[kBlocks];
  alignas(64) uint32_t id[kBlocks], stamp[kBlocks], flat[kBlocks][16];
  Samples* samples[kBlocks];
  Samples pool[kBlocks];
  uint32_t expanded[kBlocks];  // the block of each of the pool's samples
};

struct Blocks : BlockArrays {
  // The blocks that each item drew in.
  struct Span {
    const Item* item;
    int begin, end;
  };
  Buffer<uint32_t> touched;
  Buffer<Span> spans;
  Buffer<Identity> identities;
};

// The colours of a flat surface over a whole expanded block, for those samples that have its id.
struct alignas(64) BlockColors {
  uint32_t color[16], block, id;
};

// Pieces of surface to shade. kernels/layouts.h draws their bits.
struct Fragments {
  Buffer<uint32_t> fragment, id, color;
  Buffer<BlockColors> blocks;
  bool pinned;  // shadow rays point into the colours, which must not move
};

// Light that is added to a colour unless a mesh turns out to be in the way. Each ray ends at the
// centre of a texel in the light's view, at a reversed depth. They come in packets of kGroup.
struct ShadowRays {
  Buffer<float> x, y, reversed_z;
  Buffer<uint32_t> color;
  Buffer<uint32_t*> targets;  // for each vector of shadow rays, the colours to add to, or null
  Buffer<int> spared;         // for each packet, a part that cannot shade it, or -1
};

// The box around a packet of shadow rays, with their least reversed depth.
struct RayPacket {
  float x0, y0, x1, y1, reversed_z;
  uint32_t occluded;  // a bit for each shadow ray that is known to be in shadow
  float x, y, half_x, half_y;
};

struct Workspace {
  Blocks direct, mirrored;
  Fragments fragments;
  Buffer<int> geom_ends, latest_in_pixel, earlier_in_pixel;  // of transparent fragments
  ShadowRays shadow_rays[kMaxLights];
  Buffer<RayPacket> ray_packets;
  Buffer<float> slab_terms;
  Buffer<unsigned char> scratch;
  Buffer<uint32_t> lists, marks;
};

}  // namespace raster

#endif  // MJSIM_RASTER_WORKSPACE_H_
