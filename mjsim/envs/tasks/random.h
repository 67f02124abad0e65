// Draws from a NumPy bit generator, number for number as NumPy's two front ends do.
#ifndef MJSIM_ENVS_TASKS_RANDOM_H_
#define MJSIM_ENVS_TASKS_RANDOM_H_

#include "mjsim/envs/tasks/task.h"

// From NumPy's static library npyrandom, whose header would bring in Python's.
extern "C" double random_standard_normal(bitgen_t* bits);

namespace mjsim {

inline double Uniform(Sim& s, double low = 0, double high = 1) {
  return low + (high - low) * s.bits->next_double(s.bits->state);
}

// Generator.standard_normal
inline double Normal(Sim& s) { return random_standard_normal(s.bits); }

// RandomState.randn: Marsaglia's polar method.
inline double LegacyNormal(Sim& s) {
  if (s.notes->has_normal) {
    s.notes->has_normal = 0;
    return s.notes->normal;
  }
  double x, y, square;
  do {
    x = Uniform(s, -1, 1);
    y = Uniform(s, -1, 1);
    square = x * x + y * y;
  } while (square >= 1 || square == 0);
  const double scale = std::sqrt(-2 * std::log(square) / square);
  s.notes->has_normal = 1;
  s.notes->normal = scale * x;
  return scale * y;
}

// RandomState.randint, for a count above 1: masked rejection.
inline int LegacyBelow(Sim& s, unsigned count) {
  const unsigned mask = ~0u >> __builtin_clz(count - 1);
  for (;;) {
    const unsigned value = s.bits->next_uint32(s.bits->state) & mask;
    if (value < count) return value;
  }
}

}  // namespace mjsim

#endif  // MJSIM_ENVS_TASKS_RANDOM_H_
