// Draws thin and tiny triangles, which most of a robot's are, with work that follows their lines of
// samples and not their boxes. Each of a pixel's four samples counts as a line of its own. Lines
// are rows, or columns for an upright triangle, whose x and y are exchanged while it is scanned.
//
// Most triangles end within a pixel, so the first four lines are scanned a triangle to a lane, and
// the rest a line to a lane. Few lines hold a sample. Those that do are listed as spans, and only
// their samples get a depth.
//
//     bit    31    25     24      23    22 21    14 13    7 6     0
//     span  | plane  | upright | sample  | length | line  | start |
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

  INLINE void add(const Projected& t, Mask present, Mask upright) {
    F x[3], y[3];
    unrolled<3>([&](int k) {
      x[k] = select(upright, t.y[k], t.x[k]);
      y[k] = select(upright, t.x[k], t.y[k]);
    });
    keep_planes(x, y, t, upright);
    const auto sort = [&](int a, int b) {
      const Mask falls = lt(y[b], y[a]);
      const F first_x = x[a], first_y = y[a];
      x[a] = select(falls, x[b], first_x);
      x[b] = select(falls, first_x, x[b]);
      y[a] = min(y[b], first_y);
      y[b] = max(y[b], first_y);
    };
    sort(0, 1);
    sort(1, 2);
    sort(0, 1);

    const F width = splat(float(canvas_.width)), height = splat(float(canvas_.height));
    const F origin = floor(x[0]), x0 = x[0] - origin, x1 = x[1] - origin;
    const F long_slope = (x[2] - x[0]) * inverse(y[2] - y[0]);
    const F low_slope = (x[1] - x[0]) * inverse(y[1] - y[0]);
    const F high_slope = (x[2] - x[1]) * inverse(y[2] - y[1]);

    // As in OpenGL, a sample on an edge belongs to the triangle on its right, or else above it.
    // That takes a nudge that is more than rounding, and less than the snapped corners let a sample
    // miss an edge by. A triangle that is too large to have one is widened instead.
    const F size = max(x[0], x[1], x[2]) - min(x[0], x[1], x[2]) + 1;
    const Mask exact = lt(size * (y[2] - y[0]), canvas_.pattern.zoom == 1 ? kLargestExact : 0);
    const F nudge = size * kNudge;
    const F seam = flip_by_sign(splat(kSeam), x1 - x0 - (y[1] - y[0]) * long_slope);
    const auto shift = [&](F slope, F outwards) {
      return select(exact, select(upright & lt(0, slope), nudge, -nudge), outwards);
    };
    const U plane = (lanes() & 3) * (N / 4) + lanes() / 4 + size_;
    const Outlines& o = outlines_[size_ / N] = {
        y[0],
        y[1],
        x0 + shift(long_slope, -seam),
        x0 + shift(low_slope, seam),
        x1 + shift(high_slope, seam),
        long_slope,
        low_slope,
        high_slope,
        -origin,
        select(upright, height, width) - origin,
        max(y[0], 0),
        select(present, min(y[2], select(upright, width, height)), F{}),
        F((plane << 25 | select(upright, splat(kUpright), U{})) + U(truncate(origin)))};
    int spans = span_count_;
    unrolled<4>([&](int sample) {
      const F across = splat(canvas_.pattern.x[sample]), up = splat(canvas_.pattern.y[sample]);
      spans = scan(
          o, [](F v) { return v; }, select(upright, up, across), select(upright, across, up), F{},
          splat(uint32_t(sample) << 22), spans);
    });
    span_count_ = spans;

    const F strips = ceil((o.top - o.bottom - 1) * (1.0f / kStrip));
    const Mask tall = present & lt(0, strips);
    const U triangle = (lanes() + size_) | select(upright, splat(128u), U{});
    store(lanes_at(tall_, tall_count_), compress(tall, U(truncate(strips)) << 8 | triangle));
    tall_count_ += count(tall);
    if ((size_ += N) == kTriangles) flush();
  }

  INLINE void flush() {
    if (tall_count_) scan_tall();
    if (span_count_) draw_spans(span_count_);
    size_ = tall_count_ = span_count_ = 0;
  }

 private:
  static constexpr int kTriangles = 128, kSpans = 4 * kTriangles, kStrips = 256, kSamples = 256;
  static constexpr int kStrip = N / 4;  // the pixels whose lines fill a vector
  static constexpr float kNudge = 5e-7f, kLargestExact = 12;  // for each pixel; in square pixels
  static constexpr uint32_t kUpright = 1 << 24;
  static constexpr float kLeastWidth = 5 * kSeam;  // keeps a sliver's depth near its corners'

  // The long edge runs from corner 0 to corner 2, and the two short ones meet at corner 1. Each has
  // an x at its lower end, measured from a column that the tag adds to a span's start.
  struct Outlines {
    F y0, y1, long_x, low_x, high_x, long_slope, low_slope, high_slope;
    F left, right, bottom, top;  // keep spans within the tile
    F tag;
  };

  // A plane is the reversed depth's two slopes, its value at the origin, and its greatest value.
  INLINE void keep_planes(const F (&x)[3], const F (&y)[3], const Projected& t, Mask upright) {
    const Vec a = {x[1] - x[0], y[1] - y[0], t.reversed_z[1] - t.reversed_z[0]};
    const Vec b = {x[2] - x[0], y[2] - y[0], t.reversed_z[2] - t.reversed_z[0]};
    const F area = a.x * b.y - a.y * b.x, least = (abs(a.x) + abs(b.x)) * kLeastWidth;
    const F across = (a.x * b.z - b.x * a.z) * inverse(flip_by_sign(max(abs(area), least), area));
    // This fits both edges, even if the other slope has been limited.
    const F along =
        (a.x * (a.z - across * a.y) + b.x * (b.z - across * b.y)) * inverse(a.x * a.x + b.x * b.x);
    const F fields[4] = {select(upright, across, along), select(upright, along, across),
                         t.reversed_z[0] - along * x[0] - across * y[0],
                         max(t.reversed_z[0], t.reversed_z[1], t.reversed_z[2])};
    const float* rows[N];
#pragma GCC unroll 16
    for (int lane = 0; lane < N; lane++)
      rows[lane] = reinterpret_cast<const float*>(&fields[lane % 4]) + lane / 4 * 4;
    gather_fours(rows, 0, planes_ + size_ / N * 4);
    store(lanes_at(ids_, size_), U(permute(F(t.id), lanes() / (N / 4) + lanes() % (N / 4) * 4)));
  }

  // Lists the spans on the lines that are `skipped` pixels past each sample's first, and returns
  // their new number. `get` turns a member of `o` into the lanes to use.
  template <class Get>
  INLINE int scan(const Outlines& o, Get get, F sample_x, F sample_y, F skipped, U sample,
                  int spans) {
    const F line = ceil(get(o.bottom) - sample_y) + skipped, y = line + sample_y;
    const F up = y - get(o.y0), past = y - get(o.y1);
    const F one = multiply_add(up, get(o.long_slope), get(o.long_x));
    const F other = select_by_sign(past, multiply_add(up, get(o.low_slope), get(o.low_x)),
                                   multiply_add(past, get(o.high_slope), get(o.high_x)));
    const F start = max(ceil(min(one, other) - sample_x), get(o.left));
    const F length = min(get(o.right), ceil(max(one, other) - sample_x)) - start;
    const Mask keep = lt(y, get(o.top)) & lt(0, length);
    const U span = U(truncate((length * 128 + line) * 128 + start)) + sample + U(get(o.tag));
    store(lanes_at(spans_, spans), compress(keep, span));
    return spans + count(keep);
  }

  // Lists strips as their number << 8 | upright << 7 | triangle, so that scanning them is one loop.
  __attribute__((noinline)) void scan_tall() {
    uint32_t strips[kStrips + kTileSide + N];
    const float* const offsets[2] = {canvas_.pattern.xs, canvas_.pattern.ys};
    const F firsts = to_float(lanes() / 4 + 1);
    int spans = span_count_;
    for (int next = 0; next < tall_count_;) {
      int size = 0;
      for (; next < tall_count_ && size <= kStrips; next++) {
        const int count = tall_[next] >> 8;
        int k = 0;
        do {
          store(lanes_at(strips, size + k), (lanes() + k) << 8 | (tall_[next] & 255));
        } while ((k += N) < count);
        size += count;
      }
      for (int i = 0; i < size; i++) {
        if (spans > kSpans) {
          draw_spans(spans);
          spans = 0;
        }
        const uint32_t triangle = strips[i] & 127, lane = triangle % N;
        const Outlines& o = outlines_[triangle / N];
        const bool upright = strips[i] & 128;
        spans = scan(
            o, [lane](const F& v) { return splat(v[lane]); }, load(offsets[upright]),
            load(offsets[!upright]), to_float(splat(strips[i]) >> 8) * float(kStrip) + firsts,
            (lanes() & 3) << 22, spans);
      }
    }
    span_count_ = spans;
  }

  __attribute__((noinline)) void draw_spans(int spans) {
    constexpr int kRoom = kSamples + kTileSide + N;
    alignas(64) uint32_t samples[kRoom], places[kRoom], planes[kRoom];
    alignas(64) float reversed_zs[kRoom];
    Canvas& canvas = canvas_;
    for (int next = 0; next < spans;) {
      int size = 0, kept = 0;
      for (; next < spans && size <= kSamples; next++) {
        const int length = spans_[next] >> 14 & 255;
        int k = 0;
        do {
          store(lanes_at(samples, size + k), lanes() + k + spans_[next]);
        } while ((k += N) < length);
        size += length;
      }
      store(lanes_at(samples, size), splat(samples[0]));
      for (int i = 0; i < size; i += N) {
        const U entry = load(samples + i), sample = entry >> 22 & 3, plane = entry >> 25;
        const float* rows[N];
        F fields[4];
#pragma GCC unroll 16
        for (int lane = 0; lane < N; lane++)
          rows[lane] = reinterpret_cast<const float*>(planes_) + 4 * (samples[i + lane] >> 25);
        gather_fours(rows, 0, fields);
        const F upright = F(entry << 7), start = F(entry & 127), line = F(entry >> 7 & 127);
        const U column = U(select_by_sign(upright, line, start));
        const U row = U(select_by_sign(upright, start, line));
        const F x = to_float(column) + permute(load(canvas.pattern.xs), sample);
        const F y = to_float(row) + permute(load(canvas.pattern.ys), sample);
        const F reversed_z =
            min(multiply_add(x, fields[0], multiply_add(y, fields[1], fields[2])), fields[3]) *
            permute(depth_offset_, sample);
        const U place = sample_address(column, row) | sample;
        if (careful_) {
          const Mask shown = canvas.admit(first_lanes(size - i), x, y, reversed_z);
          store(lanes_at(places, kept), compress(shown, place));
          store(lanes_at(reversed_zs, kept), compress(shown, reversed_z));
          store(lanes_at(planes, kept), compress(shown, plane));
          kept += count(shown);
        } else {
          store(lanes_at(places, i), place);
          store(lanes_at(reversed_zs, i), reversed_z);
          store(lanes_at(planes, i), plane);
          kept = size;
        }
      }
      canvas.put_samples(places, reversed_zs, planes, ids_, kept);
    }
  }

  Canvas& canvas_;
  const F depth_offset_;
  const bool careful_;
  int size_ = 0, tall_count_ = 0, span_count_ = 0;
  Outlines outlines_[kTriangles / N];
  F planes_[4 * kTriangles / N];  // four floats for each, in the order that transposing leaves
  alignas(64) uint32_t ids_[kTriangles], tall_[kTriangles + N], spans_[kSpans + 2 * N];
};

}  // namespace
}  // namespace raster
