// Which blocks of a tile must be drawn, when the rest are left from an earlier picture.
#pragma once

#include "boxes.h"
#include "canvas.h"

namespace raster {
namespace {

constexpr ReceiverBox kNoReceivers = {kInfinity, kInfinity, kInfinity, kInfinity};

// The index in the picture of a tile's block.
INLINE int picture_block(const Frame& frame, const Tile& tile, int block) {
  return (tile.y / 4 + block / kAcross) * frame.block_columns() + tile.x / 4 + block % kAcross;
}

INLINE ReceiverBox& receivers_of(const Frame& frame, const Tile& tile, int light, int block) {
  return frame.receivers[light * frame.block_count() + picture_block(frame, tile, block)];
}

INLINE bool overlaps(const BoundsList& list, const ReceiverBox& box) {
  const float x0 = box[0], y0 = box[1], x1 = -box[2], y1 = -box[3];
  if (!list.around.overlaps({x0, y0, x1, y1, 0, 0})) return false;
  unsigned found = 0;
  for (const CasterBounds& b : list.packets) {
    found |= bits_of_packet([&](int lane) {
      return le(load(b.x0 + lane), x1) & le(x0, load(b.x1 + lane)) & le(load(b.y0 + lane), y1) &
             le(y0, load(b.y1 + lane));
    });
  }
  return found;
}

// Those that a changed geom shows in, or may shade. It forgets their receivers.
BlockSet stale_blocks(const Frame& frame, const Tile& tile) {
  BlockSet set = {};
  const int columns = (tile.width + 3) / 4;
  for (int row = 0; row < (tile.height + 3) / 4; row++) {
    uint32_t& stale = set.rows[row] = ~0u >> (32 - columns);
    if (frame.stale) {
      const uint8_t* shown = frame.stale + picture_block(frame, tile, row * kAcross);
      stale &= nonzero_bytes(shown);
    }
    for (int light = 0; frame.stale && light < frame.shadow_count; light++) {
      const ReceiverBox* boxes = &receivers_of(frame, tile, light, row * kAcross);
      for (unsigned left = ~stale & ~0u >> (32 - columns); left;) {
        const int column = pop(left);
        stale |= uint32_t{overlaps(frame.shadows[light].moved, boxes[column])} << column;
      }
    }
    for (int light = 0; frame.receivers && light < frame.shadow_count; light++) {
      ReceiverBox* boxes = &receivers_of(frame, tile, light, row * kAcross);
      for (unsigned left = stale; left;) boxes[pop(left)] = kNoReceivers;
    }
  }
  return set;
}

// Notes where in a light's view the `asked` fragments lie.
INLINE void note_receivers(const Canvas& canvas, int light, U fragments, F x, F y, Mask asked) {
  const auto note = [&](uint32_t fragment, ReceiverBox added) {
    ReceiverBox& box = receivers_of(canvas.frame, canvas.tile, light, fragment_block(fragment));
    box = added < box ? added : box;
  };
  if (fragment_block(fragments[0]) == fragment_block(fragments[N - 1])) {
    const auto low = [&](F v) { return select(asked, min(v, kInfinity), splat(kInfinity)); };
    return note(fragments[0], least_of_each(low(x), low(y), low(-x), low(-y)));
  }
  for (unsigned set = bits(asked); set;) {
    const int i = pop(set);
    note(fragments[i], ReceiverBox{x[i], y[i], -x[i], -y[i]});
  }
}

// For a block of a moving item, which will most likely be stale next time anyway.
INLINE void note_receivers_everywhere(const Canvas& canvas, int block) {
  for (int light = 0; light < canvas.frame.shadow_count; light++) {
    receivers_of(canvas.frame, canvas.tile, light, block) = -kNoReceivers;
  }
}

}  // namespace
}  // namespace raster
