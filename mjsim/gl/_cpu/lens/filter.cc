#include "filter.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace mjsim {
namespace {

// A kernel's index is its level times kPhases, plus its phase. The first levels fade out at the
// horizon, and each of the others is wider than the one before.
constexpr int kPhases = 32, kFades = 4, kWidths = 12, kKernels = (kFades + kWidths) * kPhases;
constexpr double kVarianceStep = 0.05;  // in square pixels
constexpr int kAcrossBits = 6, kDownBits = 8, kBits = kAcrossBits + kDownBits;

// Keys's cubic, which keeps an image as sharp as it was, where a bilinear filter would blur it.
double cubic(double x) {
  constexpr double a = -0.8;
  return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : a * (((x - 5) * x + 8) * x - 4);
}

// Whole weights that sum to exactly `one` unless they fade, so that a flat colour stays itself.
void make_kernel(int index, int one, int (&out)[4]) {
  const int level = index / kPhases;
  const double t = double(index % kPhases) / kPhases;
  const double blur = std::max(level - kFades, 0) * kVarianceStep / 2;
  const double gain = one * std::min(double(level) / kFades, 1.0);
  // Second differences widen the source's pixel to the image's.
  const double weights[4] = {cubic(1 + t) + blur * (1 - t), cubic(t) + blur * (3 * t - 2),
                             cubic(1 - t) + blur * (1 - 3 * t), cubic(2 - t) + blur * t};
  double sum = 0;
  for (int i = 0, given = 0; i < 4; given += out[i++])
    out[i] = std::lround(gain * (sum += weights[i])) - given;
}

struct Kernels {
  alignas(64) int16_t down[kKernels][4][8];  // rows 0, 2, 1 and 3, each repeated
  int8_t across[kKernels][4];

  Kernels() {
    for (int index = 0, weights[4]; index < kKernels; index++) {
      make_kernel(index, 1 << kAcrossBits, weights);
      std::copy_n(weights, 4, across[index]);
      make_kernel(index, 1 << kDownBits, weights);
      for (int i = 0; i < 4; i++) std::fill_n(down[index][i], 8, weights[i / 2 + i % 2 * 2]);
    }
  }
} const kernels;

void filter_portable(const unsigned char* source, ptrdiff_t pitch, const Taps* taps, int count,
                     unsigned char* out) {
  typedef uint8_t Bytes __attribute__((vector_size(8)));
  typedef int16_t Halves __attribute__((vector_size(16)));
  typedef int32_t Words __attribute__((vector_size(32)));
  const auto two_pixels = [](const unsigned char* at) {
    Bytes bytes;
    std::memcpy(&bytes, at, sizeof bytes);
    return __builtin_convertvector(bytes, Halves);
  };
  for (const Taps* end = taps + count; taps < end; taps++) {
    const int8_t* w = kernels.across[taps->across];
    const Halves left = {w[0], w[0], w[0], w[1], w[1], w[1]};
    const Halves right = {w[2], w[2], w[2], w[3], w[3], w[3]};
    Words sum = {};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
      const unsigned char* row = source + taps->offset + (i / 2 + i % 2 * 2) * pitch;
      const Halves across = two_pixels(row) * left + two_pixels(row + 6) * right;
      sum += __builtin_convertvector(across, Words) * int32_t{kernels.down[taps->down][i][0]};
    }
#pragma GCC unroll 3
    for (int c = 0; c < 3; c++)
      *out++ = std::clamp((sum[c] + sum[c + 3] + (1 << (kBits - 1))) >> kBits, 0, 255);
  }
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))
#define AVX2_INLINE inline __attribute__((target("avx2"), always_inline))

// Each half of the result has the red, green and blue of two of the rows.
AVX2_INLINE __m256i weigh(const unsigned char* source, ptrdiff_t pitch, const Taps& taps) {
  const __m256i by_channel = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11, -1, -1, -1, -1));
  int32_t weights;
  std::memcpy(&weights, kernels.across[taps.across], sizeof weights);
  const __m256i across = _mm256_set1_epi32(weights);
  const __m256i* down = reinterpret_cast<const __m256i*>(kernels.down[taps.down]);
  __m256i sums[2];
#pragma GCC unroll 2
  for (int i = 0; i < 2; i++) {
    const unsigned char* row = source + taps.offset + i * pitch;
    const __m256i rows = _mm256_set_m128i(_mm_loadu_si128((const __m128i*)(row + 2 * pitch)),
                                          _mm_loadu_si128((const __m128i*)row));
    sums[i] = _mm256_madd_epi16(_mm256_maddubs_epi16(_mm256_shuffle_epi8(rows, by_channel), across),
                                down[i]);
  }
  return _mm256_add_epi32(sums[0], sums[1]);
}

// The first pixel in the low half, and the fifth in the high one.
AVX2_INLINE __m256i two_pixels(const unsigned char* source, ptrdiff_t pitch, const Taps* taps) {
  const __m256i a = weigh(source, pitch, taps[0]), b = weigh(source, pitch, taps[4]);
  const __m256i sum =
      _mm256_add_epi32(_mm256_blend_epi32(a, b, 0xf0), _mm256_permute2x128_si256(a, b, 0x21));
  return _mm256_srai_epi32(_mm256_add_epi32(sum, _mm256_set1_epi32(1 << (kBits - 1))), kBits);
}

AVX2 void filter_avx2(const unsigned char* source, ptrdiff_t pitch, const Taps* taps, int count,
                      unsigned char* out) {
  if (count < 8) return filter_portable(source, pitch, taps, count, out);
  const __m256i drop_alpha = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
  for (int next = 0; next < count; next += 8) {
    const int x = std::min(next, count - 8);
    const Taps* at = taps + x;
    const __m256i bytes = _mm256_packus_epi16(
        _mm256_packs_epi32(two_pixels(source, pitch, at), two_pixels(source, pitch, at + 1)),
        _mm256_packs_epi32(two_pixels(source, pitch, at + 2), two_pixels(source, pitch, at + 3)));
    const __m256i packed = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(bytes, drop_alpha),
                                                       _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 7, 7));
    _mm_storeu_si128((__m128i*)(out + 3 * x), _mm256_castsi256_si128(packed));
    _mm_storel_epi64((__m128i*)(out + 3 * x + 16), _mm256_extracti128_si256(packed, 1));
  }
}
#endif

}  // namespace

Taps taps_at(double x, double y, double wide, double high, double coverage, int source_width) {
  const auto level = [](double size) {
    // The variance of a box, less the source's own. It rounds down, as the cubic softens a little.
    const double missing = (size * size - 1) / 12;
    return kFades + int(std::clamp(missing / kVarianceStep, 0.0, kWidths - 1.0));
  };
  const int column = x * kPhases + 0.5, row = y * kPhases + 0.5;
  const int fade = std::min(coverage, 1.0) * kFades + 0.5;
  return {3 * uint32_t((row / kPhases - 1) * source_width + column / kPhases - 1),
          uint16_t(level(wide) * kPhases + column % kPhases),
          uint16_t((fade < kFades ? fade : level(high)) * kPhases + row % kPhases)};
}

FilterRow choose_filter([[maybe_unused]] bool wide) {
#ifdef __x86_64__
  if (wide) return filter_avx2;
#endif
  return filter_portable;
}

}  // namespace mjsim
