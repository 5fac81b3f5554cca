/* Detects values that repeat the schema instead of answering. */
#ifndef MSV_REPLY_EXTRACT_SCHEMA_ECHO_H
#define MSV_REPLY_EXTRACT_SCHEMA_ECHO_H

#include "schema/rule.h"

/* Returns whether `value` has the keywords and property names of `schema`. If `matches_filled_schema`, also when
 * values replace the subschemas. */
bool msv_is_schema_echo(msv_workspace *ws, const msv_schema *schema, const msv_node *value, bool matches_filled_schema);

/* Returns whether `value` repeats only the `properties` of `schema`. A valid answer can look the same. */
bool msv_is_properties_echo(msv_workspace *ws, const msv_schema *schema, const msv_node *value);

#endif
