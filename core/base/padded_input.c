/* Copying input into padded memory, and checking on the way that it is UTF-8. */
#include "base/simd.h"
#include "base/text.h"

/* The check needs table look-ups, which SSE2 lacks. */
#ifdef MSV_TARGET_AVX2
#include <immintrin.h>

#define TARGET MSV_TARGET_AVX2
#define HAS_LOOKUPS MSV_HAS_AVX2
typedef uint8_t vector [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]];
#define LOOK_UP(table, nibbles)                                                                                        \
  ((vector)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)msv_simd_load(table)), (__m256i)(nibbles)))
#define EXCESS(bytes, floor) ((vector)_mm256_subs_epu8((__m256i)(bytes), _mm256_set1_epi8(floor)))
#define IS_ZERO(bytes) _mm256_testz_si256((__m256i)(bytes), (__m256i)(bytes))
#elif defined(__aarch64__) && !defined(MSV_PORTABLE)
#define TARGET
#define HAS_LOOKUPS true
typedef uint8_t vector [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]];
#define LOOK_UP(table, nibbles) ((vector)vqtbl1q_u8(vld1q_u8(table), (uint8x16_t)(nibbles)))
#define EXCESS(bytes, floor) ((vector)vqsubq_u8((uint8x16_t)(bytes), vdupq_n_u8(floor)))
#define IS_ZERO(bytes) (vmaxvq_u8((uint8x16_t)(bytes)) == 0)
#endif

#ifdef TARGET
#define AT(place) (*(const vector *)(place))

/* Keiser and Lemire's method: a pair of bytes has the faults that all three tables allow it. */
constexpr int CUT_SHORT = 1;
constexpr int STRAY = 2;
constexpr int OVERLONG_2 = 4;
constexpr int OVERLONG_3 = 8;
constexpr int SURROGATE = 16;
constexpr int BAD_BEFORE_90 = 32; /* F0 is then overlong, and F5 or more too large */
constexpr int BAD_FROM_90 = 64;
constexpr int CONTINUES_AGAIN = 128; /* a fault, except in a third or fourth byte */
constexpr int ANY_LOW = CUT_SHORT | STRAY | CONTINUES_AGAIN;
constexpr int PAST_F4 = ANY_LOW | BAD_BEFORE_90 | BAD_FROM_90;
constexpr int CONTINUES = STRAY | OVERLONG_2 | CONTINUES_AGAIN;

/* clang-format off */
static const uint8_t BY_FIRST_HIGH[16] = {
    STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY,
    CONTINUES_AGAIN, CONTINUES_AGAIN, CONTINUES_AGAIN, CONTINUES_AGAIN,
    CUT_SHORT | OVERLONG_2, CUT_SHORT, CUT_SHORT | OVERLONG_3 | SURROGATE, CUT_SHORT | BAD_BEFORE_90 | BAD_FROM_90};
static const uint8_t BY_FIRST_LOW[16] = {
    ANY_LOW | OVERLONG_2 | OVERLONG_3 | BAD_BEFORE_90, ANY_LOW | OVERLONG_2, ANY_LOW, ANY_LOW, ANY_LOW | BAD_FROM_90,
    PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4 | SURROGATE, PAST_F4, PAST_F4};
static const uint8_t BY_SECOND_HIGH[16] = {
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
    CONTINUES | OVERLONG_3 | BAD_BEFORE_90, CONTINUES | OVERLONG_3 | BAD_FROM_90,
    CONTINUES | SURROGATE | BAD_FROM_90, CONTINUES | SURROGATE | BAD_FROM_90,
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT};
/* clang-format on */

/* Not zero where a byte breaks UTF-8, given the three before it. */
TARGET static inline vector faults_at(const char *at) {
  vector first = AT(at - 1);
  vector of_pair =
      LOOK_UP(BY_FIRST_HIGH, first >> 4) & LOOK_UP(BY_FIRST_LOW, first & 0xF) & LOOK_UP(BY_SECOND_HIGH, AT(at) >> 4);
  return of_pair ^ ((EXCESS(AT(at - 2), 0xE0 - 0x80) | EXCESS(AT(at - 3), 0xF0 - 0x80)) & CONTINUES_AGAIN);
}

/* Takes one vector at least. */
TARGET static bool copy_by_vectors(char *to, const char *from, size_t size) {
  const size_t width = sizeof(vector);
  vector seen = *(vector *)(to + size - width) = AT(from + size - width), faults = {};
#pragma GCC unroll 2
  for (size_t done = 0; done + width < size; done += width)
    seen |= *(vector *)(to + done) = AT(from + done);
  if (IS_ZERO(seen & 0x80))
    return true;
  /* This runs into the zeros, where a character that is cut off shows. */
  for (const char *at = to; at <= to + size; at += 2 * width)
    if (!IS_ZERO((AT(at - 3) | AT(at) | AT(at + width)) & 0x80))
      faults |= faults_at(at) | faults_at(at + width);
  return IS_ZERO(faults);
}
#endif

/* Copies to a place that has zeros before and after, and tells whether the bytes are valid UTF-8. */
static inline bool copy_checked(char *to, const char *from, size_t size) {
#ifdef TARGET
  if (size >= sizeof(vector) && HAS_LOOKUPS)
    return copy_by_vectors(to, from, size);
#endif
  return size == 0 || msv_is_all_ascii(memcpy(to, from, size), size) || msv_utf8_get_valid_size(to, size) == size;
}

msv_padded_text msv_copy_padded(msv_workspace *ws, const char *bytes, size_t size) {
  constexpr int LEAD = 8;
  char *start = (char *)msv_alloc(ws, msv_add_sizes(ws, size, LEAD + MSV_PADDING_BYTES)) + LEAD;
  memset(start - LEAD, 0, LEAD);
  memset(start + size, 0, MSV_PADDING_BYTES);
  ws->input_size += size;
  if (!ws->source) {
    ws->source = start;
    ws->source_size = size;
  }
  return (msv_padded_text){start, start + size, copy_checked(start, bytes, size)};
}
