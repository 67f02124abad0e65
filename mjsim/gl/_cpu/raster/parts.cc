#include "parts.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace raster {
namespace {

// With fewer slices or stacks than these, facets show and exact curves would be the wrong picture.
constexpr int kSmoothSlices = 20, kSmoothStacks = 10;

Affine pose_of(const mjvGeom& geom) {
  const float* m = geom.mat;
  return {{m[0], m[3], m[6]}, {m[1], m[4], m[7]}, {m[2], m[5], m[8]}, vec3(geom.pos)};
}

// Keeps a flattened shape invertible.
Vec3 thickened(Vec3 size) {
  size = abs(size);
  const float least = 1e-6f * max(size.x, max(size.y, size.z));
  return max(size, {least, least, least});
}

// A frame whose z axis runs between two points.
Affine along(Vec3 from, Vec3 to) {
  const Vec3 z = unit(to - from);
  const Vec3 x = unit(cross(abs(z.x) < 0.7f ? Vec3{1, 0, 0} : Vec3{0, 1, 0}, z));
  return {x, cross(z, x), to - from, from};
}

Grid even_grid(int cells) { return {-1, 2.0f / cells, 1, cells}; }

// Along one axis of a model's plane. `repeat` is its material's, or 0.
Grid plane_grid(const mjModel* m, float half, float spacing, float repeat) {
  if (half > 0) {
    const float step = 2 * max(spacing, half / (mjMAXPLANEGRID - 2));
    const int side = clamp(std::ceil(half / step - 1e-4f), 1, mjMAXPLANEGRID);
    return {-side * step, step, half, 2 * side};
  }
  // An infinite plane reaches past the far plane wherever it is recentred.
  const float reach = 2.1f * m->vis.map.zfar * m->stat.extent;
  const float width = reach + 2 * (repeat > 0 ? 2 / repeat : reach / (mjMAXPLANEGRID - 2));
  return {-width / 2, width / mjMAXPLANEGRID, width / 2, mjMAXPLANEGRID};
}

// Whether the eye is so close to a curved shape, beside its radius, that its facets show.
bool looms(Shape shape, const Affine& pose, Vec3 size, Vec3 eye) {
  Vec3 p = pose.pull(eye - pose.origin);
  if (shape != Shape::kSphere) p.z -= clamp(p.z, -size.z, size.z), size.z = size.x;
  const float radius = max(size.x, max(size.y, size.z));
  if (dot(p, p) > 4 * radius * radius) return false;
  const float level = length({p.x / size.x, p.y / size.y, p.z / size.z});
  return level > 0.98f && length(p) * (1 - 1 / level) < radius;
}

bool has_own_uv(int type) {
  return type != mjGEOM_MESH && type != mjGEOM_SDF && type != mjGEOM_HFIELD &&
         type != mjGEOM_SKIN && type != mjGEOM_FLEX;
}

}  // namespace

Power make_power(float exponent) {
  const float e = clamp(exponent, 0, 128);
  const int whole = static_cast<int>(e + 0.5f);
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

void Parts::gather(const mjModel* m, const mjvScene* scene, bool same_state) {
  model_ = m;
  scene_ = scene;
  same_state_ = same_state;
  slices = std::clamp(m->vis.quality.numslices, 3, kMaxDetail);
  stacks_ = std::clamp(m->vis.quality.numstacks, 2, kMaxDetail);
  quads_ = std::clamp(m->vis.quality.numquads, 1, kMaxDetail);
  exact_triangles_ = scene->flags[mjRND_WIREFRAME] || !scene->flags[mjRND_CULL_FACE];
  list.clear();
  skipped = 0;
  for (Pool& pool : pools_) pool.used = 0;
  for (int i = 0; i < scene->ngeom; i++) add_geom(scene->geoms[i]);
}

void Parts::choose_material(const mjvGeom& geom) {
  Material& material = next_.material;
  if (!list.size() || material.shininess.exponent != 128 * geom.shininess) {
    material.shininess = make_power(128 * geom.shininess);
  }
  material = {vec3(geom.rgba), geom.rgba[3], geom.emission, geom.specular, material.shininess, true,
              Mapping::kNone,  nullptr,      kIdentity};
  if (geom.matid < 0 || geom.texid < 0) return;

  material.texture = assets.texture(model_, geom.texid);
  material.mapping = Mapping::kLocal;
  const Vec3 size = vec3(geom.size);
  if (material.texture->cube) {
    if (geom.texuniform) material.to_texture = kIdentity.scaled(size);
    return;
  }

  const Vec3 extent = {size.x > 0 ? size.x : 1, size.y > 0 ? size.y : 1, 0};
  Vec3 repeat = {geom.texrepeat[0], geom.texrepeat[1], 0};
  if (geom.texcoord || has_own_uv(geom.type)) {
    repeat = {repeat.x > 0 ? repeat.x : 1, repeat.y > 0 ? repeat.y : 1, 0};
    material.mapping = Mapping::kUv;
    material.to_texture = kIdentity.scaled(geom.texuniform ? repeat * extent : repeat);
    if (geom.type == mjGEOM_PLANE && (size.x <= 0 || size.y <= 0)) {
      material.to_texture.origin = {-0.5f, -0.5f, 0};
    }
  } else {
    // Projected along z. A mesh's vertices are in metres, so its size is divided out.
    if (geom.dataid >= 0) repeat = {repeat.x / extent.x, repeat.y / extent.y, 0};
    if (geom.texuniform) repeat = repeat * extent;
    material.to_texture = {{repeat.x / 2, 0, 0}, {0, -repeat.y / 2, 0}, {}, {-0.5f, -0.5f, 0}};
  }
}

void Parts::add_geom(const mjvGeom& geom) {
  const bool in_world = geom.type == mjGEOM_SKIN || geom.type == mjGEOM_FLEX;
  const Affine pose = in_world ? kIdentity : pose_of(geom);
  const Vec3 size = vec3(geom.size);
  if (!usable(pose) || !usable(size)) {
    skipped++;
    return;
  }
  choose_material(geom);
  next_.geom = &geom;
  next_.casts = geom.castshadow && geom.category != mjCAT_DECOR;
  next_.form = {Shape::kMesh, !scene_->flags[mjRND_CULL_FACE], 0, {}, nullptr};

  switch (geom.type) {
    case mjGEOM_PLANE:
      return add_plane(geom, pose);
    case mjGEOM_BOX:
      return add_box(pose.scaled(thickened(size)));
    case mjGEOM_SPHERE:
    case mjGEOM_ELLIPSOID:
      return add_curved(Shape::kSphere, pose, size);
    case mjGEOM_CAPSULE:
      return add_curved(Shape::kCapsule, pose, size);
    case mjGEOM_CYLINDER:
      return add_curved(Shape::kCylinder, pose, size);
    case mjGEOM_MESH:
    case mjGEOM_SDF:
      if (geom.dataid >= 0) add_mesh(assets.mesh(model_, geom.dataid), pose);
      return;
    case mjGEOM_HFIELD:
      if (geom.dataid >= 0) add_mesh(assets.hfield(model_, geom.dataid), pose);
      return;
    case mjGEOM_SKIN:
      add_mesh(transient(true, [&] { tessellate_skin(model_, scene_, geom.objid, triangles_); }),
               pose);
      return;
    case mjGEOM_FLEX:
      return add_flex(geom);
    case mjGEOM_ARROW:
    case mjGEOM_ARROW1:
    case mjGEOM_ARROW2:
      return add_arrow(geom.type, pose, size);
    case mjGEOM_LINE:
      return add_line(pose, {0, 0, 0}, {0, 0, size.z}, size.x);
    case mjGEOM_LINEBOX:
      for (float a : {-1, 1}) {
        for (float b : {-1, 1}) {
          add_line(pose, size * Vec3{-1, a, b}, size * Vec3{1, a, b}, 1.5f);
          add_line(pose, size * Vec3{a, -1, b}, size * Vec3{a, 1, b}, 1.5f);
          add_line(pose, size * Vec3{a, b, -1}, size * Vec3{a, b, 1}, 1.5f);
        }
      }
      return;
    case mjGEOM_TRIANGLE:
      add_mesh(transient(false,
                         [&] {
                           const Vec3 up = {0, 0, 1};
                           triangles_.push({{{{0, 0, 0}, up, 0, 1},
                                             {{size.x, 0, 0}, up, 1, 1},
                                             {{0, size.y, 0}, up, 0, 0}},
                                            -1});
                         }),
               pose)
          .form.two_sided = true;
      return;
    case mjGEOM_DISC:
      add_mesh(transient(false, [&] { tessellate_disc(size.x, size.y, slices, triangles_); }), pose)
          .form.two_sided = true;
      return;
    case mjGEOM_LABEL:
    case mjGEOM_NONE:
      return;
    default:
      throw std::runtime_error("The CPU renderer cannot draw geoms of type " +
                               std::to_string(geom.type) +
                               ". Check model.geom_type and model.site_type.");
  }
}

void Parts::add_plane(const mjvGeom& geom, const Affine& pose) {
  const bool in_model = geom.dataid >= 0 && geom.objtype == mjOBJ_GEOM;
  Face face = {{even_grid(quads_), even_grid(quads_)}, next_.material.to_texture};
  float scale[2] = {0.5f, -0.5f}, offset[2] = {0.5f, 0.5f};
  for (int k = 0; in_model && k < 2; k++) {
    const int matid = model_->geom_matid[geom.objid];
    const float half = geom.size[k], repeat = matid < 0 ? 0 : model_->mat_texrepeat[2 * matid + k];
    face.grid[k] = plane_grid(model_, half, geom.size[2], repeat);
    if (half > 0)
      scale[k] /= half;
    else
      offset[k] = 0;
  }
  if (next_.material.mapping == Mapping::kUv) {
    face.to_texture =
        face.to_texture * Affine{{scale[0], 0, 0}, {0, scale[1], 0}, {}, {offset[0], offset[1], 0}};
  }
  add_face(face, in_model ? pose : pose.scaled({geom.size[0], geom.size[1], 1}));
}

void Parts::add_face(const Face& face, const Affine& pose) {
  Part& part = scene_->flags[mjRND_WIREFRAME]
                   ? add_mesh(transient(false, [&] { tessellate_face(face, triangles_); }), pose)
                   : add(Shape::kFace, pose);
  std::copy_n(face.grid, 2, part.form.grid);
  part.material.to_texture = face.to_texture;
  if (part.material.texture) part.material.mapping = Mapping::kLocal;
}

void Parts::add_box(const Affine& pose) {
  const Grid grid = even_grid(quads_);
  if (!scene_->flags[mjRND_WIREFRAME]) {
    std::fill_n(add(Shape::kBox, pose).form.grid, 2, grid);
    return;
  }
  for (int side = 0; side < 6; side++) {
    add_face({{grid, grid}, box_side_to_texture(next_.material, side)}, pose * box_side(side));
  }
}

void Parts::add_curved(Shape shape, const Affine& pose, Vec3 size) {
  if (size.x == 0 && size.y == 0) return;
  size = thickened(size);
  const float cap = (size.x + size.y) / 2;
  if (!exact_triangles_ && slices >= kSmoothSlices && stacks_ >= kSmoothStacks &&
      next_.material.mapping != Mapping::kUv &&
      !looms(shape, pose, size, vec3(scene_->camera[0].pos))) {
    // MuJoCo's polygons lie inside the true curve; this is their mean width.
    const float around = 1 - kPi * kPi / (6 * slices * slices);
    const float over = 1 - kPi * kPi / (24 * stacks_ * stacks_);
    const bool round = shape == Shape::kSphere;
    const float radial = round ? around * over : around;
    const float axial = shape == Shape::kCapsule ? cap * over : round ? size.z * over : size.z;
    Part& part = add(shape, pose.scaled({size.x * radial, size.y * radial, axial}));
    part.form.extent = size.z / axial;

    // Lighting only the vertices blurs a highlight by a facet's width, and dims it to match.
    Material& material = part.material;
    const float facet = 2 * kPi / slices;
    const float sharpness = 1 / (1 + material.shininess.exponent * facet * facet / 6);
    const float exponent = std::round(material.shininess.exponent * sharpness);
    if (blurred_.exponent != exponent || !blurred_.threshold) blurred_ = make_power(exponent);
    if (exponent > 8)
      material.shininess = blurred_, material.specular *= round ? sharpness : std::sqrt(sharpness);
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

void Parts::add_arrow(int type, const Affine& pose, Vec3 size) {
  const float head = type == mjGEOM_ARROW1 ? 1 : 1.75f;
  const Affine base = pose.scaled({size.x * head, size.y * head, size.z / 6});
  add_solid(Solid::kCone, base.moved({0, 0, 2}));
  if (type == mjGEOM_ARROW2) {
    add_solid(Solid::kCone, base.moved({0, 0, -2}).scaled({1, -1, -1}));
    add_curved(Shape::kTube, pose, {size.x, size.y, size.z / 3});
  } else {
    add_curved(Shape::kCylinder, pose.moved({0, 0, size.z / 6}), {size.x, size.y, size.z / 6});
  }
}

void Parts::add_line(const Affine& pose, Vec3 from, Vec3 to, float width) {
  Part& part = add(Shape::kLine, along(pose.point(from), pose.point(to)));
  part.form.extent = clamp(width * model_->vis.global.linewidth, 1, 255);
  part.material.lit = part.casts = false;
  part.material.mapping = Mapping::kNone;
}

void Parts::add_flex(const mjvGeom& geom) {
  const int id = geom.objid;
  const bool has_faces = scene_->flexfaceused[id];
  if (has_faces)
    add_mesh(transient(true, [&] { tessellate_flex(scene_, geom, triangles_); }), kIdentity);

  const float radius = geom.size[0];
  if (radius <= 0 || geom.dataid > 0 || (scene_->flexskinopt && has_faces)) return;
  next_.material.mapping = Mapping::kNone;
  const float* vertices = scene_->flexvert + 3 * scene_->flexvertadr[id];
  const bool rod = scene_->flexskinopt && model_->flex_dim[id] == 1;  // its skin is both
  for (int i = 0; (rod || scene_->flexvertopt) && i < scene_->flexvertnum[id]; i++) {
    add_curved(Shape::kSphere, kIdentity.moved(vec3(vertices + 3 * i)), {radius, radius, radius});
  }
  for (int i = 0; (rod || scene_->flexedgeopt) && i < scene_->flexedgenum[id]; i++) {
    const int* ends = scene_->flexedge + 2 * (scene_->flexedgeadr[id] + i);
    const Affine axis = along(vec3(vertices + 3 * ends[0]), vec3(vertices + 3 * ends[1]));
    add_curved(Shape::kTube, axis.moved({0, 0, 0.5f}), {radius, radius, 0.5f});
  }
}

void Parts::add_solid(Solid solid, const Affine& pose) {
  add_mesh(assets.solid(solid, slices, stacks_), pose);
}

Part& Parts::add_mesh(const Mesh* mesh, const Affine& pose) {
  Part& part = add(Shape::kMesh, pose);
  part.form.mesh = mesh;
  if (part.material.mapping == Mapping::kUv && !mesh->uvs.size())
    part.material.mapping = Mapping::kNone;
  return part;
}

Part& Parts::add(Shape shape, const Affine& pose) {
  Part& part = list.push(next_);
  part.index = list.size() - 1;
  part.form.shape = shape;
  part.to_world = pose;
  return part;
}

template <class Tessellate>
const Mesh* Parts::transient(bool reusable, Tessellate tessellate) {
  Pool& pool = pools_[reusable];
  const bool known = pool.used < pool.meshes.size();
  Mesh& mesh = known ? pool.meshes[pool.used] : pool.meshes.emplace_back();
  pool.used++;
  if (!(known && reusable && same_state_)) {
    triangles_.clear();
    tessellate();
    build_mesh(triangles_, next_.material.mapping == Mapping::kUv, false, mesh);
  }
  return &mesh;
}

}  // namespace raster
