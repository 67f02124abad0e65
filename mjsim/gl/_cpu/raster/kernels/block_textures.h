// Textures of flat surfaces, a whole block at a time. The block's 16 pixels share their two mipmap
// levels, and in each they fall within one window of 8x8 texels, so most of the work of finding
// their texels is done once, a block to a lane.
#pragma once

#include "canvas.h"
#include "sampler.h"

namespace raster {
namespace {

using BlockTexels = Texel[kPerQuad];

// The pixels of a block, from its centre.
INLINE F offset_x(int first) { return to_float(fragment_x((lanes() + first) << 4)) - 1.5f; }
INLINE F offset_y(int first) { return to_float(fragment_y((lanes() + first) << 4)) - 1.5f; }

// A flat surface's texture coordinates, times a weight that makes them linear across the screen.
// A cube's coordinates are a direction, and need none.
struct TexturePlanes {
  const Texture* texture;
  V3<Linear> at;
  Linear weight;

  INLINE Chart chart(F x, F y) const {
    const bool cube = texture->cube;
    const Linear third = cube ? at.z : weight;
    const Footprint f = {{at.x.at(x, y), at.y.at(x, y), third.at(x, y)},
                         splat(Vec3{at.x.x, at.y.x, third.x}),
                         splat(Vec3{at.x.y, at.y.y, third.y})};
    return cube ? chart_on_cube(f) : project_chart(f);
  }
};

// For N blocks. Lengths are in 1/256 of a texel.
struct Windows {
  struct Level {
    U origin, stride;
    F x, y;                              // the block's centre within the window
  } levels[2];                           // the fine one and the coarse one
  F s_per_x, s_per_y, t_per_x, t_per_y;  // in the fine level
  F shrink_x, shrink_y;                  // from there to the coarse one
  F depth_per_x, depth_per_y;
  U blend;  // the coarse level's share in each quad, a byte for each

  // Returns the blocks that fit.
  INLINE Mask aim(const TexturePlanes& planes, F center_x, F center_y) {
    constexpr float kMostPerspective = 0.15f;  // the change of depth over a pixel, as a share
    constexpr float kMostStray = 16;  // of a quad from the block's two levels, in 1/256 of a level
    constexpr float kToCorners = 1.5f;  // from the reach of a block's pixels to that of its corners
    const Texture& texture = *planes.texture;
    const Chart c = planes.chart(center_x, center_y);
    depth_per_x = c.per_x.z;
    depth_per_y = c.per_y.z;
    const F perspective = abs(depth_per_x) + abs(depth_per_y);
    Mask fits = le(perspective, kMostPerspective);

    const I level = detail(texture, area(texture, c, 0, 0)) >> 8;
    U shares = {};
    unrolled<4>([&](int quad) {
      const F own = area(texture, c, quad & 1 ? 1 : -1, quad & 2 ? 1 : -1);
      const F share = to_float(detail(texture, own) - (level << 8));
      fits = fits & between(share, -kMostStray, 255 + kMostStray);
      shares |= U(truncate(clamp(share, 0, 255))) << 8 * quad;
    });
    blend = shares;

    const F scale = 1.5f * rough_inverse(1 - 1.5f * perspective) + 0.01f;
    const F reach_s = (abs(c.per_x.x) + abs(c.per_y.x)) * scale;
    const F reach_t = (abs(c.per_x.y) + abs(c.per_y.y)) * scale;
    const F s = texture.cube ? c.s : c.s - floor(c.s), t = texture.cube ? c.t : c.t - floor(c.t);
    if (texture.cube) {
      fits = fits & le(abs(s - 0.5f) + reach_s * kToCorners, 0.5f) &
             le(abs(t - 0.5f) + reach_t * kToCorners, 0.5f);
    }

    F widths[2], heights[2];
    unrolled<2>([&](int k) {
      Level& out = levels[k];
      const F width = widths[k] = lookup(texture.width, level + k);
      const F height = heights[k] = lookup(texture.height, level + k);
      const auto start = [&](F at, F reach, F size, F& center) {
        constexpr float kRounding = 1.0f / 64;  // of a texel
        const F middle = at * size - 0.5f, half = reach * size + kRounding;
        const F first = floor(middle - half);
        fits = fits & lt(middle + half - first, Texture::kWindow - 1);
        center = (middle - first) * 256;
        return texture.cube ? first : first - floor((first + 0.5f) * rough_inverse(size)) * size;
      };
      const I column = truncate(start(s, reach_s, width, out.x));
      const I row =
          truncate(start(t, reach_t, height, out.y) + c.face * (height + float(texture.border())));
      out.stride = U(truncate(width) + texture.border());
      out.origin = U(lookup(reinterpret_cast<const float*>(texture.first), level + k)) +
                   U(row) * out.stride + U(column);
    });
    s_per_x = c.per_x.x * widths[0] * 256;
    s_per_y = c.per_y.x * widths[0] * 256;
    t_per_x = c.per_x.y * heights[0] * 256;
    t_per_y = c.per_y.y * heights[0] * 256;
    shrink_x = widths[1] * inverse(widths[0]);
    shrink_y = heights[1] * inverse(heights[0]);
    return fits;
  }

  // Where the pixels of the block in `lane` fall, in each window.
  struct Places {
    I column[2][kPerQuad], row[2][kPerQuad];
  };
  INLINE void place(int lane, Places& out) const {
    F s[kPerQuad], t[kPerQuad];
    unrolled<kPerQuad>([&](int k) {
      const F x = offset_x(k * N), y = offset_y(k * N);
      const F per = rough_inverse(1 + x * depth_per_x[lane] + y * depth_per_y[lane]);
      s[k] = (x * s_per_x[lane] + y * s_per_y[lane]) * per;
      t[k] = (x * t_per_x[lane] + y * t_per_y[lane]) * per;
    });
    const F fine_x = splat(levels[0].x[lane]), fine_y = splat(levels[0].y[lane]);
    const F coarse_x = splat(levels[1].x[lane]), coarse_y = splat(levels[1].y[lane]);
    const F across = splat(shrink_x[lane]), up = splat(shrink_y[lane]);
    unrolled<kPerQuad>([&](int k) {
      out.column[0][k] = nearest(s[k] + fine_x);
      out.row[0][k] = nearest(t[k] + fine_y);
      out.column[1][k] = nearest(s[k] * across + coarse_x);
      out.row[1][k] = nearest(t[k] * up + coarse_y);
    });
  }

  INLINE void read(const uint32_t* texels, int lane, const Places& at, BlockTexels& out) const {
    const auto each_bilinear = [&](int level, auto use) {
      const uint32_t* const origin = texels + levels[level].origin[lane];
      const size_t stride = levels[level].stride[lane];
      unrolled<kPerQuad>([&](int k) {
        const I column = at.column[level][k], row = at.row[level][k];
        U a, b, c, d;
        gather_window(origin, stride, U(column >> 8), U(row >> 8), a, b, c, d);
        const Halves across = weight(column);
        use(k,
            mix(mix(unpack(a), unpack(b), across), mix(unpack(c), unpack(d), across), weight(row)));
      });
    };
    const uint32_t shares = blend[lane];
    each_bilinear(0, [&](int k, const Texel& fine) { out[k] = fine; });
    if (!shares) return;
    each_bilinear(1, [&](int k, const Texel& coarse) {
      out[k] = mix(out[k], coarse, weight(I(splat(shares) >> ((lanes() + k * N) >> 2 << 3))));
    });
  }

 private:
  // As TexCoords::area, for a quad at (x, y) from the centre. OpenGL takes differences along its
  // lower and left sides.
  static INLINE F area(const Texture& texture, const Chart& c, float x, float y) {
    const auto along = [&](const Vec& step, const Vec& other, float own_way, float other_way) {
      const F per = rough_inverse(1 + step.z * own_way + other.z * other_way);
      const F s = (step.x + (step.x * other.z - other.x * step.z) * other_way) * texture.width[0];
      const F t = (step.y + (step.y * other.z - other.y * step.z) * other_way) * texture.height[0];
      return (s * s + t * t) * (per * per) * (per * per);
    };
    return max(along(c.per_x, c.per_y, x, y - 0.5f), along(c.per_y, c.per_x, y, x - 0.5f));
  }
};

}  // namespace
}  // namespace raster
