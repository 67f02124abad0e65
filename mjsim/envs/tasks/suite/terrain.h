// The bumpy bowl that the quadruped escapes from.
#ifndef MJSIM_ENVS_TASKS_SUITE_TERRAIN_H_
#define MJSIM_ENVS_TASKS_SUITE_TERRAIN_H_

#include "mjsim/envs/tasks/task.h"

namespace mjsim::suite {

// Draws new heights for the model's first height field, which is square.
void RandomTerrain(Sim& s);

}  // namespace mjsim::suite

#endif  // MJSIM_ENVS_TASKS_SUITE_TERRAIN_H_
