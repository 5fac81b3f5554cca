/* Validates JSON text in one schema-directed pass.
 *
 * The fast path can only accept. Any other text goes to the reader and the validator, which report the errors. */
#ifndef MSV_SCHEMA_VALIDATOR_FAST_PATH_H
#define MSV_SCHEMA_VALIDATOR_FAST_PATH_H

#include "base/text.h"
#include "schema/rule.h"

/* Sets `rule->plan` and the other fast-path fields. Every rule must have its `entry`. `has_only_combinator` means
 * that `rule` has one combinator, and no other keyword but `type`. */
void msv_fast_path_plan_rule(msv_workspace *ws, msv_rule *rule, bool has_only_combinator);

/* Sets `union_rule->cases`. `union_rule` must have a discriminator, and every rule must have its `plan`. */
void msv_fast_path_plan_discriminator(msv_workspace *ws, msv_union *union_rule);

/* The rule of an unconstrained value. */
extern const msv_rule msv_accept_all_rule;

/* Terminates the `properties` of an object, and matches no key. */
extern const msv_property msv_property_sentinel;

/* Returns `rule->entry`, or msv_accept_all_rule if `rule` is nullptr. */
static inline const msv_rule *msv_get_entry_rule(const msv_rule *rule) {
  return rule ? rule->entry : &msv_accept_all_rule;
}

/* Returns true only if `text` is one value that is valid under `rule` and has no duplicate keys. False is
 * inconclusive. */
bool msv_fast_path_accepts(msv_workspace *ws, const msv_rule *rule, const msv_padded_text *text);

/* As msv_fast_path_accepts, but returns the value that msv_json_read would, or nullptr. It accepts only values that
 * msv_rule_accepts_unchanged accepts. */
const msv_node *msv_fast_path_read(msv_workspace *ws, const msv_rule *rule, const msv_padded_text *text);

#endif
