// Trilinear texture coords, with the eight-bit weights and the choice of level that Mesa has.
#pragma once

#include "../texture.h"
#include "layouts.h"

namespace raster {
namespace {

constexpr int32_t kBitsOfOne = 0x3f800000;  // of the float 1

// Red and blue, then green and alpha, as 16-bit numbers.
struct Texel {
  Halves even, odd;
  INLINE U packed() const { return U(even) | U(odd) << 8; }
  INLINE Vec color() const {
    return {to_float(U(even) & 255), to_float(U(odd) & 255), to_float(U(even) >> 16)};
  }
  INLINE F alpha() const { return to_float(U(odd) >> 16); }
};

INLINE Texel unpack(U bytes) {
  typedef uint16_t Words __attribute__((vector_size(4 * N)));
  return {Halves(bytes & kRedAndBlue), Halves(Words(bytes) >> 8)};
}

// The low byte of each lane, as a weight for `mix`: twice, in units of 1 / 32768.
INLINE Halves weight(I fixed) {
  const U byte = U(fixed) & 255;
  return Halves(byte << 7 | byte << 23);
}

INLINE Texel mix(const Texel& a, const Texel& b, Halves weight) {
  return {a.even + scale_halves(b.even - a.even, weight),
          a.odd + scale_halves(b.odd - a.odd, weight)};
}

// Where to read. s and t are within 0..1, and `area` is the square of a pixel's longer side, in
// texels of the largest level.
struct TexCoords {
  F s, t, face, area;
};

// The 2x2 texels about each lane's point in one level.
struct Taps {
  alignas(64) uint32_t rows[2][N];
  Halves across, up;

  template <bool cube>
  INLINE void aim(const Texture& texture, I level, const TexCoords& at) {
    const F width = lookup(texture.width, level);
    const F height = cube ? width : lookup(texture.height, level);
    const I x = nearest(at.s * 256 * width - 128);
    const I y = nearest(at.t * 256 * height - 128);
    const I stride = truncate(width) + (cube ? 2 : Texture::kWindow);
    const I row = cube ? (y >> 8) + truncate(at.face * (width + 2)) : y >> 8;
    const I index =
        I(lookup(reinterpret_cast<const float*>(texture.first), level)) + row * stride + (x >> 8);
    store(rows[0], U(index));
    store(rows[1], U(index + stride));
    across = weight(x);
    up = weight(y);
  }

  INLINE Texel read(const uint32_t* texels) const {
    U a, b, c, d;
    gather_pairs(texels, rows[0], a, b);
    gather_pairs(texels, rows[1], c, d);
    return mix(mix(unpack(a), unpack(b), across), mix(unpack(c), unpack(d), across), up);
  }
};

// The level, with eight bits of fraction. A float's bits are a piecewise linear logarithm.
INLINE I detail(const Texture& texture, F area) {
  return (I(clamp(area, 1, 1u << (2 * texture.levels - 2))) - kBitsOfOne) >> 16;
}

template <bool cube>
__attribute__((noinline)) void trilinear(const Texture& texture, TexCoords* at, int count,
                                         Texel* out) {
  Taps fine[kBatch], coarse[kBatch];
  Halves between[kBatch];
  I levels[kBatch];
  U fractions = {};
  for (int i = 0; i < count; i++) {
    const I detail = raster::detail(texture, at[i].area);
    fine[i].aim<cube>(texture, detail >> 8, at[i]);
    levels[i] = (detail >> 8) + 1;
    fractions |= U(between[i] = weight(detail));
  }
  const uint32_t* texels = texture.texels.begin();
  for (int i = 0; i < count; i++) out[i] = fine[i].read(texels);
  if (all(eq(fractions, U{}))) return;
  for (int i = 0; i < count; i++) coarse[i].aim<cube>(texture, levels[i], at[i]);
  for (int i = 0; i < count; i++) out[i] = mix(out[i], coarse[i].read(texels), between[i]);
}

// For up to kBatch vectors.
INLINE void sample(const Texture& texture, TexCoords* at, int count, Texel* out) {
  (texture.cube ? trilinear<true> : trilinear<false>)(texture, at, count, out);
}

// Texture coordinates, and how they change from one pixel to the next.
struct Footprint {
  Vec at, per_x, per_y;
};

// For lanes that are whole quads.
INLINE Footprint quad_footprint(const Vec& at) {
  const auto right = [](F v) { return within_fours<1, 1, 1, 1>(v) - within_fours<0, 0, 0, 0>(v); };
  const auto up = [](F v) { return within_fours<2, 2, 2, 2>(v) - within_fours<0, 0, 0, 0>(v); };
  return {at, {right(at.x), right(at.y), right(at.z)}, {up(at.x), up(at.y), up(at.z)}};
}

INLINE TexCoords on_flat(const Texture& texture, const Footprint& f) {
  const auto area = [&](const Vec& d) {
    const F s = d.x * texture.width[0], t = d.y * texture.height[0];
    return s * s + t * t;
  };
  const auto wrap = [](F v) { return clamp(v - floor(v), 0, 1); };
  return {wrap(f.at.x), wrap(f.at.y), F{}, max(area(f.per_x), area(f.per_y))};
}

// Coordinates in one image. At (dx, dy) pixels from there, with d = per_x * dx + per_y * dy, they
// are (s, t) + (d.x, d.y) / (1 + d.z).
struct Chart {
  F s, t, face;
  Vec per_x, per_y;
};

// Of x / z and y / z.
INLINE Chart project_chart(const Footprint& f) {
  const F per = inverse(f.at.z), s = f.at.x * per, t = f.at.y * per;
  const auto step = [&](const Vec& d) { return Vec{d.x - s * d.z, d.y - t * d.z, d.z} * per; };
  return {s, t, F{}, step(f.per_x), step(f.per_y)};
}

INLINE Chart chart_on_cube(const Footprint& f) {
  const Vec size = {abs(f.at.x), abs(f.at.y), abs(f.at.z)};
  const Mask on_z = le(max(size.x, size.y), size.z);
  const Mask on_x = ~on_z & lt(size.y, size.x);
  const Mask on_y = ~(on_z | on_x);
  const auto turn = [&](const Vec& v) {
    return Vec{select(on_x, -v.z, v.x), select(on_y, v.z, -v.y),
               select(on_z, v.z, select(on_x, v.x, v.y))};
  };
  const Vec p = turn(f.at);
  const Chart c = project_chart({p, turn(f.per_x), turn(f.per_y)});
  const F half = splat(0.5f), flipped = flip_by_sign(half, p.z);
  const F s_scale = select(on_y, flipped, half), t_scale = select(on_y, half, flipped);
  const auto scale = [&](const Vec& d) { return Vec{d.x * s_scale, d.y * t_scale, d.z}; };
  const F face = select(on_z, splat(4.0f), select(on_y, splat(2.0f), F{})) + to_float(U(p.z) >> 31);
  return {c.s * s_scale + 0.5f, c.t * t_scale + 0.5f, face, scale(c.per_x), scale(c.per_y)};
}

INLINE TexCoords coords_on_cube(const Texture& texture, const Chart& c) {
  const auto area = [](const Vec& d) { return d.x * d.x + d.y * d.y; };
  return {clamp(c.s, 0, 1), clamp(c.t, 0, 1), c.face,
          max(area(c.per_x), area(c.per_y)) * (texture.width[0] * texture.width[0])};
}

INLINE TexCoords coords_of(const Texture& texture, const Chart& c) {
  return texture.cube ? coords_on_cube(texture, c)
                      : on_flat(texture, {{c.s, c.t, F{}}, c.per_x, c.per_y});
}

INLINE TexCoords on_cube(const Texture& texture, const Footprint& f) {
  return coords_on_cube(texture, chart_on_cube(f));
}

INLINE TexCoords on_texture(const Texture& texture, const Footprint& f) {
  return texture.cube ? on_cube(texture, f) : on_flat(texture, f);
}

}  // namespace
}  // namespace raster
