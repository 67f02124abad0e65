// Draws thin and tiny triangles, which most of a robot's are, with work that follows their rows of
// samples and not their boxes. Each of a pixel's four samples counts as a row of its own.
//
// Triangles become rows, rows become spans of samples, and each pass over the spans draws the first
// sample of each. So every stage runs on full vectors, and without a branch.
//
//     bit        31    30      16 15   13 12        6 5      4 3    0
//     row   | padding | outlines |   0   | pixel row | sample | lane |
//
//     bit    31    16 15        9 8      7 6      0
//     span  | length | pixel row | sample | column |
#pragma once

#include "polygons.h"
#include "projected.h"

namespace raster {
namespace {

class Scanlines {
 public:
  // `depth_offset` scales the key of each sample. Unless it is `careful`, nothing is clipped.
  INLINE Scanlines(Canvas& canvas, F depth_offset, bool careful)
      : canvas_(canvas), depth_offset_(depth_offset), careful_(careful) {}

  INLINE void add(Projected t, Mask present) {
    swap_corners(t, 0, 1, lt(t.y[1], t.y[0]));
    swap_corners(t, 1, 2, lt(t.y[2], t.y[1]));
    swap_corners(t, 0, 1, lt(t.y[1], t.y[0]));
    list_rows(t, present);

    // The long edge runs from corner 0 to corner 2, and the two short ones meet at corner 1.
    const F per_height = inverse(t.y[2] - t.y[0]), rise = t.y[1] - t.y[0];
    const F long_slope = (t.x[2] - t.x[0]) * per_height;
    const F key_per_y = (t.key[2] - t.key[0]) * per_height;
    const F width = t.x[1] - t.x[0] - rise * long_slope;
    outlines_[outline_count_++] = {t.x[0],
                                   t.y[0],
                                   t.x[1],
                                   t.y[1],
                                   long_slope,
                                   (t.x[1] - t.x[0]) * inverse(rise),
                                   (t.x[2] - t.x[1]) * inverse(t.y[2] - t.y[1]),
                                   t.key[0],
                                   (t.key[1] - t.key[0] - rise * key_per_y) *
                                       inverse(flip_by_sign(max(abs(width), kLeastWidth), width)),
                                   key_per_y,
                                   F(t.id)};
    if (outline_count_ == kOutlines || row_count_ > kRows) draw_rows();
  }

  INLINE void flush() {
    if (row_count_) draw_rows();
    while (span_count_) span_count_ = draw_firsts(span_count_);
  }

 private:
  static constexpr int kOutlines = 128 / N, kRows = 1024, kSpans = 256;
  static constexpr uint32_t kLength = 1 << 16, kPadding = 1u << 31;
  static constexpr float kLeastWidth = 5 * kSeam;  // keeps a sliver's depth near its corners'

  struct Outlines {
    F x0, y0, x1, y1, long_slope, low_slope, high_slope, key, key_per_x, key_per_y, id;
  };

  // Pads the list to whole vectors, so that each of those reads one vector of outlines.
  INLINE void list_rows(const Projected& t, Mask present) {
    const float levels = canvas_.pattern.levels;
    const auto row_from = [&](F y) {
      return clamp(ceil(y * levels - 0.5f) * (4 / levels), 0, 4 * canvas_.height);
    };
    const F first = row_from(t.y[0]);
    const F height = select(present, max(row_from(t.y[2]) - first, 0), F{});
    alignas(64) uint32_t firsts[N], counts[N], heights[N];
    store(firsts, U(truncate(first)) << 4 | (lanes() + (outline_count_ << 16)));
    store(counts, U(truncate(min(height, 16))));
    store(heights, U(truncate(height)));
    // Else the compiler would take the lanes from registers, which is slower.
    asm("" : "+m"(firsts), "+m"(counts));
    uint32_t* to = rows_ + row_count_;
    const auto sixteen = [](uint32_t* rows, uint32_t from) {
      unrolled<kPerQuad>([&](int k) { store(rows + k * N, ((lanes() + k * N) << 4) + from); });
    };
    // The first 16 rows of each, and then the rest of the few that have more.
#pragma GCC unroll 16
    for (int lane = 0; lane < N; lane++) {
      sixteen(to, firsts[lane]);
      to += counts[lane];
    }
    for (unsigned tall = bits(lt(16, height)); tall;) {
      const int lane = pop(tall);
      for (uint32_t i = 16; i < heights[lane]; i += 16) sixteen(to + i - 16, firsts[lane] + 16 * i);
      to += heights[lane] - 16;
    }
    store(to, splat(kPadding));
    row_count_ = (to - rows_ + N - 1) & -N;
  }

  __attribute__((noinline)) void draw_rows() {
    const F sample_x = load(canvas_.pattern.xs), sample_y = load(canvas_.pattern.ys);
    const F columns = splat(float(canvas_.width)), depth_offset = depth_offset_;
    int spans = span_count_;
    for (int i = 0, size = row_count_; i < size; i += N) {
      const Outlines& o = outlines_[rows_[i] >> 16];
      const U entry = load(rows_ + i), row = entry >> 4 & 511;
      const auto of = [&](F v) { return permute(v, entry); };
      const F y = to_float(row >> 2) + permute(sample_y, row), shift = permute(sample_x, row);
      const F up = y - of(o.y0), past = y - of(o.y1), x0 = of(o.x0) - shift;
      const F one = multiply_add(up, of(o.long_slope), x0);
      const F other = select(lt(past, 0), multiply_add(up, of(o.low_slope), x0),
                             multiply_add(past, of(o.high_slope), of(o.x1) - shift));
      const F first = max(ceil(min(one, other) - kSeam), 0);
      const F length = min(columns, ceil(max(one, other) + kSeam)) - first;
      const Mask keep = lt(entry, splat(kPadding)) & lt(0, length);
      const F step = of(o.key_per_x);
      const F key = multiply_add(first - one, step, multiply_add(up, of(o.key_per_y), of(o.key)));
      store(spans_ + spans, compress(keep, U(truncate(length * kLength + first)) | row << 7));
      store(keys_ + spans, compress(keep, key * permute(depth_offset, row)));
      store(steps_ + spans, compress(keep, step));
      store(ids_ + spans, compress(keep, U(of(o.id))));
      spans += count(keep);
      while (spans > kSpans) spans = draw_firsts(spans);
    }
    span_count_ = spans;
    row_count_ = outline_count_ = 0;
  }

  // Returns how many spans go on.
  __attribute__((noinline)) int draw_firsts(int size) {
    Canvas& canvas = canvas_;
    alignas(64) uint32_t places[kSpans + 2 * N], ids[kSpans + 2 * N];
    alignas(64) float keys[kSpans + 2 * N];
    int kept = 0, hits = 0;
    for (int i = 0; i < size; i += N) {
      const U span = load(spans_ + i), id = load(ids_ + i);
      const F key = load(keys_ + i), step = load(steps_ + i);
      const U column = span & 127, sample = span >> 7 & 3, row = span >> 9 & 127;
      const U place = sample_address(column, row) | sample;
      const Mask listed = first_lanes(size - i);
      if (careful_) {
        const F x = to_float(column) + permute(load(canvas.pattern.xs), sample);
        const F y = to_float(row) + permute(load(canvas.pattern.ys), sample);
        const Mask shown = canvas.admit(listed, x, y, key);
        store(places + hits, compress(shown, place));
        store(keys + hits, compress(shown, key));
        store(ids + hits, compress(shown, id));
        hits += count(shown);
      } else {
        store(places + i, place);
        store(keys + i, key);
        store(ids + i, id);
        hits = size;
      }
      const Mask more = listed & lt(splat(2 * kLength - 1), span);
      store(spans_ + kept, compress(more, span + (1 - kLength)));
      store(keys_ + kept, compress(more, key + step));
      store(steps_ + kept, compress(more, step));
      store(ids_ + kept, compress(more, id));
      kept += count(more);
    }
    canvas.put_samples(places, keys, ids, hits);
    return kept;
  }

  Canvas& canvas_;
  const F depth_offset_;
  const bool careful_;
  int outline_count_ = 0, row_count_ = 0, span_count_ = 0;
  Outlines outlines_[kOutlines];
  alignas(64) uint32_t spans_[kSpans + 2 * N], ids_[kSpans + 2 * N];
  alignas(64) float keys_[kSpans + 2 * N], steps_[kSpans + 2 * N];
  alignas(64) uint32_t rows_[kRows + N * 4 * kTileSide + 32];
};

}  // namespace
}  // namespace raster
