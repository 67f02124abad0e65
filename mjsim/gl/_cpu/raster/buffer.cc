#include "buffer.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace raster {

constexpr size_t kLine = 64;

Storage::~Storage() {
  if (capacity_) std::free(memory_);  // or else it is borrowed
}

void Storage::grow(size_t bytes, size_t used) {
  const size_t capacity = (std::max(bytes, 2 * capacity_) + kLine - 1) / kLine * kLine;
  void* memory = std::aligned_alloc(kLine, capacity + kLine);
  if (!memory) throw std::bad_alloc();
  if (kChecked) scribble(memory, capacity + kLine);
  if (used) std::memcpy(memory, memory_, used);
  std::free(memory_);
  memory_ = memory;
  capacity_ = capacity;
#ifdef __SANITIZE_ADDRESS__
  ASAN_POISON_MEMORY_REGION(memory_, capacity_ + kLine);
  granted_ = 0;
#endif
}

#ifdef __SANITIZE_ADDRESS__
void Storage::grant(size_t bytes) {
  if (bytes <= granted_) return;
  ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(memory_) + granted_, bytes - granted_ + kLine);
  granted_ = bytes;
}

void Storage::revoke() {
  if (!granted_) return;
  scribble(memory_, granted_ + kLine);
  ASAN_POISON_MEMORY_REGION(memory_, granted_ + kLine);
  granted_ = 0;
}
#endif

}  // namespace raster
