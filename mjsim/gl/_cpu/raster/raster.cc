#include "raster.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <exception>
#include <memory>
#include <thread>
#include <vector>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include "compose.h"
#include "text.h"
#include "workspace.h"

namespace raster {
namespace {

struct Target {
  const char* name;
  DrawTile* draw;
};

// Null past the last that this processor runs.
const Target* find_target(int index) {
  static constexpr Target kTargets[] = {
      {"baseline", draw_tile_baseline},
#ifdef __x86_64__
      {"avx2", draw_tile_avx2},
      {"avx512", draw_tile_avx512},
#endif
  };
  int count = 1;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    count = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl")
                ? 3
                : 2;
  }
#endif
  return index >= 0 && index < count ? kTargets + index : nullptr;
}

// Highlights underflow all the time, and denormal numbers are a hundred times slower.
class FlushDenormals {
#ifdef __SSE2__
 public:
  FlushDenormals() { _mm_setcsr(0x9fc0); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  const unsigned saved_ = _mm_getcsr();
#endif
};

// Equal tiles that depend on the size alone, so that any number of threads draws the same bytes.
class Tiling {
 public:
  explicit Tiling(const mjsim_picture& picture)
      : width_(picture.width),
        height_(picture.height),
        step_x_(step(width_)),
        step_y_(step(height_)),
        columns_((width_ + step_x_ - 1) / step_x_) {}

  int count() const { return columns_ * ((height_ + step_y_ - 1) / step_y_); }
  Tile operator[](int index) const {
    const int x = index % columns_ * step_x_, y = index / columns_ * step_y_;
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

class Renderer {
 public:
  Renderer(const Target& target, int threads) : target_(target), helpers_(threads - 1) {}

  void draw(const mjModel* m, const mjvScene* scene, bool same_state,
            const mjsim_picture& picture) {
    [[maybe_unused]] const FlushDenormals mode;
    frame_.picture = picture;
    parts.gather(m, scene, same_state);
    composer_.compose(m, scene, parts, frame_);
    draw_tiles();
    if (composer_.camera_usable) draw_labels(*scene, composer_.to_eye, frame_);
  }

  bool lost_something() const { return parts.skipped || !composer_.camera_usable; }

  Parts parts;
  char error[1024];

 private:
  // Threads last one frame, which leaves nothing behind for a fork or an exit to trip on.
  void draw_tiles() {
    const Tiling tiles(frame_.picture);
    std::atomic<int> next = 0;
    std::atomic<bool> failed = false;
    const auto work = [&](std::unique_ptr<Workspace>& workspace) noexcept {
      [[maybe_unused]] const FlushDenormals mode;
      try {
        for (int i; (i = next++) < tiles.count();) target_.draw(frame_, tiles[i], ready(workspace));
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

  const Target& target_;
  std::vector<std::unique_ptr<Workspace>> helpers_;
  Composer composer_;
  Frame frame_;
};

}  // namespace
}  // namespace raster

using raster::Renderer;

const char* mjsim_raster_target(int index) {
  const auto* target = raster::find_target(index);
  return target ? target->name : nullptr;
}

void* mjsim_raster_new(int target, int threads) {
  try {
    return new Renderer(*raster::find_target(target), threads);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void mjsim_raster_delete(void* renderer) { delete static_cast<Renderer*>(renderer); }

void mjsim_raster_forget(void* renderer, int objtype, int index) {
  static_cast<Renderer*>(renderer)->parts.assets.forget(objtype, index);
}

const char* mjsim_raster_draw(void* handle, const mjModel* model, const mjvScene* scene,
                              int same_state, const mjsim_picture* picture) {
  Renderer& renderer = *static_cast<Renderer*>(handle);
  try {
    renderer.draw(model, scene, same_state, *picture);
  } catch (const std::bad_alloc&) {
    return "The renderer ran out of memory. Use smaller textures or meshes, or fewer threads.";
  } catch (const std::exception& error) {
    std::snprintf(renderer.error, sizeof renderer.error, "%s", error.what());
    return renderer.error;
  }
  const mjvGLCamera& camera = scene->camera[0];
  if (camera.projection == mjPROJ_FISHEYE ||
      std::any_of(camera.distortion, camera.distortion + mjNDISTCOEF, [](float k) { return k != 0; })) {
    mju_warning("Fisheye projection and lens distortion are not drawn: as in mujoco.Renderer, the picture is a pinhole camera's. Distort it afterwards.");
  }
  if (renderer.lost_something()) {
    mju_warning(
        "The camera or a geom has a NaN or huge pose or size, so the picture is incomplete. Check "
        "the state, or call reset().");
  }
  return nullptr;
}

void mjsim_raster_overlay(const mjsim_picture* picture, int gridpos, const char* left,
                          const char* right) {
  raster::draw_overlay(*picture, gridpos, left, right);
}
