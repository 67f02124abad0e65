// One picture as the kernels receive it.
//
// Eye space has x to the right, y up and z forward. Pixel coordinates start at the bottom left, as
// in OpenGL, so that samples and 2x2 quads fall where the reference's do.
#ifndef MJSIM_RASTER_FRAME_H_
#define MJSIM_RASTER_FRAME_H_

#include <cstdint>

#include "buffer.h"
#include "linear.h"
#include "mesh.h"
#include "scene.h"
#include "texture.h"

namespace raster {

constexpr int kMaxDetail = 512;  // slices, stacks or quads of one shape

// A box in pixels and depth.
struct Bounds {
  float x0, y0, x1, y1, z0, z1;

  INLINE bool overlaps(const Bounds& b) const {
    return x0 <= b.x1 && b.x0 <= x1 && y0 <= b.y1 && b.y0 <= y1;
  }
  INLINE void clip(const Bounds& b) {
    *this = {max(x0, b.x0), max(y0, b.y0), min(x1, b.x1), min(y1, b.y1), z0, z1};
  }
  INLINE void add(const Bounds& b) {
    *this = {min(b.x0, x0), min(b.y0, y0), max(b.x1, x1),
             max(b.y1, y1), min(b.z0, z0), max(b.z1, z1)};
  }
};
constexpr Bounds kNowhere = {kInfinity, kInfinity, -kInfinity, -kInfinity, kInfinity, -kInfinity};

// A camera's or a light's projection. The ray of pixel (x, y) passes through
// (x * sx + ox, y * sy + oy) at depth 1, from the origin or, if orthographic, parallel to z.
struct Projection {
  float sx, ox, sy, oy, near, far;
  bool orthographic;

  // Depth is compared as reversed depth, which is linear across the screen and larger when nearer.
  INLINE float reversed_z(float z) const { return orthographic ? -z : 1 / z; }
  INLINE float depth(float reversed_z) const { return orthographic ? -reversed_z : 1 / reversed_z; }

  // Local points to (x * w, y * w, depth) in pixels, where w is the depth or, if orthographic, 1.
  INLINE Affine to_pixels(const Affine& to_view) const {
    const float x = 1 / sx, y = 1 / sy;
    const Vec3 shift = {-ox * x, -oy * y, 0}, forward = {0, 0, 1};
    return (orthographic ? Affine{{x, 0, 0}, {0, y, 0}, forward, shift}
                         : Affine{{x, 0, 0}, {0, y, 0}, shift + forward, {}}) *
           to_view;
  }

  // Around the part of a box that lies between the clip planes.
  INLINE Bounds bound(Vec3 center, Vec3 half) const {
    const Vec3 low = center - half, high = center + half;
    if (!(high.z >= near && low.z <= far)) return kNowhere;
    const float a = orthographic ? 1 : 1 / max(low.z, near);
    const float b = orthographic ? 1 : 1 / high.z;
    const float per_x = 1 / sx, per_y = 1 / sy;
    return {(min(low.x * a, low.x * b) - ox) * per_x,
            (min(low.y * a, low.y * b) - oy) * per_y,
            (max(high.x * a, high.x * b) - ox) * per_x,
            (max(high.y * a, high.y * b) - oy) * per_y,
            low.z,
            high.z};
  }
};

// Light at a smaller cosine than this counts as missing a surface. Upright faces under a vertical
// light have a cosine of zero, and the sign of its rounding would change with the camera.
// That rounding reaches 3e-7. A wider margin would take the highlight from faces that have one.
constexpr float kGrazing = 1e-6f;

// An exponent of the lighting model.
struct Power {
  float exponent;
  float threshold;  // smaller bases give nothing visible
  int whole;        // the exponent if it is a whole number, else -1
};

struct Light {
  Vec3 position, direction;  // the way that it shines
  Vec3 ambient, diffuse, specular, attenuation;
  bool positional, attenuated;
  float cos_cutoff;  // below -1 for no cone
  Power falloff;
  float grazing;  // kGrazing, or 0 if its cosines have no rounding
};

enum class Mapping : uint8_t {
  kNone,
  kLocal,  // to_texture takes the local position
  kUv,     // to_texture takes the mesh's (u, v, 0)
  kHaze,   // no texture; u is the opacity
};

struct Material {
  Vec3 color;
  float alpha, emission, specular;
  Power shininess;
  bool lit;
  Mapping mapping;
  const Texture* texture;
  Affine to_texture;
};

// Where a flat face has its vertices along one axis, since MuJoCo lights vertices alone.
struct Grid {
  float start, step, half;  // lines lie at start + i * step, kept within +-half
  int cells;
  INLINE float line(int i) const { return clamp(start + i * step, -half, half); }
};

// A rectangle in the local plane z = 0, facing +z.
struct Face {
  Grid grid[2];
  Affine to_texture;
};

// Curved shapes have radius 1 and, but for capsules, span z = -1..1. Boxes span -1..1.
enum class Shape : uint8_t { kFace, kBox, kSphere, kCapsule, kCylinder, kTube, kMesh, kLine };

// A shape in its local space.
struct Geometry {
  Shape shape;
  bool two_sided;
  float extent;  // of a capsule's axis from its centre, or a line's width in pixels
  Grid grid[2];  // of a face
  const Mesh* mesh;
  uint16_t slices = 0, stacks = 0;  // of MuJoCo's polygons, for a curved shape
  bool coarse = false;              // they are so few that its outline must be theirs
  bool tiny = false;                // it is so small that each sample must be lit by its own facet

  // A curved shape has the polygons' mean width. This is that, with their corners at radius 1.
  INLINE Vec3 mean_size() const {
    const float around = 1 - kPi * kPi / (6 * slices * slices);
    const float over = 1 - kPi * kPi / (24 * stacks * stacks);
    if (shape == Shape::kSphere) return {around * over, around * over, over};
    return {around, around, shape == Shape::kCapsule ? over : 1};
  }

  struct Box {
    Vec3 center, half;
  };
  // Around it, but for the corners of a curved shape's polygons.
  INLINE Box box() const {
    if (shape == Shape::kMesh) return {mesh->center, mesh->half};
    if (shape == Shape::kFace) return {{0, 0, 0}, {grid[0].half, grid[1].half, 0}};
    if (shape == Shape::kLine) return {{0, 0, 0.5f}, {0, 0, 0.5f}};
    return {{0, 0, 0}, {1, 1, shape == Shape::kCapsule ? 1 + extent : 1}};
  }

  INLINE bool lit_by_facets() const { return coarse || tiny; }

  // One for each triangle of a mesh, and a second for a cylinder's ends.
  INLINE uint32_t ids() const {
    return shape == Shape::kMesh ? mesh->facets.size() : shape == Shape::kCylinder ? 2 : 1;
  }
};

// Something to draw. A line runs from local z = 0 to 1; boxes arrive as faces.
struct Item {
  Geometry geometry;
  Material material;
  Affine to_eye, to_local;
  Bounds bounds;
  uint32_t id;  // samples hold this, or one of the next geometry.ids(); 0 is the background
  int part;     // what it came from, which never shadows itself unless it is a mesh
  Identity identity;
  bool transparent;
  bool closed;                    // belongs to a convex solid that casts shadows
  bool past_sky;                  // reaches the skybox, which hides what is beyond it
  int geom;                       // its index in the scene
  bool on_opaque;                 // it is transparent, and coincides with an opaque item
  bool duplicate = false;         // a mesh that differs from an earlier one by rounding alone
  bool by_blocks = false;         // a wide face, or a mesh, that may be shaded a block at a time
  bool is_triangle = false;       // a face that stands for a triangle of a mesh,
  bool on_hull = false;           // which lies on the convex hull of that mesh
  int first_twin = 0, twins = 0;  // in Frame::twins
};

// The items of the direct view, or of the view in the mirror.
struct DrawList {
  Buffer<Item> items;       // by increasing id
  Buffer<int> opaque;       // indices, in the order to draw them
  Buffer<int> transparent;  // nearest first
  Light lights[kMaxLights];
};

struct Caster {
  Geometry geometry;
  Affine to_light, to_local;
  Bounds bounds;
  int part;
  Affine to_texels;  // of a mesh
};

// Bounds of kGroup casters. Padding is kNowhere.
struct alignas(64) CasterBounds {
  float x0[kGroup], y0[kGroup], x1[kGroup], y1[kGroup], z0[kGroup];
};

struct BoundsList {
  Buffer<CasterBounds> groups;
  int count;
  Bounds around;

  INLINE void clear() {
    groups.clear();
    count = 0;
    around = kNowhere;
  }
  void add(const Bounds& bounds);
};

// The scene as one light sees it. No shadow map is drawn: its projection has a pixel for each texel
// of MuJoCo's, and only the texels that visible points fall in are ever looked at.
struct ShadowView {
  Affine from_eye;
  Projection projection;
  float size, per_texel;  // the scale at which MuJoCo reads the map
  float polygon_offset;   // by which every mesh is pushed away from the light
  bool back_faces_only;   // and with no offset, as Look::back_face_shadows says
  Buffer<Caster> planes, solids, meshes;
  BoundsList solid_bounds, mesh_bounds;
  int kept_casters;  // the solids and meshes that an earlier frame placed
};

// Around the texels of a light's map that a block's colours depend on: x0, y0, -x1 and -y1.
struct TexelBox {
  float sides[4];
  float farthest;  // of its points from the light
};

// What drawing notes for later frames, for each block of 4x4 pixels, in rows from the bottom.
struct BlockNotes {
  int columns, count;
  TexelBox* texels;  // for each light with shadows, `count` of them. Null for no notes.
  uint8_t* shows_mirror;
};

struct Frame {
  Picture picture;
  BlockNotes notes;
  Projection projection;
  Affine to_world;  // from eye space
  DrawList direct, mirrored;
  Buffer<Item> twins;  // coincident items that others cover, and that only add light with shadows
  int mirror;          // the direct item that shows `mirrored`, or -1
  int parts;           // of the world, which the lists above were chosen from
  int meshes, kept_meshes;  // its transient ones, and those of them that an earlier frame built
  int haze;                 // the direct item that is the haze, or -1

  // The last `shadow_count` lights have shadows, and each is clamped and added on its own.
  int light_count, shadow_count;
  ShadowView shadows[kMaxLights];
  float ambient;

  const Texture* sky;  // on a prism about the eye, as high as it is wide
  float sky_sides;
  float sky_radius, sky_apothem;  // to its corners, and to the middles of its sides
  Affine to_sky;                  // eye directions to the texture's, whose y is up
  unsigned char* new_sky;         // if set, it is the picture's background, and gets the sky first

  bool sky_in_depth;  // see Picture::depth_buffer
  Vec3 haze_slope;    // for that: the ground's normal, times the haze's run for each unit of rise

  bool multisample, additive, wireframe, wire_depth, fog, radial_fog;
  float line_width, fog_end, fog_scale;
  Vec3 fog_color;
};

}  // namespace raster

#endif  // MJSIM_RASTER_FRAME_H_
