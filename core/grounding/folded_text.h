/* Folds text, to remove the differences that grounding ignores, and keeps the source offset of every byte. */
#ifndef MSV_GROUNDING_FOLDED_TEXT_H
#define MSV_GROUNDING_FOLDED_TEXT_H

#include "base/text.h"
#include "document/document.h"

/* The flags of a folded byte. A joiner is a hyphen, or white space, that was removed just before the byte. */
constexpr int MSV_FOLDED_AT_BOUNDARY = 1 << 0;     /* a match may start at this byte, or end before it */
constexpr int MSV_FOLDED_IN_WORD = 1 << 1;         /* in a digit, or a letter of a script with word spacing */
constexpr int MSV_FOLDED_REQUIRED_JOINER = 1 << 2; /* as in "re-sign": the other text needs a joiner here too */
constexpr int MSV_FOLDED_OPTIONAL_JOINER = 1 << 3; /* as in "Sup-\nplier" */
constexpr int MSV_FOLDED_HYPHEN_JOINER = 1 << 4;   /* the joiner has a hyphen */
constexpr int MSV_FOLDED_STARTS_LINE = 1 << 5;
constexpr int MSV_FOLDED_WIDE_SPACE = 1 << 6;     /* a space that stands for a tab, a line break or several spaces */
constexpr int MSV_FOLDED_NO_BREAK_SPACE = 1 << 7; /* a space that stands for one no-break or thin space */
constexpr int MSV_FOLDED_JSON_NUMBER = 1 << 8;    /* the first byte of a segment that is a JSON number */
constexpr int MSV_FOLDED_LIST_SEPARATOR = 1 << 9; /* a comma that may separate two numbers; see msv_index_amounts */
constexpr int MSV_SOURCE_SIZE_SHIFT = 12; /* the top bits are the size of the source character, or of its JSON escape */

/* The bytes are case-folded NFKD, but superscripts, fractions and symbols stay as they are. Digits, dashes and quotes
 * are ASCII, and each run of white space is one space. A NUL ends each segment, and no match crosses one.
 * MSV_FOLDED_MARGIN zeroed entries of `bytes` and `flags` can be read on both sides. */
typedef struct msv_folded_text {
  msv_workspace *ws;
  char *bytes;
  uint16_t *flags;
  uint32_t *offsets; /* where each byte's character starts in the source */
  size_t size, capacity;
} msv_folded_text;

constexpr int MSV_FOLDED_MARGIN = 16;

/* A range of source bytes: `start` counts from 0, and `end` is exclusive. */
typedef struct msv_source_span {
  uint32_t start, end;
} msv_source_span;

typedef MSV_LIST(msv_source_span) msv_source_span_list;

/* Appends `source` as a segment. A byte that is not UTF-8 becomes U+FFFD. */
void msv_fold_segment(msv_folded_text *text, const char *source, size_t size, bool is_json_number);

/* Appends each key, string and number of `value` as a segment. `source` is the JSON text that it was read from. */
void msv_fold_json(msv_folded_text *text, const char *source, const msv_node *value);

static inline size_t msv_get_source_size(const msv_folded_text *text, size_t position) {
  return text->flags[position] >> MSV_SOURCE_SIZE_SHIFT;
}

/* The source of the folded bytes from `start` up to `end`, which is greater. */
static inline msv_source_span msv_get_source_span(const msv_folded_text *text, size_t start, size_t end) {
  return (msv_source_span){text->offsets[start], text->offsets[end - 1] + (uint32_t)msv_get_source_size(text, end - 1)};
}

static inline size_t msv_skip_folded_digits(const msv_folded_text *text, size_t position) {
  while (msv_is_digit(text->bytes[position]))
    position++;
  return position;
}

#endif
