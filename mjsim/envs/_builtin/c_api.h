// The built-in tasks' C interface. A task holds no state, so one serves all threads at once.
#ifndef MJSIM_ENVS_BUILTIN_C_API_H_
#define MJSIM_ENVS_BUILTIN_C_API_H_

#include "mjsim/_batch/trail.h"
#include "mjsim/_core/capi.h"
#include <numpy/random/bitgen.h>

#ifdef __cplusplus
extern "C" {
#endif

// What an environment remembers beside its physics.
typedef struct {
  double has_normal, normal;  // RandomState draws normals in pairs
  double saved[2];            // for the task's own use
} mjsim_task_state;

// One environment. `m` is a shallow copy, in which only options and expanded fields may be written.
typedef struct {
  mjModel* m;
  mjData* d;
  bitgen_t* rng;
  mjsim_task_state* task_state;
  mjsim_trail* trail;  // a task names the last pass that it runs, or would run with `all_fields`
  int (*advance)(const mjModel* m, mjData* d, mjsim_trail* trail, int substeps);
  int substeps;
  int all_fields;  // compute all that the original does, and not only what the task reads
  int forward_sets_warm_start;  // as in older releases, where every mj_forward shows in the episode
  int edited_type, edited_id;   // an asset that the start has changed, if not mjOBJ_UNKNOWN
} mjsim_sim;

// One number of a keyword argument. A pair is two entries of the same name.
typedef struct {
  const char* name;
  double value;
} mjsim_setting;

enum { MJSIM_SCALAR = -1, MJSIM_VECTOR = 0 };
enum { MJSIM_OBSERVATION, MJSIM_START_INFO, MJSIM_STEP_INFO };

typedef struct {
  const char* name;
  int size;
  int columns;  // MJSIM_SCALAR, MJSIM_VECTOR, or the width of a matrix
} mjsim_key;

typedef struct {
  double reward;
  int terminated;
} mjsim_outcome;

// Returns null and writes `error` if the model does not suit the task.
void* mjsim_task_new(const char* kind, const mjModel* m, const mjsim_setting* settings, int count,
                     char* error, int size);
void mjsim_task_delete(void* task);

// The functions below call MuJoCo and fail through mju_error, so they run inside an error trap.

// Lists the keys of a part, such as MJSIM_OBSERVATION, and returns their number.
enum { MJSIM_MAX_KEYS = 16 };
int mjsim_task_describe(const void* task, mjsim_sim* sim, int part, mjsim_key* keys);

// Begins an episode. `seeded` says that the generator is new.
void mjsim_task_start(const void* task, mjsim_sim* sim, int seeded);

// Advances one control step with the action in d->ctrl. Returns 0 if the physics diverged.
int mjsim_task_step(const void* task, mjsim_sim* sim, mjsim_outcome* outcome, double* step_info);

void mjsim_task_observe(const void* task, mjsim_sim* sim, double* observation, double* start_info);

#ifdef __cplusplus
}
#endif

#endif  // MJSIM_ENVS_BUILTIN_C_API_H_
