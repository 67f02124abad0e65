// Colours what is visible, one item at a time, so that each surface is shaded once for each pixel.
#pragma once

#include "shaders.h"
#include "flat_blocks.h"
#include "mesh_faces.h"

namespace raster {
namespace {

// Gives a colour to the fragments from `first` on, and to what waits in `batch`.
template <class Shade>
INLINE void shade_list(Fragments& list, int first, Shade& shade, FragmentBatch& batch) {
  const int size = list.fragment.size();
  if (size == first) return batch.flush(shade);
  store(list.fragment.room(N), splat(list.fragment[size - 1] & ~kFullCoverage));
  store(list.id.room(N), splat(list.id[size - 1]));
  const uint32_t* const colors = list.color.begin();
  list.color.room(size - first + N);
  assert_room(!list.pinned || list.color.begin() == colors);
  for (int i = first; i < size; i += N) {
    if (i + kBatch * N < size) shade.expect(&list.id[i + kBatch * N]);
    batch.add(shade, load(&list.fragment[i]), load(&list.id[i]), &list.color[i]);
  }
  batch.flush(shade);
  list.color.commit(size - first);
}

INLINE void clear(Fragments& list) {
  list.fragment.clear();
  list.id.clear();
  list.color.clear();
  list.blocks.clear();
  list.pinned = false;
}

// Lists each id that shows in a pixel once, with the samples that it has there.
INLINE void list_by_id(Fragments& list, const Samples& samples, int block, uint64_t wanted,
                       uint32_t first, uint32_t size) {
  uint32_t *const fragments = list.fragment.room(64 + N), *const ids = list.id.room(64 + N);
  int kept = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 64; i += N) {
    if (!(wanted >> i & kAllLanes)) continue;
    const U id = load(samples.id + i), own = splat(1u) << (lanes() & 3);
    const auto same = [&](F other, uint32_t bit) {
      return select(eq(id, U(other)), splat(bit), U{});
    };
    const U covered =
        same(within_fours<0, 0, 0, 0>(F(id)), 1) | same(within_fours<1, 1, 1, 1>(F(id)), 2) |
        same(within_fours<2, 2, 2, 2>(F(id)), 4) | same(within_fours<3, 3, 3, 3>(F(id)), 8);
    const Mask leads = lt(id - first, splat(size)) & eq(covered & (own - 1), U{});
    store(fragments + kept, compress(leads, make_fragment(block, (lanes() + i) >> 2, covered)));
    store(ids + kept, compress(leads, id));
    kept += count(leads);
  }
  list.fragment.commit(kept);
  list.id.commit(kept);
}

// Lists the pixels of a block that have a bit in `wanted`, or their whole quads.
INLINE void list_block(Fragments& list, int block, uint64_t wanted, uint32_t id, bool whole) {
  for (int i = 0; i < 16; i += N) {
    const Mask keep = ~eq(coverage(wanted, i, whole), U{});
    append(list.fragment, keep, make_fragment(block, lanes() + i, coverage(wanted, i)));
    store(list.id.room(N), splat(id));
    list.id.commit(count(keep));
  }
}

// Lists each sample that has a bit in `wanted` on its own.
INLINE void list_samples(Fragments& list, const Samples& samples, int block, uint64_t wanted) {
  for (int i = 0; i < 64; i += N) {
    const Mask keep = mask_of(wanted >> i);
    append(list.fragment, keep,
           make_fragment(block, (lanes() + i) >> 2, splat(1u) << (lanes() & 3)));
    append(list.id, keep, load(samples.id + i));
  }
}

// What the fragments of an expanded block are made of.
enum class ShadingRate {
  kPixels,
  kQuads,    // whole ones, for a shader that reads its neighbours
  kSamples,  // for a curved shape so small that each of them meets another of MuJoCo's facets
};

INLINE ShadingRate shading_rate(const Canvas& canvas, const Item& item) {
  if (item.geometry.shape == Shape::kFace) return ShadingRate::kQuads;
  return item.geometry.tiny && canvas.frame.multisample ? ShadingRate::kSamples
                                                        : ShadingRate::kPixels;
}

// Shades the samples that a range of ids owns, block by block. Compressed blocks get their colours
// at once, and the others when `paint` is called for the list.
template <class Shade>
class Painter {
 public:
  INLINE Painter(Canvas& canvas, Fragments& list, Shade& shade, uint32_t first, uint32_t size,
                 ShadingRate rate)
      : canvas_(canvas),
        list_(list),
        shade_(shade),
        first_(first),
        size_(size),
        rate_(rate),
        start_(list.fragment.size()) {}

  INLINE void add(int block, uint64_t allowed) {
    Blocks& blocks = canvas_.blocks;
    const uint64_t wanted = owned(blocks, block, first_, size_) & allowed;
    if (!wanted) return;
    if (!blocks.samples[block]) {
      add_compressed(block);
    } else if (rate_ == ShadingRate::kSamples) {
      list_samples(list_, *blocks.samples[block], block, wanted);
    } else if (size_ > 1) {
      list_by_id(list_, *blocks.samples[block], block, wanted, first_, size_);
    } else {
      list_block(list_, block, wanted, first_, rate_ == ShadingRate::kQuads);
    }
  }

  INLINE void add(const FlatBlocks& flat, const BlockList& some) {
    for (int i = 0; i < some.size; i++) {
      const int block = some.blocks[i];
      if (canvas_.blocks.samples[block]) {
        list_block(list_, block, flat.wanted[block], first_, rate_ == ShadingRate::kQuads);
      } else {
        add_compressed(block);
      }
    }
  }

  INLINE void add_compressed(int block) {
    Blocks& blocks = canvas_.blocks;
    for (int i = 0; i < 16; i += N)
      batch_.add(shade_, make_fragment(block, lanes() + i, kFullCoverage), splat(blocks.id[block]),
                 blocks.flat[block] + i);
  }

  INLINE void finish() {
    shade_list(list_, start_, shade_, batch_);
    // The last vector stays whole, since light may be added to it later.
    const int padding = -list_.fragment.size() & (N - 1);
    list_.fragment.commit(padding);
    list_.id.commit(padding);
    list_.color.commit(padding);
  }

 private:
  Canvas& canvas_;
  Fragments& list_;
  Shade& shade_;
  const uint32_t first_, size_;
  const ShadingRate rate_;
  const int start_;
  FragmentBatch batch_;
};

// Makes all the room that the opaque items can need, so that the colours never move.
INLINE void start_painting(const Canvas& canvas, Fragments& list) {
  constexpr int kMostInBlock = 64 * 4;  // each sample has another face, which lists its whole quad
  clear(list);
  list.color.room(kMostInBlock * canvas.columns * canvas.rows +
                  N * (2 * canvas.blocks.spans.size() + 2));
  list.blocks.room(canvas.blocks.touched.size() + canvas.columns * canvas.rows);
  list.pinned = true;
}

INLINE void paint(Canvas& canvas, const Fragments& list) {
  for (const BlockColors& colors : list.blocks) {
    Samples& samples = *canvas.blocks.samples[colors.block];
    for (int i = 0; i < 64; i += N) {
      const F color = permute(load_as<F>(colors.color + i / 4 / N * N), (lanes() + i) >> 2);
      store(samples.color + i,
            select(eq(load(samples.id + i), splat(colors.id)), U(color), load(samples.color + i)));
    }
  }
  const uint32_t *fragments = list.fragment.begin(), *colors = list.color.begin();
  for (int i = 0, size = list.fragment.size(); i < size; i++) canvas.paint(fragments[i], colors[i]);
}

// Memory for a type that only the kernels know. It needs no constructor.
template <class T>
INLINE T& scratch(Workspace& workspace) {
  return *reinterpret_cast<T*>(workspace.scratch.reset(sizeof(T)));
}

// `allowed(block)` gives the samples that are worth a colour.
template <class Allowed>
INLINE void shade_items(Canvas& canvas, const Lighting& lighting, Workspace& workspace,
                        Allowed allowed) {
  const Blocks& blocks = canvas.blocks;
  for (const Blocks::Span& span : blocks.spans) {
    const Item& item = *span.item;
    const uint32_t* const touched = &blocks.touched[span.begin];
    const int count = span.end - span.begin;
    Fragments& list = workspace.fragments;
    const bool by_blocks = item.by_blocks && !item.twins;
    if (by_blocks && item.geometry.shape == Shape::kFace) {
      FlatBlocks& flat = scratch<FlatBlocks>(workspace);
      Shader<FaceSurface> shade(canvas, item, lighting, workspace.shadow_rays);
      flat.gather(canvas, item.id, canvas.clip(item.bounds), touched, count, allowed);
      flat.shade_face(canvas, item, lighting, shade.source(), list, workspace.shadow_rays);
      for (int clear = 0; clear <= (flat.unshadowed.size > 0); clear++) {
        shade.unshadowed = clear;
        Painter painter(canvas, list, shade, item.id, 1, ShadingRate::kQuads);
        painter.add(flat, clear ? flat.unshadowed : flat.left);
        painter.finish();
      }
      continue;
    }
    with_shader(canvas, item, lighting, workspace.shadow_rays, [&](auto&& shade) {
      Painter painter(canvas, list, shade, item.id, item.geometry.ids(),
                      shading_rate(canvas, item));
      WholeBlocks whole;
      for (int i = 0; i < count; i++) {
        if (!by_blocks || !whole.add(blocks, item, touched[i]))
          painter.add(touched[i], allowed(touched[i]));
      }
      while (whole.size()) {
        FlatBlocks& flat = scratch<FlatBlocks>(workspace);
        whole.shade_next(canvas, item, lighting, flat, workspace);
        for (int i = 0; i < flat.left.size; i++)
          painter.add(flat.left.blocks[i], allowed(flat.left.blocks[i]));
      }
      painter.finish();
    });
  }
}

void clear_color(Canvas& canvas, int block) {
  Samples* samples = canvas.blocks.samples[block];
  uint32_t* colors = samples ? samples->color : canvas.blocks.flat[block];
  for (int i = 0; i < (samples ? 64 : 16); i += N) store(colors + i, U{});
}

void shade_sky(Canvas& canvas, Workspace& workspace) {
  if (!canvas.frame.sky) return canvas.each_block([&](int block) { clear_color(canvas, block); });
  SkyShader shade(canvas);
  Painter painter(canvas, workspace.fragments, shade, 0, 1, ShadingRate::kPixels);
  FlatBlocks& flat = scratch<FlatBlocks>(workspace);
  flat.gather(canvas, 0, {0, 0, canvas.width - 1, canvas.height - 1}, canvas.blocks.expanded,
              canvas.expanded_count(),
              [&](int block) { return -uint64_t{canvas.open.has(block)}; });
  flat.shade_sky(canvas, shade.planes(), workspace.fragments);
  painter.add(flat, flat.left);
  painter.finish();
}

}  // namespace
}  // namespace raster
