#include "compose.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "projection.h"

namespace raster {
namespace {

constexpr int kTopSide = 4;
constexpr int kDuplicateReach = 16;  // in the order of drawing
constexpr float kRounding = 2e-6f;   // of its depth, how far rounding moves a mesh

// The first of the four standard samples, in pixels from the centre.
constexpr float kFirstSampleX = -0.125f, kFirstSampleY = -0.375f;

// These are MuJoCo's.
constexpr float kPlaneBackAlpha = 0.3f;
constexpr float kSkyRadius = 0.7f;  // of the far plane's distance

Light convert(const SceneLight& light, const Affine& to_eye) {
  const bool spot = light.spot;
  // Negative terms would brighten the light without bound, and so would clamping all three to zero.
  Vec3 attenuation = max(light.attenuation, {0, 0, 0});
  if (dot(attenuation, attenuation) == 0 && dot(light.attenuation, light.attenuation) != 0)
    attenuation.x = 1;
  // OpenGL rejects a cutoff or an exponent beyond its range, and keeps its defaults.
  const bool cone = spot && light.cutoff >= 0 && light.cutoff <= 90;
  const Vec3 direction = unit(to_eye.vector(light.direction));
  // Along the view of an unturned camera, even the sign of a cosine of 1e-16 is OpenGL's.
  const bool exact = !spot && abs(direction.x) + abs(direction.y) < 1e-12f;
  return {to_eye.point(light.position),
          direction,
          light.ambient,
          light.diffuse,
          light.specular,
          attenuation,
          spot,
          spot && (attenuation.x != 1 || attenuation.y != 0 || attenuation.z != 0),
          cone ? std::cos(light.cutoff * kPi / 180) : -2,
          cone ? make_power(light.exponent > 128 ? 0 : light.exponent) : Power{},
          exact ? 0 : kGrazing};
}

// To five bits, so that coincident meshes compare equal.
float coarse(float depth) {
  int exponent;
  const float fraction = std::frexp(clamp(depth, 0, kHuge), &exponent);
  // The fraction is within 0.5..1, so each exponent has 16 steps. Zero comes before them all.
  return 16 * exponent + std::floor(32 * fraction) - (fraction ? 0 : 1e4f);
}

// Models often hold one mesh twice, to see and to collide. An exact copy wins by coming later.
// Where their frames differ by rounding, OpenGL speckles the two together, and an even mix is
// closest to that.
bool nearly_coincide(const Item& a, const Item& b) {
  if (a.geometry.shape != Shape::kMesh || a.geometry.ids() != b.geometry.ids()) return false;
  const auto gap = [&](auto of) { return length(of(a) - of(b)); };
  const float moved = gap([](const Item& i) { return i.to_eye.point(i.geometry.mesh->center); }) +
                      gap([](const Item& i) { return i.to_eye.spread(i.geometry.mesh->half); });
  const bool exact = !std::memcmp(&a.to_eye, &b.to_eye, sizeof(Affine)) && moved == 0;
  return !exact && moved < kRounding * abs(a.bounds.z1);
}

// Whether a face is large and wide enough in the picture for most of its blocks to be whole. It
// does not matter how much of it shows, or else one geom would change the colours of another.
bool is_wide(const Item& face, const Projection& projection) {
  constexpr float kLeastArea = 128, kLeastWidth = 5;  // in pixels
  const Bounds& b = face.bounds;
  if ((b.x1 - b.x0) * (b.y1 - b.y0) < kLeastArea) return false;
  if (b.z0 < projection.near) return true;
  const Affine to_pixels = projection.to_pixels(face.to_eye);
  const auto corner = [&](float x, float y) {
    const Grid* grid = face.geometry.grid;
    const Vec3 p = to_pixels.point(Vec3{x * grid[0].half, y * grid[1].half, 0});
    return Vec3{p.x, p.y, 0} * (projection.orthographic ? 1 : 1 / p.z);
  };
  const Vec3 one = corner(1, 1) - corner(-1, -1), other = corner(1, -1) - corner(-1, 1);
  const float area = abs(cross(one, other).z) / 2;
  return area >= kLeastArea && area >= kLeastWidth * max(length(one), length(other));
}

// How MuJoCo orders transparent geoms.
float sort_distance(const Geom& geom, Vec3 eye) {
  if (geom.kind == GeomKind::kPlane) return 1e10f;  // farther than all else
  const Vec3 s = geom.size;
  const float radius = geom.sort_radius >= 0              ? geom.sort_radius
                       : geom.kind == GeomKind::kCapsule  ? s.x + s.z
                       : geom.kind == GeomKind::kCylinder ? std::hypot(s.x, s.z)
                       : geom.kind == GeomKind::kBox      ? length(s)
                                                          : max(s.x, max(s.y, s.z));
  return clamp(length(geom.pose.origin - eye) - radius, -kHuge, kHuge);
}

}  // namespace

void Composer::compose(const Scene& scene, Parts& parts, Frame& frame) {
  scene_ = &scene;
  parts_ = &parts;
  frame_ = &frame;
  const Effects& effects = scene.effects;
  frame.multisample = effects.multisample;
  frame.additive = effects.additive;
  frame.wireframe = effects.wireframe;
  frame.wire_depth = frame.picture.depth_buffer;
  frame.line_width = clamp(effects.line_width, 1, 255);
  frame.ambient = effects.ambient;
  frame.fog = effects.fog;
  frame.radial_fog = effects.radial_fog;
  frame.fog_end = effects.fog_end;
  frame.fog_scale = 1 / (effects.fog_end - effects.fog_start);
  frame.fog_color = effects.fog_color;
  frame.mirror = frame.haze = -1;
  frame.parts = parts.list.size();
  frame.meshes = parts.transients.count();
  frame.kept_meshes = parts.transients.kept;
  frame.twins.clear();
  set_camera();
  set_lights();
  set_sky();
  choose_mirror();

  const Bounds window = {0, 0, float(frame.picture.width), float(frame.picture.height), 0, 0};
  add_draw_list({to_eye, camera_usable ? window : kNowhere, 1, -1}, frame.direct);
  if (frame.sky && effects.haze && camera_usable) add_haze();
  if (frame.mirror >= 0) add_mirror();
}

void Composer::set_camera() {
  const Camera& camera = scene_->camera;
  const Picture& picture = frame_->picture;
  const float near = camera.near, far = camera.far;
  const float height = camera.top - camera.bottom;
  const float width =
      camera.half_width ? 2 * camera.half_width : height * picture.width / picture.height;
  if (!(near > 0 && far > near && far < kHuge)) {
    throw std::runtime_error(
        "The clip planes need 0 < znear < zfar. Check model.vis.map and model.stat.extent.");
  }
  const float scale = camera.orthographic ? 1 : 1 / near;
  frame_->projection = {scale * width / picture.width,
                        scale * (camera.center - width / 2),
                        scale * height / picture.height,
                        scale * camera.bottom,
                        near,
                        far,
                        camera.orthographic};
  Projection& projection = frame_->projection;
  if (picture.depth_buffer && frame_->multisample) {
    projection.ox += kFirstSampleX * projection.sx;
    projection.oy += kFirstSampleY * projection.sy;
  }
  if (!(projection.sx > 0 && projection.sy > 0 &&
        usable(Vec3{projection.sx + projection.sy, projection.ox, projection.oy}))) {
    throw std::runtime_error(
        "The camera has no field of view. Check its fovy, or its focal length and sensor size.");
  }

  eye_ = camera.position;
  to_eye = look_at(eye_, camera.forward, camera.up);
  camera_usable = usable(to_eye) && to_eye.determinant() < -0.5f;
  if (!camera_usable) to_eye = look_at({0, 0, 0}, {0, 1, 0}, {0, 0, 1});
  frame_->to_world = to_eye.inverse();
}

void Composer::set_lights() {
  Frame& frame = *frame_;
  const bool shadows = frame.picture.rgb && scene_->effects.shadow_size > 2;
  frame.light_count = frame.shadow_count = 0;
  for (const bool shadowed : {false, true}) {
    for (int i = 0; i < scene_->light_count; i++) {
      const SceneLight& light = scene_->lights[i];
      if (shadowed != (shadows && light.casts_shadow)) continue;
      lights_[frame.light_count++] = &light;
      if (!shadowed) continue;
      ShadowView& view = frame.shadows[frame.shadow_count];
      light_views_[frame.shadow_count++].update(*scene_, light, *parts_, frame.to_world, view);
    }
  }
}

void Composer::set_sky() {
  const TextureRef sky = scene_->effects.sky;
  const bool shown = sky.id >= 0 && frame_->picture.rgb;
  frame_->sky = shown ? parts_->assets.texture(*scene_->assets, sky) : nullptr;
  frame_->sky_sides = parts_->slices;
  frame_->sky_radius = kSkyRadius * frame_->projection.far;
  frame_->sky_apothem = frame_->sky_radius * std::cos(kPi / parts_->slices);
  frame_->to_sky = Affine{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, {}} * frame_->to_world;
  frame_->to_sky.origin = {0, 0, 0};

  frame_->sky_in_depth = sky.id >= 0 && frame_->picture.depth_buffer;
  frame_->haze_slope = {0, 0, 0};
  if (const Part* plane = frame_->sky_in_depth && scene_->effects.haze ? ground() : nullptr) {
    const Vec3 normal = plane->to_world.z;
    const float height = dot(eye_ - plane->to_world.origin, normal);
    if (height > 0)
      frame_->haze_slope = normal * (frame_->sky_radius * scene_->effects.haze_ratio / height);
  }
}

// The first infinite plane, if the eye is above it.
const Part* Composer::ground() const {
  const Part* plane = std::find_if(parts_->list.begin(), parts_->list.end(), [](const Part& part) {
    return part.geom->kind == GeomKind::kPlane && part.geom->size.x == 0 && part.geom->size.y == 0;
  });
  return plane == parts_->list.end() || behind(plane->to_world) ? nullptr : plane;
}

// Only the first reflective plane or box is a mirror.
void Composer::choose_mirror() {
  Buffer<Part>& list = parts_->list;
  mirror_part_ = -1;
  Part* mirror = std::find_if(list.begin(), list.end(), [&](const Part& part) {
    const Shape shape = part.geometry.shape;
    return part.geom->reflectance > 0 && (shape == Shape::kFace || shape == Shape::kBox) &&
           !transparent(part);
  });
  if (mirror == list.end() || mirror->covered) return;
  if (mirror->beneath >= 0) {
    // MuJoCo draws it before all else, so even an earlier twin covers it.
    std::swap(mirror->material, list[mirror->beneath].material);
  } else if (scene_->effects.reflection && frame_->picture.rgb) {
    mirror_part_ = mirror->index;
  }
}

void Composer::add_haze() {
  const Part* ground = this->ground();
  if (!ground) return;

  // It rises from the plane to the height of the eye.
  Affine pose = ground->to_world;
  const float height = dot(eye_ - pose.origin, pose.z);
  const float radius = frame_->sky_radius;
  pose.origin = eye_ - pose.z * height;
  Part haze = *ground;
  haze.geometry = {
      Shape::kMesh, false, 0, {}, parts_->assets.haze(scene_->effects.haze_ratio, parts_->slices)};
  haze.material = {
      scene_->effects.haze_color, 1, 0, 0, {}, false, Mapping::kHaze, nullptr, kIdentity};
  const View view = {to_eye, {-kHuge, -kHuge, kHuge, kHuge, 0, 0}, 1, -1};
  if (Item* item = add_item(haze, haze.geometry, to_eye * pose.scaled({radius, radius, height}),
                            view, frame_->direct)) {
    item->transparent = true;
    item->past_sky = false;
    frame_->haze = item - frame_->direct.items.begin();
  }
}

void Composer::add_mirror() {
  const Item& mirror = frame_->direct.items[frame_->mirror];
  const Vec3 normal = unit(cross(mirror.to_eye.x, mirror.to_eye.y));
  const Affine reflect = {
      kIdentity.x - normal * (2 * normal.x), kIdentity.y - normal * (2 * normal.y),
      kIdentity.z - normal * (2 * normal.z), normal * (2 * dot(normal, mirror.to_eye.origin))};
  Bounds window = mirror.bounds;
  window.clip({0, 0, float(frame_->picture.width), float(frame_->picture.height), 0, 0});
  add_draw_list(
      {reflect * to_eye, window, parts_->list[mirror_part_].geom->reflectance, mirror_part_},
      frame_->mirrored);
}

void Composer::add_draw_list(const View& view, DrawList& draw_list) {
  for (int i = 0; i < frame_->light_count; i++)
    draw_list.lights[i] = convert(*lights_[i], view.to_eye);
  draw_list.items.clear();
  draw_list.opaque.clear();
  draw_list.transparent.clear();
  next_id_ = 1;
  for (int i = 0; i < parts_->list.size(); i++) {
    const Part& part = parts_->list[i];
    const bool unseen = part.covered || (frame_->picture.depth_buffer && transparent(part));
    if (i != view.hidden && !unseen) add_part(i, view, draw_list);
  }

  // Faces go first, while they can still claim whole blocks; meshes last, nearest first, so that
  // more of their meshlets are hidden. Equal keys keep the scene's order.
  const Item* items = draw_list.items.begin();
  for (int i = 0; i < draw_list.items.size(); i++)
    (items[i].transparent ? draw_list.transparent : draw_list.opaque).push(i);
  const auto sort_by = [&](Buffer<int>& order, auto key) {
    keyed_.clear();
    for (const int i : order) keyed_.push({key(i), i});
    std::sort(keyed_.begin(), keyed_.end());
    for (int k = 0; k < order.size(); k++) order[k] = keyed_[k].second;
  };
  sort_by(draw_list.opaque, [&](int i) {
    const Shape shape = items[i].geometry.shape;
    return shape == Shape::kFace   ? -kInfinity
           : shape == Shape::kMesh ? coarse(items[i].bounds.z0)
                                   : -kHuge;
  });
  for (int k = 1; k < draw_list.opaque.size(); k++) {
    Item& item = draw_list.items[draw_list.opaque[k]];
    for (int before = max(k - kDuplicateReach, 0);
         before < k && item.geometry.shape == Shape::kMesh; before++)
      item.duplicate |= nearly_coincide(items[draw_list.opaque[before]], item);
  }
  sort_by(draw_list.transparent,
          [&](int i) { return sort_distance(*parts_->list[items[i].part].geom, eye_); });
}

void Composer::add_part(int index, const View& view, DrawList& draw_list) {
  const Part& part = parts_->list[index];
  const Affine pose = view.to_eye * part.to_world;
  const bool direct = view.hidden < 0;
  const auto faces_eye = [&](const Affine& face) {
    const Vec3 normal = cross(face.x, face.y);
    const float toward = frame_->projection.orthographic ? normal.z : dot(normal, face.origin);
    return (toward < 0) == (dot(normal, face.z) > 0);
  };
  const auto note_mirror = [&](const Item* item) {
    if (item && direct && index == mirror_part_) frame_->mirror = item - draw_list.items.begin();
  };

  if (part.geometry.shape == Shape::kBox) {
    if (!bound(part.geometry, pose, frame_->projection).overlaps(view.window)) return;
    Geometry face = part.geometry;
    face.shape = Shape::kFace;
    for (int side = 0; side < 6; side++) {
      const Affine side_pose = pose * box_side(side);
      const bool front = faces_eye(side_pose);
      Item* item =
          front || face.two_sided ? add_item(part, face, side_pose, view, draw_list) : nullptr;
      if (item && part.material.texture)
        item->material.to_texture = box_side_to_texture(part.material, side);
      add_twins(item, view, side);
      if (side == kTopSide && front) note_mirror(item);
    }
  } else if (part.geom->kind == GeomKind::kPlane) {
    // A plane shows the side that the real eye is on, faintly if that is its back.
    const bool back = behind(part.to_world);
    if (faces_eye(pose) == back && !part.geometry.two_sided) return;
    Item* item = add_item(part, part.geometry, pose, view, draw_list);
    if (item) item->geometry.two_sided = true;
    if (item && back) item->material.alpha *= kPlaneBackAlpha;
    add_twins(item, view);
    note_mirror(item);
  } else {
    add_twins(add_item(part, part.geometry, pose, view, draw_list), view);
  }
}

// The parts that an item covers. `side` is that of a box.
void Composer::add_twins(Item* item, const View& view, int side) {
  if (!item || view.hidden >= 0 || !frame_->shadow_count) return;
  const Buffer<Part>& list = parts_->list;
  item->first_twin = frame_->twins.size();
  for (int i = list[item->part].beneath; i >= 0; i = list[i].beneath) {
    Item& twin = frame_->twins.push(*item);
    twin.geometry.mesh = list[i].geometry.mesh;
    twin.material = list[i].material;
    if (side >= 0 && twin.material.texture)
      twin.material.to_texture = box_side_to_texture(list[i].material, side);
  }
  item->twins = frame_->twins.size() - item->first_twin;
}

Item* Composer::add_item(const Part& part, const Geometry& geometry, const Affine& pose,
                         const View& view, DrawList& draw_list) {
  Bounds bounds = bound(geometry, pose, frame_->projection);
  const float margin = geometry.shape == Shape::kLine ? geometry.extent
                       : frame_->wireframe            ? frame_->line_width
                                                      : 0;
  bounds.x0 -= margin;
  bounds.y0 -= margin;
  bounds.x1 += margin;
  bounds.y1 += margin;
  if (!bounds.overlaps(view.window)) return nullptr;
  const Affine to_local = pose.inverse();
  if (!(abs(to_local.determinant()) < kInfinity)) return nullptr;

  // A distance that no visible point of it exceeds.
  const Projection& projection = frame_->projection;
  const float x =
      max(abs(projection.ox), abs(projection.ox + projection.sx * frame_->picture.width));
  const float y =
      max(abs(projection.oy), abs(projection.oy + projection.sy * frame_->picture.height));
  const float z = bounds.z1, spread = projection.orthographic ? 1 : z * z;
  const bool past_sky =
      frame_->sky && (x * x + y * y) * spread + z * z > frame_->sky_apothem * frame_->sky_apothem;

  Item& item = draw_list.items.push(
      {geometry, part.material, pose, to_local, bounds, static_cast<uint32_t>(next_id_), part.index,
       part.geom->identity, transparent(part),
       part.casts && part.geometry.shape != Shape::kFace && geometry.shape != Shape::kMesh,
       past_sky && view.hidden < 0, static_cast<int>(part.geom - scene_->geoms.begin()),
       part.on_opaque});
  item.by_blocks = !frame_->fog && (geometry.shape == Shape::kFace
                                        ? is_wide(item, projection)
                                        : geometry.shape == Shape::kMesh && !frame_->wireframe);
  item.material.color = item.material.color * view.brightness;
  next_id_ += geometry.ids();
  if (next_id_ > INT32_MAX)
    throw std::runtime_error("Over two billion triangles are in view. Hide some geom groups.");
  return &item;
}

}  // namespace raster
