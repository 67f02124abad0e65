// The checks that the adapter makes as it reads, for a back end that lets MuJoCo do the reading.
// Each returns null, or a message that names the field and lasts until this thread's next call.
#ifndef MJSIM_CPU_MODEL_CHECKS_H_
#define MJSIM_CPU_MODEL_CHECKS_H_

#include "mjsim/_core/capi.h"

namespace mjsim {

// For mjr_upload*: a texture, mesh or height field (an mjtObj).
const char* asset_fault(const mjModel* m, int objtype, int id);

// For mjr_makeContext: all of those, and the skins.
const char* assets_fault(const mjModel* m);

// For mjr_render.
const char* scene_fault(const mjModel* m, const mjvScene* scene);

}  // namespace mjsim

#endif  // MJSIM_CPU_MODEL_CHECKS_H_
