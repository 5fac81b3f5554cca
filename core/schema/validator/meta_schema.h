/* Checks a schema against the constraints of the standard meta-schemas. */
#ifndef MSV_SCHEMA_VALIDATOR_META_SCHEMA_H
#define MSV_SCHEMA_VALIDATOR_META_SCHEMA_H

#include "schema/keywords.h"

/* A value in a schema that has the wrong form. */
typedef struct msv_schema_error {
  const msv_node *value; /* nullptr if there is no error */
  const char *expected;  /* describes the required form */
} msv_schema_error;

typedef msv_schema_error msv_subschema_visitor(void *context, const msv_node *subschema);

/* Checks the keywords of `schema` itself, and calls `visit` with `context` for each direct subschema. Returns the
 * first error from either. */
[[nodiscard]] msv_schema_error msv_check_keywords(msv_workspace *ws, const msv_node *schema, msv_dialect dialect,
                                                  msv_subschema_visitor *visit, void *context);

/* Returns whether `value` has the form that `keyword` requires. Always true for a keyword that holds subschemas. */
bool msv_is_valid_keyword_value(msv_workspace *ws, msv_keyword keyword, const msv_node *value);

/* Returns the first error in `schema`, at any depth. */
[[nodiscard]] msv_schema_error msv_find_schema_error(msv_workspace *ws, const msv_node *schema, msv_draft draft);

/* Returns "expected X but found Y", allocated in `ws`. */
const char *msv_describe_schema_error(msv_workspace *ws, msv_schema_error error);

#endif
