#include "geometry.h"

#include <cstring>

namespace mjsim {
namespace {

using raster::abs;

// The slope of inverse depth, which is linear on a plane, from three pixels in a line that show one
// surface. It is 0 if there are none. `stride` points to the side that is wanted.
INLINE float slope(const float* at, ptrdiff_t stride) {
  // Two jumps between thin things may be much alike, but hardly to a thousandth of the depth.
  const auto agree = [&](float a, float b) {
    return abs(a - b) <= raster::min(0.1f * abs(a + b), 1e-3f * at[0]);
  };
  const float ahead = at[stride] - at[0], behind = at[0] - at[-stride];
  if (agree(ahead, behind) || agree(ahead, at[2 * stride] - at[stride])) return ahead;
  return agree(behind, at[-stride] - at[-2 * stride]) ? behind : 0;
}

// Turns depths into their inverses, and the far plane into 0. A face's width is a multiple of 4.
void invert(float* depth, int width, int height, float far) {
  const size_t count = size_t(width) * height;
  for (size_t i = 0; i < count; i += 4) {
    raster::Float4 z;
    std::memcpy(&z, depth + i, sizeof z);
    z = z < far ? 1 / z : 0;
    std::memcpy(depth + i, &z, sizeof z);
  }
  std::fill_n(depth - width, width, 0);
  std::fill_n(depth + count, width, 0);
}

}  // namespace

void sample_geometry(const Face& face, const raster::Picture& drawn, float far, bool far_sphere,
                     const raster::Picture& out) {
  invert(drawn.depth, face.width, face.height, far);
  const float farthest_hit = far * (1 - 2e-6f);  // by which `depth_to_points` knows it from none
  const Sample* sample = face.samples.data();
  for (int y = face.rect.y; y < face.rect.y + face.rect.height; y++) {
    const size_t first = size_t(y) * out.width + face.rect.x;
    for (size_t i = first; i < first + face.rect.width; i++, sample++) {
      const size_t from = sample->nearest;
      const float* at = drawn.depth + from;
      const bool hit =
          sample->to_distance > 0 && *at * far > (far_sphere ? sample->to_distance : 0);
      if (out.depth) {
        float depth = far;
        if (hit) {
          // The pixel's own ray meets the surface's tangent plane.
          const float change =
              slope(at, sample->x < 0 ? -1 : 1) * std::abs(sample->x) +
              slope(at, sample->y < 0 ? -face.width : face.width) * std::abs(sample->y);
          const float inverse = raster::max(*at + change * (1 / Sample::kUnit), *at / 2);
          depth = raster::min(sample->to_depth / inverse, farthest_hit);
        }
        out.depth[i] = depth;
      }
      static constexpr int kNoId[2] = {-1, -1};
      static constexpr float kNoNormal[3] = {};
      if (out.segmentation)
        std::memcpy(out.segmentation + 2 * i, hit ? drawn.segmentation + 2 * from : kNoId,
                    sizeof kNoId);
      if (out.normals)
        std::memcpy(out.normals + 3 * i, hit ? drawn.normals + 3 * from : kNoNormal,
                    sizeof kNoNormal);
    }
  }
}

}  // namespace mjsim
