/* Recognizes templates: values that show the structure of an answer, with placeholders instead of data. */
#ifndef MSV_REPLY_PROSE_PLACEHOLDERS_H
#define MSV_REPLY_PROSE_PLACEHOLDERS_H

#include "document/document.h"

/* Whether `value` has at least `min_count` placeholders, such as "___", "<name>" and "string", no other non-empty
 * string, and no number but 0. */
bool msv_is_template(const msv_node *value, size_t min_count);

/* As msv_is_template with a `min_count` of 1, for the raw `cells` of a compact format, where `[name]` is a list. */
bool msv_is_raw_template(const msv_node *cells);

/* Whether `copy` equals `original`, except that placeholders replace some of its values. */
bool msv_is_abbreviated_copy(const msv_node *copy, const msv_node *original);

#endif
