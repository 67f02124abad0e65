// Turns vectors of fragments into colours: those of an item, or of the sky.
#pragma once

#include "block_textures.h"
#include "faceted_surface.h"
#include "mesh_surface.h"
#include "notes.h"
#include "shadow_rays.h"

namespace raster {
namespace {

// Channels are within 0..255.
INLINE U pack(const Vec& color) {
  return U(nearest(color.x)) | U(nearest(color.y)) << 8 | U(nearest(color.z)) << 16;
}

// The share of its own colour that a point keeps.
INLINE F fog_factor(const Frame& frame, const Vec& point) {
  const F depth = frame.radial_fog ? rough_root(dot(point, point)) : abs(point.z);
  return clamp((frame.fog_end - depth) * frame.fog_scale, 0, 1);
}

INLINE Vec fogged(const Frame& frame, const Vec& color, F clear) {
  return color * clear + saturate(splat(frame.fog_color)) * (255 - 255 * clear);
}

// Vectors of fragments that wait for a shader, and where their RGBA goes.
struct FragmentBatch {
  U fragments[kBatch];
  alignas(64) uint32_t ids[kBatch][N];
  uint32_t* colors[kBatch];
  int size = 0;

  // A shader never gets none, and the compiler should know.
  INLINE int count() const { return max(size, 1); }

  template <class Shade>
  INLINE void add(Shade& shade, U packed, U owners, uint32_t* to) {
    fragments[size] = packed;
    colors[size] = to;
    store(ids[size], owners);
    if (++size == kBatch) flush(shade);
  }
  template <class Shade>
  INLINE void flush(Shade& shade) {
    if (size) shade(*this);
    size = 0;
  }
};

// Turns fragments of one item into RGBA.
template <class Source>
class Shader {
 public:
  INLINE Shader(const Canvas& canvas, const Item& item, const Lighting& lighting,
                ShadowRays* shadow_rays)
      : canvas_(canvas),
        frame_(canvas.frame),
        item_(item),
        lighting_(lighting),
        passes_(lighting.passes),
        shadow_rays_(shadow_rays),
        source_(canvas, item, lighting) {}

  __attribute__((noinline, flatten)) void operator()(const FragmentBatch& batch) {
    const Material& material = item_.material;
    const bool textured = material.mapping == Mapping::kLocal || material.mapping == Mapping::kUv;
    const int size = batch.count();
    Surface surfaces[kBatch];
    TexCoords coords[kBatch];
    typename Source::Interpolants interpolants[kBatch];
    source_.prepare(batch.ids, size);
    for (int i = 0; i < size; i++)
      interpolants[i] =
          source_.place(i, Pixels(batch.fragments[i]), batch.ids[i], surfaces[i], coords[i]);
    for (int i = 0; i < size; i++)
      source_.illuminate(interpolants[i], Pixels(batch.fragments[i]).active, surfaces[i]);
    Texel texels[kBatch];
    if (textured) sample(*material.texture, coords, size, texels);

    Vec tints[kBatch];
    Mask solid[kBatch];
    for (int i = 0; i < size; i++) {
      const Surface& surface = surfaces[i];
      Vec tint = textured ? texels[i].color() : splat(Vec3{255, 255, 255});
      F alpha = textured ? texels[i].alpha() : splat(255.0f);
      if (material.mapping == Mapping::kHaze) alpha *= surface.opacity;
      Vec first = saturate(surface.light[0]) * tint;
      if (frame_.fog) {
        const F clear = fog_factor(frame_, surface.position);
        first = fogged(frame_, first, clear);
        tint = tint * clear;
      }
      const U top = item_.transparent ? U(nearest(alpha * clamp(material.alpha, 0, 1))) << 24 : U{};
      if (!sum_) store(batch.colors[i], pack(first) | top);
      // MuJoCo drops shadowed fragments by their alpha, and translucent texels go with them.
      tints[i] = tint;
      solid[i] = Pixels(batch.fragments[i]).active & le(kOpaqueAlpha, alpha);
    }
    if (__builtin_expect(item_.twins || sum_, 0))
      return add_with_twins(batch, surfaces, tints, solid);
    for (int pass = 1; pass < passes_; pass++) {
      add_light(pass, batch, surfaces,
                [&](int i) { return light_of(surfaces[i], pass, tints[i], solid[i]); });
    }
  }

  // Hears of a vector of ids that the next batch will have.
  INLINE void expect(const uint32_t* ids) const {
    if (item_.geometry.shape != Shape::kMesh) return;
    const Mesh& mesh = *item_.geometry.mesh;
    for (int lane = 0; lane < N; lane++) {
      const Facet* facet = mesh.facets.begin() + (ids[lane] - item_.id);
      __builtin_prefetch(facet);
      __builtin_prefetch(&facet->normal[2]);
    }
    for (int lane = 0; item_.material.mapping == Mapping::kUv && lane < N; lane++)
      __builtin_prefetch(mesh.uvs.begin() + (ids[lane] - item_.id));
  }

  INLINE Source& source() { return source_; }

  bool unshadowed = false;  // the fragments are known to lie in no shadow

 private:
  using TwinLight = U[kMaxLights][kBatch];

  static INLINE U light_of(const Surface& surface, int pass, const Vec& tint, Mask solid) {
    return select(solid, pack(saturate(surface.light[pass]) * tint), U{});
  }

  // An item and the twins that it covers sum their light, and are tested for shadows together.
  __attribute__((noinline, flatten)) void add_with_twins(const FragmentBatch& batch,
                                                         const Surface* surfaces, const Vec* tints,
                                                         const Mask* solid) {
    TwinLight own;
    TwinLight& sum = sum_ ? *sum_ : own;
    for (int pass = 1; pass < passes_; pass++) {
      for (int i = 0; i < batch.count(); i++)
        sum[pass - 1][i] = add_bytes(sum_ ? sum[pass - 1][i] : U{},
                                     light_of(surfaces[i], pass, tints[i], solid[i]));
    }
    if (sum_) return;
    for (int i = 0; i < item_.twins; i++) {
      Shader twin(canvas_, frame_.twins[item_.first_twin + i], lighting_, nullptr);
      twin.sum_ = &sum;
      twin(batch);
    }
    for (int pass = 1; pass < passes_; pass++)
      add_light(pass, batch, surfaces, [&](int i) { return sum[pass - 1][i]; });
  }

  // For a light with shadows, of which `light(i)` reaches a vector unless it is shaded.
  template <class Reaching>
  INLINE void add_light(int pass, const FragmentBatch& batch, const Surface* surfaces,
                        Reaching light) {
    const int size = batch.count();
    if (unshadowed) {
      for (int i = 0; i < size; i++)
        store(batch.colors[i], add_bytes(load(batch.colors[i]), light(i)));
      return;
    }
    U added[kBatch];
    Receivers points(frame_.shadows[pass - 1], item_);
    for (int i = 0; i < size; i++) {
      added[i] = light(i);
      points.add(surfaces[i].position, surfaces[i].normal, ~eq(added[i], U{}));
    }
    for (int i = 0; frame_.notes.texels && i < size; i++) {
      note_texels(canvas_, pass - 1, batch.fragments[i], ~eq(added[i], U{}), points.x[i],
                  points.y[i], points.z[i]);
    }
    add_unless_shaded(points, added, batch.colors, shadow_rays_[pass - 1]);
  }

  const Canvas& canvas_;
  const Frame& frame_;
  const Item& item_;
  const Lighting& lighting_;
  const int passes_;
  ShadowRays* const shadow_rays_;  // for each light with shadows
  TwinLight* sum_ = nullptr;       // if set, the item is a twin, and its light goes here
  Source source_;
};

// Calls `run` with the item's shader.
template <class Run>
INLINE void with_shader(const Canvas& canvas, const Item& item, const Lighting& lighting,
                        ShadowRays* shadow_rays, Run run) {
  switch (item.geometry.shape) {
    case Shape::kFace:
      return run(Shader<FaceSurface>(canvas, item, lighting, shadow_rays));
    case Shape::kMesh:
      return run(Shader<MeshSurface>(canvas, item, lighting, shadow_rays));
    case Shape::kLine:
      return run(Shader<LineSurface>(canvas, item, lighting, shadow_rays));
    default:
      if (item.geometry.lit_by_facets())
        return run(Shader<FacetedSurface>(canvas, item, lighting, shadow_rays));
      return run(Shader<CurvedSurface>(canvas, item, lighting, shadow_rays));
  }
}

class SkyShader {
 public:
  INLINE explicit SkyShader(const Canvas& canvas) : frame_(canvas.frame) {
    const Projection& projection = canvas.projection;
    const Affine& m = frame_.to_sky;
    per_x_ = m.x * projection.sx;
    per_y_ = m.y * projection.sy;
    ahead_ = projection.orthographic ? frame_.sky_radius : 1;
    corner_ = m.vector(Vec3{projection.ox, projection.oy, ahead_});
  }

  __attribute__((noinline)) void operator()(const FragmentBatch& batch) const {
    const int size = batch.count();
    TexCoords coords[kBatch];
    Texel texels[kBatch];
    for (int i = 0; i < size; i++)
      coords[i] =
          on_cube(*frame_.sky, {way(Pixels(batch.fragments[i])), splat(per_x_), splat(per_y_)});
    sample(*frame_.sky, coords, size, texels);
    for (int i = 0; i < size; i++)
      store(batch.colors[i],
            frame_.fog ? in_fog(way(Pixels(batch.fragments[i])), texels[i]) : texels[i].packed());
  }

  INLINE void expect(const uint32_t*) const {}

  INLINE TexturePlanes planes() const {
    return {frame_.sky,
            {{per_x_.x, per_y_.x, corner_.x},
             {per_x_.y, per_y_.y, corner_.y},
             {per_x_.z, per_y_.z, corner_.z}},
            {}};
  }

 private:
  INLINE Vec way(const Pixels& pixels) const {
    return corner_ + per_x_ * pixels.x + per_y_ * pixels.y;
  }
  INLINE U in_fog(const Vec& way, const Texel& texel) const {
    const F depth = (frame_.sky_radius * ahead_) * rough_inverse(sky_extent(frame_, way));
    const Vec point = frame_.to_sky.pull(way) * depth;
    return pack(fogged(frame_, texel.color(), fog_factor(frame_, {point.x, point.y, depth})));
  }

  const Frame& frame_;
  Vec3 per_x_, per_y_, corner_;
  float ahead_;
};

}  // namespace
}  // namespace raster
