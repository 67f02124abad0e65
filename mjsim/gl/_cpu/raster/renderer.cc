#include "renderer.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <system_error>

#include "depth_buffer.h"
#include "text.h"

namespace raster {
namespace {

// Equal tiles that depend on the size alone, so that any number of threads draws the same bytes.
class Tiling {
 public:
  explicit Tiling(const Picture& picture)
      : width_(picture.width),
        height_(picture.height),
        step_x_(step(width_)),
        step_y_(step(height_)),
        columns_((width_ + step_x_ - 1) / step_x_) {}

  int count() const { return columns_ * ((height_ + step_y_ - 1) / step_y_); }
  Tile operator[](int index) const {
    const int x = index % columns_ * step_x_;
    const int y = index / columns_ * step_y_;
    return {x, y, min(step_x_, width_ - x), min(step_y_, height_ - y)};
  }

 private:
  static int step(int size) {
    const int tiles = (size + kTileSide - 1) / kTileSide;
    return (size + 4 * tiles - 1) / (4 * tiles) * 4;
  }

  const int width_, height_, step_x_, step_y_, columns_;
};

// A guess at the time that a tile takes: each mesh that it overlaps costs more than its pixels.
float effort(const Frame& frame, const Tile& tile) {
  float total = 0;
  for (const Item& item : frame.direct.items) {
    Bounds part = item.bounds;
    part.clip({float(tile.x), float(tile.y), float(tile.x + tile.width),
               float(tile.y + tile.height), 0, 0});
    if (item.geometry.shape != Shape::kFace && part.x0 < part.x1 && part.y0 < part.y1)
      total += (part.x1 - part.x0) * (part.y1 - part.y0) * std::log2(1.0f + item.geometry.ids());
  }
  return total;
}

// Not zeroed, so that only the pages that tiles really use become resident.
Workspace& ready(std::unique_ptr<Workspace>& workspace) {
  if (!workspace) workspace.reset(new Workspace);
  return *workspace;
}

}  // namespace

bool Renderer::draw(const Scene& scene, const Picture& picture, ViewCache* cache) {
  const FlushDenormals mode;
  frame_.picture = picture;
  frame_.notes = {};
  frame_.new_sky = nullptr;
  parts_.gather(scene, picture.height);
  composer_.compose(scene, parts_, frame_);
  if (!composer_.camera_usable) cache = nullptr;
  KeptView* kept = cache ? cache->begin(target_, frame_) : nullptr;
  draw_tiles(picture, kept);
  if (cache) cache->finish(kept);
  kept_ = kept;
  frame_.picture = picture;
  if (composer_.camera_usable && picture.rgb) draw_labels(scene, composer_.to_eye, frame_);
  return composer_.camera_usable && !parts_.skipped;
}

// Null if its threads cannot start.
mjsim::Pool* Renderer::pool() {
  // A thread that has slept may wake on the caller's core, and be of no use for a whole frame.
  constexpr int kSpin = 1000;
  try {
    if (!pool_ || !pool_->survives()) pool_.reset(new mjsim::Pool(helpers_.size() + 1, kSpin));
    return pool_.get();
  } catch (const std::system_error&) {
    return nullptr;
  }
}

// With a kept view, the frame's own picture is that one's.
void Renderer::draw_tiles(const Picture& picture, const KeptView* kept) {
  const Tiling tiles(frame_.picture);
  // The slowest first, so that no thread is left with a long one at the end.
  std::vector<std::pair<float, int>> order;
  for (int i = 0; !helpers_.empty() && i < tiles.count(); i++)
    order.emplace_back(-effort(frame_, tiles[i]), i);
  std::sort(order.begin(), order.end());
  std::atomic<int> next = 0;
  std::atomic<bool> failed = false;
  auto work = [&](int thread) noexcept {
    // All the renderers that one thread drives draw in the same memory.
    thread_local std::unique_ptr<Workspace> own;
    std::unique_ptr<Workspace>& workspace = thread ? helpers_[thread - 1] : own;
    const FlushDenormals mode;
    try {
      for (int i; (i = next++) < tiles.count();) {
        const Tile tile = tiles[order.empty() ? i : order[i].second];
        OpenBlocks open = kept ? kept->open_blocks(tile) : OpenBlocks::all(tile);
        if (picture.wanted && !kept) open.colors = picture.wanted->within(tile);
        target_.draw_tile(frame_, tile, open, ready(workspace));
        if (kept) kept->copy_out(tile, picture);
        finish_depth(frame_, picture, tile);
      }
    } catch (const std::bad_alloc&) {
      failed = true;
    }
  };

  if (mjsim::Pool* threads = order.size() > 1 ? pool() : nullptr) {
    // Each call takes tiles until none is left.
    const auto call = [](void* run, int thread, int) {
      (*static_cast<decltype(work)*>(run))(thread);
    };
    threads->run(call, &work, 0, helpers_.size() + 1);
  } else {
    work(0);
  }
  if (failed) throw std::bad_alloc();
}

}  // namespace raster
