#include "layout.h"

namespace mjsim {
namespace {

constexpr double kPassCost = 1200;  // of one more pinhole, in pixels
constexpr int kLongestSide = 1024;  // of a region, which bounds the memory for its pinhole
constexpr int kGridsTried = 8;
constexpr int kProbesAcross = 5;
constexpr double kLeastCosine = 0.35;  // between a turned pinhole's axis and its rays
// Opposite the axis, a fisheye spreads one point over a ring of pixels.
constexpr double kMostMagnification = 3;

// A ray, and those a small part of a pixel to its right and below it.
struct Probe {
  Direction ray, right, below;
  bool seen;
};
constexpr double kNudge = 1e-3;  // in pixels

struct Layout {
  std::vector<Region> regions;
  double cost = 0;
};

// The smallest rotation that turns the axis toward (x, y), by an angle of that length.
Axes turned(ImagePoint turn) {
  const double angle = std::sqrt(turn.x * turn.x + turn.y * turn.y);
  const double x = angle > 0 ? turn.x / angle : 0, y = angle > 0 ? turn.y / angle : 0;
  const double s = std::sin(angle), c = std::cos(angle), v = 1 - c;
  return {
      {1 - v * x * x, -v * x * y, -s * x}, {-v * x * y, 1 - v * y * y, -s * y}, {s * x, s * y, c}};
}

class Planner {
 public:
  Planner(const Lens& lens, const Optics& optics, double fineness)
      : lens_(lens), optics_(optics), fineness_(fineness) {}

  // Stops early at a cost of `budget`.
  void add_grid(const PixelRect& rect, int columns, int rows, double budget, Layout& out) const {
    columns = std::min(columns, rect.width);
    rows = std::min(rows, rect.height);
    for (int i = 0; i < columns * rows && out.cost < budget; i++) {
      const int column = i % columns, row = i / columns;
      const int x = column * rect.width / columns, y = row * rect.height / rows;
      add({rect.x + x, rect.y + y, (column + 1) * rect.width / columns - x,
           (row + 1) * rect.height / rows - y},
          budget, out);
    }
  }

 private:
  using Probes = Probe[kProbesAcross * kProbesAcross];

  void add(const PixelRect& rect, double budget, Layout& out) const {
    Probes probes;
    bool seen = false;
    for (int i = 0; i < kProbesAcross * kProbesAcross; i++) {
      const double x = rect.x + (rect.width - 1.0) * (i % kProbesAcross) / (kProbesAcross - 1);
      const double y = rect.y + (rect.height - 1.0) * (i / kProbesAcross) / (kProbesAcross - 1);
      Probe& probe = probes[i];
      probe.seen = lens_.ray(optics_.point(x, y), probe.ray) > 0 &&
                   lens_.ray(optics_.point(x + kNudge, y), probe.right) > 0 &&
                   lens_.ray(optics_.point(x, y + kNudge), probe.below) > 0;
      seen |= probe.seen;
    }
    Region region = {rect, turned({0, 0}), {}};
    const double pixels = lens_.is_fisheye() ? aim(probes, region) : fit(probes, region);
    if (pixels == INFINITY && rect.width * rect.height > 1)
      return add_grid(rect, 2, 2, budget, out);
    out.regions.push_back(region);
    if (seen) out.cost += kPassCost + pixels;
  }

  // Sets the region's step for its axes. Returns its pinhole's cost, or infinity if it is too
  // wide.
  double fit(const Probes& probes, Region& region) const {
    const auto flat = [](const Direction& v) { return ImagePoint{v.x / v.z, v.y / v.z}; };
    ImagePoint low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY}, least = low;
    double area = 0;  // the sum of what one pixel covers
    for (const Probe& probe : probes) {
      const Direction ray = region.axes.local(probe.ray);
      if (lens_.is_fisheye() && ray.z < kLeastCosine) return INFINITY;
      const ImagePoint p = flat(ray);
      low = {std::min(low.x, p.x), std::min(low.y, p.y)};
      high = {std::max(high.x, p.x), std::max(high.y, p.y)};
      if (!probe.seen) continue;
      const ImagePoint a = flat(region.axes.local(probe.right));
      const ImagePoint b = flat(region.axes.local(probe.below));
      area += std::abs((a.x - p.x) * (b.y - p.y) - (a.y - p.y) * (b.x - p.x));
      least = {std::min(least.x, (a.x - p.x) * (a.x - p.x) + (b.x - p.x) * (b.x - p.x)),
               std::min(least.y, (a.y - p.y) * (a.y - p.y) + (b.y - p.y) * (b.y - p.y))};
    }
    const auto step = [](double square, double at_axis) {
      if (square == INFINITY) return at_axis;
      return std::max(std::sqrt(square) / kNudge, at_axis / kMostMagnification);
    };
    region.step = {step(least.x, optics_.step.x) / fineness_,
                   step(least.y, optics_.step.y) / fineness_};
    const double width = (high.x - low.x) / region.step.x,
                 height = (high.y - low.y) / region.step.y;
    const double covered = area / (kNudge * kNudge * std::size(probes)) * region.rect.width *
                           region.rect.height / (region.step.x * region.step.y);
    // The filter reads a border of whole blocks, and blocks that it does not read cost a little.
    constexpr double kBorder = 6, kUnread = 0.15;
    return (1 - kUnread) * std::min(covered, width * height) + kUnread * width * height +
           kBorder * (width + height);
  }

  // As `fit`, with the axes that need the fewest pixels.
  double aim(const Probes& probes, Region& best) const {
    Direction sum = {};
    for (const Probe& p : probes) sum = {sum.x + p.ray.x, sum.y + p.ray.y, sum.z + p.ray.z};
    const double side = std::sqrt(sum.x * sum.x + sum.y * sum.y), angle = std::atan2(side, sum.z);
    ImagePoint turn = {angle, 0};
    if (side > 0) turn = {sum.x / side * angle, sum.y / side * angle};
    best.axes = turned(turn);
    double least = fit(probes, best);
    for (const double stride : {0.16, 0.08, 0.04}) {
      for (const ImagePoint way : {ImagePoint{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
        const ImagePoint next = {turn.x + stride * way.x, turn.y + stride * way.y};
        Region region = {best.rect, turned(next), {}};
        const double pixels = fit(probes, region);
        if (!(pixels < least)) continue;
        least = pixels;
        best = region;
        turn = next;
      }
    }
    return least;
  }

  const Lens& lens_;
  const Optics& optics_;
  const double fineness_;
};

// Around the pixels within the horizon. It may be empty.
PixelRect image_circle(const Lens& lens, const Optics& optics) {
  const auto edge = [](double coordinate, double first, double step, int size) {
    return int(std::clamp(std::ceil((coordinate - first) / step), 0.0, double(size)));
  };
  const auto column = [&](double x) {
    return edge(x, optics.first.x, optics.step.x, optics.width);
  };
  const auto row = [&](double y) { return edge(y, optics.first.y, optics.step.y, optics.height); };
  const double reach = lens.reach();
  const int x = column(-reach), y = row(-reach);
  return {x, y, column(reach) - x, row(reach) - y};
}

}  // namespace

std::vector<Region> lay_out(const Lens& lens, const Optics& optics, double fineness) {
  const PixelRect all = image_circle(lens, optics);
  const double width = all.width * optics.step.x, height = all.height * optics.step.y;
  if (!(width > 0 && height > 0)) return {};
  const auto parts = [&](int along_longer, double extent, int pixels) {
    const int even = std::lround(along_longer * extent / std::max(width, height));
    return std::max(even, (pixels + kLongestSide - 1) / kLongestSide);
  };
  const Planner planner(lens, optics, fineness);
  const int fewest = (std::max(all.width, all.height) + kLongestSide - 1) / kLongestSide;
  Layout best = {{}, INFINITY};
  for (int count = fewest; count < fewest + kGridsTried; count++) {
    Layout layout;
    planner.add_grid(all, parts(count, width, all.width), parts(count, height, all.height),
                     best.cost, layout);
    if (layout.cost < best.cost) best = std::move(layout);
  }
  return best.regions;
}

}  // namespace mjsim
