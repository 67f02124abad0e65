// Switches for the ways in which the pictures of MuJoCo's releases differ. All off is the newest.
// mjsim/_core/looks.py says which release has which.
#ifndef MJSIM_RASTER_LOOK_H_
#define MJSIM_RASTER_LOOK_H_

namespace raster {

struct Look {
  bool back_face_shadows = false;   // only faces turned from the light cast, and with no offset
  bool projected_textures = false;  // primitives have no uv, and the uv of others never repeats
  bool stale_normals = false;       // a triangle is lit with the last normal of the geom before it

  // These are for whoever fills the scene.
  bool decor_shadows = false;       // decorations cast shadows
  bool raw_srgb = false;            // sRGB texels are not made linear
  bool whole_repeats = false;       // a texture's repeats are rounded towards zero
  bool sky_needs_material = false;  // the skybox is white in a model without materials
  bool bare_ropes = false;          // a flex of one dimension has no skin
  bool even_lines = false;          // a line's width is 3, whatever its size
};

}  // namespace raster

#endif  // MJSIM_RASTER_LOOK_H_
