// Draws one tile, in MuJoCo's order: opaque items, shadows, the mirror, haze, transparent items.
#pragma once

#include "curved.h"
#include "mesh_shadows.h"
#include "normals.h"
#include "output.h"
#include "shade.h"
#include "triangles.h"

namespace raster {
namespace {

void draw_item(Canvas& canvas, const Item& item) {
  const Rect rect = canvas.clip(item.bounds);
  if (rect.empty() || !canvas.open.meets(rect)) return;
  canvas.begin(item);
  switch (item.geometry.shape) {
    case Shape::kFace:
      draw_face(canvas, item, rect);
      break;
    case Shape::kMesh:
      draw_mesh(canvas, item, rect);
      break;
    case Shape::kLine:
      draw_line(canvas, item.to_eye.origin, item.to_eye.origin + item.to_eye.z,
                item.geometry.extent, item.id);
      break;
    default:
      with_curved(item.geometry.shape,
                  [&](auto tag) { draw_curved<decltype(tag)::shape>(canvas, item, rect); });
  }
  canvas.end(item);
}

// Blends fragments over their samples by their own alpha.
void blend(Canvas& canvas, const Fragments& list, int begin, int end, bool additive) {
  typedef uint16_t H8 __attribute__((vector_size(16)));
  const auto scale = [](U4 bytes, uint16_t factor) {
    const auto half = [&](U4 v) {
      // Blinn's exact division by 255.
      const H8 product = H8(v & kRedAndBlue) * factor + 128;
      return U4((product + (product >> 8)) >> 8);
    };
    return half(bytes) | half(bytes >> 8) << 8;
  };
  for (int i = begin; i < end; i++) {
    const uint32_t fragment = list.fragment[i];
    const uint32_t color = list.color[i];
    const uint32_t alpha = color >> 24;
    U4& pixel = samples_of(*canvas.blocks.samples[fragment_block(fragment)], fragment);
    const U4 kept = scale(pixel, additive ? 255 : 255 - alpha);
    pixel = where_covered(fragment, add_bytes4(kept, scale(color + U4{}, alpha)), pixel);
  }
}

// MuJoCo blends each transparent item twice: nearest first, and then farthest first.
void draw_transparent(Canvas& canvas, const Layer& layer, int haze, Workspace& workspace) {
  const Frame& frame = canvas.frame;
  const Lighting lighting = {layer.lights, frame.light_count, 1, frame.ambient};
  Fragments& list = *(canvas.overlay = &workspace.fragments);
  const auto add = [&](const Item& item, bool additive) {
    const int first = list.fragment.size();
    draw_item(canvas, item);
    if (list.fragment.size() == first) return;
    Batch batch;
    with_shader(canvas, item, lighting, nullptr,
                [&](auto&& shade) { shade_list(list, first, shade, batch); });
    blend(canvas, list, first, list.fragment.size(), additive);
  };
  canvas.painted = true;
  clear(list);
  if (haze >= 0) add(layer.items[haze], false);

  int* ends = workspace.layer_ends.reset(layer.transparent.size() + 1);
  *ends = list.fragment.size();
  for (const int index : layer.transparent) {
    add(layer.items[index], frame.additive);
    *++ends = list.fragment.size();
  }
  for (; !frame.additive && ends > workspace.layer_ends.begin(); ends--)
    blend(canvas, list, ends[-1], *ends, false);
}

// The mirrored scene shines through the mirror: their colours add.
void add_reflection(Canvas& canvas, Workspace& workspace) {
  const Frame& frame = canvas.frame;
  const Item& mirror = frame.direct.items[frame.mirror];
  const Layer& layer = frame.mirrored;
  bool shows = false;
  for (const Item& item : layer.items) shows = shows || !canvas.clip(item.bounds).empty();
  if (!shows || canvas.clip(mirror.bounds).empty()) return;

  const auto on_mirror = [&](int block) { return owned(canvas.blocks, block, mirror.id, 1); };
  BlockSet seen = {};
  for (const Blocks::Span& span : canvas.blocks.spans) {
    for (int i = span.begin; span.item == &mirror && i < span.end; i++) {
      if (on_mirror(canvas.blocks.touched[i])) seen.add(canvas.blocks.touched[i]);
    }
  }
  if (seen.empty()) return;

  Canvas image(frame, canvas.tile, frame.faint_mirror ? kCenter : canvas.pattern, seen,
               workspace.mirrored);
  image.in_mirror = true;
  image.mirror_key = face_planes(canvas, mirror).key;
  for (const int index : layer.opaque) draw_item(image, layer.items[index]);
  const bool everywhere = layer.transparent.size();
  const auto drawn = [&](int block) { return everywhere || image.blocks.id[block]; };
  image.each_block([&](int block) {
    if (drawn(block)) clear_color(image, block);
  });
  start_painting(image, workspace.fragments);
  shade_items(image, {layer.lights, frame.light_count, 1, frame.ambient}, workspace, on_mirror);
  paint(image, workspace.fragments);
  if (layer.transparent.size()) draw_transparent(image, layer, -1, workspace);

  image.painted = true;
  image.each_block([&](int block) {
    if (!image.blocks.id[block]) return;
    Samples* const& to = canvas.blocks.samples[block];
    Samples* const& from = image.blocks.samples[block];
    if (!to && !from) {
      uint32_t* flat = canvas.blocks.flat[block];
      for (int i = 0; i < 16; i += N)
        store(flat + i, add_bytes(load(flat + i), load(image.blocks.flat[block] + i)));
      return;
    }
    if (!to) canvas.mix(block);
    if (!from) image.mix(block);
    for (int i = 0; i < 64; i += N) {
      const U added = select(eq(load(to->id + i), splat(mirror.id)), load(from->color + i), U{});
      store(to->color + i, add_bytes(load(to->color + i), added));
    }
  });
}

void draw_colors(const Frame& frame, const Tile& tile, Workspace& workspace) {
  const Layer& layer = frame.direct;
  const BlockSet all = BlockSet::covering(tile.width, tile.height);
  Canvas canvas(frame, tile, frame.multisample ? kMultisample : kCenter, all, workspace.direct);
  for (const int index : layer.opaque) draw_item(canvas, layer.items[index]);

  for (int i = 0; i < frame.shadow_count; i++) clear(workspace.probes[i]);
  start_painting(canvas, workspace.fragments);
  if (frame.picture.background) {
    read_background(canvas);
  } else {
    shade_sky(canvas, workspace);
  }
  shade_items(
      canvas,
      {layer.lights, frame.light_count - frame.shadow_count, 1 + frame.shadow_count, frame.ambient},
      workspace, [](int) { return ~uint64_t{0}; });

  for (int i = 0; i < frame.shadow_count; i++) {
    resolve_mesh_shadows(frame.shadows[i], workspace.probes[i], workspace);
  }
  paint(canvas, workspace.fragments);

  canvas.painted = true;
  if (frame.mirror >= 0) add_reflection(canvas, workspace);
  draw_transparent(canvas, layer, frame.haze, workspace);
  write_colors(canvas);
}

// Depth, ids and normals are those of the centre of each pixel, with nothing transparent.
void draw_geometry(const Frame& frame, const Tile& tile, Workspace& workspace) {
  const Layer& layer = frame.direct;
  const BlockSet all = BlockSet::covering((tile.width + 1) / 2, (tile.height + 1) / 2);
  Canvas canvas(frame, tile, kFourCenters, all, workspace.direct);
  // Of two surfaces in one place, the later in the scene wins.
  for (int faces = 1; faces >= 0; faces--) {
    for (int i = 0; i < layer.items.size(); i++) {
      if (i != frame.haze && (layer.items[i].geometry.shape == Shape::kFace) == faces)
        draw_item(canvas, layer.items[i]);
    }
  }
  if (frame.picture.depth) write_depth(canvas);
  if (frame.picture.segmentation || frame.picture.normals) number_spans(canvas);
  if (frame.picture.segmentation) write_segmentation(canvas);
  if (frame.picture.normals) write_normals(canvas);
}

void draw_tile(const Frame& frame, const Tile& tile, Workspace& workspace) {
  const Picture& picture = frame.picture;
  if (picture.rgb) draw_colors(frame, tile, workspace);
  if (picture.depth || picture.segmentation || picture.normals)
    draw_geometry(frame, tile, workspace);
}

}  // namespace
}  // namespace raster
