// Colours what is visible, one item at a time, so that each surface is shaded once for each pixel.
#pragma once

#include "mesh_shadows.h"
#include "surfaces.h"

namespace raster {
namespace {

// Channels are within 0..255.
INLINE U pack(const Vec& color) {
  return U(nearest(color.x)) | U(nearest(color.y)) << 8 | U(nearest(color.z)) << 16;
}

// The share of its own colour that a point keeps.
INLINE F clearness(const Frame& frame, F depth) {
  return clamp((frame.fog_end - abs(depth)) * frame.fog_scale, 0, 1);
}

INLINE Vec fogged(const Frame& frame, const Vec& color, F clear) {
  return color * clear + saturate(splat(frame.fog_color)) * (255 - 255 * clear);
}

// Turns spots of one item into RGBA.
template <class Source>
class Shader {
 public:
  INLINE Shader(const Canvas& canvas, const Item& item, const Lighting& lighting, Pending* pending)
      : frame_(canvas.frame),
        item_(item),
        passes_(lighting.passes),
        pending_(pending),
        source_(canvas, item, lighting) {}

  __attribute__((noinline)) U operator()(U packed, const uint32_t* ids) {
    const Spots spots(packed);
    const Material& material = item_.material;
    Surface surface;
    source_.at(spots, ids, surface);

    Vec tint = splat(Vec3{255, 255, 255});
    F alpha = splat(255.0f);
    if (material.mapping == Mapping::kHaze) {
      alpha *= surface.opacity;
    } else if (material.mapping != Mapping::kNone) {
      tint = surface.texel.color(), alpha = surface.texel.alpha();
    }
    Vec first = saturate(surface.light[0]) * tint;
    if (frame_.fog) {
      const F clear = clearness(frame_, surface.position.z);
      first = fogged(frame_, first, clear), tint = tint * clear;
    }
    U color = pack(first);
    if (item_.transparent) return color | U(nearest(alpha * clamp(material.alpha, 0, 1))) << 24;

    for (int pass = 1; pass < passes_; pass++) {
      const U added = pack(saturate(surface.light[pass]) * tint);
      // MuJoCo drops shadowed fragments by their alpha, and translucent texels go with them.
      Mask lit = spots.active & ~eq(added, U{}) & le(0.99f * 255, alpha);
      if (!any(lit)) continue;
      const ShadowView& view = frame_.shadows[pass - 1];
      const Receivers points(view, surface.position);
      lit = points.lit(item_, surface.normal, lit);
      const Mask unsure = lit & within(view.around_meshes, points.x, points.y, points.z);
      if (any(unsure)) {
        Pending& pending = pending_[pass - 1];
        append(pending.probes.x, unsure, points.x), append(pending.probes.y, unsure, points.y);
        append(pending.probes.z, unsure, points.z), append(pending.probes.tag, unsure, packed);
        append(pending.color, unsure, added);
      }
      color = add_bytes(color, select(lit & ~unsure, added, U{}));
    }
    return color;
  }

 private:
  const Frame& frame_;
  const Item& item_;
  const int passes_;
  Pending* const pending_;
  Source source_;
};

// Calls `run` with the item's shader.
template <class Run>
INLINE void with_shader(const Canvas& canvas, const Item& item, const Lighting& lighting,
                        Pending* pending, Run run) {
  switch (item.form.shape) {
    case Shape::kFace:
      return run(Shader<FaceSurface>(canvas, item, lighting, pending));
    case Shape::kMesh:
      return run(Shader<MeshSurface>(canvas, item, lighting, pending));
    case Shape::kLine:
      return run(Shader<LineSurface>(canvas, item, lighting, pending));
    default:
      return run(Shader<CurvedSurface>(canvas, item, lighting, pending));
  }
}

class SkyShader {
 public:
  INLINE explicit SkyShader(const Canvas& canvas) : frame_(canvas.frame) {
    const Lens& lens = canvas.lens;
    const Affine& m = frame_.to_sky;
    per_x_ = m.x * lens.sx, per_y_ = m.y * lens.sy;
    ahead_ = lens.orthographic ? frame_.sky_radius : 1;
    corner_ = m.vector(Vec3{lens.ox, lens.oy, ahead_});
  }

  __attribute__((noinline)) U operator()(U packed, const uint32_t*) const {
    const Spots spots(packed);
    const Vec way = corner_ + per_x_ * spots.x + per_y_ * spots.y;
    const Texel texel = sample_cube(*frame_.sky, {way, splat(per_x_), splat(per_y_)});
    if (!frame_.fog) return texel.packed();
    const F depth = (frame_.sky_radius * ahead_) *
                    inverse_root(max(way.x * way.x + way.z * way.z, way.y * way.y));
    return pack(fogged(frame_, texel.color(), clearness(frame_, depth)));
  }

 private:
  const Frame& frame_;
  Vec3 per_x_, per_y_, corner_;
  float ahead_;
};

// Gives a colour to the fragments from `first` on.
template <class Shade>
INLINE void shade_list(Fragments& list, int first, Shade& shade) {
  const int size = list.spot.size();
  if (size == first) return;
  store(list.spot.room(N), splat(list.spot[size - 1] & ~15u));
  store(list.id.room(N), splat(list.id[size - 1]));
  list.color.room(size - first + N);
  for (int i = first; i < size; i += N)
    store(&list.color[i], shade(load(&list.spot[i]), &list.id[i]));
  list.color.commit(size - first);
}

INLINE void clear(Fragments& list) { list.spot.clear(), list.id.clear(), list.color.clear(); }

// Lists each id that shows in a pixel once, with the samples that it has there.
INLINE void list_by_id(Fragments& list, const Samples& samples, int block, uint64_t wanted,
                       uint32_t first, uint32_t size) {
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
    append(list.spot, leads, block << 8 | (lanes() + i) >> 2 << 4 | covered);
    append(list.id, leads, id);
  }
}

// Paints the samples that a range of ids owns, block by block.
template <class Shade>
class Brush {
 public:
  // With `whole`, the shader reads its neighbours, so it is given whole quads.
  INLINE Brush(Canvas& canvas, Fragments& list, Shade& shade, uint32_t first, uint32_t size,
               bool whole)
      : canvas_(canvas), list_(list), shade_(shade), first_(first), size_(size), whole_(whole) {
    clear(list);
  }

  INLINE void add(int block, uint64_t allowed) {
    Blocks& blocks = canvas_.blocks;
    const uint64_t wanted = owned(blocks, block, first_, size_) & allowed;
    if (!wanted) return;
    if (!blocks.samples[block]) {
      uint32_t ids[N];
      store(ids, splat(blocks.id[block]));
      for (int i = 0; i < 16; i += N)
        store(blocks.flat[block] + i, shade_(block << 8 | (lanes() + i) << 4 | 15, ids));
    } else if (size_ > 1) {
      list_by_id(list_, *blocks.samples[block], block, wanted, first_, size_);
    } else {
      for (int quad = 0; quad < 4; quad++) {
        if (const unsigned covered = wanted >> 16 * quad & 0xffff)
          list_quad(list_, block, quad, covered, first_, whole_);
      }
    }
  }

  INLINE void finish() {
    shade_list(list_, 0, shade_);
    const uint32_t *spots = list_.spot.begin(), *colors = list_.color.begin();
    for (int i = 0, size = list_.spot.size(); i < size; i++) canvas_.paint(spots[i], colors[i]);
  }

 private:
  Canvas& canvas_;
  Fragments& list_;
  Shade& shade_;
  const uint32_t first_, size_;
  const bool whole_;
};

// `allowed(block)` gives the samples that are worth a colour.
template <class Allowed>
INLINE void shade_items(Canvas& canvas, const Lighting& lighting, Workspace& workspace,
                        Allowed allowed) {
  const Blocks& blocks = canvas.blocks;
  for (const Blocks::Span& span : blocks.spans) {
    const Item& item = *span.item;
    with_shader(canvas, item, lighting, workspace.pending, [&](auto&& shade) {
      Brush brush(canvas, workspace.fragments, shade, item.id, item.form.ids(),
                  item.form.shape == Shape::kFace);
      for (int i = span.begin; i < span.end; i++)
        brush.add(blocks.touched[i], allowed(blocks.touched[i]));
      brush.finish();
    });
  }
}

void blacken(Canvas& canvas, int block) {
  Samples* samples = canvas.blocks.samples[block];
  uint32_t* colors = samples ? samples->color : canvas.blocks.flat[block];
  for (int i = 0; i < (samples ? 64 : 16); i += N) store(colors + i, U{});
}

void shade_background(Canvas& canvas, Workspace& workspace) {
  if (!canvas.frame.sky) return canvas.each_block([&](int block) { blacken(canvas, block); });
  SkyShader shade(canvas);
  Brush brush(canvas, workspace.fragments, shade, 0, 1, false);
  canvas.each_block([&](int block) { brush.add(block, ~uint64_t{0}); });
  brush.finish();
}

}  // namespace
}  // namespace raster
