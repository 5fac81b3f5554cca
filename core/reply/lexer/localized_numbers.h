/* Converts numbers in localized or programming-language notations to JSON numbers. */
#ifndef MSV_REPLY_LEXER_LOCALIZED_NUMBERS_H
#define MSV_REPLY_LEXER_LOCALIZED_NUMBERS_H

#include "formats/json/scan.h"

/* The notation of a number's text. */
typedef enum msv_number_notation : uint8_t {
  MSV_NOTATION_INVALID, /* not a number, or an ambiguous one such as 1,234 or 0755 */
  MSV_NOTATION_PLAIN,
  MSV_NOTATION_GROUPED /* with thousands separators */
} msv_number_notation;

/* Sets *number to the JSON text of the number `text`, with the same digits, allocated in `ws`. Leaves *number
 * unchanged if it returns MSV_NOTATION_INVALID. */
msv_number_notation msv_normalize_number(msv_workspace *ws, const char *text, size_t size, msv_scanned_string *number);

/* As msv_normalize_number, for 0x1F, 0o17 and 0b11. Returns false for other text, and for values over 64 bits. */
bool msv_normalize_radix_number(msv_workspace *ws, const char *text, size_t size, msv_scanned_string *number);

#endif
