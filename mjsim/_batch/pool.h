// A parallel loop on MuJoCo's mjb_* pool.
//
// The pool runs one simulation of an empty model for each thread, and those claim the real jobs.
// So a job learns its worker's number, and the pool holds nothing that a fork could lose.
#ifndef MJSIM_BATCH_POOL_H_
#define MJSIM_BATCH_POOL_H_

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include <mujoco/mjbatch.h>
#include <mujoco/mujoco.h>

#define MJSIM_SLICE_SECONDS 0.1  // how long a loop runs before it lets Python see signals
#define MJSIM_MAX_CLAIM 8

typedef void (*mjsim_job)(void* argument, int worker, int index);

typedef struct {
  mjBatch* batch;
  int threads, generation;
} mjsim_pool;

typedef struct {
  mjsim_job job;
  void* argument;
  int count, threads;
  double deadline;
  _Alignas(64) atomic_int next;
} mjsim_loop;

static int mjsim_generation;  // forks between the first process and this one

static void mjsim_on_fork(void) { mjsim_generation++; }

// The official bindings install a profiling clock, which MuJoCo reads some 40 times a step.
// Nobody can see the timers of a batch, so its threads skip the clock. Other threads keep it.
static mjfTime mjsim_real_clock;
static _Thread_local int mjsim_in_loop;

static mjtNum mjsim_clock(void) { return mjsim_in_loop ? 0 : mjsim_real_clock(); }

static void mjsim_pool_setup(void) {
  pthread_atfork(NULL, NULL, mjsim_on_fork);
  if (mjcb_time) {
    mjsim_real_clock = mjcb_time;
    mjcb_time = mjsim_clock;
  }
}

static void mjsim_pool_stop(mjsim_pool* pool) {
  // A fork leaves the threads behind, and joining them would hang.
  if (pool->generation == mjsim_generation) mjb_deleteBatch(pool->batch);
  pool->batch = NULL;
}

// Starts the threads unless they run in this process. Returns 0 and writes `error` on failure.
static int mjsim_pool_start(mjsim_pool* pool, const mjModel* empty, char* error, int size) {
  if (pool->batch && pool->generation == mjsim_generation) return 1;
  mjBatchConfig config;
  mjb_defaultConfig(&config);
  config.nthread = pool->threads;
  pool->batch = mjb_makeBatch(empty, pool->threads, &config, error, size);
  pool->generation = mjsim_generation;
  return pool->batch != NULL;
}

static double mjsim_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static void mjsim_work(const mjModel* m, mjData* d, int worker, void* argument) {
  mjsim_loop* loop = argument;
  const int count = loop->count;
  int claim = 1;
  mjsim_in_loop = 1;
  for (double began = mjsim_now();;) {
    const int first = atomic_fetch_add_explicit(&loop->next, claim, memory_order_relaxed);
    const int end = first + claim < count ? first + claim : count;
    for (int i = first; i < end; i++) loop->job(loop->argument, worker, i);
    if (end == count) break;
    const double now = mjsim_now();
    if (now > loop->deadline) break;

    // Quick jobs go in runs, which shrink towards the end so that the threads finish together.
    const int share = (count - end) / (2 * loop->threads);
    claim = share < MJSIM_MAX_CLAIM ? share : MJSIM_MAX_CLAIM;
    if (claim < 1 || now - began > 1e-3) claim = 1;
    began = now;
  }
  mjsim_in_loop = 0;
}

// Runs jobs from `first` for about one time slice. Returns the first job that has not run.
static int mjsim_pool_run(mjsim_pool* pool, mjsim_job job, void* argument, int first, int count) {
  if (count - first == 1) {
    mjsim_in_loop = 1;
    job(argument, 0, first);
    mjsim_in_loop = 0;
    return count;
  }
  const double deadline = mjsim_now() + MJSIM_SLICE_SECONDS;
  mjsim_loop loop = {job, argument, count, pool->threads, deadline, first};
  if (pool->threads == 1) {
    mjsim_work(NULL, NULL, 0, &loop);
  } else {
    mjb_apply(pool->batch, NULL, 0, mjsim_work, &loop, 0);
  }
  return loop.next < count ? loop.next : count;
}

static int mjsim_has_callbacks(void) {
  return mjcb_control || mjcb_passive || mjcb_sensor || mjcb_contactfilter || mjcb_act_dyn ||
         mjcb_act_gain || mjcb_act_bias;
}

#endif  // MJSIM_BATCH_POOL_H_
