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
  // `depth_offset` scales each reversed depth. Unless it is `careful`, nothing is clipped.
  INLINE Scanlines(Canvas& canvas, F depth_offset, bool careful)
      : canvas_(canvas), depth_offset_(depth_offset), careful_(careful) {}

  INLINE void add(Projected t, Mask present) {
    swap_corners(t, 0, 1, lt(t.y[1], t.y[0]));
    swap_corners(t, 1, 2, lt(t.y[2], t.y[1]));
    swap_corners(t, 0, 1, lt(t.y[1], t.y[0]));
    const float levels = canvas_.pattern.levels;
    const auto row_from = [&](F y) {
      return clamp(ceil(y * levels - 0.5f) * (4 / levels), 0, 4 * canvas_.height);
    };
    const F first = row_from(t.y[0]);
    const F height = select(present, max(row_from(t.y[2]) - first, 0), F{});
    const int at = outline_count_ * N;
    store(lanes_at(firsts_, at), U(truncate(first)) << 4 | (lanes() + (outline_count_ << 16)));
    store(lanes_at(heights_, at), U(truncate(height)));
    store(lanes_at(shorter_, at), U(truncate(min(height, kShort))));
    store(lanes_at(tall_, tall_count_), compress(lt(kShort, height), lanes() + at));
    tall_count_ += count(lt(kShort, height));

    // The long edge runs from corner 0 to corner 2, and the two short ones meet at corner 1.
    const F per_height = inverse(t.y[2] - t.y[0]), rise = t.y[1] - t.y[0];
    const F long_slope = (t.x[2] - t.x[0]) * per_height;
    const F z_per_y = (t.reversed_z[2] - t.reversed_z[0]) * per_height;
    const F width = t.x[1] - t.x[0] - rise * long_slope;
    outlines_[outline_count_++] = {t.x[0],
                                   t.y[0],
                                   t.x[1],
                                   t.y[1],
                                   long_slope,
                                   (t.x[1] - t.x[0]) * inverse(rise),
                                   (t.x[2] - t.x[1]) * inverse(t.y[2] - t.y[1]),
                                   t.reversed_z[0],
                                   (t.reversed_z[1] - t.reversed_z[0] - rise * z_per_y) *
                                       inverse(flip_by_sign(max(abs(width), kLeastWidth), width)),
                                   z_per_y,
                                   F(t.id)};
    if (outline_count_ == kOutlines) trace_rows();
  }

  INLINE void flush() {
    if (outline_count_) trace_rows();
    while (span_count_) span_count_ = draw_firsts(span_count_);
  }

 private:
  static constexpr int kTriangles = 128, kOutlines = kTriangles / N, kSpans = 256;
  static constexpr int kShort = 16, kRows = kTriangles * (kShort + 1);
  static constexpr uint32_t kLength = 1 << 16, kPadding = 1u << 31;
  static constexpr float kLeastWidth = 5 * kSeam;  // keeps a sliver's depth near its corners'

  struct Outlines {
    F x0, y0, x1, y1, long_slope, low_slope, high_slope, reversed_z, z_per_x, z_per_y, id;
  };

  // Lists the first kShort rows of each triangle, and then the rest of the few that have more. The
  // list is padded so that each of its vectors reads one vector of outlines.
  __attribute__((noinline)) void trace_rows() {
    const U steps = lanes() << 4;
    size_t size = 0;
    for (int at = 0; at < outline_count_ * N; at += N) {
#pragma GCC unroll 16
      for (int i = at; i < at + N; i++) {
        unrolled<kShort / N>(
            [&](int k) { store(lanes_at(rows_, size + k * N), steps + 16 * k * N + firsts_[i]); });
        size += shorter_[i];
      }
      store(lanes_at(rows_, size), splat(kPadding));
      size = (size + N - 1) & -N;
    }
    for (int i = 0; i < tall_count_; i++) {
      const int height = heights_[tall_[i]];
      for (int row = kShort; row < height; row += N, size += N) {
        store(lanes_at(rows_, size),
              select(first_lanes(height - row), steps + (firsts_[tall_[i]] + 16 * row),
                     splat(kPadding)));
      }
      if (size < kRows) continue;
      make_spans(size);
      size = 0;
    }
    make_spans(size);
    outline_count_ = tall_count_ = 0;
  }

  __attribute__((noinline)) void make_spans(int size) {
    const F sample_x = load(canvas_.pattern.xs), sample_y = load(canvas_.pattern.ys);
    const F columns = splat(float(canvas_.width)), depth_offset = depth_offset_;
    int spans = span_count_;
    for (int i = 0; i < size; i += N) {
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
      const F step = of(o.z_per_x);
      const F reversed_z =
          multiply_add(first - one, step, multiply_add(up, of(o.z_per_y), of(o.reversed_z)));
      store(lanes_at(spans_, spans),
            compress(keep, U(truncate(length * kLength + first)) | row << 7));
      store(lanes_at(reversed_zs_, spans), compress(keep, reversed_z * permute(depth_offset, row)));
      store(lanes_at(steps_, spans), compress(keep, step));
      store(lanes_at(ids_, spans), compress(keep, U(of(o.id))));
      spans += count(keep);
      while (spans > kSpans) spans = draw_firsts(spans);
    }
    span_count_ = spans;
  }

  // Returns how many spans go on.
  __attribute__((noinline)) int draw_firsts(int size) {
    Canvas& canvas = canvas_;
    alignas(64) uint32_t places[kSpans + 2 * N], ids[kSpans + 2 * N];
    alignas(64) float reversed_zs[kSpans + 2 * N];
    int kept = 0, hits = 0;
    for (int i = 0; i < size; i += N) {
      const U span = load(spans_ + i), id = load(ids_ + i);
      const F reversed_z = load(reversed_zs_ + i), step = load(steps_ + i);
      const U column = span & 127, sample = span >> 7 & 3, row = span >> 9 & 127;
      const U place = sample_address(column, row) | sample;
      const Mask listed = first_lanes(size - i);
      if (careful_) {
        const F x = to_float(column) + permute(load(canvas.pattern.xs), sample);
        const F y = to_float(row) + permute(load(canvas.pattern.ys), sample);
        const Mask shown = canvas.admit(listed, x, y, reversed_z);
        store(lanes_at(places, hits), compress(shown, place));
        store(lanes_at(reversed_zs, hits), compress(shown, reversed_z));
        store(lanes_at(ids, hits), compress(shown, id));
        hits += count(shown);
      } else {
        store(lanes_at(places, i), place);
        store(lanes_at(reversed_zs, i), reversed_z);
        store(lanes_at(ids, i), id);
        hits = size;
      }
      const Mask more = listed & lt(splat(2 * kLength - 1), span);
      store(lanes_at(spans_, kept), compress(more, span + (1 - kLength)));
      store(lanes_at(reversed_zs_, kept), compress(more, reversed_z + step));
      store(lanes_at(steps_, kept), compress(more, step));
      store(lanes_at(ids_, kept), compress(more, id));
      kept += count(more);
    }
    canvas.put_samples(places, reversed_zs, ids, hits);
    return kept;
  }

  Canvas& canvas_;
  const F depth_offset_;
  const bool careful_;
  int outline_count_ = 0, tall_count_ = 0, span_count_ = 0;
  Outlines outlines_[kOutlines];
  alignas(64) uint32_t spans_[kSpans + 2 * N], ids_[kSpans + 2 * N];
  alignas(64) float reversed_zs_[kSpans + 2 * N], steps_[kSpans + 2 * N];
  alignas(64) uint32_t firsts_[kTriangles], heights_[kTriangles], shorter_[kTriangles];
  alignas(64) uint32_t tall_[kTriangles + N], rows_[kRows + 4 * kTileSide + 2 * kShort];
};

}  // namespace
}  // namespace raster
