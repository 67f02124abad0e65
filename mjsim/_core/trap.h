// Catches MuJoCo's errors, which would end the process, and its warnings, which would write a file.
#ifndef MJSIM_CORE_TRAP_H_
#define MJSIM_CORE_TRAP_H_

#include <setjmp.h>
#include <stdio.h>

#include "mjsim/_core/capi.h"
#include "mjsim/_core/report.h"

typedef void (*mjsim_handler)(const char* text);

// One thread's hooks. A release has either a log handler, or a function for each kind of message.
struct mjsim_hooks {
  void *log, *error, *warning;
};

template <mjsim_handler kOnError, mjsim_handler kOnWarning>
static void mjsim_on_log(const mjLogMessage* message) {
  if (message->level == mjLOG_ERROR) kOnError(message->subject);
  if (message->level == mjLOG_WARNING) kOnWarning(message->subject);
}

// Sends this thread's messages to the handlers, and returns the hooks that it had.
template <mjsim_handler kOnError, mjsim_handler kOnWarning>
static mjsim_hooks mjsim_hook() {
  if (has__mjPRIVATE_setTlsLogHandler) {
    return {_mjPRIVATE_setTlsLogHandler((void*)mjsim_on_log<kOnError, kOnWarning>)};
  }
  const mjsim_hooks previous = {nullptr, _mjPRIVATE__get_tls_error_fn(),
                                _mjPRIVATE__get_tls_warning_fn()};
  _mjPRIVATE__set_tls_error_fn((void*)kOnError);
  _mjPRIVATE__set_tls_warning_fn((void*)kOnWarning);
  return previous;
}

static void mjsim_unhook(mjsim_hooks previous) {
  if (has__mjPRIVATE_setTlsLogHandler) {
    _mjPRIVATE_setTlsLogHandler(previous.log);
  } else {
    _mjPRIVATE__set_tls_error_fn(previous.error);
    _mjPRIVATE__set_tls_warning_fn(previous.warning);
  }
}

struct mjsim_trap {
  jmp_buf jump;
  mjsim_report* report;
};

static thread_local mjsim_trap* mjsim_active_trap;

static void mjsim_on_error(const char* text) {
  mjsim_report* report = mjsim_active_trap->report;
  snprintf(report->error, sizeof report->error, "%s", text);
  report->failed = 1;
  _longjmp(mjsim_active_trap->jump, 1);
}

static void mjsim_on_warning(const char* text) {
  mjsim_add_warning(mjsim_active_trap->report, text);
}

// Runs routine(argument). An error skips the rest of the routine, so it must not own anything.
static void mjsim_run_trapped(void (*routine)(void*), void* argument, mjsim_report* report) {
  mjsim_trap trap;
  mjsim_trap* const outer = mjsim_active_trap;
  trap.report = report;
  report->failed = report->nwarning = 0;
  mjsim_active_trap = &trap;
  const mjsim_hooks previous = mjsim_hook<mjsim_on_error, mjsim_on_warning>();
  if (!_setjmp(trap.jump)) routine(argument);
  mjsim_unhook(previous);
  mjsim_active_trap = outer;
}

static mjsim_handler mjsim_listener;

static void mjsim_ignore(const char*) {}
static void mjsim_pass_on(const char* text) { mjsim_listener(text); }

// For code that traps errors itself: this thread's warnings go to the listener until mjsim_unhook.
static mjsim_hooks mjsim_listen(mjsim_handler listener) {
  mjsim_listener = listener;
  return mjsim_hook<mjsim_ignore, mjsim_pass_on>();
}

#endif  // MJSIM_CORE_TRAP_H_
