/* Estimates whether a value, valid or not, is an attempt at an answer, from its top-level keys and types. */
#ifndef MSV_REPLY_EXTRACT_SCHEMA_SIMILARITY_H
#define MSV_REPLY_EXTRACT_SCHEMA_SIMILARITY_H

#include "schema/rule.h"

/* The keys and types at the top of a schema. */
typedef struct msv_root_summary {
  msv_workspace *ws;
  msv_string_map keys; /* normalized property names of the root, its branches and its items */
  uint8_t types, item_types;
} msv_root_summary;

/* The result is allocated in `ws`. */
msv_root_summary msv_summarize_root(msv_workspace *ws, const msv_schema *schema);

typedef enum msv_schema_similarity : uint8_t {
  MSV_SIMILARITY_NONE,
  MSV_SIMILARITY_PARTIAL,
  MSV_SIMILARITY_HIGH
} msv_schema_similarity;

/* For an object, MSV_SIMILARITY_HIGH means that most of its keys are in `summary`, and MSV_SIMILARITY_PARTIAL that
 * some are. An array is rated by its first item. */
msv_schema_similarity msv_compute_schema_similarity(const msv_root_summary *summary, const msv_node *value);

#endif
