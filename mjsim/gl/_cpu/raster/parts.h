// Breaks a scene's geoms into the shapes that the kernels know, in world space.
#ifndef MJSIM_RASTER_PARTS_H_
#define MJSIM_RASTER_PARTS_H_

#include "assets.h"
#include "coincident.h"
#include "frame.h"
#include "transient_meshes.h"

namespace raster {

struct Part {
  Geometry geometry;
  Material material;
  Affine to_world;
  const Geom* geom;
  int index;  // in the list
  bool casts;
  bool covered, on_opaque;  // as its geom's Coincidence says
  int beneath;              // the part that it covers, or -1
};

Power make_power(float exponent);

// The pose of one of a box's six sides, whose fifth is the top.
const Affine& box_side(int side);
Affine box_side_to_texture(const Material& material, int side);

class Parts {
 public:
  // Throws std::runtime_error.
  void gather(const Scene& scene, int picture_height);

  Assets assets;
  TransientMeshes transients;
  Buffer<Part> list;
  int slices = 0;
  int skipped = 0;  // geoms whose pose or size is not a usable number

 private:
  void add_geom(const Geom& geom, const Affine& pose);
  void add_plane(const Geom& geom, const Affine& pose);
  void add_box(const Affine& pose);
  void add_see_through_box(const Affine& pose);
  void add_curved(Shape shape, const Affine& pose, Vec3 size);
  bool is_coarse() const;
  float radius_in_picture(const Affine& pose, Vec3 size) const;
  bool needs_no_mesh(float radius) const;
  void add_arrow(GeomKind kind, const Affine& pose, Vec3 size);
  void add_line(const Affine& pose, Vec3 from, Vec3 to, float width);
  void add_deformable(const Geom& geom);
  void add_face(const Face& face, const Affine& pose);
  void add_solid(Solid solid, const Affine& pose);
  Part& add_mesh(const Mesh* mesh, const Affine& pose);
  Part& add(Shape shape, const Affine& pose);
  void choose_material(const Geom& geom);
  template <class Tessellate>
  Part& add_tessellated(const Affine& pose, Tessellate tessellate);

  const Scene* scene_ = nullptr;
  Part next_;           // the current geom's material, with which its parts start
  Power blurred_ = {};  // the last one made
  Vec3 triangle_normal_ = {};
  int stacks_ = 0, quads_ = 0;
  float pixel_size_ = 0;          // at a distance of 1
  bool exact_triangles_ = false;  // for the current geom
  CoincidentGeoms coincident_;
  Buffer<int> first_parts_;  // of each geom
};

}  // namespace raster

#endif  // MJSIM_RASTER_PARTS_H_
