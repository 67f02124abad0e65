#include "parts.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace raster {
namespace {

// With fewer slices or stacks than these, facets show and exact curves would be the wrong picture.
constexpr int kSmoothSlices = 20, kSmoothStacks = 10;

// In pixels. Within these, shading each sample is worth its cost.
constexpr float kTinyRadius = 1, kTinyCoarseRadius = 1.5f;

constexpr int kPlaneCells = 200;  // MuJoCo's most along one side of a plane

// Keeps a flattened shape invertible.
Vec3 thickened(Vec3 size) {
  size = abs(size);
  const float least = 1e-6f * max(size.x, max(size.y, size.z));
  return max(size, {least, least, least});
}

// A pose whose z axis runs between two points.
Affine along(Vec3 from, Vec3 to) {
  const Vec3 z = unit(to - from);
  const Vec3 x = unit(cross(abs(z.x) < 0.7f ? Vec3{1, 0, 0} : Vec3{0, 1, 0}, z));
  return {x, cross(z, x), to - from, from};
}

Grid even_grid(int cells) { return {-1, 2.0f / cells, 1, cells}; }

// Along one axis of a tiled plane, which is `reach` wide if it is infinite.
Grid plane_grid(float reach, float half, float spacing, float repeat) {
  if (half > 0) {
    const float step = 2 * max(spacing, half / (kPlaneCells - 2));
    const int side = clamp(std::ceil(half / step - 1e-4f), 1, kPlaneCells);
    return {-side * step, step, half, 2 * side};
  }
  const float width = reach + 2 * (repeat > 0 ? 2 / repeat : reach / (kPlaneCells - 2));
  return {-width / 2, width / kPlaneCells, width / 2, kPlaneCells};
}

// Whether the eye is so close to a curved shape, beside its radius, that its facets show.
bool facets_visible(Shape shape, const Affine& pose, Vec3 size, Vec3 eye) {
  Vec3 p = pose.pull(eye - pose.origin);
  if (shape != Shape::kSphere) {
    p.z -= clamp(p.z, -size.z, size.z);
    size.z = size.x;
  }
  const float radius = max(size.x, max(size.y, size.z));
  if (dot(p, p) > 4 * radius * radius) return false;
  const float level = length({p.x / size.x, p.y / size.y, p.z / size.z});
  // Just inside the true curve is still outside the facets.
  return level > 0.98f && length(p) * (1 - 1 / level) < radius;
}

bool has_own_uv(GeomKind kind) {
  return kind != GeomKind::kMesh && kind != GeomKind::kHull && kind != GeomKind::kHeightField &&
         kind != GeomKind::kDeformable;
}

// The normal that drawing a geom leaves behind in OpenGL, to within a facet.
Vec3 normal_after(GeomKind kind, Vec3 before) {
  switch (kind) {
    case GeomKind::kNone:
    case GeomKind::kLine:
    case GeomKind::kLineBox:
    case GeomKind::kTriangle:
      return before;
    case GeomKind::kBox:
      return {0, 1, 0};
    case GeomKind::kCapsule:
    case GeomKind::kArrow:
    case GeomKind::kPlainArrow:
    case GeomKind::kDoubleArrow:
      return {0, 0, -1};
    default:
      return {0, 0, 1};
  }
}

}  // namespace

Power make_power(float exponent) {
  const float e = clamp(exponent, 0, 128);
  const int whole = static_cast<int>(e + 0.5f);
  // Below 2^-11 a highlight changes no byte.
  return {e, e > 0 ? std::exp2(-11 / e) : -2, abs(e - whole) < 1e-3f ? whole : -1};
}

const Affine& box_side(int side) {
  // Opposite sides share their in-plane axes, which are MuJoCo's texture axes.
  static constexpr Affine kSides[6] = {{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}, {1, 0, 0}},
                                       {{0, 1, 0}, {0, 0, -1}, {-1, 0, 0}, {-1, 0, 0}},
                                       {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}, {0, -1, 0}},
                                       {{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, {0, 1, 0}},
                                       {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 1}},
                                       {{1, 0, 0}, {0, -1, 0}, {0, 0, -1}, {0, 0, -1}}};
  return kSides[side];
}

Affine box_side_to_texture(const Material& material, int side) {
  if (material.mapping != Mapping::kUv) return material.to_texture * box_side(side);
  const float flip = side % 2 ? 1 : -1;
  return material.to_texture * Affine{{0.5f, 0, 0}, {0, 0.5f * flip, 0}, {}, {0.5f, 0.5f, 0}};
}

void Parts::gather(const Scene& scene, int picture_height) {
  scene_ = &scene;
  const Camera& camera = scene.camera;
  pixel_size_ =
      (camera.top - camera.bottom) / picture_height / (camera.orthographic ? 1 : camera.near);
  slices = std::clamp(scene.detail.slices, 3, kMaxDetail);
  stacks_ = std::clamp(scene.detail.stacks, 2, kMaxDetail);
  quads_ = std::clamp(scene.detail.quads, 1, kMaxDetail);
  list.clear();
  skipped = 0;
  transients.next_frame();
  triangle_normal_ = {0, 0, 1};
  coincident_.find(scene, assets);
  first_parts_.reset(scene.geoms.size());
  for (int i = 0; i < scene.geoms.size(); i++) {
    const Geom& geom = scene.geoms[i];
    const Coincidence& twins = coincident_[i];
    first_parts_[i] = list.size();
    next_.casts = twins.casts;
    next_.covered = twins.covered;
    next_.on_opaque = twins.on_opaque;
    next_.beneath = twins.beneath < 0 ? -1 : first_parts_[twins.beneath];
    // Twins break into the same parts, so that a fragment of one is a fragment of each.
    exact_triangles_ = scene.effects.wireframe || !scene.effects.cull_faces || twins.needs_uv;
    add_geom(geom, geom.kind == GeomKind::kDeformable ? kIdentity : scene.geoms[twins.first].pose);
    if (scene.look.stale_normals) triangle_normal_ = normal_after(geom.kind, triangle_normal_);
  }
}

void Parts::choose_material(const Geom& geom) {
  Material& material = next_.material;
  if (!list.size() || material.shininess.exponent != 128 * geom.shininess) {
    material.shininess = make_power(128 * geom.shininess);
  }
  material = {geom.color, geom.alpha,     geom.emission, geom.specular, material.shininess,
              true,       Mapping::kNone, nullptr,       kIdentity};
  if (geom.texture.id < 0) return;

  material.texture = assets.texture(*scene_->assets, geom.texture);
  material.mapping = Mapping::kLocal;
  const Vec3 size = geom.size;
  if (material.texture->cube) {
    if (geom.repeat_per_length) material.to_texture = kIdentity.scaled(size);
    return;
  }

  const Vec3 extent = {size.x > 0 ? size.x : 1, size.y > 0 ? size.y : 1, 0};
  Vec3 repeat = {geom.repeat[0], geom.repeat[1], 0};
  const bool projected = scene_->look.projected_textures;
  if (projected && geom.has_uv && !has_own_uv(geom.kind)) {
    material.mapping = Mapping::kUv;
  } else if (!projected && (geom.has_uv || has_own_uv(geom.kind))) {
    repeat = {repeat.x > 0 ? repeat.x : 1, repeat.y > 0 ? repeat.y : 1, 0};
    material.mapping = Mapping::kUv;
    material.to_texture = kIdentity.scaled(geom.repeat_per_length ? repeat * extent : repeat);
    if (geom.kind == GeomKind::kPlane && (size.x <= 0 || size.y <= 0)) {
      material.to_texture.origin = {-0.5f, -0.5f, 0};
    }
  } else {
    // Projected along z. A mesh's vertices are in metres, so its size is divided out.
    if (geom.project_by_size) repeat = {repeat.x / extent.x, repeat.y / extent.y, 0};
    if (geom.repeat_per_length) repeat = repeat * extent;
    material.to_texture = {{repeat.x / 2, 0, 0}, {0, -repeat.y / 2, 0}, {}, {-0.5f, -0.5f, 0}};
  }
}

void Parts::add_geom(const Geom& geom, const Affine& pose) {
  const Vec3 size = geom.size;
  if (!usable(pose) || !usable(size)) {
    skipped++;
    return;
  }
  choose_material(geom);
  next_.geom = &geom;
  next_.geometry = {Shape::kMesh, !scene_->effects.cull_faces, 0, {}, nullptr};

  switch (geom.kind) {
    case GeomKind::kPlane:
      return add_plane(geom, pose);
    case GeomKind::kBox:
      return add_box(pose.scaled(thickened(size)));
    case GeomKind::kEllipsoid:
      return add_curved(Shape::kSphere, pose, size);
    case GeomKind::kCapsule:
      return add_curved(Shape::kCapsule, pose, size);
    case GeomKind::kCylinder:
      return add_curved(Shape::kCylinder, pose, size);
    case GeomKind::kMesh:
    case GeomKind::kHull:
      add_mesh(assets.mesh(*scene_->assets, geom.asset, geom.kind == GeomKind::kHull), pose);
      return;
    case GeomKind::kHeightField:
      add_mesh(assets.height_field(*scene_->assets, geom.asset, quads_), pose);
      return;
    case GeomKind::kDeformable:
      return add_deformable(geom);
    case GeomKind::kArrow:
    case GeomKind::kPlainArrow:
    case GeomKind::kDoubleArrow:
      return add_arrow(geom.kind, pose, size);
    case GeomKind::kLine:
      return add_line(pose, {0, 0, 0}, {0, 0, size.z}, size.x);
    case GeomKind::kLineBox:
      // MuJoCo draws these lines 1.5 pixels wide.
      for (float a : {-1, 1}) {
        for (float b : {-1, 1}) {
          add_line(pose, size * Vec3{-1, a, b}, size * Vec3{1, a, b}, 1.5f);
          add_line(pose, size * Vec3{a, -1, b}, size * Vec3{a, 1, b}, 1.5f);
          add_line(pose, size * Vec3{a, b, -1}, size * Vec3{a, b, 1}, 1.5f);
        }
      }
      return;
    case GeomKind::kTriangle: {
      const Vec3 up = triangle_normal_;
      const Triangle triangle = {
          {{{0, 0, 0}, up, 0, 1}, {{size.x, 0, 0}, up, 1, 1}, {{0, size.y, 0}, up, 0, 0}}, -1};
      add_tessellated(pose, [&](auto& out) { out.push(triangle); }).geometry.two_sided = true;
      return;
    }
    case GeomKind::kDisc: {
      // Each side has its own normal.
      const float side = dot(scene_->camera.position - pose.origin, pose.z) < 0 ? -1 : 1;
      const auto disc = [&](auto& out) { tessellate_disc(size.x, size.y, slices, out); };
      add_tessellated(pose.scaled({1, 1, side}), disc).geometry.two_sided = true;
      return;
    }
    case GeomKind::kNone:
      return;
  }
}

void Parts::add_plane(const Geom& geom, const Affine& pose) {
  Face face = {{even_grid(quads_), even_grid(quads_)}, next_.material.to_texture};
  float scale[2] = {0.5f, -0.5f}, offset[2] = {0.5f, 0.5f};
  for (int k = 0; geom.tiled && k < 2; k++) {
    const float half = k ? geom.tile_size.y : geom.tile_size.x;
    face.grid[k] =
        plane_grid(scene_->effects.plane_reach, half, geom.tile_size.z, geom.tile_repeat[k]);
    if (half > 0)
      scale[k] /= half;
    else
      offset[k] = 0;
  }
  if (next_.material.mapping == Mapping::kUv) {
    face.to_texture =
        face.to_texture * Affine{{scale[0], 0, 0}, {0, scale[1], 0}, {}, {offset[0], offset[1], 0}};
  }
  add_face(face, geom.tiled ? pose : pose.scaled({geom.size.x, geom.size.y, 1}));
}

void Parts::add_face(const Face& face, const Affine& pose) {
  Part& part = scene_->effects.wireframe
                   ? add_tessellated(pose, [&](auto& out) { tessellate_face(face, out); })
                   : add(Shape::kFace, pose);
  std::copy_n(face.grid, 2, part.geometry.grid);
  part.material.to_texture = face.to_texture;
  if (part.material.texture) part.material.mapping = Mapping::kLocal;
}

void Parts::add_box(const Affine& pose) {
  const Grid grid = even_grid(quads_);
  if (!scene_->effects.wireframe) {
    if (next_.geometry.two_sided && is_transparent(*next_.geom, scene_->camera.position))
      return add_see_through_box(pose);
    std::fill_n(add(Shape::kBox, pose).geometry.grid, 2, grid);
    return;
  }
  for (int side = 0; side < 6; side++) {
    add_face({{grid, grid}, box_side_to_texture(next_.material, side)}, pose * box_side(side));
  }
}

// Where its back shows through its front, the order of blending matters. MuJoCo draws the first
// cell of every side, then the second of every side, and so on.
void Parts::add_see_through_box(const Affine& pose) {
  const auto tessellate = [&](Buffer<Triangle>& out) {
    const Grid grid = even_grid(quads_);
    Material unit_uv = next_.material;
    unit_uv.to_texture = kIdentity;
    for (int cell = 0; cell < quads_ * quads_; cell++) {
      for (const int side : {4, 5, 0, 1, 2, 3}) {
        const int row = side % 2 ? quads_ - 1 - cell % quads_ : cell % quads_;
        tessellate_cell({{grid, grid}, box_side_to_texture(unit_uv, side)}, box_side(side),
                        cell / quads_, row, out);
      }
    }
  };
  add_tessellated(pose, tessellate);
}

bool Parts::is_coarse() const { return slices < kSmoothSlices || stacks_ < kSmoothStacks; }

// In pixels, where the shape is nearest.
float Parts::radius_in_picture(const Affine& pose, Vec3 size) const {
  const Camera& camera = scene_->camera;
  const float reach = max(max(size.x, size.y), size.z * length(pose.z));
  const float distance = camera.orthographic ? 1 : length(pose.origin - camera.position) - reach;
  return distance > 0 ? max(size.x, size.y) / (pixel_size_ * distance) : kInfinity;
}

// Whether a curved shape of this radius in the picture can do without a mesh.
bool Parts::needs_no_mesh(float radius) const {
  if (!is_coarse()) return true;
  // A small shape's mesh is far dearer than the curve, which stands in for facets that lie close to
  // it. With too few sides, its shadow would be another shape's at any size.
  constexpr float kSmallRadius = 3, kUnseenGap = 0.1f;  // in pixels
  constexpr int kFewestSides = 6;
  const int sides = min(slices, stacks_ / 2 * 4);
  const float half_facet = kPi / sides, gap = radius * half_facet * half_facet / 2;
  return sides >= kFewestSides &&
         (radius < kTinyCoarseRadius || (radius <= kSmallRadius && gap <= kUnseenGap));
}

void Parts::add_curved(Shape shape, const Affine& pose, Vec3 size) {
  if (size.x == 0 && size.y == 0) return;
  size = thickened(size);
  const float cap = (size.x + size.y) / 2;
  const float radius = radius_in_picture(pose, size);
  if (!exact_triangles_ && needs_no_mesh(radius) && next_.material.mapping != Mapping::kUv &&
      !facets_visible(shape, pose, size, scene_->camera.position)) {
    Part& part = add(shape, pose);
    Geometry& geometry = part.geometry;
    geometry.slices = slices;
    geometry.stacks = stacks_;
    const Vec3 drawn =
        geometry.mean_size() * Vec3{size.x, size.y, shape == Shape::kCapsule ? cap : size.z};
    part.to_world = pose.scaled(drawn);
    geometry.extent = size.z / drawn.z;
    geometry.coarse = is_coarse();
    geometry.tiny = radius < (geometry.coarse ? kTinyCoarseRadius : kTinyRadius);
    if (geometry.lit_by_facets()) return;

    // Lighting only the vertices blurs a highlight by a facet's width, and dims it to match.
    Material& material = part.material;
    const float facet = 2 * kPi / slices;
    const float sharpness = 1 / (1 + material.shininess.exponent * facet * facet / 6);
    const float exponent = std::round(material.shininess.exponent * sharpness);
    if (blurred_.exponent != exponent || !blurred_.threshold) blurred_ = make_power(exponent);
    if (exponent > 8) {
      material.shininess = blurred_;
      material.specular *= shape == Shape::kSphere ? sharpness : std::sqrt(sharpness);
    }
    return;
  }

  const Solid solid = shape == Shape::kSphere     ? Solid::kSphere
                      : shape == Shape::kCylinder ? Solid::kCylinder
                                                  : Solid::kTube;
  add_solid(solid, pose.scaled(size));
  if (shape == Shape::kCapsule) {
    add_solid(Solid::kTopCap, pose.moved({0, 0, size.z - cap}).scaled({size.x, size.y, cap}));
    add_solid(Solid::kBottomCap, pose.moved({0, 0, cap - size.z}).scaled({size.x, size.y, cap}));
  }
}

void Parts::add_arrow(GeomKind kind, const Affine& pose, Vec3 size) {
  const float head = kind == GeomKind::kPlainArrow ? 1 : 1.75f;  // MuJoCo's
  const Affine base = pose.scaled({size.x * head, size.y * head, size.z / 6});
  if (kind == GeomKind::kDoubleArrow) {
    add_curved(Shape::kTube, pose, {size.x, size.y, size.z / 3});
    add_solid(Solid::kCone, base.moved({0, 0, -2}).scaled({1, -1, -1}));
  } else {
    add_curved(Shape::kCylinder, pose.moved({0, 0, size.z / 6}), {size.x, size.y, size.z / 6});
  }
  add_solid(Solid::kCone, base.moved({0, 0, 2}));
}

void Parts::add_line(const Affine& pose, Vec3 from, Vec3 to, float width) {
  Part& part = add(Shape::kLine, along(pose.point(from), pose.point(to)));
  part.geometry.extent = clamp(width * scene_->effects.line_width, 1, 255);
  part.material.lit = part.casts = false;
  part.material.mapping = Mapping::kNone;
}

void Parts::add_deformable(const Geom& geom) {
  const DeformableView& view = scene_->deformables[geom.asset];
  const float radius = geom.size.x;
  const auto vertex = [&](size_t index) { return vec3(view.vertices + 3 * index); };
  const Mapping mapping = std::exchange(next_.material.mapping, Mapping::kNone);
  for (int i = 0; i < view.balls; i++) {
    add_curved(Shape::kSphere, kIdentity.moved(vertex(i)), {radius, radius, radius});
  }
  for (int i = 0; i < view.rods; i++) {
    const Affine axis = along(vertex(view.edges[2 * i]), vertex(view.edges[2 * i + 1]));
    add_curved(Shape::kTube, axis.moved({0, 0, 0.5f}), {radius, radius, 0.5f});
  }

  next_.material.mapping = mapping;
  if (view.surface.triangles)
    add_mesh(transients.deformable(view.surface, mapping == Mapping::kUv), kIdentity);
}

void Parts::add_solid(Solid solid, const Affine& pose) {
  add_mesh(assets.solid(solid, slices, stacks_), pose);
}

Part& Parts::add_mesh(const Mesh* mesh, const Affine& pose) {
  Part& part = add(Shape::kMesh, pose);
  part.geometry.mesh = mesh;
  if (part.material.mapping == Mapping::kUv && !mesh->uvs.size())
    part.material.mapping = Mapping::kNone;
  return part;
}

Part& Parts::add(Shape shape, const Affine& pose) {
  Part& part = list.push(next_);
  part.index = list.size() - 1;
  next_.beneath += next_.beneath >= 0;
  part.geometry.shape = shape;
  part.to_world = pose;
  return part;
}

template <class Tessellate>
Part& Parts::add_tessellated(const Affine& pose, Tessellate tessellate) {
  return add_mesh(transients.shape(next_.material.mapping == Mapping::kUv, tessellate), pose);
}

}  // namespace raster
