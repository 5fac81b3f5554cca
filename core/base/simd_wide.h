/* 32-byte vector operations, for functions marked MSV_TARGET_AVX2. */
#ifndef MSV_BASE_SIMD_WIDE_H
#define MSV_BASE_SIMD_WIDE_H

#include "base/simd.h"

#ifdef MSV_TARGET_AVX2
#include <immintrin.h>

constexpr int MSV_AVX2_LANE_COUNT = 2 * MSV_LANE_COUNT;

typedef uint8_t msv_avx2_byte_vector [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]];
typedef int8_t msv_avx2_flag_vector [[gnu::vector_size(32)]];

/* Loads 32 bytes from `position`, which need not be aligned. */
MSV_TARGET_AVX2 static inline msv_avx2_byte_vector msv_avx2_load(const char *position) {
  return *(const msv_avx2_byte_vector *)position;
}

/* Packs `flags` into one bit for each lane, with lane 0 lowest. */
MSV_TARGET_AVX2 static inline uint32_t msv_avx2_to_mask(msv_avx2_flag_vector flags) {
  return (uint32_t)_mm256_movemask_epi8((__m256i)flags);
}
#endif

#endif
