// Colours a face or the sky, which are most of a picture, a whole block at a time. It leaves
// those where light changes quickly, or the texture is seen too steeply, to be shaded by the pixel.
#pragma once

#include "lattice.h"
#include "shadow_rays.h"

namespace raster {
namespace {

struct BlockList {
  alignas(64) uint32_t blocks[kBlocks + N];
  int size;
};

class FlatBlocks {
 public:
  // Lists the blocks that show this id: the compressed ones within `rect`, and those among
  // `touched` that are expanded. `allowed(block)` gives the samples that are worth a colour.
  template <class Allowed>
  INLINE void gather(const Canvas& canvas, uint32_t id, Rect rect, const uint32_t* touched,
                     int touched_count, Allowed allowed) {
    id_ = id;
    BlockSet listed = {};
    int size = 0;
    for (int row = rect.y0 / 4; row <= rect.y1 / 4; row++) {
      uint32_t found = 0;
      for (int column = rect.x0 / 4 / N * N; column <= rect.x1 / 4; column += N) {
        const int first = row * kAcross + column;
        const Mask own = eq(load(canvas.blocks.id + first), splat(id)) &
                         mask_of(canvas.open.rows[row] >> column);
        store(lanes_at(left.blocks, size), compress(own, lanes() + first));
        size += count(own);
        found |= bits(own) << column;
      }
      listed.rows[row] = found;
    }
    int expanded = 0;
    for (int i = 0; i < touched_count; i++) {
      spare_[expanded] = touched[i];
      expanded += canvas.blocks.samples[touched[i]] != nullptr;
    }
    for (int i = 0; i < expanded; i++) {
      const int block = left.blocks[size] = spare_[i];
      const bool shows = (wanted[block] = owned(canvas.blocks, block, id, 1) & allowed(block));
      size += shows;
      listed.rows[block / kAcross] |= uint32_t{shows} << block % kAcross;
    }
    left.size = size;
    unshadowed.size = 0;
    listed_ = listed;
  }

  // Lists blocks that show nothing but this id.
  INLINE void take(uint32_t id, const uint32_t* blocks, int count) {
    id_ = id;
    listed_ = {};
    for (int i = 0; i < count; i++) {
      listed_.add(left.blocks[i] = blocks[i]);
      wanted[blocks[i]] = ~uint64_t{0};
    }
    left.size = count;
    unshadowed.size = 0;
  }

  __attribute__((noinline, flatten)) void shade_sky(const Canvas& canvas,
                                                    const TexturePlanes& planes, Fragments& list) {
    if (!left.size || canvas.frame.fog) return;
    lattice_ = Lattice::around(listed_);
    sort<false>(planes, false);
    each_texel(planes, [&](uint32_t block, int, const BlockTexels& texels) {
      uint32_t* const to = target(canvas, block, list);
      unrolled<kPerQuad>([&](int k) { store(to + k * N, texels[k].packed()); });
    });
  }

  __attribute__((noinline, flatten)) void shade_face(const Canvas& canvas, const Item& item,
                                                     const Lighting& lighting, FaceSurface& face,
                                                     Fragments& list, ShadowRays* shadow_rays) {
    if (!left.size) return;
    lattice_ = Lattice::around(listed_);
    light_.find(lattice_, listed_, face, item, lighting, canvas);
    const TexturePlanes planes = texture_planes(canvas, item);
    sort<true>(planes, lighting.passes > 1 && !item.is_triangle);

    const int passes = lighting.passes;
    const Lattice lattice = lattice_;
    for (int pass = 1; pass < passes; pass++) pending_[pass - 1].size = 0;
    each_texel(planes, [&](uint32_t block, int index, const BlockTexels& texels) {
      const auto lit = [&](int pass, U(&out)[kPerQuad]) {
        BlockTexels light;
        light_.colors[pass].interpolate(lattice, index, light);
        unrolled<kPerQuad>([&](int k) {
          out[k] = Texel{scale_halves(texels[k].even, light[k].even),
                         scale_halves(texels[k].odd, light[k].odd)}
                       .packed();
        });
      };
      uint32_t* const to = target(canvas, block, list);
      U colors[kPerQuad], added[kPerQuad];
      lit(0, colors);
      for (int pass = 1; pass < passes; pass++) {
        lit(pass, added);
        unrolled<kPerQuad>([&](int k) {
          added[k] = select(lt(I(texels[k].odd), I(splat(kLeastOpaque << 16))), U{}, added[k]);
        });
        if (light_.flags[index] >> pass & 1) {
          PendingShadowTests& pending = pending_[pass - 1];
          const int size = pending.size;
          unrolled<kPerQuad>([&](int k) {
            pending.added[size + k] = added[k];
            pending.targets[size + k] = to + k * N;
            pending.places[size + k] = 16 * block + k * N;
          });
          pending.size = size + kPerQuad;
        } else {
          unrolled<kPerQuad>([&](int k) { colors[k] = add_bytes(colors[k], added[k]); });
        }
      }
      unrolled<kPerQuad>([&](int k) { store(to + k * N, colors[k]); });
    });
    for (int pass = 1; pass < passes; pass++)
      resolve(pending_[pass - 1], canvas, item, face, pass - 1, shadow_rays[pass - 1]);
  }

  BlockList left, unshadowed;  // those that have no colour yet; no shadow falls on the second
  uint64_t wanted[kBlocks];    // the samples of those that are expanded

 private:
  static constexpr uint32_t kLeastOpaque = uint32_t(kOpaqueAlpha) + 1;

  // Light that waits to be tested for shadows by the pixel.
  struct PendingShadowTests {
    U added[kBlocks * kPerQuad];
    uint32_t places[kBlocks * kPerQuad];  // 16 * block + its first pixel
    uint32_t* targets[kBlocks * kPerQuad];
    int size;
  };

  // Where the colours of a block's pixels go.
  INLINE uint32_t* target(const Canvas& canvas, uint32_t block, Fragments& list) const {
    if (!canvas.blocks.samples[block]) return canvas.blocks.flat[block];
    list.blocks.commit(1);
    BlockColors& colors = list.blocks.end()[-1];
    colors.block = block;
    colors.id = id_;
    return colors.color;
  }

  static INLINE TexturePlanes texture_planes(const Canvas& canvas, const Item& item) {
    if (item.material.mapping == Mapping::kNone) return {};
    const FacePlanes p = face_planes(canvas, item);
    const Affine& m = item.material.to_texture;
    const auto axis = [&](float Vec3::* k) {
      return p.u * (m.x.*k) + p.v * (m.y.*k) + p.w * (m.origin.*k);
    };
    return {item.material.texture, {axis(&Vec3::x), axis(&Vec3::y), axis(&Vec3::z)}, p.w};
  }

  // Divides the blocks among `smooth_`, `rough_`, `unshadowed` and `left`.
  template <bool lit>
  INLINE void sort(const TexturePlanes& planes, bool tells_shadows) {
    const int size = left.size;
    int smooth = 0, rough = 0, clear = 0, others = 0;
    store(lanes_at(left.blocks, size), splat(left.blocks[0]));
    for (int i = 0; i < size; i += N) {
      const U blocks = load(left.blocks + i), indices = lattice_.index(blocks);
      const Mask listed = first_lanes(size - i);
      Mask fits = listed, uneven = {};
      const auto bits_at = [](const uint32_t* words, U at) {
        alignas(64) uint32_t where[N];
        store(where, at);
        U word, next;
        gather_pairs(words, where, word, next);
        return word;
      };
      const U flags = lit ? bits_at(light_.flags, indices) : U{};
      fits = fits & eq(flags & LatticeLight::kUneven, U{});
      if (planes.texture) {
        Windows& windows = windows_[i / N];
        fits = fits & windows.aim(planes, to_float(blocks % kAcross) * 4 + 2,
                                  to_float(blocks / kAcross) * 4 + 2);
        const U origin = select(fits, windows.levels[0].origin, U{});
        uneven = ~eq(bits_at(planes.texture->rough.begin(), origin / 32) >> origin % 32 & 1, U{});
      }
      const U entries = (lanes() + i) << 21 | indices << 10 | blocks;
      store(lanes_at(smooth_.blocks, smooth), compress(fits & ~uneven, entries));
      smooth += count(fits & ~uneven);
      store(lanes_at(rough_.blocks, rough), compress(fits & uneven, entries));
      rough += count(fits & uneven);
      const Mask open = tells_shadows ? listed & ~fits & eq(flags >> 1, U{}) : Mask{};
      store(lanes_at(unshadowed.blocks, clear), compress(open, blocks));
      clear += count(open);
      store(lanes_at(spare_, others), compress(listed & ~fits & ~open, blocks));
      others += count(listed & ~fits & ~open);
    }
    for (int i = 0; i < others; i += N) store(lanes_at(left.blocks, i), load(spare_ + i));
    smooth_.size = smooth;
    rough_.size = rough;
    unshadowed.size = clear;
    left.size = others;
  }

  // An entry of `smooth_` or `rough_`:
  //
  //     bit  30     21 20         10 9     0
  //         | windows |   lattice   | block |
  static INLINE uint32_t block_of(uint32_t entry) { return entry & 1023; }
  static INLINE int index_of(uint32_t entry) { return entry >> 10 & 2047; }

  // Calls `use(block, index in the lattice, texels)` for each block.
  template <class Use>
  INLINE void each_texel(const TexturePlanes& planes, Use use) {
    const auto each_smooth = [&](auto find) {
      for (int i = 0, size = smooth_.size; i < size; i++) {
        const uint32_t entry = smooth_.blocks[i];
        BlockTexels texels;
        find(index_of(entry), texels);
        use(block_of(entry), index_of(entry), texels);
      }
    };
    if (!planes.texture) {
      return each_smooth([](int, BlockTexels& out) {
        unrolled<kPerQuad>([&](int k) { out[k] = unpack(splat(~0u)); });
      });
    }

    const uint32_t* texels = planes.texture->texels.begin();
    for (int begin = 0, end = rough_.size; begin < end; begin += kBatch) {
      const auto each_block = [&](auto run) {
        for (int i = 0, size = min(end - begin, kBatch); i < size; i++) {
          const uint32_t entry = rough_.blocks[begin + i], slot = entry >> 21;
          run(i, entry, windows_[slot / N], slot % N);
        }
      };
      Windows::Places places[kBatch];
      BlockTexels found[kBatch];
      each_block([&](int i, uint32_t, const Windows& windows, int lane) {
        windows.place(lane, places[i]);
      });
      each_block([&](int i, uint32_t, const Windows& windows, int lane) {
        windows.read(texels, lane, places[i], found[i]);
      });
      each_block([&](int i, uint32_t entry, const Windows&, int) {
        use(block_of(entry), index_of(entry), found[i]);
      });
    }
    if (!smooth_.size) return;
    find_tints(planes);
    const Lattice lattice = lattice_;
    each_smooth([&](int index, BlockTexels& out) {
      tints_.interpolate(lattice, index, out);
      unrolled<kPerQuad>(
          [&](int k) { out[k] = Texel{(out[k].even + 16) >> 5, (out[k].odd + 16) >> 5}; });
    });
  }

  // The texture at the corners of the smooth blocks.
  __attribute__((noinline, flatten)) void find_tints(const TexturePlanes& planes) {
    const Texture& texture = *planes.texture;
    bool needed[Lattice::kMostPoints / N] = {};
    for (int i = 0; i < smooth_.size; i++) {
      const unsigned index = index_of(smooth_.blocks[i]), above = index + lattice_.stride;
      needed[index / N] = needed[(index + 1) / N] = needed[above / N] = needed[(above + 1) / N] =
          true;
    }
    for (int next = 0; next < lattice_.size;) {
      TexCoords coords[kBatch];
      Texel texels[kBatch];
      int firsts[kBatch], size = 0;
      for (; size < kBatch && next < lattice_.size; next += N) {
        if (!needed[next / N]) continue;
        F x, y;
        lattice_.points(next, x, y);
        coords[size] = coords_of(texture, planes.chart(x, y));
        firsts[size++] = next;
      }
      if (size) sample(texture, coords, size, texels);
      for (int i = 0; i < size; i++) {
        store(lanes_at(tints_.even, firsts[i]), U(texels[i].even << 5));
        store(lanes_at(tints_.odd, firsts[i]), U(texels[i].odd << 5));
      }
    }
  }

  __attribute__((noinline, flatten)) void resolve(const PendingShadowTests& pending,
                                                  const Canvas& canvas, const Item& item,
                                                  const FaceSurface& face, int light,
                                                  ShadowRays& shadow_rays) {
    const ShadowView& view = canvas.frame.shadows[light];
    const Vec normal = splat(face.normal());
    for (int first = 0; first < pending.size; first += kBatch) {
      const int size = min(pending.size - first, kBatch);
      Receivers points(view, item);
      for (int i = 0; i < size; i++) {
        const uint32_t place = pending.places[first + i], block = place / 16;
        const Pixels pixels((lanes() + place) << 4);
        const uint64_t shown = canvas.blocks.samples[block] ? wanted[block] : ~uint64_t{0};
        const Mask asked =
            ~eq(pending.added[first + i], U{}) & ~eq(coverage(shown, place % 16), U{});
        points.add(face.position(pixels.x, pixels.y), normal, asked);
        if (canvas.frame.notes.texels)
          note_texels(canvas, light, pixels.fragment, asked, points.x[i], points.y[i], points.z[i]);
      }
      add_unless_shaded(points, pending.added + first, pending.targets + first, shadow_rays);
    }
  }

  uint32_t id_;
  BlockSet listed_;
  Lattice lattice_;
  BlockList smooth_, rough_;
  alignas(64) uint32_t spare_[kBlocks + N];
  Windows windows_[kBlocks / N];
  LatticeColors tints_;
  LatticeLight light_;
  PendingShadowTests pending_[kMaxLights];
};

}  // namespace
}  // namespace raster
