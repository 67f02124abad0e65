// What MuJoCo said during one trapped call.
#ifndef MJSIM_CORE_REPORT_H_
#define MJSIM_CORE_REPORT_H_

typedef struct {
  int failed, warned;
  char error[1024], warning[1024];  // valid when their flag is set; the last warning is kept
} mjsim_report;

#endif  // MJSIM_CORE_REPORT_H_
