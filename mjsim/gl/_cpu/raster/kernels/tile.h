// Draws one tile, in MuJoCo's order: opaque items, shadows, the mirror, haze, transparent items.
#pragma once

#include "blending.h"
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

// MuJoCo blends each transparent geom twice: nearest first, and then farthest first.
void draw_transparent(Canvas& canvas, const DrawList& draw_list, int haze, Workspace& workspace) {
  const Frame& frame = canvas.frame;
  const Lighting lighting = {draw_list.lights, frame.light_count, 1, frame.ambient};
  Fragments& list = *(canvas.overlay = &workspace.fragments);
  const auto add = [&](const Item& item, bool additive) {
    const int first = list.fragment.size();
    draw_item(canvas, item);
    if (list.fragment.size() == first) return;
    FragmentBatch batch;
    with_shader(canvas, item, lighting, nullptr,
                [&](auto&& shade) { shade_list(list, first, shade, batch); });
    if (!additive && may_overlap_itself(item)) sort_by_face(list, first, item, workspace);
    blend(canvas, list, first, list.fragment.size(), additive);
  };
  canvas.painted = true;
  clear(list);
  if (haze >= 0) add(draw_list.items[haze], false);

  int* ends = workspace.geom_ends.reset(draw_list.transparent.size() + 1);
  *ends = list.fragment.size();
  int geom = -1;
  for (const int index : draw_list.transparent) {
    const Item& item = draw_list.items[index];
    add(item, frame.additive);
    ends += item.geom != geom;
    geom = item.geom;
    *ends = list.fragment.size();
  }
  for (; !frame.additive && ends > workspace.geom_ends.begin(); ends--)
    blend(canvas, list, ends[-1], *ends, false);
}

// The mirrored scene shines through the mirror: their colours add.
void add_reflection(Canvas& canvas, Workspace& workspace) {
  const Frame& frame = canvas.frame;
  const Item& mirror = frame.direct.items[frame.mirror];
  const DrawList& draw_list = frame.mirrored;
  bool shows = false;
  for (const Item& item : draw_list.items) shows = shows || !canvas.clip(item.bounds).empty();
  if (!(shows || frame.notes.texels) || canvas.clip(mirror.bounds).empty()) return;

  const auto on_mirror = [&](int block) { return owned(canvas.blocks, block, mirror.id, 1); };
  BlockSet seen = {};
  for (const Blocks::Span& span : canvas.blocks.spans) {
    for (int i = span.begin; span.item == &mirror && i < span.end; i++) {
      if (on_mirror(canvas.blocks.touched[i])) seen.add(canvas.blocks.touched[i]);
    }
  }
  if (frame.notes.texels) note_mirror(canvas, seen);
  if (!shows || seen.empty()) return;

  // Even a faint mirror needs every sample, since its reflectance does not dim highlights.
  Canvas image(frame, canvas.tile, canvas.pattern, seen, workspace.mirrored);
  image.in_mirror = true;
  image.mirror_reversed_z = face_planes(canvas, mirror).reversed_z;
  for (const int index : draw_list.opaque) draw_item(image, draw_list.items[index]);
  const bool everywhere = draw_list.transparent.size();
  const auto drawn = [&](int block) { return everywhere || image.blocks.id[block]; };
  image.each_block([&](int block) {
    if (drawn(block)) clear_color(image, block);
  });
  start_painting(image, workspace.fragments);
  shade_items(image, {draw_list.lights, frame.light_count, 1, frame.ambient}, workspace, on_mirror);
  paint(image, workspace.fragments);
  if (draw_list.transparent.size()) draw_transparent(image, draw_list, -1, workspace);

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
    if (!to) canvas.expand(block);
    if (!from) image.expand(block);
    for (int i = 0; i < 64; i += N) {
      const U added = select(eq(load(to->id + i), splat(mirror.id)), load(from->color + i), U{});
      store(to->color + i, add_bytes(load(to->color + i), added));
    }
  });
}

// All of it, since later frames may want other blocks.
void draw_new_sky(const Frame& frame, const Tile& tile, Workspace& workspace) {
  const BlockSet open = BlockSet::covering(tile.width, tile.height);
  Canvas canvas(frame, tile, kCenter, open, workspace.direct);
  start_painting(canvas, workspace.fragments);
  shade_sky(canvas, workspace);
  write_colors(canvas, frame.new_sky);
}

void draw_colors(const Frame& frame, const Tile& tile, const BlockSet& open, Workspace& workspace) {
  const DrawList& draw_list = frame.direct;
  Canvas canvas(frame, tile, frame.multisample ? kMultisample : kCenter, open, workspace.direct);
  if (frame.notes.texels) clear_notes(canvas);
  for (const int index : draw_list.opaque) draw_item(canvas, draw_list.items[index]);

  for (int i = 0; i < frame.shadow_count; i++) clear(workspace.shadow_rays[i]);
  start_painting(canvas, workspace.fragments);
  if (frame.picture.background) {
    read_background(canvas);
  } else {
    shade_sky(canvas, workspace);
  }
  shade_items(canvas,
              {draw_list.lights, frame.light_count - frame.shadow_count, 1 + frame.shadow_count,
               frame.ambient},
              workspace, [](int) { return ~uint64_t{0}; });

  for (int i = 0; i < frame.shadow_count; i++) {
    resolve_mesh_shadows(frame.shadows[i], workspace.shadow_rays[i], workspace);
  }
  paint(canvas, workspace.fragments);

  canvas.painted = true;
  if (frame.mirror >= 0) add_reflection(canvas, workspace);
  draw_transparent(canvas, draw_list, frame.haze, workspace);
  write_colors(canvas, frame.picture.rgb);
}

// Depth, ids and normals are those of the centre of each pixel, with nothing transparent.
void draw_geometry(const Frame& frame, const Tile& tile, const BlockSet& open,
                   Workspace& workspace) {
  const DrawList& draw_list = frame.direct;
  Canvas canvas(frame, tile, kFourCenters, open, workspace.direct);
  // Of two surfaces in one place, the later in the scene wins. Meshes see to that by their ids, so
  // they can come last, nearest first.
  for (int faces = 1; faces >= 0; faces--) {
    for (const Item& item : draw_list.items) {
      const Shape shape = item.geometry.shape;
      if (shape != Shape::kMesh && (shape == Shape::kFace) == faces) draw_item(canvas, item);
    }
  }
  for (int opaque = 1; opaque >= 0; opaque--) {
    for (const int i : opaque ? draw_list.opaque : draw_list.transparent) {
      if (draw_list.items[i].geometry.shape == Shape::kMesh) draw_item(canvas, draw_list.items[i]);
    }
  }
  if (frame.picture.depth) write_depth(canvas);
  if (frame.picture.segmentation || frame.picture.normals) number_spans(canvas);
  if (frame.picture.segmentation) write_segmentation(canvas);
  if (frame.picture.normals) write_normals(canvas);
}

void draw_tile(const Frame& frame, const Tile& tile, const OpenBlocks& open, Workspace& workspace) {
  const Picture& picture = frame.picture;
  if (frame.new_sky) draw_new_sky(frame, tile, workspace);
  if (picture.rgb && !open.colors.empty()) draw_colors(frame, tile, open.colors, workspace);
  if ((picture.depth || picture.segmentation || picture.normals) && !open.geometry.empty())
    draw_geometry(frame, tile, open.geometry, workspace);
}

}  // namespace
}  // namespace raster
