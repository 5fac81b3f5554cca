/* The template from which each row of a table is instantiated as an object. */
#ifndef MSV_FORMATS_TOON_RECORD_H
#define MSV_FORMATS_TOON_RECORD_H

#include "document/document.h"

/* The template contains no arrays, so after its first node, keys alternate with the first nodes of their values. */
typedef struct msv_record_template {
  const msv_node *nodes;           /* the object; nullptr if there is no table */
  MSV_LIST(uint32_t) cell_indexes; /* for each cell of a row, the index of its node */
  size_t work_cost;                /* steps charged for each instance */
} msv_record_template;

/* The result borrows the object `nodes`. */
msv_record_template msv_create_record_template(msv_workspace *ws, const msv_node *nodes);

/* Appends a copy of the template at source offset `offset`, and returns its first node for the caller to fill in.
 * Charges work, because a short row can expand to long or deeply nested keys. */
static inline msv_node *msv_doc_append_record(msv_doc *doc, const msv_record_template *record, size_t offset) {
  size_t node_count = record->nodes->node_count;
  msv_charge_work(doc->ws, record->work_cost);
  if (MSV_UNLIKELY(!doc->nodes || doc->capacity - doc->count < node_count))
    msv_doc_reserve(doc, node_count);
  msv_node *copy = memcpy(doc->nodes + doc->count, record->nodes, node_count * sizeof *copy);
  doc->count += node_count;
  copy->offset = (uint32_t)offset;
  return copy;
}

#endif
