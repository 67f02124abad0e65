// What MuJoCo said during one trapped call.
#ifndef MJSIM_CORE_REPORT_H_
#define MJSIM_CORE_REPORT_H_

#include <stdio.h>
#include <string.h>

#define MJSIM_MAX_WARNINGS 8

typedef struct {
  int failed, nwarning;
  char error[1024];  // valid if failed
  char warnings[MJSIM_MAX_WARNINGS][512];
} mjsim_report;

// Keeps the first warning of each kind. Those of a kind differ only from their first number on.
static inline void mjsim_add_warning(mjsim_report* report, const char* text) {
  const size_t wording = strcspn(text, "0123456789");
  for (int i = 0; i < report->nwarning; i++) {
    const char* kept = report->warnings[i];
    if (strcspn(kept, "0123456789") == wording && !strncmp(kept, text, wording)) return;
  }
  if (report->nwarning < MJSIM_MAX_WARNINGS) {
    char* const kept = report->warnings[report->nwarning++];
    const size_t length = strnlen(text, sizeof report->warnings[0] - 1);
    memmove(kept, text, length);
    kept[length] = 0;
  }
}

// Adds what another call reported. The first error is kept.
static inline void mjsim_merge_report(mjsim_report* report, const mjsim_report* other) {
  if (other->failed && !report->failed) {
    report->failed = 1;
    memcpy(report->error, other->error, sizeof report->error);
  }
  for (int i = 0; i < other->nwarning; i++) mjsim_add_warning(report, other->warnings[i]);
}

#endif  // MJSIM_CORE_REPORT_H_
