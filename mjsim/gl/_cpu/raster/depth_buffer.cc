#include "depth_buffer.h"

#include <cmath>
#include <initializer_list>

namespace raster {
namespace {

// The sky is an upright prism around the eye, and the haze a cone from the ground up to its wall.
void add_sky(const Frame& frame, const Picture& picture, const Tile& tile) {
  // Each side of the prism, as a normal that is 1 at a unit radius.
  const int count = frame.sky_sides;
  const float half_side = kPi / count, widen = 1 / std::cos(half_side), radius = frame.sky_radius;
  Vec3 sides[kMaxDetail];
  int side = -1;  // until a ray reaches the sky

  const Projection& projection = frame.projection;
  const float spread = projection.orthographic ? 0 : 1;
  const Vec3 step = frame.to_world.x * (spread * projection.sx);
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    float* depth = picture.depth + picture.index(0, y);
    const Vec3 first =
        frame.to_world.vector(Vec3{spread * (0.5f * projection.sx + projection.ox),
                                   spread * ((y + 0.5f) * projection.sy + projection.oy), 1});
    for (int x = tile.x; x < tile.x + tile.width; x++) {
      const Vec3 ray = first + step * float(x);
      const float fall = max(-dot(ray, frame.haze_slope), 0.0f);
      if (depth[x] * ((abs(ray.x) + abs(ray.y)) * widen + abs(ray.z) + fall) < radius) continue;
      for (int k = 0; side < 0 && k < count; k++) {
        const float angle = (2 * k + 1) * half_side;
        sides[k] = Vec3{std::cos(angle), std::sin(angle), 0} * widen;
      }
      // It mostly meets the same side as the last ray.
      side = max(side, 0);
      float sideways = dot(ray, sides[side]);
      for (const int turn : {1, count - 1}) {
        for (int next = side + turn;; next = side + turn) {
          next -= next >= count ? count : 0;
          const float further = dot(ray, sides[next]);
          if (!(further > sideways)) break;
          sideways = further;
          side = next;
        }
      }
      depth[x] = min(radius / max(sideways + fall, abs(ray.z)), depth[x]);
    }
  }
}

void map_to_unit_range(const Frame& frame, const Picture& picture, const Tile& tile) {
  const float near = frame.projection.near, far = frame.projection.far, scale = 1 / (far - near);
  const bool orthographic = frame.projection.orthographic;
  const bool zero_far = picture.depth_range == DepthRange::kZeroFar;
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    float* depth = picture.depth + picture.index(tile.x, y);
    for (int x = 0; x < tile.width; x++) {
      const float reversed = (far - depth[x]) * scale * (orthographic ? 1 : near / depth[x]);
      depth[x] = zero_far ? reversed : 1 - reversed;
    }
  }
}

}  // namespace

void finish_depth(const Frame& frame, const Picture& picture, const Tile& tile) {
  if (!picture.depth) return;
  if (frame.sky_in_depth) add_sky(frame, picture, tile);
  if (picture.depth_range != DepthRange::kMetres) map_to_unit_range(frame, picture, tile);
}

}  // namespace raster
