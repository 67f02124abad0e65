#include "light_view.h"

#include <cmath>
#include <cstring>

#include "projection.h"

namespace raster {
namespace {

// Mesa's constant offset of shadow maps, as a share of their range. Measured on a concave mesh.
constexpr float kShadowOffset = 8.0f / (1 << 24);

constexpr float kWidestShadow = 80;  // MuJoCo's: half the angle of a spot light's map, in degrees

template <class T>
bool same_bits(const T& a, const T& b) {
  return !std::memcmp(&a, &b, sizeof a);
}

}  // namespace

void BoundsList::add(const Bounds& bounds) {
  const int first = count++ % kGroup;
  if (!first) groups.push({});
  CasterBounds& out = groups.end()[-1];
  for (int lane = first; lane < (first ? first + 1 : kGroup); lane++) {
    const Bounds& b = lane == first ? bounds : kNowhere;
    out.x0[lane] = b.x0;
    out.y0[lane] = b.y0;
    out.x1[lane] = b.x1;
    out.y1[lane] = b.y1;
    out.z0[lane] = b.z0;
  }
  around.add(bounds);
}

void LightView::aim(const Scene& scene, const SceneLight& light, ShadowView& view) {
  const Vec3 direction = light.direction;
  const Vec3 first_up = cross(direction, Vec3{-1, 0, 0});
  const Vec3 up = dot(first_up, first_up) > 0.01f ? first_up : cross(direction, Vec3{0, 1, 0});
  const Affine to_light = look_at(light.position, direction, up);

  // MuJoCo draws the map one texel in from each edge, but reads it as if it were whole.
  const bool orthographic = !light.spot;
  const float half =
      orthographic
          ? scene.effects.shadow_reach
          : std::tan(min(light.cutoff * scene.effects.shadow_scale, kWidestShadow) * kPi / 180);
  view.size = scene.effects.shadow_size;
  const float texel = 2 * half / (view.size - 2), near = scene.camera.near, far = scene.camera.far;
  const Projection& p =
      view.projection = {texel, -half - texel, texel, -half - texel, near, far, orthographic};
  view.per_texel = view.size / (2 * half);
  view.polygon_offset = kShadowOffset * (p.reversed_z(near) - p.reversed_z(far));
  view.back_faces_only = scene.look.back_face_shadows;

  const Projection& old = projection_;
  const bool same_map = old.sx == p.sx && old.ox == p.ox && old.near == near && old.far == far &&
                        old.orthographic == orthographic;
  if (!same_map || !same_bits(to_light, to_light_)) kept_.clear();
  to_light_ = to_light;
  projection_ = p;
}

// Returns whether it was up to date.
bool LightView::place(const Part& part) {
  const Geometry& geometry = part.geometry;
  const Placement placement = {part.to_world, geometry.box(), geometry.extent,
                               uint32_t(geometry.shape)};
  Kept& kept = kept_[part.index];
  Caster& caster = kept.caster;
  caster.geometry = geometry;
  // Light that enters a tube's open end meets its inner wall.
  if (geometry.shape == Shape::kTube) caster.geometry.shape = Shape::kCylinder;
  if (kept.valid && same_bits(kept.placement, placement)) return true;
  kept.placement = placement;
  kept.valid = true;
  caster.part = part.index;
  caster.to_light = to_light_ * part.to_world;
  caster.to_local = caster.to_light.inverse();
  caster.bounds = bound(geometry, caster.to_light, projection_);
  if (geometry.shape == Shape::kMesh) caster.to_texels = projection_.to_pixels(caster.to_light);
  return false;
}

void LightView::update(const Scene& scene, const SceneLight& light, const Parts& parts,
                       const Affine& to_world, ShadowView& view) {
  aim(scene, light, view);
  view.from_eye = to_light_ * to_world;
  view.planes.clear();
  view.solids.clear();
  view.meshes.clear();
  view.solid_bounds.clear();
  view.mesh_bounds.clear();
  view.kept_casters = 0;
  // A wireframe's shadow is a few texels wide, far below a pixel.
  if (!(projection_.sx > 0) || scene.effects.wireframe) return;

  while (kept_.size() < parts.list.size()) {
    kept_.room(1)->valid = false;
    kept_.commit(1);
  }
  const Bounds map = {0, 0, view.size, view.size, 0, 0};
  for (const Part& part : parts.list) {
    if (!part.casts) continue;
    const bool was_kept = place(part);
    const Caster& caster = kept_[part.index].caster;
    if (!caster.bounds.overlaps(map)) continue;
    const Shape shape = caster.geometry.shape;
    if (shape == Shape::kFace) {
      view.planes.push(caster);
      continue;
    }
    view.kept_casters += was_kept;
    (shape == Shape::kMesh ? view.meshes : view.solids).push(caster);
    (shape == Shape::kMesh ? view.mesh_bounds : view.solid_bounds).add(caster.bounds);
  }
}

}  // namespace raster
