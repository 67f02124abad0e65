// What builds with AddressSanitizer check beside its own tests, which see only the ends of whole
// allocations. In other builds all of this is empty.
#ifndef MJSIM_RASTER_CHECKS_H_
#define MJSIM_RASTER_CHECKS_H_

#include <cstddef>

#include "linear.h"

namespace raster {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kChecked = true;
#else
constexpr bool kChecked = false;
#endif

[[noreturn]] void report_overrun(const char* file, int line);

// Ends the process unless an arena has room for what goes into it.
INLINE void assert_room(bool fits, const char* file = __builtin_FILE(),
                        int line = __builtin_LINE()) {
  if (kChecked && !fits) report_overrun(file, line);
}

// Fills memory with other garbage each time, so that no picture that depends on it repeats.
void scribble(void* memory, size_t bytes);

}  // namespace raster

#endif  // MJSIM_RASTER_CHECKS_H_
