#include "schema/validator/open_object.h"
#include "base/text.h"

static bool is_separator(char byte) {
  return msv_is_one_of(byte, " _-");
}

void msv_plan_open_object(const msv_rule *rule) {
  msv_object_rules *object = rule->object;
  if (!object || rule->uses_dynamic_scope || msv_describes_other_keys(object))
    return;
  for (const msv_property *property = object->properties; property < object->properties + object->property_count;
       property++) {
    if (!msv_is_usable_property(property))
      continue;
    object->open_property_count = object->property_count;
    if (!property->required && property->name_size > 0)
      object->optional_initials |=
          msv_get_initial_bits('_') | (*property->name == '_' ? UINT32_MAX : msv_get_initial_bits(*property->name));
  }
}

/* False only when the names differ in an ASCII character that is not a separator. */
static bool may_be_same_name(const msv_node *key, const msv_property *property) {
  const char *left = key->text, *left_end = left + key->size;
  const char *right = property->name, *right_end = right + property->name_size;
  for (;; left++, right++) {
    if (left < left_end && right < right_end && msv_is_letter(*left) && msv_is_letter(*right)) {
      if ((*left ^ *right) & 31)
        return false;
      continue;
    }
    while (left < left_end && is_separator(*left))
      left++;
    while (right < right_end && is_separator(*right))
      right++;
    if ((left < left_end && (*left & 0x80)) || (right < right_end && (*right & 0x80)))
      return true;
    if (left == left_end || right == right_end)
      return left == left_end && right == right_end;
    if (msv_ascii_to_lower(*left) != msv_ascii_to_lower(*right))
      return false;
  }
}

static bool may_misspell_property(const msv_object_rules *object, const msv_node *key) {
  for (const msv_property *property = object->properties; property < object->properties + object->property_count;
       property++)
    if (!property->required && may_be_same_name(key, property))
      return !msv_find_property(object, key->text, key->size);
  return false;
}

bool msv_may_have_misspelled_key_slow(const msv_object_rules *object, const msv_node *value) {
  /* Above this, the coercer's hash tables are faster than comparing each key with each property. */
  constexpr int MAX_COMPARISON_COUNT = 4096;
  if ((uint64_t)object->property_count * value->size > MAX_COMPARISON_COUNT)
    return true;
  MSV_EACH_KEY (key, value) {
    if (key->size > 0 && (msv_get_initial_bits(*key->text) & object->optional_initials) &&
        may_misspell_property(object, key))
      return true;
  }
  return false;
}
