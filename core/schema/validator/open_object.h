/* A fast filter for valid objects whose undeclared keys may be misspellings of declared properties.
 *
 * It has false positives, which the coercer resolves. */
#ifndef MSV_SCHEMA_VALIDATOR_OPEN_OBJECT_H
#define MSV_SCHEMA_VALIDATOR_OPEN_OBJECT_H

#include "schema/rule.h"

/* Whether `object` constrains or explicitly allows keys that `properties` does not name. */
static inline bool msv_describes_other_keys(const msv_object_rules *object) {
  return object->additional || object->unevaluated || object->property_names || object->pattern_count > 0;
}

/* Whether `property` has a subschema that some value can satisfy. */
static inline bool msv_is_usable_property(const msv_property *property) {
  return property->rule && property->rule->allowed_types;
}

/* Sets `open_property_count` and `optional_initials` of `rule->object`. Every rule must have its `allowed_types`. */
void msv_plan_open_object(const msv_rule *rule);

/* Returns a bit for a name's first letter, in either case. A separator or non-ASCII byte may normalize to any
 * letter, so gives all bits. The underscore has bit 31, which every `optional_initials` includes. */
static inline uint32_t msv_get_initial_bits(char initial) {
  return (int8_t)initial < 'A' ? UINT32_MAX : 1U << (initial & 31);
}

/* The slow path of msv_may_have_misspelled_key, which compares each key of `value` with each optional property. */
bool msv_may_have_misspelled_key_slow(const msv_object_rules *object, const msv_node *value);

/* Whether an undeclared key of `value` may differ from an optional property only in case or separators.
 * `undeclared_initials` is the union of msv_get_initial_bits for those keys. */
static inline bool msv_may_have_misspelled_key(const msv_object_rules *object, const msv_node *value,
                                               uint32_t undeclared_initials) {
  return (undeclared_initials & object->optional_initials) && msv_may_have_misspelled_key_slow(object, value);
}

#endif
