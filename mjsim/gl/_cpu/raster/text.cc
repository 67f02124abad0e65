#include "text.h"

#include <algorithm>
#include <cmath>

namespace raster {
namespace {

// MuJoCo's layout of an overlay, in pixels and characters.
constexpr int kMargin = 5, kIndent = 3, kBoxPadding = 13, kColumnOverlap = 2;
constexpr size_t kLongestOverlay = 500;

// A character outside ASCII shows as one question mark.
const Font::Glyph& glyph_of(const Font& font, unsigned char c) {
  return font.glyphs[c < 0x80 ? c : c < 0xc0 ? 0 : '?'];
}

void stamp(const Picture& picture, const Font& font, int x, int y, std::string_view text,
           Vec3 color) {
  const auto byte = [](float value) { return uint8_t(255 * clamp(value, 0, 1) + 0.5f); };
  const uint8_t ink[3] = {byte(color.x), byte(color.y), byte(color.z)};
  for (size_t i = 0; i < text.size() && x < picture.width; i++) {
    const Font::Glyph& glyph = glyph_of(font, text[i]);
    for (int row = max(-y, 0); row < min(font.height, picture.height - y); row++) {
      for (int column = max(-x, 0); column < min(glyph.width, picture.width - x); column++) {
        if (glyph.rows[(glyph.width + 7) / 8 * row + column / 8] << column % 8 & 0x80)
          std::copy_n(ink, 3, picture.rgb + 3 * picture.index(x + column, y + row));
      }
    }
    x += glyph.width;
  }
}

void darken(const Picture& picture, Viewport box) {
  for (int y = max(box.bottom, 0); y < min(box.bottom + box.height, picture.height); y++) {
    unsigned char* row = picture.rgb + 3 * picture.index(0, y);
    for (int i = 3 * max(box.left, 0); i < 3 * min(box.left + box.width, picture.width); i++)
      row[i] /= 2;
  }
}

// Calls `visit(line, number)`. A last newline begins an empty line.
template <class Visit>
void each_line(std::string_view text, Visit visit) {
  for (size_t begin = 0, number = 0; begin <= text.size(); number++) {
    const size_t end = std::min(text.find('\n', begin), text.size());
    visit(text.substr(begin, end - begin), int(number));
    begin = end + 1;
  }
}

// Along one axis: where a box of this size starts, after `taken` pixels of another column.
int place(int halves, int room, int size, int taken) {
  if (halves == 0) return taken + kMargin;
  return (room - taken - size) / (3 - halves) - 1 - kMargin;
}

Viewport draw_column(const Picture& picture, Viewport viewport, TextStyle style, Anchor anchor,
                     int taken, std::string_view text, float grey) {
  text = text.substr(0, kLongestOverlay);
  const int pitch = style.font.height + kMargin;
  Viewport box = {};
  each_line(text, [&](std::string_view line, int) {
    box.width = max(box.width, text_width(style.font, line) + kBoxPadding);
    box.height += pitch;
  });
  box.left = viewport.left + place(anchor.from_left, viewport.width, box.width, taken);
  box.bottom = viewport.bottom + place(anchor.from_bottom, viewport.height, box.height, 0);
  darken(picture, box);
  each_line(text, [&](std::string_view line, int number) {
    // MuJoCo stretches the box's coordinates by a pixel.
    const int rise = (box.height - style.font.height - number * pitch) * box.height;
    draw_text(picture, style, box.left + kIndent, box.bottom + rise / (box.height - 1), line,
              {grey, grey, grey});
  });
  return box;
}

}  // namespace

int text_width(const Font& font, std::string_view text) {
  int64_t width = 0;
  for (const char c : text) width += glyph_of(font, c).width;
  return std::min<int64_t>(width, 1 << 30);
}

void draw_text(const Picture& picture, TextStyle style, int x, int y, std::string_view text,
               Vec3 color) {
  if (style.outline) stamp(picture, *style.outline, x, y, text, {0, 0, 0});
  stamp(picture, style.font, x, y, text, color);
}

Viewport draw_overlay(const Picture& picture, Viewport viewport, TextStyle style, Anchor anchor,
                      std::string_view left, std::string_view right) {
  const auto column = [&](int taken, std::string_view text, float grey) {
    return draw_column(picture, viewport, style, anchor, taken, text, grey);
  };
  constexpr float kDim = 0.7f;
  if (right.empty()) return column(0, left, 1);
  if (anchor.from_left == 0 && anchor.from_bottom != 1)
    return column(column(0, left, kDim).width - kColumnOverlap, right, 1);
  return column(column(0, right, 1).width - kColumnOverlap, left, kDim);
}

void draw_labels(const Scene& scene, const Affine& to_eye, const Frame& frame) {
  const Projection& projection = frame.projection;
  const Picture& picture = frame.picture;
  for (const Geom& geom : scene.geoms) {
    if (!geom.label_length) continue;
    const Vec3 p = to_eye.point(geom.pose.origin);
    const float w = projection.orthographic ? 1 : p.z;
    const float x = (p.x / w - projection.ox) / projection.sx;
    const float y = (p.y / w - projection.oy) / projection.sy;
    if (!(p.z >= projection.near && p.z <= projection.far && x >= 0 && x < picture.width &&
          y >= 0 && y < picture.height))
      continue;
    constexpr float kRounding = 1e-4f;  // so that a label on the optical axis stays put
    draw_text(picture, {scene.fonts->normal, &scene.fonts->outline}, x + kRounding, y + kRounding,
              {geom.label, size_t(geom.label_length)}, {1, 1, 1});
  }
}

}  // namespace raster
