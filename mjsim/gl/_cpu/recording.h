// A scene as it stood at one moment, from which each plane of OpenGL's framebuffer can be drawn.
#ifndef MJSIM_CPU_RECORDING_H_
#define MJSIM_CPU_RECORDING_H_

#include <cstddef>
#include <vector>

#include "adapter.h"
#include "raster/renderer.h"
#include "scene_reader.h"

namespace mjsim {

class Recording {
 public:
  // Needs nothing of the scene afterwards. The model must outlive it. Throws as SceneReader does.
  Recording(raster::Look look, const mjModel* m, const mjvScene* scene, mjsim_view view);

  // Returns and throws as Renderer::draw does.
  bool draw(raster::Renderer& renderer, const mjsim_plane& plane);

 private:
  template <class T>
  void keep(const T*& values, size_t count);
  template <int width>
  void keep(raster::Attribute<width>& attribute);
  void segment(const mjvScene* scene);

  bool draw_color(raster::Renderer& renderer, int width, int height, unsigned char* rgb);
  bool draw_metres(raster::Renderer& renderer, int width, int height, float* depth);
  void add_sky(int width, int height, float* depth) const;
  void to_buffer_values(bool zero_far, size_t count, float* depth) const;

  SceneReader reader_;
  raster::Scene* scene_;
  std::vector<std::vector<std::byte>> kept_;
  std::vector<int> segment_colors_;  // for each geom, with red in the lowest byte
  bool segmented_, depth_as_grey_;
};

}  // namespace mjsim

#endif  // MJSIM_CPU_RECORDING_H_
