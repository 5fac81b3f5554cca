/* A fast matcher for anchored sequences of ASCII classes that need no backtracking, such as ^[A-Z]{3}-\d+$. */
#ifndef MSV_SCHEMA_REGEX_CLASS_SEQUENCE_H
#define MSV_SCHEMA_REGEX_CLASS_SEQUENCE_H

#include "schema/rule.h"

constexpr int MSV_MAX_CLASS_COUNT = 16;

/* A compiled sequence. */
typedef struct msv_class_sequence {
  uint16_t class_bits[256]; /* for each byte value, a bit for each class that contains it */
  msv_count_range repeat_ranges[MSV_MAX_CLASS_COUNT];
  size_t class_count;

  /* A short pattern of fixed size, with one byte range for each position, is matched by one vector comparison. */
  size_t fixed_size; /* 0 for any other pattern */
  uint8_t range_starts[MSV_LANE_COUNT], range_widths[MSV_LANE_COUNT];
} msv_class_sequence;

/* Returns a matcher allocated in `ws`, or nullptr if the pattern `text` has another form or is malformed. */
const msv_class_sequence *msv_class_sequence_compile(msv_workspace *ws, const char *text, size_t size);

/* Returns whether `sequence` matches all of `text`. */
static inline bool msv_class_sequence_matches(const msv_class_sequence *sequence, const char *text, size_t size) {
  if (sequence->fixed_size)
    return size == sequence->fixed_size && !msv_simd_to_mask(msv_key_prefix_to_vector(msv_load_key_prefix(text, size)) -
                                                                 msv_simd_load(sequence->range_starts) >
                                                             msv_simd_load(sequence->range_widths));
  size_t offset = 0;
  for (size_t class_index = 0; class_index < sequence->class_count; class_index++) {
    size_t min_end = offset + sequence->repeat_ranges[class_index].min,
           max_end = offset + sequence->repeat_ranges[class_index].max;
    for (max_end = max_end < size ? max_end : size;
         offset < max_end && sequence->class_bits[(unsigned char)text[offset]] >> class_index & 1;)
      offset++;
    if (offset < min_end)
      return false;
  }
  return offset == size;
}

#endif
