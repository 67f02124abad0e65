// A bit for each cell of a grid: the blocks of a picture, or squares of a light's map.
#ifndef MJSIM_RASTER_BLOCK_MASK_H_
#define MJSIM_RASTER_BLOCK_MASK_H_

#include <vector>

#include "digest.h"
#include "workspace.h"

namespace raster {

class BlockMask {
 public:
  void reset(int columns, int rows, bool value = false) {
    columns_ = columns;
    rows_ = rows;
    pitch_ = columns / 64 + 2;
    words_.assign(size_t(pitch_) * rows, 0);
    if (value) add(0, 0, columns, rows);
  }

  // The cells that a rectangle touches, in units of a cell. A side that is NaN is infinitely far.
  void add(float x0, float y0, float x1, float y1) {
    each_word(*this, x0, y0, x1, y1, [](uint64_t& word, uint64_t bits) { word |= bits; });
  }
  bool meets(float x0, float y0, float x1, float y1) const {
    uint64_t found = 0;
    each_word(*this, x0, y0, x1, y1, [&](uint64_t word, uint64_t bits) { found |= word & bits; });
    return found;
  }

  void add(const BlockMask& other) {
    for (size_t i = 0; i < words_.size(); i++) words_[i] |= other.words_[i];
  }
  void keep_only(const BlockMask& other) {
    for (size_t i = 0; i < words_.size(); i++) words_[i] &= other.words_[i];
  }
  void add(int column, int row) {
    words_[row * pitch_ + column / 64] |= uint64_t{1} << column % 64;
  }
  bool has(int column, int row) const {
    return words_[row * pitch_ + column / 64] >> column % 64 & 1;
  }

  // Calls `visit(column, row)` for each cell that is set.
  template <class Visit>
  void each(Visit visit) const {
    for (int row = 0; row < rows_; row++) {
      for (int i = 0; i < pitch_; i++) {
        for (uint64_t set = words_[row * pitch_ + i]; set; set &= set - 1)
          visit(64 * i + __builtin_ctzll(set), row);
      }
    }
  }

  int count() const {
    int sum = 0;
    for (const uint64_t word : words_) sum += __builtin_popcountll(word);
    return sum;
  }

  uint64_t digest() const { return Digest().add(words_.data(), words_.size()).value(); }

  BlockSet within(const Tile& tile) const {
    BlockSet set = BlockSet::covering(tile.width, tile.height);
    const int first = tile.x / 4;
    for (int row = 0; 4 * row < tile.height; row++) {
      const uint64_t* words = &words_[(tile.y / 4 + row) * pitch_ + first / 64];
      set.rows[row] &= words[0] >> first % 64 | words[1] << 1 << (63 - first % 64);
    }
    return set;
  }

 private:
  template <class Self, class Visit>
  static void each_word(Self& self, float x0, float y0, float x1, float y1, Visit visit) {
    if (x1 < 0 || y1 < 0 || x0 >= self.columns_ || y0 >= self.rows_) return;
    const int left = x0 > 0 ? int(x0) : 0, right = x1 < self.columns_ ? int(x1) : self.columns_ - 1;
    const int low = y0 > 0 ? int(y0) : 0, high = y1 < self.rows_ ? int(y1) : self.rows_ - 1;
    for (int i = left / 64; i <= right / 64; i++) {
      const uint64_t bits =
          ~uint64_t{0} << max(left - 64 * i, 0) & ~uint64_t{0} >> max(64 * i + 63 - right, 0);
      for (int row = low; row <= high; row++) visit(self.words_[row * self.pitch_ + i], bits);
    }
  }

  int columns_ = 0, rows_ = 0, pitch_ = 0;
  std::vector<uint64_t> words_;
};

}  // namespace raster

#endif  // MJSIM_RASTER_BLOCK_MASK_H_
