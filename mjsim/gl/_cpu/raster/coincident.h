// Finds geoms that are the same surface in the same place, as a visual and a collision geom often
// are. OpenGL gives them equal depths, so the last opaque one covers the others. Yet they all pass
// its depth test again for each light with shadows, and each adds its own share of that light.
#ifndef MJSIM_RASTER_COINCIDENT_H_
#define MJSIM_RASTER_COINCIDENT_H_

#include "assets.h"
#include "scene.h"

namespace raster {

// How one geom relates to its twins, the others that coincide with it.
struct Coincidence {
  int first;       // the earliest of them all, whose pose they share
  int beneath;     // the opaque twin that this one covers, or -1
  bool covered;    // by a later one
  bool casts;      // the shadow of itself, and of all that it covers
  bool on_opaque;  // it is transparent, and a twin is not
  bool needs_uv;   // one of several has a flat texture
};

class CoincidentGeoms {
 public:
  // Throws std::runtime_error.
  void find(const Scene& scene, Assets& assets);

  const Coincidence& operator[](int geom) const { return found_[geom]; }

 private:
  bool group(const Scene& scene, Assets& assets);
  void stack(const Scene& scene, Assets& assets);

  Buffer<Coincidence> found_;
  Buffer<int> table_;  // of geoms, by the hash of their placement
  Buffer<int> tops_;   // for the first of each group, its last opaque geom
};

}  // namespace raster

#endif  // MJSIM_RASTER_COINCIDENT_H_
