#include "text.h"

#include <algorithm>
#include <string_view>

#include "font.h"

namespace raster {
namespace {

// In pixels. These give about the size and layout of MuJoCo's own text.
constexpr int kDot = 2, kAdvance = 6 * kDot, kAscent = 7 * kDot, kLineHeight = 24, kMargin = 5;

// Rows count from the top here.
template <class Change>
void change_box(const Picture& picture, int x, int y, int width, int height, Change change) {
  for (int row = max(y, 0); row < min(y + height, picture.height); row++) {
    unsigned char* line = picture.rgb + 3 * ptrdiff_t{picture.width} * row;
    for (int i = 3 * max(x, 0); i < 3 * min(x + width, picture.width); i++)
      line[i] = change(line[i]);
  }
}

// The later bytes of a UTF-8 character take no room.
bool starts_character(char c) { return (c & 0xc0) != 0x80; }

void write(const Picture& picture, int x, int baseline, std::string_view text, int grey) {
  for (const char c : text) {
    if (!starts_character(c)) continue;
    const char* glyph = kGlyphs[(c >= ' ' && c <= '~' ? c : '?') - ' '];
    for (int i = 0; glyph[i]; i++) {
      if (glyph[i] != '#') continue;
      change_box(picture, x + i % 6 * kDot, baseline - kAscent + i / 6 * kDot, kDot, kDot,
                 [grey](int) { return grey; });
    }
    x += kAdvance;
  }
}

struct Column {
  std::string_view text;
  int width = 0, height = 0;

  explicit Column(const char* lines) : text(lines) {
    each_line([&](std::string_view line, int) {
      width = max(width, kAdvance * int(std::count_if(line.begin(), line.end(), starts_character)) +
                             2 * kMargin);
      height += kLineHeight;
    });
  }

  template <class Visit>
  void each_line(Visit visit) const {
    for (size_t begin = 0, row = 0; begin < text.size(); row++) {
      const size_t end = std::min(text.find('\n', begin), text.size());
      visit(text.substr(begin, end - begin), row);
      begin = end + 1;
    }
  }

  void draw(const Picture& picture, int x, int y, int grey) const {
    each_line([&](std::string_view line, int row) {
      write(picture, x + kMargin, y + row * kLineHeight + kAscent + kMargin - 1, line, grey);
    });
  }
};

}  // namespace

void draw_labels(const Scene& scene, const Affine& to_eye, const Frame& frame) {
  const Projection& projection = frame.projection;
  const Picture& picture = frame.picture;
  for (const Geom& geom : scene.geoms) {
    if (!geom.label_length) continue;
    const std::string_view label(geom.label, geom.label_length);
    const Vec3 p = to_eye.point(geom.pose.origin);
    const float w = projection.orthographic ? 1 : p.z;
    const float x = (p.x / w - projection.ox) / projection.sx;
    const float y = (p.y / w - projection.oy) / projection.sy;
    if (!(p.z >= projection.near && p.z <= projection.far && x >= 0 && x < picture.width &&
          y >= 0 && y < picture.height))
      continue;
    write(picture, x + 1, picture.height - y + 1, label, 0);
    write(picture, x, picture.height - y, label, 255);
  }
}

void draw_overlay(const Picture& picture, Anchor anchor, const char* left, const char* right) {
  const Column names(left);
  Column values(right);
  if (values.text.find_first_not_of('\n') == values.text.npos) values = Column("");
  const int width = names.width + values.width;
  const int height = max(names.height, values.height);
  const int x = kMargin + (picture.width - width - 2 * kMargin) * anchor.from_left / 2;
  const int y = kMargin + (picture.height - height - 2 * kMargin) * anchor.from_top / 2;
  change_box(picture, x, y, width, height, [](int value) { return value / 2; });
  names.draw(picture, x, y, values.width ? 179 : 255);
  values.draw(picture, x + names.width, y, 255);
}

}  // namespace raster
