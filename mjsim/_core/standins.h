// The functions that capi.txt marks `standin`: MuJoCo's own where the release has them.
#ifndef MJSIM_CORE_STANDINS_H_
#define MJSIM_CORE_STANDINS_H_

namespace mjsim::capi {

// Without mjData.pbase, the marks are a list on the data's stack. An error abandons the open ones.
struct StackMark {
  int64_t top;
  StackMark* outer;
};
inline thread_local StackMark* stack_mark;

}  // namespace mjsim::capi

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
