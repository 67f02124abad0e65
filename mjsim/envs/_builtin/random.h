// Draws from a NumPy bit generator, number for number as NumPy's two front ends do.
#ifndef MJSIM_ENVS_BUILTIN_RANDOM_H_
#define MJSIM_ENVS_BUILTIN_RANDOM_H_

#include "mjsim/envs/_builtin/task.h"

// From NumPy's static library npyrandom, whose header would bring in Python's.
extern "C" double random_standard_normal(bitgen_t* bits);

namespace mjsim {

inline double Uniform(Sim& s, double low = 0, double high = 1) {
  return low + (high - low) * s.rng->next_double(s.rng->state);
}

// Generator.standard_normal
inline double Normal(Sim& s) { return random_standard_normal(s.rng); }

// RandomState.randn: Marsaglia's polar method.
inline double LegacyNormal(Sim& s) {
  if (s.task_state->has_normal) {
    s.task_state->has_normal = 0;
    return s.task_state->normal;
  }
  double x, y, square;
  do {
    x = Uniform(s, -1, 1);
    y = Uniform(s, -1, 1);
    square = x * x + y * y;
  } while (square >= 1 || square == 0);
  const double scale = std::sqrt(-2 * std::log(square) / square);
  s.task_state->has_normal = 1;
  s.task_state->normal = scale * x;
  return scale * y;
}

// RandomState.randint, for a count above 1: masked rejection.
inline int LegacyBelow(Sim& s, unsigned count) {
  const unsigned mask = ~0u >> __builtin_clz(count - 1);
  for (;;) {
    const unsigned value = s.rng->next_uint32(s.rng->state) & mask;
    if (value < count) return value;
  }
}

}  // namespace mjsim

#endif  // MJSIM_ENVS_BUILTIN_RANDOM_H_
