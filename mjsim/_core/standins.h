// The functions that capi.txt marks `standin`: MuJoCo's own where the release has them.
#ifndef MJSIM_CORE_STANDINS_H_
#define MJSIM_CORE_STANDINS_H_

#include <stdarg.h>
#include <stdio.h>

namespace mjsim::capi {

// Without mjData.pbase, the marks are a list on the data's stack. An error abandons the open ones.
struct StackMark {
  int64_t top;
  StackMark* outer;
};
inline thread_local StackMark* stack_mark;

// Calls visit(value, index) for each number of a state vector as MuJoCo first had it, and returns
// their count. Without a data it only counts. release/states.py lists the same parts.
template <class Visit>
int ForEachInState(const mjModel* m, const mjData* d, int parts, Visit visit) {
  const int64_t counts[] = {
      1,     m->nq,        m->nv,         m->na,         m->nv,        m->nu,
      m->nv, 6 * m->nbody, 3 * m->nmocap, 4 * m->nmocap, m->nuserdata, m->npluginstate};
  int total = 0;
  for (int i = 0; i < 12; i++) {
    if (!(parts >> i & 1)) continue;
    if (d) {
      mjtNum* const fields[] = {&d->time,          d->qpos,       d->qvel,         d->act,
                                d->qacc_warmstart, d->ctrl,       d->qfrc_applied, d->xfrc_applied,
                                d->mocap_pos,      d->mocap_quat, d->userdata,     d->plugin_state};
      for (int j = 0; j < counts[i]; j++) visit(fields[i][j], total + j);
    }
    total += counts[i];
  }
  return total;
}

}  // namespace mjsim::capi

// At first these took no arguments to format, and their `_s` twins took one.
inline void mju_error(const char* format, ...) {
  char text[1000];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  has_mju_error_s ? mju_error_s("%s", text) : installed_mju_error("%s", text);
}

inline void mju_warning(const char* format, ...) {
  char text[1000];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  has_mju_warning_s ? mju_warning_s("%s", text) : installed_mju_warning("%s", text);
}

inline int* mj_stackAllocInt(mjData* d, size_t count) {
  if (has_mj_stackAllocInt) return installed_mj_stackAllocInt(d, count);
  return reinterpret_cast<int*>(mj_stackAllocNum(d, count));
}

inline int mj_stateSize(const mjModel* m, int parts) {
  if (has_mj_stateSize) return installed_mj_stateSize(m, parts);
  return mjsim::capi::ForEachInState(m, nullptr, parts, [](mjtNum&, int) {});
}

inline void mj_getState(const mjModel* m, const mjData* d, mjtNum* state, int parts) {
  if (has_mj_getState) return installed_mj_getState(m, d, state, parts);
  mjsim::capi::ForEachInState(m, d, parts, [=](mjtNum& value, int i) { state[i] = value; });
}

inline void mj_setState(const mjModel* m, mjData* d, const mjtNum* state, int parts) {
  if (has_mj_setState) return installed_mj_setState(m, d, state, parts);
  mjsim::capi::ForEachInState(m, d, parts, [=](mjtNum& value, int i) { value = state[i]; });
}

inline void mj_markStack(mjData* d) {
  if (has_mj_markStack) return installed_mj_markStack(d);
  using namespace mjsim::capi;
  const StackMark mark = {d->pstack, stack_mark};
  stack_mark = reinterpret_cast<StackMark*>(mj_stackAllocNum(d, sizeof mark / sizeof(mjtNum)));
  *stack_mark = mark;
}

inline void mj_freeStack(mjData* d) {
  if (has_mj_freeStack) return installed_mj_freeStack(d);
  using namespace mjsim::capi;
  d->pstack = stack_mark->top;
  stack_mark = stack_mark->outer;
}

inline void mj_copyState(const mjModel* m, const mjData* source, mjData* target, int parts) {
  if (has_mj_copyState) return installed_mj_copyState(m, source, target, parts);
  mj_markStack(target);
  mjtNum* state = mj_stackAllocNum(target, mj_stateSize(m, parts));
  mj_getState(m, source, state, parts);
  mj_setState(m, target, state, parts);
  mj_freeStack(target);
}

#endif  // MJSIM_CORE_STANDINS_H_
