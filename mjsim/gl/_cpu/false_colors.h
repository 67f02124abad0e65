// The flags mjRND_SEGMENT and mjRND_DEPTH, under which mjr_render shows ids or depth as colours.
#ifndef MJSIM_CPU_FALSE_COLORS_H_
#define MJSIM_CPU_FALSE_COLORS_H_

#include "mjsim/_core/capi.h"
#include "raster/renderer.h"

namespace mjsim {

// As Renderer::draw, for the description of `scene`, which it changes. `picture` has one output.
bool draw_false_colors(raster::Renderer& renderer, const mjvScene* scene,
                       raster::Scene& description, raster::Picture picture,
                       raster::ViewCache* cache);

}  // namespace mjsim

#endif  // MJSIM_CPU_FALSE_COLORS_H_
