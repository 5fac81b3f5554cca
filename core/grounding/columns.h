/* Decides whether a comma or a space between digits is inside one number or between two. */
#ifndef MSV_GROUNDING_COLUMNS_H
#define MSV_GROUNDING_COLUMNS_H

#include "grounding/number_tokens.h"

/* A set of interpretations: one number, or two. Both bits are set if the text is ambiguous. */
constexpr int MSV_PARSE_JOINED = 1;
constexpr int MSV_PARSE_SPLIT = 2;

typedef struct msv_text_line {
  uint32_t start, end;
  uint32_t comma_count; /* outside quotes */
  bool has_delimiter;   /* a comma that neither prose nor a number would have */
  bool is_table_row;    /* one of several adjacent lines of comma-separated values, with equal comma counts */
  bool exceeds_header;  /* it has more commas than the header above it */
} msv_text_line;

typedef MSV_LIST(msv_text_line) msv_text_line_list;

/* What the unambiguous numbers of a text show. */
typedef struct msv_number_conventions {
  int point_rank, comma_rank; /* the strongest evidence for each decimal mark; 0 for none */
  bool has_space_groups;      /* a plain space separates groups of digits */
  bool has_other_groups;      /* something else does, or a long amount has no groups */
  bool has_space_columns;     /* a single space separates two numbers */
} msv_number_conventions;

/* The ranks of evidence for a decimal mark. */
enum : int { MSV_EVIDENCE_ANY_FRACTION = 1, MSV_EVIDENCE_TWO_DECIMALS, MSV_EVIDENCE_AMOUNT };

/* "." or ",", or NUL if neither has more evidence than the other and at least `min_rank`. */
char msv_get_decimal_mark(const msv_number_conventions *conventions, int min_rank);

/* Returns the lines of `text`, allocated in `text->ws`. */
msv_text_line_list msv_split_lines(const msv_folded_text *text);

/* Returns the MSV_PARSE_* bits for the commas in `token`. `is_quoted` means that it is between quotes. */
unsigned msv_classify_commas(const msv_folded_text *text, const msv_text_line *line, const msv_number_token *token,
                             bool is_quoted, const msv_number_conventions *conventions);

/* The end of the number that starts at `start` if single spaces separate its groups; `start` if they cannot. */
size_t msv_find_spaced_end(const msv_folded_text *text, size_t start);

/* Returns the MSV_PARSE_* bits for the spaces in `token`, whose end is from msv_find_spaced_end. */
unsigned msv_classify_spaces(const msv_folded_text *text, const msv_text_line *line, const msv_number_token *token,
                             const msv_number_conventions *conventions);

#endif
