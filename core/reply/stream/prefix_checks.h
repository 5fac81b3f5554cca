/* Detects errors in an unfinished value that no continuation, repair or coercion can correct. */
#ifndef MSV_REPLY_STREAM_PREFIX_CHECKS_H
#define MSV_REPLY_STREAM_PREFIX_CHECKS_H

#include "document/path.h"
#include "schema/rule.h"

/* The part of a string that has arrived. */
typedef struct msv_partial_string {
  msv_node node;
  size_t character_count;
  bool has_escapes;
} msv_partial_string;

/* What the schema requires of one value. */
typedef struct msv_value_expectation {
  const msv_rule *rule;                 /* nullptr if no rule certainly applies */
  const msv_enum *discriminator_values; /* if not nullptr, a string must match one of these */
  bool is_only_rule;                    /* no other rule applies to the value */
  bool strict;
} msv_value_expectation;

/* Returns the union of `rule`, or nullptr unless it has exactly one union and no other structural keyword. */
const msv_union *msv_get_sole_union(const msv_rule *rule);

/* Follows the references of `rule`, and the unions in which one branch allows `type`. Returns nullptr if `rule` is
 * nullptr or does not allow `type`. Sets *strict if any rule on the way is strict. */
const msv_rule *msv_resolve_rule_for_type(const msv_rule *rule, msv_type type, bool *strict);

/* If no continuation of `string` can satisfy `expected`, adds an issue with an empty path, and returns true. */
[[nodiscard]] bool msv_reject_string_prefix(msv_workspace *ws, msv_value_expectation expected,
                                            const msv_partial_string *string);

/* If `count` exceeds the `maxItems` of `array`, adds an issue with an empty path, and returns true. `array` may be
 * nullptr. */
[[nodiscard]] bool msv_reject_item_count(msv_workspace *ws, const msv_array_rules *array, size_t count, size_t offset);

/* Prefixes `path` to the path of each issue in `ws`, and aborts with those issues. */
[[noreturn]] void msv_abort_at_path(msv_workspace *ws, const msv_path *path);

/* Aborts with an `additionalProperties` issue for `key`. `path` is that of its member. */
[[noreturn]] void msv_abort_at_unknown_key(msv_workspace *ws, const msv_path *path, const msv_node *key);

#endif
