// Labels and overlays, written over the finished colours in a font of our own.
#ifndef MJSIM_RASTER_TEXT_H_
#define MJSIM_RASTER_TEXT_H_

#include "frame.h"

namespace raster {

void draw_labels(const mjvScene& scene, const Affine& to_eye, const Frame& frame);
void draw_overlay(const mjsim_picture& picture, int gridpos, const char* left, const char* right);

}  // namespace raster

#endif  // MJSIM_RASTER_TEXT_H_
