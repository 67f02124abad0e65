// Copies a packed block of three axes into memory of any strides and alignment.
#ifndef MJSIM_CORE_STRIDED_H_
#define MJSIM_CORE_STRIDED_H_

#include <cstddef>
#include <cstring>

namespace mjsim {

struct Block {
  ptrdiff_t shape[3];
  ptrdiff_t steps[3];  // in bytes
  int itemsize;        // 1 or 4
};

// By value, or each store of a char would have the compiler read the block again.
template <ptrdiff_t kSize>
void unpack_items(const Block block, const char* __restrict source, char* __restrict target) {
  const ptrdiff_t columns = block.shape[1], channels = block.shape[2], run = channels * kSize;
  const ptrdiff_t column_step = block.steps[1], step = channels == 1 ? kSize : block.steps[2];
  for (ptrdiff_t row = 0; row < block.shape[0]; row++) {
    const char* from = source + row * columns * run;
    char* to = target + row * block.steps[0];
    if (step == kSize && column_step == run) {
      std::memcpy(to, from, columns * run);
    } else if (channels == 3) {
      for (ptrdiff_t x = 0; x < columns; x++, from += 3 * kSize, to += column_step) {
        std::memcpy(to, from, kSize);
        std::memcpy(to + step, from + kSize, kSize);
        std::memcpy(to + 2 * step, from + 2 * kSize, kSize);
      }
    } else {
      for (ptrdiff_t x = 0; x < columns; x++, from += run, to += column_step) {
        if (step == kSize && run >= 16) {
          std::memcpy(to, from, run);
          continue;
        }
        for (ptrdiff_t i = 0; i < channels; i++)
          std::memcpy(to + i * step, from + i * kSize, kSize);
      }
    }
  }
}

inline void unpack(const Block* block, const void* packed, char* target) {
  const char* source = static_cast<const char*>(packed);
  const ptrdiff_t run = block->shape[2] * block->itemsize, row = block->shape[1] * run;
  if (block->steps[2] == block->itemsize && block->steps[1] == run && block->steps[0] == row) {
    std::memcpy(target, source, block->shape[0] * row);
    return;
  }
  if (block->itemsize == 1) return unpack_items<1>(*block, source, target);
  unpack_items<4>(*block, source, target);
}

}  // namespace mjsim

#endif  // MJSIM_CORE_STRIDED_H_
