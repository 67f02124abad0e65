#include "signatures.h"

#include <type_traits>

#include "block_mask.h"
#include "digest.h"

namespace raster {
namespace {

// Packs values without the padding of their structs.
template <int kRoom>
class Packer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  uint64_t digest() {
    std::memset(words_ + size_, 0, 7 * sizeof *words_);
    return Digest().add(words_, (size_ + 7) & ~7).value();
  }

 private:
  template <class T>
  void copy(const T& value) {
    std::memcpy(words_ + size_, &value, sizeof value);
    size_ += sizeof value / 4;
  }
  template <class T, class = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
  void put(T value) {
    copy(uint32_t(value));
  }
  void put(uint64_t value) { copy(value); }
  void put(float value) { copy(value); }
  void put(const Vec3& value) { copy(value); }
  void put(const Affine& value) { copy(value); }
  void put(const Texture* texture) { copy(texture ? texture->serial : 0); }
  void put(const Projection& p) { (*this)(p.sx, p.ox, p.sy, p.oy, p.near, p.far, p.orthographic); }
  void put(const Light& l) {
    (*this)(l.position, l.direction, l.ambient, l.diffuse, l.specular, l.attenuation, l.positional,
            l.attenuated, l.cos_cutoff, l.falloff.exponent, l.grazing);
  }
  void put(const Geometry& g) {
    (*this)(int(g.shape) | g.two_sided << 8 | g.coarse << 9 | g.tiny << 10,
            g.slices << 16 | g.stacks, g.extent);
    if (g.shape == Shape::kMesh) put(g.mesh->serial);
    if (g.shape == Shape::kFace || g.shape == Shape::kBox) copy(g.grid);
  }
  void put(const Material& m) {
    (*this)(m.color, m.alpha, m.emission, m.specular, m.shininess.exponent,
            int(m.mapping) | m.lit << 8, m.texture);
    if (m.texture) put(m.to_texture);
  }

  uint32_t words_[kRoom + 7];
  size_t size_ = 0;
};

}  // namespace

uint64_t view_signature(const Frame& frame) {
  Packer<64 + kMaxLights * 64> pack;
  const Picture& p = frame.picture;
  pack(p.width, p.height, bool(p.rgb), bool(p.depth), bool(p.segmentation), bool(p.normals),
       p.bottom_first, p.depth_buffer, frame.projection, frame.to_world, frame.light_count,
       frame.shadow_count, frame.ambient, frame.sky, frame.sky_sides, frame.sky_radius,
       frame.multisample, frame.additive, frame.wireframe, frame.wire_depth, frame.line_width,
       frame.fog);
  pack(bool(p.background));
  if (p.wanted) pack(p.wanted->digest());
  if (frame.fog) pack(frame.radial_fog, frame.fog_end, frame.fog_scale, frame.fog_color);
  for (int i = 0; p.rgb && i < frame.light_count; i++) pack(frame.direct.lights[i]);
  for (int i = 0; i < frame.shadow_count; i++) {
    const ShadowView& view = frame.shadows[i];
    uint64_t planes = 0;
    for (const Caster& plane : view.planes) planes = 3 * planes + signature(plane);
    pack(view.from_eye, view.projection, view.size, view.per_texel, view.polygon_offset,
         view.back_faces_only, planes);
  }
  return pack.digest();
}

uint64_t sky_signature(const Frame& frame) {
  Packer<64> pack;
  const Picture& p = frame.picture;
  pack(p.width, p.height, p.bottom_first, frame.projection, frame.to_sky, frame.sky,
       frame.sky_sides, frame.sky_radius, frame.fog);
  if (frame.fog) pack(frame.radial_fog, frame.fog_end, frame.fog_scale, frame.fog_color);
  return pack.digest();
}

uint64_t signature(const Frame& frame, const Item& item, uint64_t context) {
  for (int i = 0; i < item.twins; i++) {
    Packer<64> pack;
    const Item& twin = frame.twins[item.first_twin + i];
    pack(context, twin.geometry, twin.material);
    context = pack.digest();
  }
  Packer<64> pack;
  pack(context, item.geometry, item.to_eye,
       item.transparent | item.closed << 1 | item.on_opaque << 2 | item.duplicate << 3);
  if (frame.picture.rgb) pack(item.material);
  if (!frame.picture.rgb) pack(item.material.lit);
  if (frame.picture.segmentation) pack(item.identity.id, item.identity.type);
  return pack.digest();
}

uint64_t signature(const Caster& caster) {
  Packer<32> pack;
  pack(caster.geometry, caster.to_light);
  return pack.digest();
}

}  // namespace raster
