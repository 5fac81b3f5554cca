/* Finds dates in folded text: 2027-03-05, 5.3.2027, 3/5/27, 5 March 2027 or 2027年3月5日. */
#ifndef MSV_GROUNDING_DATES_H
#define MSV_GROUNDING_DATES_H

#include "grounding/occurrences.h"

/* How to read 3/5/2027. MSV_ORDER_INFERRED follows the text's unambiguous dates, and else reads it both ways. */
typedef enum msv_date_order : uint8_t {
  MSV_ORDER_INFERRED,
  MSV_ORDER_DMY,
  MSV_ORDER_MDY,
  MSV_ORDER_COUNT
} msv_date_order;

/* Fills the empty `dates` in linear time. Its keys are YYYY-MM-DD. */
void msv_index_dates(const msv_folded_text *text, msv_date_order order, msv_occurrence_table *dates);

#endif
