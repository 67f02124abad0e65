#include "texture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "digest.h"

namespace raster {
namespace {

// One image inside the texture; its border starts at -1.
struct Plane {
  uint32_t* first;
  int width, height, border;
  uint32_t& at(int x, int y) const {
    return first[static_cast<ptrdiff_t>(y) * (width + border) + x];
  }
};

Plane plane(const Texture& texture, int level, int face) {
  const int width = texture.width[level], height = texture.height[level];
  const int border = texture.border();
  return {&texture.texels[texture.first[level] + face * (width + border) * (height + border)],
          width, height, border};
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

// What `shrink` gives for even sides, in a loop that the compiler can vectorise.
void halve(const Plane from, const Plane to) {
  const auto mean = [](uint32_t a, uint32_t b) { return (a | b) - ((a ^ b) >> 1 & 0x7f7f7f7f); };
  for (int y = 0; y < to.height; y++) {
    const uint32_t *low = &from.at(0, 2 * y), *high = &from.at(0, 2 * y + 1);
    uint32_t* const out = &to.at(0, y);
    for (int x = 0; x < to.width; x++)
      out[x] = mean(mean(low[2 * x], low[2 * x + 1]), mean(high[2 * x], high[2 * x + 1]));
  }
}

// As glGenerateMipmap on Mesa: one bilinear sample at the centre of each new texel.
void shrink(const Plane& from, const Plane& to) {
  if (from.width == 2 * to.width && from.height == 2 * to.height) return halve(from, to);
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
  for (int y = -1; y < image.height + image.border - 1; y++) {
    const bool crosses = y >= 0 && y < image.height;
    for (int x = -1; x < image.width + image.border - 1;
         x += crosses && x < 0 ? image.width + 1 : 1)
      image.at(x, y) = source(x, y);
  }
}

// Sets the bits of `Texture::rough` for the texels begin..end, which are one level's. It takes them
// as one row, so some windows at the sides of an image only seem rough.
void mark_rough(Texture& texture, size_t begin, size_t end, size_t stride) {
  typedef uint8_t Bytes __attribute__((vector_size(16)));
  typedef uint32_t Fours __attribute__((vector_size(16)));
  const auto read = [&](size_t index) {
    Bytes bytes;
    std::memcpy(&bytes, &texture.texels[index], sizeof bytes);
    return bytes;
  };
  // Not zero where two texels differ by more than 1 of 255.
  const auto steps = [](Bytes a, Bytes b) {
    return Fours((a > b ? a : b) - (a < b ? a : b)) & 0xfefefefe;
  };

  // Bit i stands for texel first + i - shift, and spreads over 14 texels each way: a window,
  // and the three around it that the next level and a block's corners reach.
  const size_t first = begin / 32 * 32, shift = (3 * stride + 34) / 32 * 32;
  std::vector<uint32_t> bits((end - first + 4 * shift) / 32 + 2);
  for (size_t word = first; word < end; word += 32) {
    Fours edges = {}, places = {1, 2, 4, 8};
    for (size_t i = word; i < word + 32; i += 4, places <<= 4) {
      const Bytes own = read(i);
      edges |= ~Fours((steps(own, read(i + 1)) | steps(own, read(i + stride))) == 0) & places;
    }
    bits[(word - first + shift) / 32] = edges[0] | edges[1] | edges[2] | edges[3];
  }
  const auto from = [&](size_t bit) {
    return uint32_t((uint64_t{bits[bit / 32 + 1]} << 32 | bits[bit / 32]) >> bit % 32);
  };
  const size_t words = (end - first + shift) / 32 + 1;
  for (const size_t step : {size_t{1}, stride}) {
    for (const size_t reach : {1, 2, 4, 6}) {
      for (size_t word = 0; word < words; word++) bits[word] |= from(32 * word + reach * step);
    }
  }
  for (size_t i = first; i < end; i += 32) {
    const uint32_t own =
        (i < begin ? ~0u << begin % 32 : ~0u) & (i + 32 > end ? ~(~0u << end % 32) : ~0u);
    texture.rough[i / 32] |= own & from(i - first + shift - 3 * (stride + 1));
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
  texture.serial = next_serial();
  const int faces = image.cube ? 6 : 1;
  int width = image.width, height = image.cube ? width : image.height;
  if (std::max(width, height) > Texture::kMaxSide / (image.cube ? 2 : 1)) {
    throw std::runtime_error(
        "A texture is over 16384 texels a side, or 8192 for a cube. Scale it down.");
  }

  // Lay the levels out. Entries past the last level repeat it.
  size_t total = 0;
  texture.cube = image.cube;
  const int border = texture.border();
  texture.levels = 1 + std::ilogb(std::max(width, height));
  for (int level = 0; level < Texture::kMaxLevels; level++) {
    texture.width[level] = width;
    texture.height[level] = height;
    texture.first[level] =
        level < texture.levels ? total + width + border + 1 : texture.first[level - 1];
    if (level < texture.levels)
      total += static_cast<size_t>(faces) * (width + border) * (height + border);
    width = std::max(width / 2, 1);
    height = std::max(height / 2, 1);
  }
  // A window of a cube's last levels hangs over their end.
  constexpr int kOverhang = Texture::kWindow * Texture::kWindow;
  std::fill_n(texture.texels.reset(total + kOverhang) + total, kOverhang, 0);
  std::fill_n(texture.rough.reset(total / 32 + 2), total / 32 + 2, 0);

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
  for (int level = 0; level < texture.levels; level++) {
    const Plane p = plane(texture, level, 0);
    const size_t stride = p.width + border, begin = texture.first[level] - stride - 1;
    mark_rough(texture, begin, begin + faces * stride * (p.height + border), stride);
  }
}

}  // namespace raster
