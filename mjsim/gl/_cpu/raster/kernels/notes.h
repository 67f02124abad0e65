// Notes what a block's colours depend on beside the items that cover it, for a later frame to tell
// whether they still hold.
#pragma once

#include "canvas.h"

namespace raster {
namespace {

INLINE int note_index(const Canvas& canvas, uint32_t block) {
  return (canvas.tile.y / 4 + block / kAcross) * canvas.frame.notes.columns + canvas.tile.x / 4 +
         block % kAcross;
}

void clear_notes(const Canvas& canvas) {
  const BlockNotes& notes = canvas.frame.notes;
  canvas.each_block([&](int block) {
    const int index = note_index(canvas, block);
    notes.shows_mirror[index] = false;
    for (int light = 0; light < canvas.frame.shadow_count; light++)
      notes.texels[light * notes.count + index] = {{kInfinity, kInfinity, kInfinity, kInfinity},
                                                   -kInfinity};
  });
}

void note_mirror(const Canvas& canvas, const BlockSet& seen) {
  for (int row = 0; row < canvas.rows; row++) {
    for (unsigned set = seen.rows[row]; set;)
      canvas.frame.notes.shows_mirror[note_index(canvas, row * kAcross + pop(set))] = true;
  }
}

// Widens a block's box in a light's map.
INLINE void note_texels(const Canvas& canvas, int light, uint32_t block, Float4 box,
                        float farthest) {
  const BlockNotes& notes = canvas.frame.notes;
  TexelBox& note = notes.texels[light * notes.count + note_index(canvas, block)];
  const Float4 old = load_as<Float4>(note.sides), both = box < old ? box : old;
  __builtin_memcpy(note.sides, &both, sizeof both);
  note.farthest = max(farthest, note.farthest);
}

// For the asked fragments, at these texels. One that is NaN is in no caster's shadow.
INLINE void note_texels(const Canvas& canvas, int light, U fragments, Mask asked, F x, F y, F z) {
  const U blocks = fragments >> 8;
  const F far = splat(kInfinity);
  for (unsigned left = bits(asked & le(x, x) & le(y, y) & le(z, z)); left;) {
    const uint32_t block = blocks[__builtin_ctz(left)];
    const Mask own = mask_of(left) & eq(blocks, splat(block));
    note_texels(canvas, light, block,
                least_of_each(select(own, x, far), select(own, y, far), select(own, -x, far),
                              select(own, -y, far)),
                greatest(select(own, z, -far)));
    left &= ~bits(own);
  }
}

}  // namespace
}  // namespace raster
