// Labels and overlays, written over the finished colours. Pixels count from the bottom left.
#ifndef MJSIM_RASTER_TEXT_H_
#define MJSIM_RASTER_TEXT_H_

#include <string_view>

#include "frame.h"

namespace raster {

struct Viewport {
  int left, bottom, width, height;
};

struct TextStyle {
  const Font& font;
  const Font* outline = nullptr;  // which is drawn under it, in black
};

// Where an overlay lies, in halves of the free space.
struct Anchor {
  int from_left, from_bottom;
};

int text_width(const Font& font, std::string_view text);

// One line, from its lower left corner.
void draw_text(const Picture& picture, TextStyle style, int x, int y, std::string_view text,
               Vec3 color);

// One or two columns, each on a darkened box. Returns the box that was drawn last.
Viewport draw_overlay(const Picture& picture, Viewport viewport, TextStyle style, Anchor anchor,
                      std::string_view left, std::string_view right);

void draw_labels(const Scene& scene, const Affine& to_eye, const Frame& frame);

}  // namespace raster

#endif  // MJSIM_RASTER_TEXT_H_
