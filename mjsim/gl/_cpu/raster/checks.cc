#include "checks.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace raster {

void report_overrun(const char* file, int line) {
  std::fprintf(stderr, "%s:%d: an arena of the renderer is overrun\n", file, line);
  std::abort();
}

void scribble(void* memory, size_t bytes) {
  // As floats, these are NaN, huge, tiny and ordinary. As indices and pointers, all are wild.
  constexpr unsigned char kGarbage[] = {0xff, 0x7e, 0x81, 0x41, 0xc3};
  static std::atomic<unsigned> turn;
  if (bytes) std::memset(memory, kGarbage[turn++ % sizeof kGarbage], bytes);
}

}  // namespace raster
