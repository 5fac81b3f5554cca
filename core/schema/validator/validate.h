/* Validates a document against a compiled rule.
 *
 * `value` must have no duplicate keys. Each function aborts with MSV_LIMIT at the limit on work or depth. */
#ifndef MSV_SCHEMA_VALIDATOR_VALIDATE_H
#define MSV_SCHEMA_VALIDATOR_VALIDATE_H

#include "schema/rule.h"

/* Returns whether `value` is valid. Stops at the first error, and reports no issues. */
bool msv_rule_accepts(msv_workspace *ws, const msv_rule *rule, const msv_node *value);

/* As msv_rule_accepts, but also returns false if an open object may misspell a declared property, or has none of
 * them. */
bool msv_rule_accepts_unchanged(msv_workspace *ws, const msv_rule *rule, const msv_node *value);

/* Returns whether `value` is valid. If not, replaces `ws->issues` with its issues, and fails with MSV_INVALID. */
[[nodiscard]] bool msv_validate_value(msv_workspace *ws, const msv_rule *rule, const msv_node *value);

#endif
