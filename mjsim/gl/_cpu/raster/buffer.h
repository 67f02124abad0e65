// A growing array of plain values. Kernels use it in place of std::vector, whose out-of-line code
// the linker would share between processors.
#ifndef MJSIM_RASTER_BUFFER_H_
#define MJSIM_RASTER_BUFFER_H_

#include <cstddef>

#include "checks.h"
#include "linear.h"

namespace raster {

// Aligned to a cache line, and followed by slack, so that a last vector may overhang its end.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

 protected:
  // Keeps the first `used` bytes. Throws std::bad_alloc.
  void grow(size_t bytes, size_t used);

  // In checked builds, what is beyond the room that was asked for and its slack is poisoned, and
  // what is discarded becomes garbage.
  void grant(size_t bytes);
  void revoke();

  void* memory_ = nullptr;
  size_t capacity_ = 0, granted_ = 0;
};

template <class T>
class Buffer : Storage {
 public:
  INLINE T* begin() const { return static_cast<T*>(memory_); }
  INLINE T* end() const { return begin() + size_; }
  INLINE T& operator[](size_t index) const {
    assert_room(index * sizeof(T) < granted_);
    return begin()[index];
  }
  INLINE int size() const { return static_cast<int>(size_); }
  INLINE void clear() {
    if constexpr (kChecked) revoke();
    size_ = 0;
  }

  // Makes room for `count` more values and returns where they go; `commit` adds them.
  INLINE T* room(size_t count) {
    const size_t bytes = (size_ + count) * sizeof(T);
    if (__builtin_expect(bytes > capacity_, 0)) grow(bytes, size_ * sizeof(T));
    if constexpr (kChecked) grant(bytes);
    return end();
  }
  INLINE void commit(size_t count) {
    size_ += count;
    assert_room(size_ * sizeof(T) <= granted_);
  }

  INLINE T& push(const T& value) {
    T& slot = *room(1) = value;
    ++size_;
    return slot;
  }
  // Discards the contents.
  INLINE T* reset(size_t count) {
    clear();
    room(count + 1);
    commit(count);
    return begin();
  }
  // Makes a new buffer show values that another owns, which have that slack too. It is only read.
  INLINE void borrow(const T* values, size_t count) {
    memory_ = const_cast<T*>(values);
    size_ = count;
    granted_ = (count + 1) * sizeof(T);
  }

 private:
  size_t size_ = 0;
};

}  // namespace raster

#endif  // MJSIM_RASTER_BUFFER_H_
