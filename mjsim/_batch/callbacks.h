// What a batch does about MuJoCo's global callbacks.
#ifndef MJSIM_BATCH_CALLBACKS_H_
#define MJSIM_BATCH_CALLBACKS_H_

#include <Python.h>

#include <atomic>

#include "mjsim/_core/capi.h"

static int mjsim_has_callbacks(void) {
  return mjcb_control || mjcb_passive || mjcb_sensor || mjcb_contactfilter || mjcb_act_dyn ||
         mjcb_act_gain || mjcb_act_bias;
}

// The official bindings install a profiling clock, which MuJoCo reads some 40 times a step. Nobody
// can see the timers of a batch, so while one runs its threads skip the clock. Others keep it.
// Another thread may still be inside mjsim_clock when the next batch borrows it.
static std::atomic<mjtNum (*)(void)> mjsim_real_clock;
static int mjsim_running_batches;
static thread_local int mjsim_skips_clock;

static mjtNum mjsim_clock(void) { return mjsim_skips_clock ? 0 : mjsim_real_clock.load()(); }

// For a process with one Python thread. Asking which thread calls is 3% of a small model's step.
static mjtNum mjsim_stopped_clock(void) { return 0; }

static int mjsim_holds_clock(void) {
  return mjcb_time == (void*)mjsim_clock || mjcb_time == (void*)mjsim_stopped_clock;
}

// These two need the GIL.
static void mjsim_borrow_clock(void) {
  if (mjsim_running_batches++ || !mjcb_time || mjsim_holds_clock()) return;
  const bool alone =
      !PyThreadState_Next(PyInterpreterState_ThreadHead(PyThreadState_Get()->interp));
  mjsim_real_clock = (mjtNum (*)(void))mjcb_time;
  mjcb_time = (void*)(alone ? mjsim_stopped_clock : mjsim_clock);
}

static void mjsim_return_clock(void) {
  if (!--mjsim_running_batches && mjsim_holds_clock()) mjcb_time = (void*)mjsim_real_clock.load();
}

#endif  // MJSIM_BATCH_CALLBACKS_H_
