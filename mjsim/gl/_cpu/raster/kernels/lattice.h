// What changes slowly over a flat surface is found at the corners of its blocks, and interpolated.
#pragma once

#include "block_textures.h"
#include "notes.h"
#include "shadows.h"
#include "surfaces.h"

namespace raster {
namespace {

// The corners of a rectangle of blocks, row by row. A block has the index of its lower left one.
struct Lattice {
  static constexpr int kMostPoints = ((kAcross + 1) * (kAcross + 2) + 2 * 16) / 16 * 16;

  int column, row, stride, size;

  // It holds whole groups of 2x2 blocks. The set is not empty.
  static INLINE Lattice around(const BlockSet& blocks) {
    uint32_t columns = 0, rows = 0;
    for (int y = 0; y < kAcross; y++) {
      columns |= blocks.rows[y];
      rows |= uint32_t{blocks.rows[y] != 0} << y;
    }
    const auto first = [](uint32_t set) { return __builtin_ctz(set) & ~1; };
    const auto points = [&](uint32_t set) {
      return ((31 - __builtin_clz(set)) | 1) + 2 - first(set);
    };
    return {first(columns), first(rows), points(columns), points(columns) * points(rows)};
  }

  INLINE U index(U block) const {
    return (block / kAcross - row) * stride + block % kAcross - column;
  }
  INLINE void points(int first, F& x, F& y) const {
    const F i = to_float(lanes() + first), up = floor((i + 0.5f) * (1.0f / stride));
    x = (i - up * float(stride) + float(column)) * 4;
    y = (up + float(row)) * 4;
  }
  template <class T>
  INLINE auto corner(const T (&values)[kMostPoints], int first, int k) const {
    return load(lanes_at(values, first + (k & 1) + (k >> 1) * stride));
  }
};

// A bit for each point of a lattice.
struct PointSet {
  uint64_t words[Lattice::kMostPoints / 64 + 2] = {};

  // `columns` has a bit for each of the tile's.
  INLINE void add_row(const Lattice& lattice, int row, uint64_t columns) {
    const int first = (row - lattice.row) * lattice.stride;
    columns >>= lattice.column;
    words[first / 64] |= columns << first % 64;
    words[first / 64 + 1] |= columns >> 1 >> (63 - first % 64);
  }
  INLINE unsigned lanes_from(int first) const {
    return words[first / 64] >> first % 64 & kAllLanes;
  }
};

// A colour at each point, in the layout of a Texel. Channels are within 0..kMost.
struct LatticeColors {
  static constexpr float kWhite = 32768;
  static constexpr float kMost = 32764;  // a blend of four, each rounded, fits a signed half

  static constexpr int kMargin = 48;  // more than a row
  alignas(64) uint32_t before[kMargin], even[Lattice::kMostPoints], odd[Lattice::kMostPoints],
      after[kMargin];

  // For a vector of which only some lanes lie within the lattice.
  INLINE const uint32_t* at(bool in_odd, int index) const {
    return reinterpret_cast<const uint32_t*>(this) + kMargin + in_odd * Lattice::kMostPoints +
           index;
  }

  // For the pixels of a block.
  INLINE void interpolate(const Lattice& lattice, int index, BlockTexels& out) const {
    unrolled<kPerQuad>([&](int part) { out[part] = Texel{}; });
    unrolled<4>([&](int k) {
      const size_t at = size_t(index) + (k & 1) + size_t(k >> 1) * lattice.stride;
      const Texel corner = {Halves(splat(even[at])), Halves(splat(odd[at]))};
      unrolled<kPerQuad>([&](int part) {
        const F x = offset_x(part * N) * (k & 1 ? 0.25f : -0.25f) + 0.5f;
        const F y = offset_y(part * N) * (k & 2 ? 0.25f : -0.25f) + 0.5f;
        const Halves share = Halves(U(truncate(x * y * 32768)) * 0x10001);
        out[part].even += scale_halves(corner.even, share);
        out[part].odd += scale_halves(corner.odd, share);
      });
    });
  }
};

// The light on a face, and for each block whether that is all there is to know.
class LatticeLight {
 public:
  static constexpr uint32_t kUneven = 1;  // bit `pass` says that it may be in that pass's shadow

  // What a block gets depends only on the points of its group of 2x2, and not on which are listed.
  INLINE void find(const Lattice& lattice, const BlockSet& listed, FaceSurface& face,
                   const Item& item, const Lighting& lighting, const Canvas& canvas) {
    const Frame& frame = canvas.frame;
    PointSet blocks, needed;
    for (int row = lattice.row; row < kAcross; row += 2) {
      const uint32_t both = listed.rows[row] | listed.rows[row + 1];
      if (!both) continue;
      const uint64_t groups = (both | both >> 1) & 0x55555555;
      for (int k = 0; k < 3; k++) needed.add_row(lattice, row + k, groups * 3 | groups << 2);
      for (int k = 0; k < 2; k++) blocks.add_row(lattice, row + k, listed.rows[row + k]);
    }

    const float wide = length(item.to_eye.x), high = length(item.to_eye.y);
    for (int i = 0; i < lattice.size; i += N) {
      if (!needed.lanes_from(i)) continue;
      F x, y, u, v;
      Surface surface;
      lattice.points(i, x, y);
      face.illuminate(face.place_at(x, y, surface, u, v), mask_of(needed.lanes_from(i)), surface);
      // Beyond the horizon, the face's plane has no point.
      store(lanes_at(u_, i), select(lt(0, surface.position.z), u * wide, splat(kInfinity)));
      store(lanes_at(v_, i), v * high);
      for (int pass = 0; pass < lighting.passes; pass++) {
        const Vec& light = surface.light[pass];
        const auto fixed = [](F v) {
          return U(nearest(clamp(v * LatticeColors::kWhite, 0, LatticeColors::kMost)));
        };
        store(lanes_at(colors[pass].even, i), fixed(light.x) | fixed(light.z) << 16);
        store(lanes_at(colors[pass].odd, i), fixed(light.y));
        if (pass) views_[pass - 1].put(i, frame.shadows[pass - 1], item, surface.position);
      }
    }

    const float finest = finest_detail(item, lighting, wide, high);
    Shade shades[kMaxLights];
    for (int i = 0; i + 1 < lighting.passes; i++) shades[i] = {frame.shadows[i], item};
    for (int i = 0; i < lattice.size - lattice.stride; i += N) {
      if (!blocks.lanes_from(i)) continue;
      F x, y;
      lattice.points(i, x, y);
      const U place[2] = {U(truncate(x)) / 4, U(truncate(y)) / 4};
      const auto diagonal = [&](int from, int to) {
        const F u = lattice.corner(u_, i, to) - lattice.corner(u_, i, from);
        const F v = lattice.corner(v_, i, to) - lattice.corner(v_, i, from);
        return u * u + v * v;
      };
      U steep = {}, shaded = {}, bent = {}, brights[kMaxPasses];
      for (int pass = 0; pass < lighting.passes; pass++) {
        U& bright = brights[pass] = U{};
        for (int odd = 0; odd < 2; odd++) {
          const auto& halves = odd ? colors[pass].odd : colors[pass].even;
          Wrapping c[4];
          unrolled<4>([&](int k) { c[k] = Wrapping(lattice.corner(halves, i, k)); });
          steep |= beyond(c[0] - c[3], kMostChange) | beyond(c[1] - c[2], kMostChange) |
                   beyond(c[0] + c[3] - c[1] - c[2], kMostChange / 4);
          unrolled<2>([&](int axis) {
            const int step = axis ? lattice.stride : 1;
            // A crease in either block of a pair bends the light between them.
            const Mask second = ~eq(place[axis] & 1, U{});
            const Wrapping before = Wrapping(load(colors[pass].at(odd, i - step)));
            const Wrapping after = Wrapping(load(colors[pass].at(odd, i + 2 * step)));
            const Wrapping change = c[1 + axis] - c[0];
            bent |= select(second, beyond(c[0] - before - change, kMostBend),
                           beyond(after - c[1 + axis] - change, kMostBend));
          });
          bright |= U(c[0] | c[1] | c[2] | c[3]);
        }
      }
      const F one = diagonal(0, 3), other = diagonal(1, 2);
      const Mask even =
          eq(steep | bent, U{}) & le(one, finest * finest) & le(other, finest * finest);
      const Mask bounded = lt(one + other, kInfinity);
      for (int pass = 1; pass < lighting.passes; pass++) {
        const Mask lit = mask_of(blocks.lanes_from(i)) & ~(even & eq(brights[pass], U{}));
        F nearest;
        const Extents e = views_[pass - 1].enclose(lattice, i, nearest);
        const Mask may_be_shadowed =
            ~bounded | shades[pass - 1].may_reach(e, nearest, lit & bounded);
        for (unsigned set = frame.notes.texels ? bits(lit & ~may_be_shadowed) : 0; set;) {
          const int k = pop(set);
          note_texels(canvas, pass - 1, place[1][k] * kAcross + place[0][k],
                      Float4{e.x0[k], e.y0[k], -e.x1[k], -e.y1[k]}, e.z1[k]);
        }
        shaded |= select(may_be_shadowed, splat(1u << pass), U{});
      }
      store(lanes_at(flags, i), select(even, shaded, shaded | kUneven));
    }
  }

  LatticeColors colors[kMaxPasses];
  alignas(64) uint32_t flags[Lattice::kMostPoints];

 private:
  // Of kWhite: the change across a block, and how much that differs from its neighbour's. A crease
  // costs at most the second, in a few pixels.
  static constexpr int kMostChange = 4096, kMostBend = 512;

  // Halves whose differences may wrap, since the lanes past the lattice's end hold anything.
  typedef uint16_t Wrapping __attribute__((vector_size(4 * N)));

  // Not zero where a half is outside +-limit, which is a power of two.
  static INLINE U beyond(Wrapping v, uint16_t limit) {
    return U((v + limit) & uint16_t(-2 * limit));
  }

  // A length that no pool of light on this face is shorter than, so that none hides in a block.
  static INLINE float finest_detail(const Item& item, const Lighting& lighting, float wide,
                                    float high) {
    float finest = kHuge;
    for (int i = 0; i < lighting.unshadowed + lighting.passes - 1; i++) {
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
      store(lanes_at(x, i), p.x * w * view.per_texel + 0.5f * view.size);
      store(lanes_at(y, i), p.y * w * view.per_texel + 0.5f * view.size);
      store(lanes_at(z, i),
            select(Receivers::beyond_planes(view, item, p), splat(-kInfinity), p.z));
    }

    // With a texel to spare. Their least depth goes to `nearest`.
    INLINE Extents enclose(const Lattice& lattice, int i, F& nearest) const {
      F low[3], high[3];
      unrolled<3>([&](int axis) {
        const auto at = [&](int k) {
          return lattice.corner(axis == 0 ? x : axis == 1 ? y : z, i, k);
        };
        low[axis] = min(min(at(0), at(1)), min(at(2), at(3)));
        high[axis] = max(max(at(0), at(1)), max(at(2), at(3)));
      });
      nearest = low[2];
      return {low[0] - 1, low[1] - 1, high[0] + 1, high[1] + 1, high[2]};
    }
  };

  // Tells which blocks of a face a caster's box may lie before.
  class Shade {
   public:
    Shade() = default;
    INLINE Shade(const ShadowView& view, const Item& item)
        : view_(&view), item_(&item), horizon_(view, item) {
      const Affine to_light = view.from_eye * item.to_eye;
      const Vec3 way = view.projection.orthographic ? Vec3{0, 0, 1} : to_light.origin;
      const float toward = -dot(to_light.z, way), least = 2 * kGrazing;
      faces_away_ = item.closed && !(toward * abs(toward) >
                                     least * least * dot(to_light.z, to_light.z) * dot(way, way));
    }

    INLINE Mask may_reach(const Extents& blocks, F nearest, Mask asked) const {
      if (faces_away_) return asked;
      const ShadowView& view = *view_;
      Mask open = asked & lt(view.projection.orthographic ? -kInfinity : 0, nearest);
      for (int meshes = 0; meshes < 2; meshes++) {
        const BoundsList& list = meshes ? view.mesh_bounds : view.solid_bounds;
        const Mask near = open & blocks.are_behind(list.around);
        if (!any(near)) continue;
        Extents all = Extents::none();
        all.add(near, blocks);
        each_caster(list, all.whole(), [&](int index) {
          const Caster& caster = (meshes ? view.meshes : view.solids)[index];
          const Mask behind = open & blocks.are_behind(caster.bounds);
          const bool own = meshes ? spares(view, *item_, caster.part) : caster.part == item_->part;
          if (own || !any(behind) || horizon_.hides(caster)) return true;
          open = open & (~behind | miss_box(blocks, caster, view.projection));
          return any(open);
        });
      }
      return asked & ~open;
    }

   private:
    const ShadowView* view_;
    const Item* item_;
    Horizon horizon_;
    bool faces_away_;
  };

  alignas(64) float u_[Lattice::kMostPoints], v_[Lattice::kMostPoints];
  View views_[kMaxLights];
};

}  // namespace
}  // namespace raster
