// How places in a tile, and colours, are packed into 32 bits.
//
// A tile has 32x32 blocks. A block has 2x2 quads, and a quad 2x2 pixels, numbered from the bottom
// left, so a block's 16 pixels lie in memory as
//
//     10 11 14 15
//      8  9 12 13
//      2  3  6  7
//      0  1  4  5
//
// A fragment is the part of one pixel that one surface covers. A sample address is one sample.
//
//     bit        17    13 12     8   7   6   5   4   3      0
//     fragment  |  row   | column  | y | x | y | x | coverage |
//               |      block       | quad  | pixel |
//
//     bit        15    11 10     6   5   4   3   2   1      0
//     address   |  row   | column  | y | x | y | x |  sample  |
//
//     bit        31    24 23    16 15     8 7      0
//     colour    | alpha  |  blue  | green  |  red   |
#pragma once

#include "../simd/simd.h"
#include "../workspace.h"

namespace raster {
namespace {

static_assert(kAcross == 32, "A block's row and column have five bits each.");

constexpr uint32_t kFullCoverage = 15;
constexpr uint32_t kRedAndBlue = 0x00ff00ff;  // or green and alpha, after a shift by 8

// In pixels, for each row or column. A load is quicker than a conversion.
constexpr float kBlockCenters[kAcross] = {2,  6,  10, 14,  18,  22,  26,  30,  34,  38, 42,
                                          46, 50, 54, 58,  62,  66,  70,  74,  78,  82, 86,
                                          90, 94, 98, 102, 106, 110, 114, 118, 122, 126};

// These take numbers or lanes. `pixel` is one of a block's 16.
template <class Block, class Pixel, class Coverage>
INLINE auto make_fragment(Block block, Pixel pixel, Coverage coverage) {
  return block << 8 | pixel << 4 | coverage;
}
INLINE uint32_t fragment_block(uint32_t fragment) { return fragment >> 8; }
INLINE uint32_t fragment_pixel(uint32_t fragment) { return fragment >> 4 & 15; }
INLINE U fragment_x(U f) { return (f >> 6 & 0b1111100) | (f >> 5 & 2) | (f >> 4 & 1); }
INLINE U fragment_y(U f) { return (f >> 11 & 0b1111100) | (f >> 6 & 2) | (f >> 5 & 1); }

// Of the first sample of pixel (x, y).
INLINE U sample_address(U x, U y) {
  const U block = (y & 0b1111100) << 9 | (x & 0b1111100) << 4;
  return block | (y & 2) << 4 | (x & 2) << 3 | (y & 1) << 3 | (x & 1) << 2;
}
// Of the first sample of quad (x, y).
INLINE U quad_address(U x, U y) {
  return (y & 0b111110) << 10 | (x & 0b111110) << 5 | (y & 1) << 5 | (x & 1) << 4;
}
INLINE uint32_t address_block(uint32_t address) { return address >> 6; }
INLINE uint32_t address_in_block(uint32_t address) { return address & 63; }

}  // namespace
}  // namespace raster
