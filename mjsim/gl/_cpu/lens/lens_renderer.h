// Draws a scene through a lens: the renderer draws each face as a pinhole, and a warp joins them.
#ifndef MJSIM_CPU_LENS_LENS_RENDERER_H_
#define MJSIM_CPU_LENS_LENS_RENDERER_H_

#include <string_view>

#include "../raster/renderer.h"
#include "warp.h"

namespace mjsim {

// Serves one thread at a time, and any renderers and scenes.
class LensRenderer {
 public:
  struct Tools {
    raster::Renderer& renderer;
    WarpCache& warps;
    FilterRow filter;
  };

  // Returns and throws as Renderer::draw. The scene's camera frames distorted coordinates, and the
  // scene is left changed.
  bool draw(const Tools& tools, raster::Scene& scene, bool fisheye, const float* distortion,
            const raster::Picture& picture);

  // One for each face, so that a fisheye's many views do not push each other out.
  const std::vector<raster::ViewCache>& views() const { return views_; }

 private:
  struct Label {
    raster::Vec3 position;
    std::string_view text;
  };

  bool draw_faces(const Tools& tools, raster::Scene& scene, const Warp& warp,
                  const raster::Picture& picture);
  bool draw_colors(const Tools& tools, const raster::Scene& scene, const Warp& warp,
                   const Face& face, raster::ViewCache& cache, const raster::Picture& picture);
  bool draw_geometry(const Tools& tools, const raster::Scene& scene, const Face& face,
                     raster::ViewCache& cache, const raster::Picture& picture);
  void add_background(const Tools& tools, const raster::Scene& scene, const Face& face,
                      const raster::Picture& picture);
  void draw_labels(const raster::Scene& scene, const Warp& warp,
                   const raster::Picture& picture) const;

  std::vector<raster::ViewCache> views_;
  std::vector<Label> labels_;
  raster::Buffer<unsigned char> rgb_, backdrop_, row_;
  raster::Buffer<float> depth_, normals_;
  raster::Buffer<int> segmentation_;
};

}  // namespace mjsim

#endif  // MJSIM_CPU_LENS_LENS_RENDERER_H_
