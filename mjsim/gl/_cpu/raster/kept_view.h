// The last picture of one view, and what was in it. A block is drawn again only if an item has come
// or gone in it or in its mirror image, or a caster has come or gone over the texels that it reads.
// What a block gets never depends on other blocks, so the result is that of drawing them all.
#ifndef MJSIM_RASTER_KEPT_VIEW_H_
#define MJSIM_RASTER_KEPT_VIEW_H_

#include <vector>

#include "block_mask.h"
#include "simd/targets.h"

namespace raster {

class KeptView {
 public:
  // Finds the blocks to draw, and points the frame at the kept arrays. Unless `finish` follows, the
  // next frame draws everything.
  void begin(const Target& target, Frame& frame);
  OpenBlocks open_blocks(const Tile& tile) const;
  void copy_out(const Tile& tile, const Picture& out) const;
  void finish() { valid_ = true; }

  void forget() { valid_ = false; }
  bool is_valid() const { return valid_; }
  int changed_blocks() const { return changed_.count(); }
  const unsigned char* colors() const { return picture_.rgb; }
  const BlockMask& changed() const { return changed_; }

  // For a caller that makes another image from these colours, and updates it where they change.
  struct Derived {
    uint64_t key = 0;
    Buffer<unsigned char> rgb;
  } derived;

 private:
  // An item or a caster, as it was.
  struct Record {
    uint64_t signature;
    Bounds bounds;
    int rank;    // of a transparent item, in the order of blending
    bool fresh;  // it was new in that frame, so its cover is known more closely than by `bounds`
  };
  struct Trace {
    std::vector<Record> records;
    Buffer<Bounds> cover;  // of the fresh ones
  };

  void allocate(Frame& frame);
  template <class Cover, class Mark>
  void compare(Trace& trace, Cover cover, Mark mark);
  void compare_items(const Frame& frame, const DrawList& list, uint64_t context, Trace& trace,
                     BlockMask& mask);
  void compare_casters(const Frame& frame, int light);
  void cover_shape(const Geometry& geometry, const Affine& to_view, const Projection& projection,
                   const Bounds& window, const Bounds& bounds, float side,
                   Buffer<Bounds>& out) const;

  const Target* target_ = nullptr;
  bool valid_ = false;
  int columns_ = 0, rows_ = 0;
  Picture picture_ = {};
  uint64_t background_ = 0;  // a digest of the last one
  Buffer<unsigned char> rgb_;
  Buffer<float> depth_;
  Buffer<Identity> segmentation_;
  Buffer<TexelBox> texels_;
  Buffer<uint8_t> shows_mirror_;
  Trace direct_, mirrored_, casters_[kMaxLights];

  BlockMask covered_, changed_;  // by direct items that came or went; and for any reason
  BlockMask spare_;
  std::vector<Record> current_;
  std::vector<int> table_;
  Buffer<Bounds> boxes_;
};

}  // namespace raster

#endif  // MJSIM_RASTER_KEPT_VIEW_H_
