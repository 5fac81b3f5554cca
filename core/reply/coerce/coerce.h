/* Converts a value to the types and structure of a schema, where exactly one conversion is reasonable. */
#ifndef MSV_REPLY_COERCE_COERCE_H
#define MSV_REPLY_COERCE_COERCE_H

#include "document/path.h"
#include "reply/context.h"
#include "schema/rule.h"

/* Returns whether the options of `schema` can change a value that is already valid. */
static inline bool msv_modifies_valid_values(const msv_schema *schema) {
  return schema->fill_defaults || schema->drop_unknown_keys;
}

/* Returns whether `value` is "null" or "None", as servers that pass every argument as a string write null. */
static inline bool msv_is_null_string(const msv_node *value) {
  return msv_node_equals_text(value, "null") || msv_node_equals_text(value, "None");
}

/* Returns whether coercion may treat a member with `value` as absent, and drop it. */
static inline bool msv_may_mean_absent(const msv_node *value) {
  return value->type == MSV_NULL || msv_is_null_string(value) || msv_node_equals_text(value, "");
}

typedef struct msv_coercer msv_coercer;

/* Returns a coercer allocated in `ws`, which can coerce any number of values during the current call. If `strict`,
 * it converts no types. */
msv_coercer *msv_coercer_new(msv_workspace *ws, const msv_schema *schema, bool strict);

/* The result of msv_coerce_to_rule. */
typedef struct msv_coerce_result {
  const msv_node *value; /* partly coerced unless `is_valid` */
  bool is_valid;
  /* Has a message if the coercer, not the validator, rejected `value`, which is then unusable. */
  msv_issue ambiguity;
} msv_coerce_result;

/* Coerces and validates `value`, which must have no duplicate keys. Reports repairs under `path`, and does not fail.
 * The result is `value`, or a copy in the workspace that borrows its strings. */
[[nodiscard]] msv_coerce_result msv_coerce_to_rule(msv_coercer *coercer, const msv_rule *rule, const msv_node *value,
                                                   const msv_path *path);

/* Fails with MSV_AMBIGUOUS or MSV_INVALID, and the issues of `result`, which must not be valid. */
void msv_fail_coercion(msv_workspace *ws, const msv_rule *rule, const msv_coerce_result *result);

/* Merges duplicate keys in `value`, coerces it to `reply->schema`, and reports the repairs. The result borrows the
 * strings of `value`. If it is not valid, fails, sets `reply->unvalidated` and returns nullptr. */
[[nodiscard]] const msv_node *msv_coerce_and_report(msv_reply *reply, const msv_node *value);

#endif
