// The bumpy bowl that the quadruped escapes from.
#ifndef MJSIM_ENVS_BUILTIN_DMC_TERRAIN_H_
#define MJSIM_ENVS_BUILTIN_DMC_TERRAIN_H_

#include "mjsim/envs/_builtin/task.h"

namespace mjsim::dmc {

// Draws new heights for the model's first height field, which is square.
void RandomTerrain(Sim& s);

}  // namespace mjsim::dmc

#endif  // MJSIM_ENVS_BUILTIN_DMC_TERRAIN_H_
