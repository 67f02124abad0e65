// Labels and overlays, written over the finished colours in a font of our own.
#ifndef MJSIM_RASTER_TEXT_H_
#define MJSIM_RASTER_TEXT_H_

#include "frame.h"

namespace raster {

// Where an overlay lies, in halves of the free space.
struct Anchor {
  int from_left, from_top;
};

void draw_labels(const Scene& scene, const Affine& to_eye, const Frame& frame);
void draw_overlay(const Picture& picture, Anchor anchor, const char* left, const char* right);

}  // namespace raster

#endif  // MJSIM_RASTER_TEXT_H_
