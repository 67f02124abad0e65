#include "warp.h"

#include <cstring>
#include <string_view>

namespace mjsim {
namespace {

// Faces that are sampled are so much finer that the nearest of their pixels is within half a pixel.
constexpr double kSampledFineness = 1.5;
// A fisheye's faces lie askew to its pixels, which would cost sharpness along the diagonals.
constexpr double kFisheyeFineness = 1.15;

// Bounds on a face, which only absurd lenses reach. It is then drawn more coarsely.
constexpr double kMostOversampling = 16, kLongestFace = 8000;
constexpr double kLeastDepth = 0.05;  // of a unit ray

// A pixel of the lens's image, as a face sees it.
struct Traced {
  ImagePoint at;  // at a depth of 1
  float coverage, to_depth, to_distance;
  bool seen() const { return to_distance > 0; }
};

std::vector<Traced> trace(const Lens& lens, const Optics& optics, const Region& region) {
  const PixelRect& rect = region.rect;
  const double per_pixel = 1 / std::min(optics.step.x, optics.step.y);
  std::vector<Traced> pixels(size_t(rect.width) * rect.height);
  Traced* out = pixels.data();
  for (int y = rect.y; y < rect.y + rect.height; y++) {
    for (int x = rect.x; x < rect.x + rect.width; x++, out++) {
      Direction ray;
      const double margin = lens.ray(optics.point(x, y), ray);
      if (!(margin > 0)) continue;
      const Direction local = region.axes.local(ray);
      const double per = 1 / std::max(local.z, kLeastDepth);
      *out = {{local.x * per, local.y * per},
              float(std::min(margin * per_pixel, 1.0)),
              float(axial_part(ray) * per),
              float(per)};
    }
  }
  return pixels;
}

// One axis of a face, in pixels from the centre of the first.
struct Scale {
  double origin, step;
  int size;

  // `anchor` falls on the centre of a pixel, so that a faint lens gives the pinhole's own colours.
  Scale(double low, double high, double anchor, double step) : step(step) {
    origin = anchor - (std::ceil((anchor - low) / step - 0.01) + 1) * step;
    size = (int(at(high) + 0.02) + 3 + 3) / 4 * 4;  // the filter's reach, and whole blocks
  }
  double at(double coordinate) const { return std::max((coordinate - origin) / step, 1.0); }
  double edge(int pixels) const { return origin + (pixels - 0.5) * step; }
};

// Notes the blocks that one pixel of the rectangle reads. The renderer counts rows from the bottom.
void note_reads(Face& face, int column, int row, const Taps& taps) {
  const int first = taps.offset / 3, x = first % face.width,
            y = face.height - 1 - first / face.width;
  const int16_t left = x / 4, right = (x + 3) / 4, bottom = (y - 3) / 4, top = y / 4;
  for (const int block_row : {bottom, top}) {
    for (const int block : {left, right}) face.wanted.add(block, block_row);
  }
  BlockRange& cell =
      face.cells[row / Face::kCellHeight * face.cells_across() + column / Face::kCellWidth];
  cell = {std::min(cell.left, left), std::min(cell.bottom, bottom), std::max(cell.right, right),
          std::max(cell.top, top)};
}

void add_taps(const std::vector<Traced>& pixels, const Scale& across, const Scale& down,
              Face& face) {
  const int columns = face.rect.width, rows = face.rect.height;
  face.taps.resize(pixels.size());
  face.wanted.reset(face.width / 4, face.height / 4);
  face.cells.resize(face.cells_across() * ((rows + Face::kCellHeight - 1) / Face::kCellHeight));
  for (int row = 0, i = 0; row < rows; row++) {
    for (int column = 0; column < columns; column++, i++) {
      const Traced& pixel = pixels[i];
      if (!pixel.seen()) continue;
      const auto change = [&](int stride, bool has_next, bool has_last) {
        const Traced& other = has_next && pixels[i + stride].seen()   ? pixels[i + stride]
                              : has_last && pixels[i - stride].seen() ? pixels[i - stride]
                                                                      : pixel;
        return ImagePoint{other.at.x - pixel.at.x, other.at.y - pixel.at.y};
      };
      const ImagePoint a = change(1, column + 1 < columns, column > 0);
      const ImagePoint b = change(columns, row + 1 < rows, row > 0);
      face.taps[i] =
          taps_at(across.at(pixel.at.x), down.at(pixel.at.y),
                  std::sqrt(a.x * a.x + b.x * b.x) / across.step,
                  std::sqrt(a.y * a.y + b.y * b.y) / down.step, pixel.coverage, face.width);
      note_reads(face, column, row, face.taps[i]);
    }
  }
}

void add_samples(const std::vector<Traced>& pixels, const Scale& across, const Scale& down,
                 Face& face) {
  Samples unseen = {};
  std::fill_n(unseen.nearest, 4, face.width + 1);
  face.samples.assign(size_t(face.samples_across()) * face.rect.height, unseen);
  const Traced* pixel = pixels.data();
  for (int row = 0; row < face.rect.height; row++) {
    for (int column = 0; column < face.rect.width; column++, pixel++) {
      if (!pixel->seen()) continue;
      const double x = across.at(pixel->at.x), y = down.at(pixel->at.y);
      const int whole_x = x + 0.5, whole_y = y + 0.5, lane = column % 4;
      Samples& out = face.samples[size_t(row) * face.samples_across() + column / 4];
      out.nearest[lane] = whole_y * face.width + whole_x;
      out.x[lane] = (x - whole_x) * Samples::kUnit;
      out.y[lane] = (y - whole_y) * Samples::kUnit;
      out.to_depth[lane] = pixel->to_depth;
      out.to_distance[lane] = pixel->to_distance;
    }
  }
}

// Returns false if the region is beyond the horizon.
bool make_face(const Warp& warp, const Region& region, Face& face) {
  const std::vector<Traced> pixels = trace(warp.lens, warp.optics, region);
  const int columns = region.rect.width, rows = region.rect.height;
  ImagePoint low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
  for (const Traced& pixel : pixels) {
    if (!pixel.seen()) continue;
    low = {std::min(low.x, pixel.at.x), std::min(low.y, pixel.at.y)};
    high = {std::max(high.x, pixel.at.x), std::max(high.y, pixel.at.y)};
  }
  if (low.x > high.x) return false;

  const double wide = (high.x - low.x) / region.step.x, tall = (high.y - low.y) / region.step.y;
  const double coarsen =
      std::max({1.0, std::sqrt(wide * tall / (kMostOversampling * pixels.size())),
                std::max(wide, tall) / kLongestFace});
  const Traced& middle = pixels[size_t(rows / 2) * columns + columns / 2];
  const ImagePoint anchor = middle.seen() ? middle.at : low;
  const Scale across(low.x, high.x, anchor.x, region.step.x * coarsen);
  const Scale down(low.y, high.y, anchor.y, region.step.y * coarsen);
  face.rect = region.rect;
  face.axes = region.axes;
  face.low = {across.edge(0), down.edge(0)};
  face.high = {across.edge(across.size), down.edge(down.size)};
  face.width = across.size;
  face.height = down.size;
  (warp.sampled ? add_samples : add_taps)(pixels, across, down, face);
  return true;
}

}  // namespace

Warp::Warp(const Optics& optics, bool sampled)
    : optics(optics), sampled(sampled), lens(optics.fisheye, optics.distortion) {
  size_t covered = 0;
  const double fineness = sampled ? kSampledFineness : lens.is_fisheye() ? kFisheyeFineness : 1;
  for (const Region& region : lay_out(lens, optics, fineness)) {
    Face face;
    if (!make_face(*this, region, face)) continue;
    covered += size_t(face.rect.width) * face.rect.height;
    bytes += face.taps.size() * sizeof(Taps) + face.samples.size() * sizeof(Samples);
    faces.push_back(std::move(face));
  }
  has_gaps = covered < size_t(optics.width) * optics.height;
}

std::shared_ptr<const Warp> WarpCache::get(const Optics& optics, bool sampled) {
  const uint64_t key =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(&optics), sizeof optics}) +
      sampled;
  const auto find = [&]() -> std::shared_ptr<const Warp> {
    for (Entry& entry : entries_) {
      if (entry.key != key || entry.warp->sampled != sampled ||
          std::memcmp(&entry.warp->optics, &optics, sizeof optics))
        continue;
      entry.last_use = ++uses_;
      return entry.warp;
    }
    return nullptr;
  };
  std::unique_lock lock(mutex_);
  if (auto found = find()) return found;
  lock.unlock();
  auto warp = std::make_shared<const Warp>(optics, sampled);
  lock.lock();
  if (auto found = find()) return found;
  while (!entries_.empty() &&
         (bytes_ + warp->bytes > kMostBytes || entries_.size() >= kMostWarps)) {
    const auto oldest = std::min_element(entries_.begin(), entries_.end(),
                                         [](auto& a, auto& b) { return a.last_use < b.last_use; });
    bytes_ -= oldest->warp->bytes;
    entries_.erase(oldest);
  }
  entries_.push_back({key, ++uses_, warp});
  bytes_ += warp->bytes;
  return warp;
}

}  // namespace mjsim
