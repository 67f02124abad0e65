// Divides a lens's image into rectangles, and aims a pinhole camera at each.
//
// One pinhole cannot see 180 degrees, and long before that it spends most of its pixels near its
// edges. But each pinhole costs a pass over the scene. The layout weighs the two.
#ifndef MJSIM_CPU_LENS_LAYOUT_H_
#define MJSIM_CPU_LENS_LAYOUT_H_

#include <vector>

#include "mjsim/gl/_model/lens.h"

namespace mjsim {

// A lens and the image behind it. It has no padding, and is compared by its bytes.
struct Optics {
  double fisheye, distortion[8];
  ImagePoint first, step;  // the centre of the top left pixel, and the size of a pixel
  int width, height;

  ImagePoint point(double x, double y) const {
    return {first.x + x * step.x, first.y + y * step.y};
  }
};

struct PixelRect {  // from the top left
  int x, y, width, height;
};

// A pinhole's axes, in the frame of the lens.
struct Axes {
  Direction right, down, forward;

  Direction local(const Direction& v) const {
    return {dot(right, v), dot(down, v), dot(forward, v)};
  }

 private:
  static double dot(const Direction& a, const Direction& b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
  }
};

struct Region {
  PixelRect rect;
  Axes axes;
  ImagePoint step;  // the pinhole's pixel at a depth of 1, which is nowhere coarser than asked
};

// Pixels in no region are beyond the horizon. Only a fisheye's pinholes are turned, so that any
// other lens keeps the camera's clip planes and fog. `fineness` is the least number of a pinhole's
// pixels along one of the image's.
std::vector<Region> lay_out(const Lens& lens, const Optics& optics, double fineness);

}  // namespace mjsim

#endif  // MJSIM_CPU_LENS_LAYOUT_H_
