/* Converts a compiled schema to one self-contained 2020-12 document, for prompts, providers and tools. */
#ifndef MSV_SCHEMA_COMPILER_BUNDLE_H
#define MSV_SCHEMA_COMPILER_BUNDLE_H

#include "schema/rule.h"

/* Returns a value that is allocated in `ws` and borrows from `schema`. Every `$ref` is `#`, `#/$defs/NAME` or a
 * standard meta-schema. Unknown keywords are kept. A reference that depends on the dynamic scope remains a
 * `$dynamicRef`, and no longer resolves. */
const msv_node *msv_bundle_schema(msv_workspace *ws, const msv_schema *schema);

#endif
