// The yardstick of env_tasks.py: mj_step and nothing else, in C.
#include <time.h>

#include <mujoco/mujoco.h>

// Applies each row of `actions` for `substeps` steps. Returns the processor seconds taken.
double replay(const mjModel* m, mjData* d, const double* actions, int count, int substeps) {
  const mjfTime profiler = mjcb_time;  // the Python bindings' own, which a C program has not
  struct timespec start, end;
  mjcb_time = NULL;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  for (int i = 0; i < count; i++) {
    mju_copy(d->ctrl, actions + i * m->nu, m->nu);
    for (int j = 0; j < substeps; j++) mj_step(m, d);
  }
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
  mjcb_time = profiler;
  return (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec);
}
