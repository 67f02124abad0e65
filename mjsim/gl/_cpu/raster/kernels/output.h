// Writes a finished tile into the caller's arrays, top row first.
#pragma once

#include "canvas.h"

namespace raster {
namespace {

// The mean of the samples of N pixels.
INLINE U average(const uint32_t* samples) {
  U a, b, c, d, planes[4];
  U even = splat(0x00020002u);  // half of the divisor, to round
  U odd = even;
  unzip(load(samples), load(samples + N), a, b);
  unzip(load(samples + 2 * N), load(samples + 3 * N), c, d);
  unzip(a, c, planes[0], planes[1]);
  unzip(b, d, planes[2], planes[3]);
  for (const U& plane : planes) {
    even += plane & kRedAndBlue;
    odd += plane >> 8 & kRedAndBlue;
  }
  return (even >> 2 & kRedAndBlue) | (odd << 6 & ~kRedAndBlue);
}

void write_colors(const Canvas& canvas) {
  typedef uint64_t Pairs __attribute__((vector_size(4 * N)));
  const Picture& picture = canvas.frame.picture;
  const Blocks& blocks = canvas.blocks;
  const ptrdiff_t pitch = 3 * ptrdiff_t{picture.width};
  const int width = canvas.width, height = canvas.height;
  unsigned char* const corner =
      picture.rgb + (picture.height - 1 - canvas.tile.y) * pitch + 3 * canvas.tile.x;
  for (int y = 0; y < height; y += 4) {
    unsigned char* to = corner - y * pitch;
    for (int x = 0, block = y / 4 * kAcross; x < width; x += 4, block++, to += 12) {
      // Two pixels side by side become six bytes.
      alignas(64) uint64_t pairs[8];
      for (int i = 0; i < 16; i += N) {
        const Pairs p = Pairs(blocks.samples[block] ? average(blocks.samples[block]->color + 4 * i)
                                                    : load(blocks.flat[block] + i));
        const Pairs packed = (p & 0xffffff) | (p >> 8 & 0xffffff000000);
        __builtin_memcpy(pairs + i / 2, &packed, sizeof packed);
      }
      const bool inner = x + 4 < width && y + 4 <= height;
      for (int i = 0; i < 8; i++) {
        const int dx = i & 2, dy = (i & 1) + (i >> 1 & 2);
        unsigned char* pair = to - dy * pitch + 3 * dx;
        if (__builtin_expect(inner, 1)) {
          // The two bytes too many are written again by the pair to the right.
          __builtin_memcpy(pair, pairs + i, 8);
        } else if (y + dy < height) {
          if (x + dx + 1 < width) __builtin_memcpy(pair, pairs + i, 6);
          if (x + dx + 1 == width) __builtin_memcpy(pair, pairs + i, 3);
        }
      }
    }
  }
}

// For a canvas whose samples are the centres of the picture's pixels.
void write_geometry(Canvas& canvas) {
  const Picture& picture = canvas.frame.picture;
  const Tile& tile = canvas.tile;
  Blocks& blocks = canvas.blocks;

  // Keys become depths, and colours the number of the span that owns the sample, counted from 1.
  canvas.each_block([&](int block) {
    if (!blocks.samples[block]) canvas.mix(block);
    Samples& samples = *blocks.samples[block];
    for (int i = 0; i < 64; i += N) {
      store(samples.key + i, select(eq(load(samples.id + i), U{}), splat(canvas.projection.far),
                                    canvas.depth(load(samples.key + i))));
      store(samples.color + i, U{});
    }
  });
  for (int s = 0; picture.segmentation && s < blocks.spans.size(); s++) {
    const Blocks::Span& span = blocks.spans[s];
    for (int t = span.begin; t < span.end; t++) {
      Samples& samples = *blocks.samples[blocks.touched[t]];
      for (int i = 0; i < 64; i += N) {
        const Mask own = lt(load(samples.id + i) - span.item->id, splat(span.item->geometry.ids()));
        store(samples.color + i, select(own, splat(s + 1u), load(samples.color + i)));
      }
    }
  }

  for (int y = 0; y < tile.height; y++) {
    const ptrdiff_t row = ptrdiff_t{picture.height - 1 - tile.y - y} * picture.width + tile.x;
    Samples* const* band = blocks.samples + y / 8 * kAcross;
    const int line = (y & 4) << 3 | (y & 2) << 2 | (y & 1) << 1;
    const auto at = [&](int x) { return line | (x & 4) << 2 | (x & 2) << 1 | (x & 1); };
    for (int x = 0; picture.depth && x < tile.width; x++)
      picture.depth[row + x] = band[x / 8]->key[at(x)];
    for (int x = 0; picture.segmentation && x < tile.width; x++) {
      const uint32_t span = band[x / 8]->color[at(x)];
      const Item* item = span ? blocks.spans[span - 1].item : nullptr;
      picture.segmentation[2 * (row + x)] = item ? item->identity.id : -1;
      picture.segmentation[2 * (row + x) + 1] = item ? item->identity.type : -1;
    }
  }
}

}  // namespace
}  // namespace raster
