#include "targets.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace raster {

const Target* find_target(int index) {
  if (index == 0) return &kBaseline;
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  if (index == 1 && avx2) return &kAvx2;
  if (index == 2 && avx2 && avx512) return &kAvx512;
#elif defined(__aarch64__)
  if (index == 1) return &kNeon;
#endif
  return nullptr;
}

#if defined(__x86_64__)
constexpr unsigned kDenormalsAreZero = 1 << 6;

FlushDenormals::FlushDenormals() : saved_(_mm_getcsr()) {
  _mm_setcsr(_MM_FLUSH_ZERO_ON | kDenormalsAreZero | _MM_MASK_MASK | _MM_ROUND_NEAREST);
}
FlushDenormals::~FlushDenormals() { _mm_setcsr(saved_); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushToZero = 1 << 24;  // the FZ bit of FPCR

FlushDenormals::FlushDenormals() {
  asm volatile("mrs %0, fpcr" : "=r"(saved_));
  asm volatile("msr fpcr, %0" : : "r"(kFlushToZero));
}
FlushDenormals::~FlushDenormals() { asm volatile("msr fpcr, %0" : : "r"(saved_)); }
#else
FlushDenormals::FlushDenormals() : saved_(0) {}
FlushDenormals::~FlushDenormals() = default;
#endif

}  // namespace raster
