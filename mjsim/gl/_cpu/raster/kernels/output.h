// Moves a tile from and to the caller's arrays.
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

// Where the first of a run of a tile's pixels is in the picture's arrays.
INLINE ptrdiff_t pixel_index(const Canvas& canvas, int x, int y) {
  return canvas.frame.picture.index(canvas.tile.x + x, canvas.tile.y + y);
}

// Colours every sample that nothing covers from the caller's picture.
void read_background(const Canvas& canvas) {
  Blocks& blocks = canvas.blocks;
  const ptrdiff_t pitch = 3 * canvas.frame.picture.row_stride();
  const int width = canvas.width, height = canvas.height;
  const unsigned char* corner = canvas.frame.picture.background + 3 * pixel_index(canvas, 0, 0);
  canvas.each_block([&](int block) {
    if (!owned(blocks, block, 0, 1)) return;
    const int x = block % kAcross * 4, y = block / kAcross * 4;
    const unsigned char* const from = corner - y * pitch + 3 * x;
    __builtin_prefetch(from - (4 + block % 4) * pitch);
    if (x + 4 <= width && y + 4 <= height) {
      load_rgb_rows(from, -pitch, blocks.flat[block]);
    } else {
      unsigned char rows[4][12] = {};
      for (int row = 0; row < min(height - y, 4); row++) {
        for (int i = 0; i < 3 * min(width - x, 4); i++) rows[row][i] = from[i - row * pitch];
      }
      load_rgb_rows(rows[0], 12, blocks.flat[block]);
    }
    if (blocks.samples[block]) canvas.spread_colors(block);
  });
}

void write_colors(const Canvas& canvas, unsigned char* picture) {
  const Blocks& blocks = canvas.blocks;
  const ptrdiff_t pitch = 3 * canvas.frame.picture.row_stride();
  const int width = canvas.width, height = canvas.height;
  unsigned char* const corner = picture + 3 * pixel_index(canvas, 0, 0);
  canvas.each_block([&](int block) {
    alignas(64) uint32_t means[16];
    const uint32_t* pixels = blocks.flat[block];
    if (const Samples* samples = blocks.samples[block]) {
      for (int i = 0; i < 16; i += N) store(means + i, average(samples->color + 4 * i));
      pixels = means;
    }
    const int x = block % kAcross * 4, y = block / kAcross * 4;
    unsigned char* const to = corner - y * pitch + 3 * x;
    // Rows are far apart, and too short for the processor to see what comes next.
    __builtin_prefetch(to - (4 + block % 4) * pitch, 1);
    if (__builtin_expect(x + 4 <= width && y + 4 <= height, 1))
      return store_rgb_rows(pixels, to, -pitch);
    unsigned char rows[4][12];
    store_rgb_rows(pixels, rows[0], 12);
    for (int row = 0; row < min(height - y, 4); row++) {
      for (int i = 0; i < 3 * min(width - x, 4); i++) to[i - row * pitch] = rows[row][i];
    }
  });
}

// Copies `count` of a row's 8 values.
template <class T>
INLINE void copy_row(const T* from, int count, T* to) {
  if (count == 8) return void(__builtin_memcpy(to, from, 8 * sizeof(T)));
  for (int i = 0; i < count; i++) to[i] = from[i];
}

// Calls `write(index, count, row)` for each row of a block whose samples are 8x8 pixels.
template <class Write>
INLINE void each_row(const Canvas& canvas, int block, Write write) {
  const int x = block % kAcross * 8, y = block / kAcross * 8;
  const int count = min(canvas.tile.width - x, 8), rows = min(canvas.tile.height - y, 8);
  const ptrdiff_t first = pixel_index(canvas, x, y), pitch = canvas.frame.picture.row_stride();
  if (__builtin_expect(count == 8 && rows == 8, 1)) {
#pragma GCC unroll 8
    for (int row = 0; row < 8; row++) write(first - row * pitch, 8, row);
  } else {
    for (int row = 0; row < rows; row++) write(first - row * pitch, count, row);
  }
}

// Where in its block the sample of that pixel is.
INLINE int sample_of(int column, int row) {
  return (row & 4) << 3 | (column & 4) << 2 | (row & 2) << 2 | (column & 2) << 1 | (row & 1) << 1 |
         (column & 1);
}

__attribute__((noinline, flatten)) void write_depth(const Canvas& canvas) {
  const Blocks& blocks = canvas.blocks;
  float* const picture = canvas.frame.picture.depth;
  const ptrdiff_t next = -8 * canvas.frame.picture.row_stride();  // the row of blocks above
  const F far = splat(canvas.projection.far);
  canvas.each_block([&](int block) {
    alignas(64) float depths[64];
    const Samples* samples = blocks.samples[block];
    if (!samples) {
      // In rows at once, with the arithmetic of Canvas::reversed_z_in_block.
      const F per_x = splat(blocks.per_x[block]), per_y = splat(blocks.per_y[block]);
      for (int i = 0; i < 64; i += N) {
        const F x = to_float((lanes() + i) % 8) / 2 - 1.75f,
                y = to_float((lanes() + i) / 8) / 2 - 1.75f;
        const F reversed_z =
            multiply_add(x, per_x, multiply_add(y, per_y, splat(blocks.reversed_z[block])));
        store(depths + i, blocks.id[block] ? canvas.depth(reversed_z) : far);
      }
      return each_row(canvas, block, [&](ptrdiff_t at, int count, int row) {
        __builtin_prefetch(picture + at + next, 1);
        copy_row(depths + 8 * row, count, picture + at);
      });
    }
    for (int i = 0; i < 64; i += N) {
      store(depths + i, select(eq(load(samples->id + i), U{}), far,
                               canvas.depth(load(samples->reversed_z + i))));
    }
    each_row(canvas, block, [&](ptrdiff_t at, int count, int row) {
      const float* first = depths + sample_of(0, row);
      float values[8];
      for (int i = 0; i < 8; i += 2) __builtin_memcpy(values + i, first + sample_of(i, 0), 8);
      copy_row(values, count, picture + at);
    });
  });
}

// Colours become the number of the span that owns them, counted from 1.
void number_spans(Canvas& canvas) {
  Blocks& blocks = canvas.blocks;
  canvas.each_block([&](int block) {
    blocks.flat[block][0] = 0;
    for (int i = 0; blocks.samples[block] && i < 64; i += N)
      store(blocks.samples[block]->color + i, U{});
  });
  for (int s = 0; s < blocks.spans.size(); s++) {
    const Blocks::Span& span = blocks.spans[s];
    const uint32_t first = span.item->id, count = span.item->geometry.ids();
    for (int t = span.begin; t < span.end; t++) {
      const int block = blocks.touched[t];
      if (blocks.id[block] - first < count) blocks.flat[block][0] = s + 1;
      Samples* samples = blocks.samples[block];
      for (int i = 0; samples && i < 64; i += N) {
        const Mask own = lt(load(samples->id + i) - first, splat(count));
        store(samples->color + i, select(own, splat(s + 1u), load(samples->color + i)));
      }
    }
  }
}

// After number_spans.
__attribute__((noinline, flatten)) void write_segmentation(Canvas& canvas) {
  Blocks& blocks = canvas.blocks;
  Identity* const identities = blocks.identities.reset(blocks.spans.size() + 1);
  identities[0] = {-1, -1};
  for (int s = 0; s < blocks.spans.size(); s++) identities[s + 1] = blocks.spans[s].item->identity;
  Identity* const picture = reinterpret_cast<Identity*>(canvas.frame.picture.segmentation);
  const ptrdiff_t next = -8 * canvas.frame.picture.row_stride();
  canvas.each_block([&](int block) {
    if (const Samples* samples = blocks.samples[block]) {
      return each_row(canvas, block, [&](ptrdiff_t at, int count, int row) {
        for (int i = 0; i < count; i++)
          picture[at + i] = identities[samples->color[sample_of(i, row)]];
      });
    }
    const Identity whole = identities[blocks.flat[block][0]];
    each_row(canvas, block, [&](ptrdiff_t at, int count, int) {
      __builtin_prefetch(picture + at + next, 1);
      for (int i = 0; i < count; i++) picture[at + i] = whole;
    });
  });
}

}  // namespace
}  // namespace raster
