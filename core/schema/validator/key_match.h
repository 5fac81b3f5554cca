/* Matches a known property name against JSON text without decoding strings. */
#ifndef MSV_SCHEMA_VALIDATOR_KEY_MATCH_H
#define MSV_SCHEMA_VALIDATOR_KEY_MATCH_H

#include "formats/json/scan.h"
#include "schema/rule.h"

/* Sets `quoted_prefix` and `quoted_prefix_mask` of `property`. A name that is nullptr, is too long or needs an
 * escape gets a prefix that matches nothing. */
void msv_prepare_key_match(msv_property *property);

/* Returns whether the padded text at `position` is the name of `property`, quoted and without escapes. */
MSV_INLINE bool msv_matches_key_at(const msv_property *property, const char *position) {
  if ((msv_simd_to_mask(msv_simd_load(position) == msv_simd_load(property->quoted_prefix)) &
       property->quoted_prefix_mask) != property->quoted_prefix_mask)
    return false;
  return MSV_LIKELY(property->name_size + 2 <= MSV_LANE_COUNT) ||
         (position[property->name_size + 1] == '"' && memcmp(position + 1, property->name, property->name_size) == 0);
}

/* Searches one object's members for `property`, from the key at `position`, without validating them. Returns the
 * opening quote of its key, or else the object's closing brace or `end`. The result is unreliable for malformed
 * JSON. */
const char *msv_find_property_key(const msv_property *property, const char *position, const char *end);

#endif
