/* Scans prose for quantities: numbers in any common script and locale, except dates, times, citations and
 * identifiers. */
#ifndef MSV_REPLY_PROSE_QUANTITIES_H
#define MSV_REPLY_PROSE_QUANTITIES_H

#include "base/text.h"

typedef struct msv_quantity {
  msv_span text;
  double values[2]; /* "1.250" is 1.25 or 1250, and "4/5" is 0.8 or 4; equal if it is unambiguous */
  double tolerance; /* half a unit of the last decimal place; 0 for an integer */
  bool is_negative, is_percentage, is_fraction;
  bool may_be_year;
  bool is_parenthesized; /* or in square brackets */
} msv_quantity;

/* Initialize `text`, which need not be padded, and set `position` to its start. */
typedef struct msv_quantity_scanner {
  msv_span text;
  const char *position;
  size_t parenthesis_depth;
} msv_quantity_scanner;

/* Sets *quantity to the next quantity. Returns false at the end of `scanner->text`. */
bool msv_scan_quantity(msv_quantity_scanner *scanner, msv_quantity *quantity);

/* Whether the words next to `quantity` in `sentence` make it a reference or a date, as in "page 4" and "3 May". */
bool msv_is_reference_number(const msv_quantity *quantity, msv_span sentence);

/* Whether `quantity` states `number`, allowing for rounding, percentages and multipliers such as "million". */
bool msv_quantity_matches_number(const msv_quantity *quantity, msv_span sentence, double number);

#endif
