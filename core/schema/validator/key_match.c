#include "schema/validator/key_match.h"

void msv_prepare_key_match(msv_property *property) {
  bool as_written = property->name && property->name_size + 2 <= MSV_PADDING_BYTES;
  for (size_t index = 0; as_written && index < property->name_size; index++)
    as_written = (unsigned char)property->name[index] >= ' ' && !msv_is_one_of(property->name[index], "\"\\");
  msv_flag_vector used = {};
  for (size_t lane = 0; lane < MSV_LANE_COUNT && lane < property->name_size + 2; lane++) {
    property->quoted_prefix[lane] = !as_written                               ? MSV_INVALID_UTF8_BYTE
                                    : lane == 0 || lane > property->name_size ? '"'
                                                                              : property->name[lane - 1];
    used[lane] = -1;
  }
  property->quoted_prefix_mask = msv_simd_to_mask(used);
}

/* Flags the lanes from each opening quote up to its closing one. */
static inline uint64_t between(uint64_t quotes) {
#pragma GCC unroll 4
  for (int lanes = 1; lanes < MSV_LANE_COUNT; lanes *= 2)
    quotes ^= quotes << (lanes * MSV_MASK_BITS_PER_LANE);
  return quotes;
}

const char *msv_find_property_key(const msv_property *property, const char *position, const char *end) {
  size_t depth = 0;
  for (uint64_t in_string = 0; position < end;) {
    msv_byte_vector bytes = msv_simd_load(position);
    uint64_t escapes = msv_simd_to_mask(bytes == '\\'), before_escape = (escapes - 1) & ~escapes;
    uint64_t quotes = msv_simd_to_mask(bytes == '"') & before_escape;
    in_string ^= between(quotes);
    uint64_t likely_keys =
        quotes & in_string & msv_simd_to_mask(msv_simd_load(position + 1) == property->quoted_prefix[1]);
    uint64_t braces = msv_simd_to_mask((bytes == '{') | (bytes == '}')) & before_escape & ~in_string;
    for (uint64_t marks = likely_keys | braces; marks; marks = msv_simd_clear_first_lane(marks)) {
      const char *mark = position + msv_simd_find_first_lane(marks);
      if (*mark == '{') {
        depth++;
      } else if (*mark == '}') {
        if (depth-- == 0)
          return mark;
      } else if (depth == 0 && msv_matches_key_at(property, mark) &&
                 *msv_skip_space(mark + property->name_size + 2) == ':') {
        return mark;
      }
    }
    in_string = -(in_string >> ((MSV_LANE_COUNT - 1) * MSV_MASK_BITS_PER_LANE) & 1);
    if (MSV_UNLIKELY(escapes))
      position += msv_simd_find_first_lane(escapes) + 2;
    else
      position += MSV_LANE_COUNT;
  }
  return end;
}
