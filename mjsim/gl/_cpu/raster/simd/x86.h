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

}  // namespace
}  // namespace raster
