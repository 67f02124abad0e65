// Digests of all that the kernels read of a frame, by which they are compared with an earlier
// one's. A field that is added to one of these structs belongs in its signature.
#ifndef MJSIM_RASTER_SIGNATURES_H_
#define MJSIM_RASTER_SIGNATURES_H_

#include "frame.h"

namespace raster {

// The camera, the lights and the settings: all but the items, and the casters that are no planes.
uint64_t view_signature(const Frame& frame);

// All that the colours of the sky depend on.
uint64_t sky_signature(const Frame& frame);

// Within one view. `context` is what else its colours depend on.
uint64_t signature(const Frame& frame, const Item& item, uint64_t context);
uint64_t signature(const Caster& caster);

}  // namespace raster

#endif  // MJSIM_RASTER_SIGNATURES_H_
