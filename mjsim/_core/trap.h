// Catches MuJoCo's errors, which would end the process, and its warnings, which would write a file.
#ifndef MJSIM_CORE_TRAP_H_
#define MJSIM_CORE_TRAP_H_

#include <setjmp.h>
#include <stdio.h>

#include <mujoco/mujoco.h>

#include "mjsim/_core/report.h"

// Exported for the official bindings but in no header. Returns the previous handler.
mjfLogHandler _mjPRIVATE_setTlsLogHandler(mjfLogHandler handler);

typedef struct {
  jmp_buf jump;
  mjsim_report* report;
} mjsim_trap;

static _Thread_local mjsim_trap* mjsim_active_trap;

static void mjsim_on_log(const mjLogMessage* message) {
  mjsim_report* report = mjsim_active_trap->report;
  if (message->level == mjLOG_ERROR) {
    snprintf(report->error, sizeof report->error, "%s", message->subject);
    report->failed = 1;
    _longjmp(mjsim_active_trap->jump, 1);
  }
  if (message->level == mjLOG_WARNING) mjsim_add_warning(report, message->subject);
}

// Runs routine(argument). An error skips the rest of the routine, so it must not own anything.
static void mjsim_run_trapped(void (*routine)(void*), void* argument, mjsim_report* report) {
  mjsim_trap trap;
  mjsim_trap* const outer = mjsim_active_trap;
  trap.report = report;
  report->failed = report->nwarning = 0;
  mjsim_active_trap = &trap;
  const mjfLogHandler previous = _mjPRIVATE_setTlsLogHandler(mjsim_on_log);
  if (!_setjmp(trap.jump)) routine(argument);
  _mjPRIVATE_setTlsLogHandler(previous);
  mjsim_active_trap = outer;
}

static void (*mjsim_listener)(const char*);

static void mjsim_on_warning(const mjLogMessage* message) {
  if (message->level == mjLOG_WARNING) mjsim_listener(message->subject);
}

// For code that traps errors itself: only this thread's warnings go to the listener.
static void* mjsim_start_listening(void (*listener)(const char*)) {
  mjsim_listener = listener;
  return (void*)_mjPRIVATE_setTlsLogHandler(mjsim_on_warning);
}

static void mjsim_stop_listening(void* previous) {
  _mjPRIVATE_setTlsLogHandler((mjfLogHandler)previous);
}

#endif  // MJSIM_CORE_TRAP_H_
