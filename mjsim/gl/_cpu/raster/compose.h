// Arranges a scene's parts for one camera: the direct view, the mirror, the lights and the sky.
#ifndef MJSIM_RASTER_COMPOSE_H_
#define MJSIM_RASTER_COMPOSE_H_

#include <utility>

#include "frame.h"
#include "light_view.h"
#include "parts.h"

namespace raster {

class Composer {
 public:
  // Fills `frame` but for its picture, which is set. Throws std::runtime_error.
  void compose(const Scene& scene, Parts& parts, Frame& frame);

  // As of the last frame.
  Affine to_eye;
  bool camera_usable;

 private:
  struct View {
    Affine to_eye;
    Bounds window;
    float brightness;  // the mirror's reflectance, or 1
    int hidden;        // the mirror's own part, or -1
  };

  void set_camera();
  void set_lights();
  void set_sky();
  void choose_mirror();
  const Part* ground() const;
  void add_haze();
  void add_mirror();
  void add_draw_list(const View& view, DrawList& draw_list);
  void add_part(int index, const View& view, DrawList& draw_list);
  void add_twins(Item* item, const View& view, int side = -1);
  Item* add_item(const Part& part, const Geometry& geometry, const Affine& to_eye, const View& view,
                 DrawList& draw_list);
  bool behind(const Affine& plane) const { return dot(eye_ - plane.origin, plane.z) < 0; }
  bool transparent(const Part& part) const { return is_transparent(*part.geom, eye_); }

  const Scene* scene_;
  Parts* parts_;
  Frame* frame_;
  Vec3 eye_;
  const SceneLight* lights_[kMaxLights];
  LightView light_views_[kMaxLights];
  int mirror_part_;
  uint64_t next_id_;
  Buffer<std::pair<float, int>> keyed_;  // items, while they are sorted
};

}  // namespace raster

#endif  // MJSIM_RASTER_COMPOSE_H_
