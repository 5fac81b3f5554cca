/* Scans runs of digits and separators in folded text, and the currencies beside them. */
#ifndef MSV_GROUNDING_NUMBER_TOKENS_H
#define MSV_GROUNDING_NUMBER_TOKENS_H

#include "grounding/folded_text.h"

/* A longer token is a list or a code. */
constexpr int MSV_MAX_NUMBER_SIZE = 64;

typedef struct msv_number_token {
  size_t start, end;
  bool is_number;    /* its separators are those of one number */
  bool is_ambiguous; /* as in "1,234": `decimal_mark` may separate groups instead */
  bool has_comma;
  bool has_padded_group;         /* as in "1,050": a group starts with 0, so it is no number by itself */
  char group_mark, decimal_mark; /* NUL if it has none */
} msv_number_token;

/* The end of the digits from `start` on, and of each ".", "," or "'" that has digits after it. */
size_t msv_find_token_end(const msv_folded_text *text, size_t start);

/* Reads the digits and separators from `start` up to `end`. A space may separate groups too. */
msv_number_token msv_read_number_token(const msv_folded_text *text, size_t start, size_t end);

/* Where the currency sign or code before `position` starts, across one space; `position` if there is none. */
size_t msv_skip_currency_backward(const msv_folded_text *text, size_t position);

/* Whether a currency sign or code starts at `position`, or after a space there. */
bool msv_has_currency_at(const msv_folded_text *text, size_t position);

#endif
