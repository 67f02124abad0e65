#include "recording.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

namespace mjsim {
namespace {

using raster::GeomKind;
using raster::Vec3;

// MuJoCo's: the least alpha that writes depth, and the sky's distance as a share of the far
// plane's.
constexpr float kOpaque = 0.995f, kSkyRadius = 0.7f;

// Multisampled depth is read at the first of the four standard samples. In pixels from the centre.
constexpr float kSampleX = -0.125f, kSampleY = -0.375f;

// Runs a function as it goes out of scope.
struct Finally {
  std::function<void()> action;
  ~Finally() { action(); }
};

float halton(int index, int base) {
  double value = 0, weight = 1;
  for (; index > 0; index /= base) value += index % base * (weight /= base);
  return value;
}

int random_color(int segid) {
  int color = 0;
  for (const int base : {5, 3, 2}) {
    color = color << 8 | std::lround(255 * (0.1f + 0.8f * halton(segid % (1 << 30) + 10, base)));
  }
  return color;
}

bool is_behind(const raster::Camera& camera, const raster::Geom& plane) {
  return dot(camera.position - plane.pose.origin, plane.pose.z) < 0;
}

float window_width(const raster::Camera& camera, int width, int height) {
  return camera.half_width ? 2 * camera.half_width : (camera.top - camera.bottom) * width / height;
}

void flip_rows(unsigned char* top, size_t pitch, int rows) {
  const std::unique_ptr<unsigned char[]> spare(new unsigned char[pitch]);
  for (unsigned char* bottom = top + pitch * (rows - 1); top < bottom;
       top += pitch, bottom -= pitch) {
    std::copy_n(top, pitch, spare.get());
    std::copy_n(bottom, pitch, top);
    std::copy_n(spare.get(), pitch, bottom);
  }
}

}  // namespace

Recording::Recording(raster::Look look, const mjModel* m, const mjvScene* scene, mjsim_view view)
    : reader_(look),
      segmented_(view.segmented || scene->flags[mjRND_SEGMENT]),
      depth_as_grey_(scene->flags[mjRND_DEPTH]) {
  mjvScene plain = *scene;
  plain.flags[mjRND_SEGMENT] = plain.flags[mjRND_DEPTH] = 0;
  plain.stereo = mjSTEREO_NONE;
  if (view.eye >= 0) plain.camera[1 - view.eye] = plain.camera[view.eye];
  scene_ = &const_cast<raster::Scene&>(reader_.read(m, &plain, false));
  scene_->effects.multisample &= view.multisample && !segmented_;

  for (raster::Geom& geom : scene_->geoms) keep(geom.label, geom.label_length);
  for (raster::DeformableView& body : scene_->deformables) {
    keep(body.surface.positions);
    keep(body.surface.normals);
    keep(body.surface.uvs);
    int vertices = body.balls;
    for (int i = 0; i < 2 * body.rods; i++) vertices = std::max(vertices, body.edges[i] + 1);
    keep(body.vertices, size_t{3} * vertices);
    keep(body.edges, size_t{2} * body.rods);
  }
  if (segmented_) segment(scene);
}

template <class T>
void Recording::keep(const T*& values, size_t count) {
  if (!values || !count) return;
  const auto* bytes = reinterpret_cast<const std::byte*>(values);
  values = reinterpret_cast<const T*>(kept_.emplace_back(bytes, bytes + count * sizeof(T)).data());
}

// Its indices are the model's.
template <int width>
void Recording::keep(raster::Attribute<width>& attribute) {
  keep(attribute.values, size_t{width} * attribute.count);
}

void Recording::segment(const mjvScene* scene) {
  scene_->effects.wireframe = false;
  for (int i = 0; i < scene_->geoms.size(); i++) {
    const int segid = scene->geoms[i].segid;
    if (segid < 0) scene_->geoms[i].kind = GeomKind::kNone;
    segment_colors_.push_back(scene->flags[mjRND_IDCOLOR] ? (segid + 1u) & 0xffffff
                                                          : random_color(segid));
  }
}

bool Recording::draw(raster::Renderer& renderer, const mjsim_plane& plane) {
  const int width = plane.width, height = plane.height;
  size_t pixel_size = sizeof(float);
  bool complete;
  if (plane.kind == MJSIM_COLOR) {
    pixel_size = 3;
    complete = draw_color(renderer, width, height, static_cast<unsigned char*>(plane.values));
  } else if (plane.kind == MJSIM_IDENTITY) {
    pixel_size = sizeof(raster::Identity);
    raster::Picture picture = {width, height};
    picture.segmentation = static_cast<int*>(plane.values);
    complete = renderer.draw(*scene_, picture);
  } else {
    float* depth = static_cast<float*>(plane.values);
    complete = draw_metres(renderer, width, height, depth);
    if (plane.kind != MJSIM_METRES) {
      to_buffer_values(plane.kind == MJSIM_ZERO_FAR, size_t(width) * height, depth);
    }
  }
  if (plane.bottom_first) {
    flip_rows(static_cast<unsigned char*>(plane.values), pixel_size * width, height);
  }
  return complete;
}

bool Recording::draw_color(raster::Renderer& renderer, int width, int height, unsigned char* rgb) {
  const size_t count = size_t(width) * height;
  if (depth_as_grey_) {
    std::vector<float> depth(count);
    const bool complete = draw_metres(renderer, width, height, depth.data());
    to_buffer_values(true, count, depth.data());
    for (size_t i = 0; i < count; i++) std::fill_n(rgb + 3 * i, 3, std::lround(255 * depth[i]));
    return complete;
  }
  raster::Picture picture = {width, height};
  if (!segmented_) {
    picture.rgb = rgb;
    return renderer.draw(*scene_, picture);
  }

  const std::unique_ptr<int[]> ids(new int[2 * count]);
  picture.segmentation = ids.get();
  const auto swap_ids_and_colors = [&] {
    for (int i = 0; i < scene_->geoms.size(); i++) {
      std::swap(scene_->geoms[i].identity.id, segment_colors_[i]);
    }
  };
  swap_ids_and_colors();
  const Finally restore = {swap_ids_and_colors};
  const bool complete = renderer.draw(*scene_, picture);
  for (size_t i = 0; i < count; i++) {
    const int color = std::max(ids[2 * i], 0);
    for (int k = 0; k < 3; k++) rgb[3 * i + k] = color >> 8 * k;
  }
  return complete;
}

bool Recording::draw_metres(raster::Renderer& renderer, int width, int height, float* depth) {
  raster::Camera& camera = scene_->camera;
  std::vector<std::pair<raster::Geom*, GeomKind>> hidden;
  const Finally restore = {[&, before = camera] {
    camera = before;
    for (const auto& [geom, kind] : hidden) geom->kind = kind;
  }};

  // Unless segmented, what is transparent leaves no depth, and the sky does.
  for (raster::Geom& geom : scene_->geoms) {
    const bool transparent =
        geom.alpha < kOpaque || (geom.kind == GeomKind::kPlane && is_behind(camera, geom));
    if (segmented_ || !transparent) continue;
    hidden.emplace_back(&geom, geom.kind);
    geom.kind = GeomKind::kNone;
  }
  if (scene_->effects.multisample) {
    const float rise = kSampleY * (camera.top - camera.bottom) / height;
    camera.center += kSampleX * window_width(camera, width, height) / width;
    camera.bottom += rise;
    camera.top += rise;
  }
  raster::Picture picture = {width, height};
  picture.depth = depth;
  const bool complete = renderer.draw(*scene_, picture);
  if (!segmented_ && scene_->effects.sky.id >= 0) add_sky(width, height, depth);
  return complete;
}

// The sky is an upright prism around the eye, and the haze a cone from the ground up to its
// wall.
void Recording::add_sky(int width, int height, float* depth) const {
  const raster::Camera& camera = scene_->camera;
  const raster::Effects& effects = scene_->effects;
  const float radius = kSkyRadius * camera.far;
  const raster::Geom* ground =
      std::find_if(scene_->geoms.begin(), scene_->geoms.end(), [](const raster::Geom& geom) {
        return geom.kind == GeomKind::kPlane && geom.size.x == 0 && geom.size.y == 0;
      });
  const bool hazy = effects.haze && ground != scene_->geoms.end();
  const Vec3 normal = hazy ? ground->pose.z : Vec3{0, 0, 1};
  const float elevation = hazy ? dot(camera.position - ground->pose.origin, normal) : 0;
  const float slope = elevation > 0 ? radius * effects.haze_ratio / elevation : 0;

  // Each side of the prism, as a normal that is 1 at a unit radius.
  const int slices = std::clamp(scene_->detail.slices, 3, raster::kMaxDetail);
  const float half_side = raster::kPi / slices, widen = 1 / std::cos(half_side);
  std::vector<Vec3> sides;
  for (int k = 1; k < 2 * slices; k += 2)
    sides.push_back(Vec3{std::cos(k * half_side), std::sin(k * half_side), 0} * widen);
  int side = 0;

  const Vec3 forward = unit(camera.forward), right = unit(cross(forward, camera.up));
  const Vec3 up = cross(right, forward);
  const float scale = camera.orthographic ? 0 : 1 / camera.near;
  const float across = window_width(camera, width, height), tall = camera.top - camera.bottom;
  const Vec3 step = right * (scale * across / width);
  for (int y = 0; y < height; y++, depth += width) {
    const Vec3 first = forward + up * (scale * (camera.top - tall * (y + 0.5f) / height)) +
                       right * (scale * (camera.center - across / 2)) + step * 0.5f;
    for (int x = 0; x < width; x++) {
      const Vec3 ray = first + step * float(x);
      const float fall = raster::max(-dot(ray, normal), 0.0f) * slope;
      if (depth[x] * ((std::abs(ray.x) + std::abs(ray.y)) * widen + std::abs(ray.z) + fall) <
          radius)
        continue;
      // It mostly meets the same side as the last ray.
      float sideways = dot(ray, sides[side]);
      for (const int turn : {1, slices - 1}) {
        for (int next = side + turn;; next = side + turn) {
          next -= next >= slices ? slices : 0;
          const float further = dot(ray, sides[next]);
          if (!(further > sideways)) break;
          sideways = further;
          side = next;
        }
      }
      depth[x] = raster::min(radius / raster::max(sideways + fall, std::abs(ray.z)), depth[x]);
    }
  }
}

void Recording::to_buffer_values(bool zero_far, size_t count, float* depth) const {
  const float near = scene_->camera.near, far = scene_->camera.far, scale = 1 / (far - near);
  const bool orthographic = scene_->camera.orthographic;
  for (size_t i = 0; i < count; i++) {
    const float reversed = (far - depth[i]) * scale * (orthographic ? 1 : near / depth[i]);
    depth[i] = zero_far ? reversed : 1 - reversed;
  }
}

}  // namespace mjsim
