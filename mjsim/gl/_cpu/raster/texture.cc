#include "texture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace raster {
namespace {

// One image inside the texture; -1 and the size address its border.
struct Plane {
  uint32_t* first;
  int width, height;
  uint32_t& at(int x, int y) const { return first[static_cast<ptrdiff_t>(y) * (width + 2) + x]; }
};

Plane plane(const Texture& texture, int level, int face) {
  const int width = texture.width[level], height = texture.height[level];
  return {&texture.texels[texture.first[level] + face * (width + 2) * (height + 2)], width, height};
}

void decode(const ImageView& image, const uint8_t* bytes, const Plane& out) {
  std::array<uint32_t, 256> linear;
  for (int i = 0; i < 256; i++) {
    const double v = i / 255.0;
    const double decoded = v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
    // MuJoCo uploads cubes as plain RGB, whatever their colour space.
    linear[i] = image.srgb && !image.cube ? std::lround(255 * decoded) : i;
  }
  for (int y = 0; y < out.height; y++) {
    for (int x = 0; x < out.width; x++, bytes += image.channels) {
      const uint32_t alpha = image.channels == 4 && !image.cube ? bytes[3] : 255;
      out.at(x, y) =
          linear[bytes[0]] | linear[bytes[1]] << 8 | linear[bytes[2]] << 16 | alpha << 24;
    }
  }
}

// Mixes four bytes at once; `weight` is out of 256.
uint32_t mix(uint32_t a, uint32_t b, uint32_t weight) {
  constexpr uint32_t kEven = 0x00ff00ff, kHalf = 0x00800080;
  const uint32_t even = (a & kEven) * (256 - weight) + (b & kEven) * weight + kHalf;
  const uint32_t odd = (a >> 8 & kEven) * (256 - weight) + (b >> 8 & kEven) * weight + kHalf;
  return (even >> 8 & kEven) | (odd & ~kEven);
}

// As glGenerateMipmap on Mesa: one bilinear sample at the centre of each new texel.
void shrink(const Plane& from, const Plane& to) {
  const double step_x = 256.0 * from.width / to.width;
  const double step_y = 256.0 * from.height / to.height;
  for (int y = 0; y < to.height; y++) {
    const int v = (y + 0.5) * step_y - 127.5;
    const int y0 = v >> 8;
    const int y1 = std::min(y0 + 1, from.height - 1);
    for (int x = 0; x < to.width; x++) {
      const int u = (x + 0.5) * step_x - 127.5;
      const int x0 = u >> 8;
      const int x1 = std::min(x0 + 1, from.width - 1);
      to.at(x, y) = mix(mix(from.at(x0, y0), from.at(x1, y0), u & 255),
                        mix(from.at(x0, y1), from.at(x1, y1), u & 255), v & 255);
    }
  }
}

template <class Source>
void fill_border(const Plane& image, Source source) {
  for (int x = -1; x <= image.width; x++) {
    for (int y : {-1, image.height}) image.at(x, y) = source(x, y);
  }
  for (int y = 0; y < image.height; y++) {
    for (int x : {-1, image.width}) image.at(x, y) = source(x, y);
  }
}

// The outward, s and t axes of OpenGL's cube faces.
constexpr Vec3 kFaces[6][3] = {
    {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}}, {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
    {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},   {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
    {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},  {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}}};

// The texel of a neighbouring face that lies just past the edge of this one.
uint32_t across_edge(const Texture& texture, int level, int face, int x, int y) {
  const float size = texture.width[level];
  const Vec3* axes = kFaces[face];
  const auto past_edge = [&](int i) { return clamp((2 * i + 1) / size - 1, -1.0001f, 1.0001f); };
  const Vec3 direction = axes[0] + axes[1] * past_edge(x) + axes[2] * past_edge(y);
  int best = 0;
  for (int i = 1; i < 6; i++) {
    if (dot(kFaces[i][0], direction) > dot(kFaces[best][0], direction)) best = i;
  }
  const auto texel = [&](Vec3 axis) {
    return static_cast<int>(clamp((dot(axis, direction) + 1) * size / 2, 0, size - 1));
  };
  return plane(texture, level, best).at(texel(kFaces[best][1]), texel(kFaces[best][2]));
}

}  // namespace

void build_texture(const ImageView& image, Texture& texture) {
  const int faces = image.cube ? 6 : 1;
  int width = image.width, height = image.cube ? width : image.height;
  if (std::max(width, height) > Texture::kMaxSide / (image.cube ? 2 : 1)) {
    throw std::runtime_error(
        "A texture is over 16384 texels a side, or 8192 for a cube. Scale it down.");
  }

  // Lay the levels out. Entries past the last level repeat it.
  size_t total = 0;
  texture.cube = image.cube;
  texture.levels = 1 + std::ilogb(std::max(width, height));
  for (int level = 0; level < Texture::kMaxLevels; level++) {
    texture.width[level] = width;
    texture.height[level] = height;
    texture.first[level] = level < texture.levels ? total + width + 3 : texture.first[level - 1];
    if (level < texture.levels) total += static_cast<size_t>(faces) * (width + 2) * (height + 2);
    width = std::max(width / 2, 1);
    height = std::max(height / 2, 1);
  }
  texture.texels.reset(total);

  const size_t face_bytes = image.height == image.width
                                ? 0
                                : static_cast<size_t>(image.channels) * image.width * image.width;
  for (int face = 0; face < faces; face++) {
    decode(image, image.bytes + face * face_bytes, plane(texture, 0, face));
    for (int level = 1; level < texture.levels; level++) {
      shrink(plane(texture, level - 1, face), plane(texture, level, face));
    }
  }

  for (int level = 0; level < texture.levels; level++) {
    for (int face = 0; face < faces; face++) {
      const Plane p = plane(texture, level, face);
      fill_border(p, [&](int x, int y) {
        return image.cube ? across_edge(texture, level, face, x, y)
                          : p.at((x + p.width) % p.width, (y + p.height) % p.height);
      });
    }
  }
}

}  // namespace raster
