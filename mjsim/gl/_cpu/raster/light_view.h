// What one light sees of the world. A part that has not moved under a light that has not moved
// keeps its caster, whichever camera draws next.
#ifndef MJSIM_RASTER_LIGHT_VIEW_H_
#define MJSIM_RASTER_LIGHT_VIEW_H_

#include "frame.h"
#include "parts.h"

namespace raster {

class LightView {
 public:
  // `to_world` is from the camera's eye space.
  void update(const Scene& scene, const SceneLight& light, const Parts& parts,
              const Affine& to_world, ShadowView& view);

 private:
  // All that a caster's pose and bounds follow from, but the light.
  struct Placement {
    Affine to_world;
    Geometry::Box box;
    float extent;
    uint32_t shape;
  };
  struct Kept {
    Placement placement;
    Caster caster;
    bool valid;
  };

  void aim(const Scene& scene, const SceneLight& light, ShadowView& view);
  bool place(const Part& part);

  Affine to_light_ = {};
  Projection projection_ = {};
  Buffer<Kept> kept_;  // for each part
};

}  // namespace raster

#endif  // MJSIM_RASTER_LIGHT_VIEW_H_
