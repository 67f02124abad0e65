// A tile's visibility buffer: which surface is nearest at each sample, and later its colour.
#pragma once

#include "layouts.h"
#include "sky.h"

namespace raster {
namespace {

constexpr int kPerQuad = 16 / N;  // vectors in a quad's samples, or in a block's pixels

// Where a pixel's samples lie, and how many of the picture's pixels it is wide.
struct Pattern {
  float x[4], y[4];
  int zoom;
  int levels = 1;                     // the heights that they lie at, which are evenly spaced
  float xs[16] = {}, ys[16] = {};     // repeated
  uint32_t x_bytes = 0, y_bytes = 0;  // in 1/256 of a pixel
  float centroid_x[16] = {}, centroid_y[16] = {};  // of each set of samples, from the centre

  constexpr Pattern(const float (&across)[4], const float (&up)[4], int pixels)
      : x{across[0], across[1], across[2], across[3]}, y{up[0], up[1], up[2], up[3]}, zoom(pixels) {
    for (int k = 1; k < 4; k++) levels += y[k] != y[k - 1];
    for (int k = 0; k < 4; k++) {
      x_bytes |= uint32_t(256 * x[k]) << 8 * k;
      y_bytes |= uint32_t(256 * y[k]) << 8 * k;
    }
    for (int i = 0; i < 16; i++) {
      xs[i] = x[i % 4];
      ys[i] = y[i % 4];
    }
    for (int set = 1; set < 16; set++) {
      for (int k = 0; k < 4; k++) {
        const float share = float(set >> k & 1) / __builtin_popcount(set);
        centroid_x[set] += share * (x[k] - 0.5f);
        centroid_y[set] += share * (y[k] - 0.5f);
      }
    }
  }
};
// The standard pattern of four samples, which Mesa uses.
constexpr Pattern kMultisample = {
    {0.375f, 0.875f, 0.125f, 0.625f}, {0.125f, 0.375f, 0.625f, 0.875f}, 1};
constexpr Pattern kCenter = {{0.5f, 0.5f, 0.5f, 0.5f}, {0.5f, 0.5f, 0.5f, 0.5f}, 1};
// For depth and ids: the samples are the centres of four pixels of the picture.
constexpr Pattern kFourCenters = {{0.25f, 0.75f, 0.25f, 0.75f}, {0.25f, 0.25f, 0.75f, 0.75f}, 2};

INLINE U4 add_bytes4(U4 a, U4 b) {
  typedef uint8_t Bytes __attribute__((vector_size(16)));
  const Bytes room = ~Bytes(a), added = Bytes(b);
  return U4(Bytes(a) + (added < room ? added : room));
}

INLINE U4& samples_of(Samples& samples, uint32_t fragment) {
  return *reinterpret_cast<U4*>(samples.color + 4 * fragment_pixel(fragment));
}

// Chooses for each sample by its bit in a fragment.
INLINE U4 where_covered(uint32_t fragment, U4 a, U4 b) {
  return (fragment & U4{1, 2, 4, 8}) == 0 ? b : a;
}

// Lists the pixels of a quad that have a bit in `covered`, or all four if they must stay together.
INLINE void list_quad(Fragments& out, int block, int quad, unsigned covered, uint32_t id,
                      bool whole) {
  uint32_t *fragments = out.fragment.room(4), *ids = out.id.room(4);
  int kept = 0;
  for (int pixel = 0; pixel < 4; pixel++, covered >>= 4) {
    fragments[kept] = make_fragment(block, 4 * quad + pixel, covered & kFullCoverage);
    ids[pixel] = id;
    kept += whole || (covered & kFullCoverage);
  }
  out.fragment.commit(kept);
  out.id.commit(kept);
}

// Only its open blocks are drawn in. What they come to hold does not depend on the others, nor on
// the order in which a mesh's triangles arrive.
class Canvas {
 public:
  Canvas(const Frame& whole, const Tile& part, const Pattern& samples, const BlockSet& wanted,
         Blocks& memory)
      : frame(whole),
        tile(part),
        pattern(samples),
        open(wanted),
        blocks(memory),
        projection(whole.projection),
        width((part.width + samples.zoom - 1) / samples.zoom),
        height((part.height + samples.zoom - 1) / samples.zoom),
        columns((width + 3) / 4),
        rows((height + 3) / 4),
        near_reversed_z(projection.reversed_z(projection.near)),
        far_reversed_z(projection.reversed_z(projection.far)) {
    if (kChecked) scribble(static_cast<BlockArrays*>(&blocks), sizeof(BlockArrays));
    projection.ox += tile.x * projection.sx;
    projection.oy += tile.y * projection.sy;
    projection.sx *= pattern.zoom;
    projection.sy *= pattern.zoom;
    for (int i = 0; i < 16; i++) {
      sample_x[i] = (i >> 2 & 1) + pattern.x[i & 3];
      sample_y[i] = (i >> 3) + pattern.y[i & 3];
    }
    for (int i = 0; i < 64; i++) {
      block_x[i] = sample_x[i & 15] + (i >> 3 & 2) - 2;
      block_y[i] = sample_y[i & 15] + (i >> 4 & 2) - 2;
    }
    for (int row = 0; row < rows; row++) {
      for (int i = row * kAcross; i < row * kAcross + columns; i += N) {
        store(blocks.reversed_z + i, select(mask_of(open.rows[row] >> i % kAcross),
                                            splat(far_reversed_z), splat(kInfinity)));
        store(blocks.per_x + i, F{});
        store(blocks.per_y + i, F{});
        store(blocks.id + i, U{});
        store(blocks.stamp + i, U{});
        __builtin_memset(blocks.samples + i, 0, N * sizeof(Samples*));
      }
    }
    blocks.touched.clear();
    blocks.spans.clear();
  }

  // Pixel coordinates to the ray's point at depth 1.
  INLINE Vec ray(F x, F y) const {
    return {x * projection.sx + projection.ox, y * projection.sy + projection.oy, splat(1.0f)};
  }
  INLINE Linear along_ray(Vec3 a) const {
    return {a.x * projection.sx, a.y * projection.sy,
            a.x * projection.ox + a.y * projection.oy + a.z};
  }
  INLINE F depth(F reversed_z) const {
    return projection.orthographic ? -reversed_z : inverse(reversed_z);
  }
  INLINE Vec point(const Vec& ray, F z) const {
    return projection.orthographic ? Vec{ray.x, ray.y, z} : Vec{ray.x * z, ray.y * z, z};
  }

  INLINE Rect clip(float x0, float y0, float x1, float y1) const {
    if (!(x0 < width && y0 < height && x1 >= 0 && y1 >= 0)) return {0, 0, -1, -1};
    return {int(max(x0, 0.0f)), int(max(y0, 0.0f)), int(min(x1, width - 1.0f)),
            int(min(y1, height - 1.0f))};
  }
  INLINE Rect clip(const Bounds& b) const {
    const float scale = 1.0f / pattern.zoom;
    return clip((b.x0 - tile.x) * scale, (b.y0 - tile.y) * scale, (b.x1 - tile.x) * scale,
                (b.y1 - tile.y) * scale);
  }

  // An item is drawn between these two.
  INLINE void begin(const Item& item) {
    stamp_++;
    next_touched_ = blocks.touched.room(kBlocks + N);
    past_sky = item.past_sky && pattern.zoom == 1;
    ties_by_id = item.geometry.shape == Shape::kMesh;
    whole_quads_ = item.geometry.shape == Shape::kFace;
    restricted = past_sky || in_mirror;
  }
  INLINE void end(const Item& item) {
    const int before = blocks.touched.size();
    const int added = next_touched_ - blocks.touched.end();
    assert_room(added <= kBlocks);
    if (!added || overlay) return;
    blocks.touched.commit(added);
    blocks.spans.push({&item, before, before + added});
  }

  // Notes the compressed blocks, of N from `first`, that the item has taken over.
  INLINE void claim(int first, Mask taken) {
    const U stamps = load(blocks.stamp + first);
    const Mask added = taken & ~eq(stamps >> 1, splat(stamp_));
    store(blocks.stamp + first, select(taken, splat(2 * stamp_), stamps));
    store(next_touched_, compress(added, lanes() + first));
    next_touched_ += count(added);
  }

  INLINE Samples& touch(int block) {
    const uint32_t stamp = blocks.stamp[block];
    if (stamp != 2 * stamp_ + 1) {
      *next_touched_ = block;
      next_touched_ += stamp != 2 * stamp_;
      blocks.stamp[block] = 2 * stamp_ + 1;
      if (!blocks.samples[block]) expand(block);
    }
    return *blocks.samples[block];
  }

  // At a block's samples from `first` on, for a plane that is measured from the block's centre.
  INLINE F reversed_z_in_block(const Linear& plane, int first) const {
    return multiply_add(load(block_x + first), splat(plane.x),
                        multiply_add(load(block_y + first), splat(plane.y), splat(plane.c)));
  }

  // Whether a sample of an open block, within this rectangle of pixels, may be as far as
  // `reversed_z`.
  INLINE bool may_show_in(uint32_t block, float x0, float y0, float x1, float y1,
                          float reversed_z) const {
    const Samples* samples = blocks.samples[block];
    if (!samples) {
      return blocks.reversed_z[block] - 2 * (abs(blocks.per_x[block]) + abs(blocks.per_y[block])) <=
             reversed_z;
    }
    const F x = splat(kBlockCenters[block % kAcross]), y = splat(kBlockCenters[block / kAcross]);
    const F left = x0 - x, right = x1 - x, low = y0 - y, high = y1 - y;
    Mask found = {};
#pragma GCC unroll 16
    for (int i = 0; i < 64; i += N) {
      // The pixels share their columns and rows.
      const F across = load(block_x + (i & 20)), up = load(block_y + (i & 40));
      found = found | (le(load(samples->reversed_z + i), reversed_z) &
                       (le(left, across) & le(across, right)) & (le(low, up) & le(up, high)));
    }
    return any(found);
  }

  // The same, in any block.
  INLINE bool may_show(float x0, float y0, float x1, float y1, float reversed_z) const {
    const int first = max(x0, 0.0f) * 0.25f, last = min(x1, width - 1.0f) * 0.25f;
    const int top = min(y1, height - 1.0f) * 0.25f;
    for (int row = max(y0, 0.0f) * 0.25f; row <= top; row++) {
      for (unsigned set = open.rows[row] & ~0u << first & ~0u >> (31 - last); set;) {
        if (may_show_in(row * kAcross + pop(set), x0, y0, x1, y1, reversed_z)) return true;
      }
    }
    return false;
  }

  // Gives a compressed block its samples.
  __attribute__((noinline)) void expand(int block) {
    assert_room(used_ < kBlocks);
    blocks.expanded[used_] = block;
    Samples& samples = *(blocks.samples[block] = blocks.pool + used_++);
    const Linear plane = {blocks.per_x[block], blocks.per_y[block], blocks.reversed_z[block]};
    const U id = splat(blocks.id[block]);
    for (int i = 0; i < 64; i += N) {
      store(samples.reversed_z + i, reversed_z_in_block(plane, i));
      store(samples.id + i, id);
    }
    blocks.id[block] = kExpanded;
    if (painted) spread_colors(block);
  }

  // Gives each sample of an expanded block the colour of its pixel.
  INLINE void spread_colors(int block) const {
    for (int i = 0; i < 64; i += N) {
      store(blocks.samples[block]->color + i,
            U(lookup(reinterpret_cast<const float*>(blocks.flat[block]), I((lanes() + i) >> 2))));
    }
  }

  // Drops what is too near, before the mirror or beyond the sky.
  INLINE Mask admit(Mask covered, F x, F y, F reversed_z) const {
    covered = covered & le(reversed_z, near_reversed_z);
    if (!restricted) return covered;
    if (in_mirror) return covered & le(reversed_z, mirror_reversed_z.at(x, y));
    return within_sky(frame, covered, frame.to_sky.vector(point(ray(x, y), depth(reversed_z))));
  }

  // Draws in the `covered` ones of a block's samples from `first` on. Returns where it is in front.
  template <bool by_id>
  INLINE Mask put(Samples& samples, int first, Mask covered, F reversed_z, U id, bool hides) const {
    const F old = load(samples.reversed_z + first);
    const U old_id = load(samples.id + first);
    covered = covered & le(old, reversed_z);
    if (by_id) covered = covered & (lt(old, reversed_z) | lt(I(old_id), I(id)));
    if (hides) {
      store(samples.reversed_z + first, select(covered, reversed_z, old));
      store(samples.id + first, select(covered, id, old_id));
    }
    return covered;
  }

  // Draws single samples, by their addresses. Each has the id that its owner indexes. Of two at one
  // depth, the greater id wins.
  INLINE void put_samples(const uint32_t* places, const float* reversed_zs, const uint32_t* owners,
                          const uint32_t* ids, int count) {
    const uint32_t* const stamps = blocks.stamp;
    Samples* const* const all = blocks.samples;
    const uint32_t own = 2 * stamp_ + 1;
    for (int i = 0; i < count; i++) {
      const uint32_t block = address_block(places[i]), at = address_in_block(places[i]);
      if (__builtin_expect(stamps[block] != own, 0)) touch(block);
      Samples& samples = *all[block];
      const float old = samples.reversed_z[at], reversed_z = reversed_zs[i];
      const uint32_t old_id = samples.id[at], id = ids[owners[i]];
      uint32_t nearer = -uint32_t(reversed_z > old);
      if (__builtin_expect(!__builtin_islessgreater(reversed_z, old), 0))
        nearer = -uint32_t(reversed_z == old && id > old_id);
      samples.id[at] = old_id ^ ((old_id ^ id) & nearer);
      samples.reversed_z[at] = max(reversed_z, old);
    }
  }

  INLINE void list_shown(int block, int quad, unsigned shown, uint32_t id) const {
    if (shown) list_quad(*overlay, block, quad, shown, id, whole_quads_);
  }

  // The samples from `first` on of quad (qx, qy).
  INLINE F x_in_quad(int qx, int first) const { return load(sample_x + first) + float(2 * qx); }
  INLINE F y_in_quad(int qy, int first) const { return load(sample_y + first) + float(2 * qy); }

  // Each array has kPerQuad vectors.
  INLINE void draw_quad(int qx, int qy, uint32_t id, const Mask* covered, const F* reversed_zs) {
    const int block = (qy >> 1) * kAcross + (qx >> 1), quad = (qy & 1) * 2 + (qx & 1);
    Samples& samples = touch(block);
    unsigned shown = 0;
    unrolled<kPerQuad>([&](int k) {
      const Mask kept =
          admit(covered[k], x_in_quad(qx, k * N), y_in_quad(qy, k * N), reversed_zs[k]);
      shown |=
          bits(put<false>(samples, 16 * quad + k * N, kept, reversed_zs[k], splat(id), !overlay))
          << k * N;
    });
    if (overlay) list_shown(block, quad, shown, id);
  }

  // In an expanded block.
  INLINE void paint(uint32_t fragment, uint32_t color) {
    store_covered(blocks.samples[fragment_block(fragment)]->color + 4 * fragment_pixel(fragment),
                  fragment, color);
  }

  template <class Visit>
  INLINE void each_block(Visit visit) const {
    for (int row = 0; row < rows; row++) {
      for (unsigned set = open.rows[row]; set;) visit(row * kAcross + pop(set));
    }
  }

  INLINE int expanded_count() const { return used_; }

  static constexpr uint32_t kExpanded = ~0u;  // the id of an expanded block

  const Frame& frame;
  const Tile& tile;
  const Pattern& pattern;
  const BlockSet& open;
  Blocks& blocks;
  Projection projection;  // for this tile's own pixel coordinates
  const int width, height, columns, rows;
  const float near_reversed_z, far_reversed_z;
  alignas(64) float sample_x[16], sample_y[16];  // within a quad
  alignas(64) float block_x[64], block_y[64];    // within a block, from its centre

  bool in_mirror = false, past_sky = false, restricted = false;
  bool ties_by_id = false;  // of two surfaces at one depth the greater id wins, and not the later
  bool painted = false;     // blocks have colours
  Linear mirror_reversed_z = {};
  Fragments* overlay = nullptr;  // if set, what is drawn is listed here and hides nothing

 private:
  uint32_t stamp_ = 0;  // blocks hold twice this, plus one once the item may write their samples
  uint32_t* next_touched_ = nullptr;
  int used_ = 0;
  bool whole_quads_ = false;
};

// From a bit for each sample of a block, the bits of the pixels from `first` on, or of their quads.
INLINE U coverage(uint64_t samples, int first, bool of_quads = false) {
  const U pixel = lanes() + first;
  const U word =
      select(lt(pixel, splat(8u)), splat(uint32_t(samples)), splat(uint32_t(samples >> 32)));
  return of_quads ? word >> (4 * pixel & 16) & 0xffff : word >> (4 * pixel & 31) & kFullCoverage;
}

// The samples of a block whose ids are among `count` from `first`: 16 bits for each quad.
INLINE uint64_t owned(const Blocks& blocks, int block, uint32_t first, uint32_t count) {
  const Samples* samples = blocks.samples[block];
  if (!samples) return blocks.id[block] - first < count ? ~uint64_t{0} : 0;
  uint64_t found = 0;
  for (int i = 0; i < 64; i += N)
    found |= uint64_t{bits(lt(load(samples->id + i) - first, splat(count)))} << i;
  return found;
}

}  // namespace
}  // namespace raster
