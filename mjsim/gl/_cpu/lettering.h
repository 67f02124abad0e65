// Text over a picture's colours, in MuJoCo's terms. Pixels count from the bottom left.
#ifndef MJSIM_CPU_LETTERING_H_
#define MJSIM_CPU_LETTERING_H_

#include "adapter.h"
#include "fonts.h"
#include "raster/text.h"

namespace mjsim {

// An mjtFont at an mjtFontScale. Each function throws as `fonts_at` does.
inline raster::TextStyle text_style(int font, int scale) {
  constexpr int kShadow = 1, kBig = 2;
  const raster::Fonts& fonts = fonts_at(scale);
  return {font == kBig ? fonts.big : fonts.normal, font == kShadow ? &fonts.outline : nullptr};
}

inline raster::Picture colors_of(const mjsim_picture& picture) {
  raster::Picture colors = {picture.width, picture.height, picture.rgb};
  colors.bottom_first = picture.bottom_first;
  return colors;
}

inline int text_height(int font, int scale) { return text_style(font, scale).font.height; }

inline int text_width(int font, int scale, const char* text) {
  return raster::text_width(text_style(font, scale).font, text);
}

inline void write_text(const mjsim_picture& picture, int font, int scale, int x, int y,
                       const char* text, const float* color) {
  raster::draw_text(colors_of(picture), text_style(font, scale), x, y, text, raster::vec3(color));
}

// As mjr_overlay. Returns the viewport that this leaves in OpenGL.
inline raster::Viewport write_overlay(const mjsim_picture& picture, int font, int scale,
                                      int gridpos, raster::Viewport viewport, const char* left,
                                      const char* right) {
  const auto is = [&](int a, int b, int c) { return gridpos == a || gridpos == b || gridpos == c; };
  const raster::Anchor anchor = {1 + is(mjGRID_TOPRIGHT, mjGRID_RIGHT, mjGRID_BOTTOMRIGHT) -
                                     is(mjGRID_TOPLEFT, mjGRID_LEFT, mjGRID_BOTTOMLEFT),
                                 1 + is(mjGRID_TOPLEFT, mjGRID_TOP, mjGRID_TOPRIGHT) -
                                     is(mjGRID_BOTTOMLEFT, mjGRID_BOTTOM, mjGRID_BOTTOMRIGHT)};
  return raster::draw_overlay(colors_of(picture), viewport, text_style(font, scale), anchor, left,
                              right);
}

}  // namespace mjsim

#endif  // MJSIM_CPU_LETTERING_H_
