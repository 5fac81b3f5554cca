/* Rejects a JSON document that is not a schema, but would compile because unknown keywords are ignored. */
#ifndef MSV_SCHEMA_COMPILER_DOCUMENT_KIND_H
#define MSV_SCHEMA_COMPILER_DOCUMENT_KIND_H

#include "document/document.h"

/* Aborts with MSV_SCHEMA if `root` has no constraint and is evidently something other than a schema: an API
 * description, a tool definition, data, or definitions alone. The code is "definitions_only" for the last. */
void msv_require_schema_document(msv_workspace *ws, const msv_node *root);

#endif
