// MuJoCo's own bitmap fonts, read from its library, so that text is the same as on OpenGL.
#ifndef MJSIM_CPU_FONTS_H_
#define MJSIM_CPU_FONTS_H_

#include "raster/scene.h"

namespace mjsim {

constexpr int kDefaultFontScale = 150;

// Takes an mjtFontScale. Throws std::runtime_error.
const raster::Fonts& fonts_at(int scale);

}  // namespace mjsim

#endif  // MJSIM_CPU_FONTS_H_
