#include "buffer.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace raster {

constexpr size_t kLine = 64;

Storage::~Storage() { std::free(memory_); }

void Storage::grow(size_t bytes, size_t used) {
  const size_t capacity = (std::max(bytes, 2 * capacity_) + kLine - 1) / kLine * kLine;
  void* memory = std::aligned_alloc(kLine, capacity + kLine);
  if (!memory) throw std::bad_alloc();
  if (used) std::memcpy(memory, memory_, used);
  std::free(memory_);
  memory_ = memory;
  capacity_ = capacity;
}

}  // namespace raster
