// The CPU renderer: draws a Scene as MuJoCo's classic renderer would.
#ifndef MJSIM_RASTER_RENDERER_H_
#define MJSIM_RASTER_RENDERER_H_

#include <memory>
#include <vector>

#include "compose.h"
#include "mjsim/_core/pool.h"
#include "parts.h"
#include "scene.h"
#include "simd/targets.h"
#include "view_cache.h"
#include "workspace.h"

namespace raster {

// Serves one thread at a time, and scenes whose assets have the same ids.
class Renderer {
 public:
  Renderer(const Target& target, int threads) : target_(target), helpers_(threads - 1) {}

  // Returns false if it left something out for a pose or size that is NaN or huge.
  // Throws std::runtime_error and std::bad_alloc.
  // The cache, if given, spares work and never changes a byte.
  bool draw(const Scene& scene, const Picture& picture, ViewCache* cache = nullptr);

  // The cache's view that the last picture was drawn in, or null. It lasts until the cache's next
  // use.
  KeptView* kept_view() const { return kept_; }

  // Has the next picture read this asset again.
  void forget(AssetKind kind, int id) { parts_.assets.forget(kind, id); }

 private:
  void draw_tiles(const Picture& picture, const KeptView* kept);
  mjsim::Pool* pool();

  const Target& target_;
  std::vector<std::unique_ptr<Workspace>> helpers_;
  std::unique_ptr<mjsim::Pool, void (*)(mjsim::Pool*)> pool_{nullptr, mjsim::Pool::destroy};
  Parts parts_;
  Composer composer_;
  Frame frame_;
  KeptView* kept_ = nullptr;
};

}  // namespace raster

#endif  // MJSIM_RASTER_RENDERER_H_
