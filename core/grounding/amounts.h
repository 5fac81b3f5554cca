/* Finds amounts in folded text: 1,234.50, 1.234,50, 1 234,50, 1'234.50 or 1,23,456. They are compared as digits. */
#ifndef MSV_GROUNDING_AMOUNTS_H
#define MSV_GROUNDING_AMOUNTS_H

#include "grounding/occurrences.h"

/* Fills the empty `amounts` in linear time, and sets MSV_FOLDED_LIST_SEPARATOR in `text`. */
void msv_index_amounts(msv_folded_text *text, msv_occurrence_table *amounts);

/* Appends the spans of the amount that equals `number` divided by ten to the `scale_exponent`. `number` is
 * NUL-terminated, and as JSON writes it but for leading zeros. */
void msv_find_amount(const msv_occurrence_table *amounts, const char *number, size_t size, int scale_exponent,
                     msv_source_span_list *spans);

#endif
