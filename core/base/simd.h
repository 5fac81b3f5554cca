/* 16-byte vector operations for SSE2, NEON and the portable build (-DMSV_PORTABLE).
 *
 * Comparisons use the compiler's vector types. Only the conversion of their result to a bit mask depends on the
 * target. */
#ifndef MSV_BASE_SIMD_H
#define MSV_BASE_SIMD_H

#include <stdint.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words of text are read little-endian");

typedef uint8_t msv_byte_vector [[gnu::vector_size(16)]];

/* The result of comparing byte vectors: each lane is 0 or -1. */
typedef int8_t msv_flag_vector [[gnu::vector_size(16)]];

constexpr int MSV_LANE_COUNT = sizeof(msv_byte_vector);

/* Loads 16 bytes from `position`, which need not be aligned. */
static inline msv_byte_vector msv_simd_load(const void *position) {
  msv_byte_vector bytes;
  memcpy(&bytes, position, sizeof bytes);
  return bytes;
}

/* msv_simd_to_mask packs `flags` into an integer, with MSV_MASK_BITS_PER_LANE bits for each lane and lane 0 lowest. */
#if defined(__SSE2__) && !defined(MSV_PORTABLE)
#include <emmintrin.h>
constexpr int MSV_MASK_BITS_PER_LANE = 1;
static inline uint64_t msv_simd_to_mask(msv_flag_vector flags) {
  return (unsigned)_mm_movemask_epi8((__m128i)flags);
}
#elif defined(__ARM_NEON) && !defined(MSV_PORTABLE)
#include <arm_neon.h>
constexpr int MSV_MASK_BITS_PER_LANE = 4;
static inline uint64_t msv_simd_to_mask(msv_flag_vector flags) {
  return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)flags, 4)), 0);
}
#else
constexpr int MSV_MASK_BITS_PER_LANE = 1;
static inline uint64_t msv_simd_to_mask(msv_flag_vector flags) {
  uint64_t mask = 0;
  for (int lane = 0; lane < MSV_LANE_COUNT; lane++)
    mask |= (uint64_t)(flags[lane] & 1) << lane;
  return mask;
}
#endif

/* A function marked MSV_TARGET_AVX2 may be called only if MSV_HAS_AVX2 is true. Other targets define neither. */
#if defined(__x86_64__) && !defined(MSV_PORTABLE)
#define MSV_TARGET_AVX2 [[gnu::target("avx2")]]
#define MSV_HAS_AVX2 __builtin_cpu_supports("avx2")
#endif

/* Returns the index of the first flagged lane. `mask` must not be 0. */
static inline unsigned msv_simd_find_first_lane(uint64_t mask) {
  return MSV_MASK_BITS_PER_LANE == 1 ? (unsigned)__builtin_ctz((unsigned)mask)
                                     : (unsigned)__builtin_ctzll(mask) / MSV_MASK_BITS_PER_LANE;
}

/* Returns `mask` without its first flagged lane. `mask` must not be 0. */
static inline uint64_t msv_simd_clear_first_lane(uint64_t mask) {
  return mask - (mask & -mask) * ((1U << MSV_MASK_BITS_PER_LANE) - 1);
}

#endif
