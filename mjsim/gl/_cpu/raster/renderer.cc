#include "renderer.h"

#include <atomic>
#include <exception>
#include <thread>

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

// Not zeroed, so that only the pages that tiles really use become resident.
Workspace& ready(std::unique_ptr<Workspace>& workspace) {
  if (!workspace) workspace.reset(new Workspace);
  return *workspace;
}

}  // namespace

bool Renderer::draw(const Scene& scene, const Picture& picture) {
  const FlushDenormals mode;
  frame_.picture = picture;
  parts_.gather(scene, picture.height);
  composer_.compose(scene, parts_, frame_);
  draw_tiles();
  if (composer_.camera_usable && picture.rgb) draw_labels(scene, composer_.to_eye, frame_);
  return composer_.camera_usable && !parts_.skipped;
}

// Threads last one frame, which leaves nothing behind for a fork or an exit to trip on.
void Renderer::draw_tiles() {
  const Tiling tiles(frame_.picture);
  std::atomic<int> next = 0;
  std::atomic<bool> failed = false;
  const auto work = [&](std::unique_ptr<Workspace>& workspace) noexcept {
    const FlushDenormals mode;
    try {
      for (int i; (i = next++) < tiles.count();)
        target_.draw_tile(frame_, tiles[i], ready(workspace));
    } catch (const std::bad_alloc&) {
      failed = true;
    }
  };

  std::vector<std::thread> threads;
  try {
    for (int i = 0; i < min(int(helpers_.size()), tiles.count() - 1); i++)
      threads.emplace_back(work, std::ref(helpers_[i]));
  } catch (const std::exception&) {
    // The threads that did start share all the tiles.
  }
  // All the renderers that one thread drives draw in the same memory.
  thread_local std::unique_ptr<Workspace> own;
  work(own);
  for (std::thread& thread : threads) thread.join();
  if (failed) throw std::bad_alloc();
}

}  // namespace raster
