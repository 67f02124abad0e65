// What the renderer is asked to draw, in world space. This is all that it knows of its caller.
//
// The renderer trusts every count, index and pointer here, and survives any float.
#ifndef MJSIM_RASTER_SCENE_H_
#define MJSIM_RASTER_SCENE_H_

#include <cstdint>

#include "buffer.h"
#include "linear.h"
#include "look.h"
#include "mjsim/gl/_model/views.h"

namespace raster {

using mjsim::Attribute, mjsim::HeightFieldView, mjsim::ImageView, mjsim::MeshView;

// What depth values are: distances along the view, or OpenGL's 0..1 in either sense.
enum class DepthRange { kMetres, kZeroNear, kZeroFar };

class BlockMask;

// Packed rows. Any of the outputs may be null.
struct Picture {
  int width, height;
  unsigned char* rgb = nullptr;
  float* depth = nullptr;
  int* segmentation = nullptr;  // an Identity for each pixel, and -1 for the background
  float* normals = nullptr;     // unit vectors in world space, and 0 for the background
  const unsigned char* background = nullptr;  // colours that take the place of the sky

  bool bottom_first = false;
  // For a picture that is only resampled. The colours of other blocks may be anything, and if a
  // kept view has the colours, they are not copied from there to `rgb`.
  const BlockMask* wanted = nullptr;
  DepthRange depth_range = DepthRange::kMetres;
  // Depth, which must be the only output, is what OpenGL's buffer holds after drawing colours: the
  // sky is in it, transparent geoms are not, a wireframe is lines, and with multisampling it is
  // each pixel's first sample.
  bool depth_buffer = false;

  // In pixels: from one to the one below it, and from the start to one whose y counts upwards.
  INLINE ptrdiff_t row_stride() const { return bottom_first ? -width : width; }
  INLINE ptrdiff_t index(int x, int y) const {
    return ptrdiff_t{bottom_first ? y : height - 1 - y} * width + x;
  }
};

// Bitmaps of ASCII characters. A glyph's rows run upwards, each in whole bytes, high bit first.
struct Font {
  struct Glyph {
    const uint8_t* rows;
    int width;
  } glyphs[128];
  int height;
};

struct Fonts {
  Font normal, outline, big;  // the outline goes under the normal one
};

// A skin or a flex, in world space. A flex may also show its vertices and edges.
struct DeformableView {
  MeshView surface;
  const float* vertices;
  int balls;         // how many of the vertices are drawn
  const int* edges;  // pairs of vertices
  int rods;          // how many of the edges are drawn
};

enum class AssetKind { kTexture, kMesh, kHeightField };
class Assets;
struct AssetSnapshot;

// The caller's assets. A texture or mesh is read when it is first drawn, and again after
// Renderer::forget. A view lasts until the next call. Each may throw std::runtime_error.
class AssetSource {
 public:
  virtual ImageView texture(int id) = 0;
  virtual MeshView mesh(int id, bool hull) = 0;
  virtual HeightFieldView height_field(int id) = 0;

  // Where a texture or height field is kept once prepared, if only some of the renderer's scenes
  // have it. Null leaves it with the renderer.
  virtual Assets* cache_for(AssetKind, int) { return nullptr; }

  const AssetSnapshot* snapshot = nullptr;  // if set, it has all assets, and nothing is read

 protected:
  ~AssetSource() = default;
};

struct TextureRef {
  int id = -1;       // none if negative
  int revision = 0;  // the texture is read again when this changes
};

// What a geom shows. It stays the same from frame to frame, whatever the order of the geoms.
struct Identity {
  int id, type;
};

// Sizes are half-extents, unless it says otherwise.
enum class GeomKind : uint8_t {
  kNone,
  kPlane,  // size: x and y, which are infinite unless positive, and the spacing of its vertices
  kBox,
  kEllipsoid,
  kCapsule,  // size: two radii, and half the length of its axis
  kCylinder,
  kMesh,
  kHull,
  kHeightField,
  kDeformable,   // size.x: the radius of its balls and rods
  kArrow,        // size: the shaft's radii, and twice its length
  kPlainArrow,   // with a head as wide as its shaft
  kDoubleArrow,  // with a head on each end
  kLine,         // size: width in pixels, unused, length
  kLineBox,
  kTriangle,  // size: its legs along x and y
  kDisc,      // size: outer and inner radius
};

struct Geom {
  GeomKind kind;
  Identity identity;
  int asset;  // a mesh's or a height field's id, or an index into Scene::deformables
  Affine pose;
  Vec3 size;

  Vec3 color;
  float alpha, emission, specular, shininess, reflectance;  // shininess is clamped to 0..1
  bool casts_shadow;

  TextureRef texture;
  float repeat[2];
  bool repeat_per_length;  // and not for each geom
  bool has_uv;             // of a mesh or deformable; without, a flat texture is projected along z
  bool project_by_size;    // that projection spans its size, and not two units of length

  bool tiled;            // a plane that has a grid of vertices of its own, and may be infinite
  Vec3 tile_size;        // the size for which that grid was made
  float tile_repeat[2];  // the texture repeats that an infinite one moves by, or 0
  float sort_radius;     // for ordering transparent geoms; if negative, it follows from the size

  const char* label;
  int label_length;
};

// Whether MuJoCo blends it, and leaves no depth. It does so for the back of a plane as well.
INLINE bool is_transparent(const Geom& geom, Vec3 eye) {
  constexpr float kOpaque = 0.995f;  // the least alpha
  return geom.alpha < kOpaque ||
         (geom.kind == GeomKind::kPlane && dot(eye - geom.pose.origin, geom.pose.z) < 0);
}

struct Camera {
  Vec3 position, forward, up;
  // The window on the near plane or, if orthographic, on any. Without a width it has square pixels.
  float center, half_width, bottom, top;
  float near, far;
  bool orthographic;
};

struct SceneLight {
  Vec3 position, direction;
  Vec3 ambient, diffuse, specular, attenuation;
  float cutoff, exponent;  // of a spot light's cone, in degrees
  bool spot, casts_shadow;
};

// How finely curved shapes and flat faces are cut.
struct Detail {
  int slices, stacks, quads;
};

struct Effects {
  bool multisample, cull_faces, wireframe, additive, reflection;
  float line_width;
  float ambient;      // light that comes from no lamp
  float plane_reach;  // the width of an infinite plane

  int shadow_size;     // texels along a side of a light's map; 0 for no shadows
  float shadow_reach;  // half the width of a directional light's map
  float shadow_scale;  // of a spot light's cone, for its map

  TextureRef sky;
  bool haze;
  float haze_ratio;
  Vec3 haze_color;

  bool fog;
  bool radial_fog;  // it thickens with the distance from the eye, and not with depth
  float fog_start, fog_end;
  Vec3 fog_color;
};

constexpr int kMaxLights = 8;  // OpenGL's limit, which MuJoCo's picture obeys

struct Scene {
  Camera camera;
  SceneLight lights[kMaxLights];
  int light_count;
  Effects effects;
  Detail detail;
  Look look;
  Buffer<Geom> geoms;
  Buffer<DeformableView> deformables;
  AssetSource* assets;
  const Fonts* fonts;  // if a geom has a label
};

}  // namespace raster

#endif  // MJSIM_RASTER_SCENE_H_
