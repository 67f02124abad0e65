#include "false_colors.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

namespace mjsim {
namespace {

float halton(int index, int base) {
  double value = 0, weight = 1;
  for (; index > 0; index /= base) value += index % base * (weight /= base);
  return value;
}

// Red is in the lowest byte.
int color_of(const mjvScene* scene, int segid) {
  if (scene->flags[mjRND_IDCOLOR]) return (segid + 1u) & 0xffffff;
  int color = 0;
  for (const int base : {5, 3, 2}) {
    color = color << 8 | std::lround(255 * (0.1f + 0.8f * halton(segid % (1 << 30) + 10, base)));
  }
  return color;
}

}  // namespace

bool draw_false_colors(raster::Renderer& renderer, const mjvScene* scene,
                       raster::Scene& description, raster::Picture picture,
                       raster::ViewCache* cache) {
  if (scene->flags[mjRND_SEGMENT]) {
    description.effects.wireframe = picture.depth_buffer = false;
    for (int i = 0; i < description.geoms.size(); i++) {
      const int segid = scene->geoms[i].segid;
      if (segid < 0) description.geoms[i].kind = raster::GeomKind::kNone;
      if (picture.rgb) description.geoms[i].identity.id = color_of(scene, segid);
    }
  }
  unsigned char* const rgb = std::exchange(picture.rgb, nullptr);
  if (!rgb) return renderer.draw(description, picture, cache);

  const size_t count = size_t(picture.width) * picture.height;
  if (scene->flags[mjRND_DEPTH]) {
    const std::unique_ptr<float[]> depth(picture.depth = new float[count]);
    picture.depth_buffer = !scene->flags[mjRND_SEGMENT];
    picture.depth_range = raster::DepthRange::kZeroFar;
    const bool complete = renderer.draw(description, picture, cache);
    for (size_t i = 0; i < count; i++) std::fill_n(rgb + 3 * i, 3, std::lround(255 * depth[i]));
    return complete;
  }
  const std::unique_ptr<int[]> ids(picture.segmentation = new int[2 * count]);
  const bool complete = renderer.draw(description, picture, cache);
  for (size_t i = 0; i < count; i++) {
    for (int k = 0; k < 3; k++) rgb[3 * i + k] = std::max(ids[2 * i], 0) >> 8 * k;
  }
  return complete;
}

}  // namespace mjsim
