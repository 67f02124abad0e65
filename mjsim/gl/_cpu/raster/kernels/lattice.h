// What changes slowly over a flat surface is found at the corners of its blocks, and interpolated.
#pragma once

#include "block_textures.h"
#include "shadows.h"
#include "surfaces.h"

namespace raster {
namespace {

// The corners of a rectangle of blocks, row by row. A block has the index of its lower left one.
struct Lattice {
  static constexpr int kMostPoints = ((kAcross + 1) * (kAcross + 2) + 2 * 16) / 16 * 16;

  int column, row, stride, size;

  INLINE U index(U block) const {
    return (block / kAcross - row) * stride + block % kAcross - column;
  }
  INLINE void points(int first, F& x, F& y) const {
    const F i = to_float(lanes() + first), up = floor((i + 0.5f) * (1.0f / stride));
    x = (i - up * float(stride) + float(column)) * 4;
    y = (up + float(row)) * 4;
  }
  template <class T>
  INLINE auto corner(const T* values, int first, int k) const {
    return load(values + first + (k & 1) + (k >> 1) * stride);
  }
};

// A colour at each point, in the layout of a Texel. Channels are within 0..kMost.
struct LatticeColors {
  static constexpr float kWhite = 8192;
  static constexpr float kMost = 8189;  // four times this, after rounding, fits a signed half

  alignas(64) uint32_t even[Lattice::kMostPoints], odd[Lattice::kMostPoints];

  // The pixels from `first` on of a block.
  INLINE Texel interpolate(const Lattice& lattice, int index, int first) const {
    Texel sum = {};
    unrolled<4>([&](int k) {
      const F x = offset_x(first) * (k & 1 ? 0.25f : -0.25f) + 0.5f;
      const F y = offset_y(first) * (k & 2 ? 0.25f : -0.25f) + 0.5f;
      const Halves share = Halves(U(truncate(x * y * 32768)) * 0x10001);
      const int at = index + (k & 1) + (k >> 1) * lattice.stride;
      sum.even += scale_halves(Halves(splat(even[at])), share);
      sum.odd += scale_halves(Halves(splat(odd[at])), share);
    });
    return sum;
  }
};

// The light on a face, and for each block whether that is all there is to know.
class LatticeLight {
 public:
  static constexpr uint32_t kUneven = 1;  // bit `pass` says that it may be in that pass's shadow

  INLINE void find(const Lattice& lattice, FaceSurface& face, const Item& item,
                   const Lighting& lighting, const Frame& frame) {
    const float wide = length(item.to_eye.x), high = length(item.to_eye.y);
    for (int i = 0; i < lattice.size; i += N) {
      F x, y, u, v;
      Surface surface;
      lattice.points(i, x, y);
      face.illuminate(face.place_at(x, y, surface, u, v), first_lanes(lattice.size - i), surface);
      // Beyond the horizon, the face's plane has no point.
      store(u_ + i, select(lt(0, surface.position.z), u * wide, splat(kInfinity)));
      store(v_ + i, v * high);
      for (int pass = 0; pass < lighting.passes; pass++) {
        const Vec& light = surface.light[pass];
        const auto fixed = [](F v) {
          return U(nearest(clamp(v * LatticeColors::kWhite, 0, LatticeColors::kMost)));
        };
        store(colors[pass].even + i, fixed(light.x) | fixed(light.z) << 16);
        store(colors[pass].odd + i, fixed(light.y));
        if (pass) views_[pass - 1].put(i, frame.shadows[pass - 1], item, surface.position);
      }
    }

    const float finest = finest_detail(item, lighting, wide, high);
    const int last = (lattice.size - 1) & -N;
    for (int i = 0; i < lattice.size - lattice.stride; i += N) {
      const auto diagonal = [&](int from, int to) {
        const F u = lattice.corner(u_, i, to) - lattice.corner(u_, i, from);
        const F v = lattice.corner(v_, i, to) - lattice.corner(v_, i, from);
        return u * u + v * v;
      };
      U steep = {}, shaded = {}, bent[2][2] = {};
      for (int pass = 0; pass < lighting.passes; pass++) {
        U bright = {};
        for (int odd = 0; odd < 2; odd++) {
          const uint32_t* halves = odd ? colors[pass].odd : colors[pass].even;
          Halves c[4];
          unrolled<4>([&](int k) { c[k] = Halves(lattice.corner(halves, i, k)); });
          steep |= beyond(c[0] - c[3], kMostChange) | beyond(c[1] - c[2], kMostChange) |
                   beyond(c[0] + c[3] - c[1] - c[2], kMostChange / 4);
          unrolled<2>([&](int axis) {
            const int step = axis ? lattice.stride : 1;
            const Halves before = Halves(load(halves + max(i - step, 0)));
            const Halves after = Halves(load(halves + min(i + 2 * step, last)));
            const Halves change = c[1 + axis] - c[0];
            bent[axis][0] |= beyond(c[0] - before - change, kMostBend);
            bent[axis][1] |= beyond(after - c[1 + axis] - change, kMostBend);
          });
          bright |= U(c[0] | c[1] | c[2] | c[3]);
        }
        if (!pass) continue;
        const Mask doubtful =
            views_[pass - 1].doubtful(lattice, i, frame.shadows[pass - 1], item, ~eq(bright, U{}));
        shaded |= select(doubtful, splat(1u << pass), U{});
      }
      // A crease within a block bends the light at both of its sides, so one side is enough to tell
      // that there is none. At the lattice's rim, the other side's neighbour is some other point.
      const auto straight = [&](int axis) {
        return eq(bent[axis][0], U{}) | eq(bent[axis][1], U{});
      };
      const Mask even = eq(steep, U{}) & straight(0) & straight(1) &
                        le(diagonal(0, 3), finest * finest) & le(diagonal(1, 2), finest * finest);
      store(flags + i, select(even, shaded, splat(kUneven)));
    }
  }

  LatticeColors colors[kMaxPasses];
  alignas(64) uint32_t flags[Lattice::kMostPoints];

 private:
  // Of kWhite: the change across a block, and how much that differs from its neighbour's. A crease
  // costs at most the second, in a few pixels.
  static constexpr int kMostChange = 1024, kMostBend = 128;

  // Not zero where a half is outside +-limit, which is a power of two.
  static INLINE U beyond(Halves v, int16_t limit) { return U((v + limit) & int16_t(-2 * limit)); }

  // A length that no pool of light on this face is shorter than, so that none hides in a block.
  static INLINE float finest_detail(const Item& item, const Lighting& lighting, float wide,
                                    float high) {
    float finest = kHuge;
    for (int i = 0; i < lighting.plain + lighting.passes - 1; i++) {
      const Light& light = lighting.lights[i];
      if (!light.positional) continue;
      const float height =
          abs(dot(light.position - item.to_eye.origin, unit(cross(item.to_eye.x, item.to_eye.y))));
      const float cosine = max(light.cos_cutoff, 0.0f);
      const float spread = min(1 - cosine * cosine, 1 / (1 + light.falloff.exponent));
      finest = min(finest, height * __builtin_sqrtf(spread));
    }
    const Grid* grid = item.geometry.grid;
    return max(finest, min(grid[0].step * wide, grid[1].step * high));
  }

  // The points in a light's view.
  struct View {
    alignas(64) float x[Lattice::kMostPoints], y[Lattice::kMostPoints], z[Lattice::kMostPoints];

    // One that a plane may shade, or that is beside the light, spreads its blocks over the map.
    INLINE void put(int i, const ShadowView& view, const Item& item, const Vec& position) {
      const Vec p = view.from_eye.point(position);
      const F w = view.projection.orthographic ? splat(1.0f) : inverse(p.z);
      store(x + i, p.x * w * view.per_texel + 0.5f * view.size);
      store(y + i, p.y * w * view.per_texel + 0.5f * view.size);
      store(z + i, select(Receivers::beyond_planes(view, item, p), splat(-kInfinity), p.z));
    }

    // Those of the asked blocks that a caster's box may lie before.
    INLINE Mask doubtful(const Lattice& lattice, int i, const ShadowView& view, const Item& item,
                         Mask asked) const {
      F low[3], high[3];
      unrolled<3>([&](int axis) {
        const auto at = [&](int k) {
          return lattice.corner(axis == 0 ? x : axis == 1 ? y : z, i, k);
        };
        low[axis] = min(min(at(0), at(1)), min(at(2), at(3))) - float(axis < 2);
        high[axis] = max(max(at(0), at(1)), max(at(2), at(3))) + float(axis < 2);
      });
      const Affine to_light = view.from_eye * item.to_eye;
      const bool away =
          item.closed &&
          !(view.projection.orthographic ? to_light.z.z < 0 : dot(to_light.z, to_light.origin) < 0);
      if (away) return asked;
      Mask found = asked & ~lt(view.projection.orthographic ? -kInfinity : 0, low[2]);
      const auto meets = [&](const Bounds& b) {
        return le(low[0], b.x1) & le(b.x0, high[0]) & le(low[1], b.y1) & le(b.y0, high[1]) &
               lt(b.z0, high[2]);
      };
      for (int meshes = 0; meshes < 2; meshes++) {
        const Mask open =
            asked & ~found & meets((meshes ? view.mesh_bounds : view.solid_bounds).around);
        if (!any(open)) continue;
        const Buffer<Caster>& casters = meshes ? view.meshes : view.solids;
        each_caster(meshes ? view.mesh_bounds : view.solid_bounds, open, low[0], low[1], high[0],
                    high[1], [&](int index) {
                      if (casters[index].part != item.part)
                        found = found | (open & meets(casters[index].bounds));
                      return any(open & ~found);
                    });
      }
      return found;
    }
  };

  alignas(64) float u_[Lattice::kMostPoints], v_[Lattice::kMostPoints];
  View views_[kMaxLights];
};

}  // namespace
}  // namespace raster
