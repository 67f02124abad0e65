// What AVX2 and AVX-512 do alike. portable.h describes each operation.
#pragma once

#include "types.h"

namespace raster {
namespace {

INLINE void store_rgb_rows(const uint32_t* pixels, unsigned char* to, ptrdiff_t pitch) {
  const __m256i drop_alpha = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
  const auto store_row = [&](__m128i row) {
    _mm_storel_epi64(reinterpret_cast<__m128i*>(to), row);
    const int last = _mm_extract_epi32(row, 2);
    __builtin_memcpy(to + 8, &last, sizeof last);
    to += pitch;
  };
  for (int i = 0; i < 16; i += 8) {
    const __m256i quads = load_as<__m256i>(pixels + i);
    const __m256i rows = _mm256_shuffle_epi8(_mm256_permute4x64_epi64(quads, 0xd8), drop_alpha);
    store_row(_mm256_castsi256_si128(rows));
    store_row(_mm256_extracti128_si256(rows, 1));
  }
}

INLINE void load_rgb_rows(const unsigned char* from, ptrdiff_t pitch, uint32_t* pixels) {
  const __m256i add_alpha = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1));
  const auto row = [](const unsigned char* at) {
    return _mm_insert_epi32(_mm_cvtsi64_si128(load_as<int64_t>(at)), load_as<int>(at + 8), 2);
  };
  for (int i = 0; i < 16; i += 8, from += 2 * pitch) {
    const __m256i rows = _mm256_set_m128i(row(from + pitch), row(from));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(pixels + i),
                        _mm256_permute4x64_epi64(_mm256_shuffle_epi8(rows, add_alpha), 0xd8));
  }
}

}  // namespace
}  // namespace raster
