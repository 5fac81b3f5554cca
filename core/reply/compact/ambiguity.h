/* Distinguishes unquoted values from the markup, comments and placeholders that models write around or instead of
 * them.
 *
 * Every span must be in padded text, and non-empty unless stated. */
#ifndef MSV_REPLY_COMPACT_AMBIGUITY_H
#define MSV_REPLY_COMPACT_AMBIGUITY_H

#include "formats/flat/cell.h"
#include "reply/prose/cues.h"
#include "schema/view/view.h"

/* ---- Unquoted text ---- */

/* Returns a static message that says why `text` may not be literal, or nullptr. */
const char *msv_find_text_ambiguity(msv_span text);

/* As msv_find_text_ambiguity, for the further checks on an item of a list without a declared count. */
const char *msv_find_item_ambiguity(msv_span text);

/* Returns whether `text` is a word such as `string`, as in a template that was not filled in. */
bool msv_is_type_name(msv_span text);

/* Returns whether `text` has only separator characters, such as `=`, `---` and `?`. True if `text` is empty. */
bool msv_is_separator_line(msv_span text);

/* Returns whether `text` starts with a label or lead-in, such as `Row 1: ` or `Sure! `. */
bool msv_has_lead_in(msv_span text);

/* ---- Single and typographic quotes ---- */

/* How likely a writer is to quote a text, in increasing order. */
typedef enum msv_quote_need : uint8_t {
  MSV_QUOTE_NEED_NO_LETTERS,
  MSV_QUOTE_NEED_SINGLE_WORD,
  MSV_QUOTE_NEED_MULTIPLE_WORDS,
  MSV_QUOTE_NEED_PUNCTUATION
} msv_quote_need;

msv_quote_need msv_get_quote_need(msv_span text);

/* Removes single or typographic quotes that unambiguously enclose the raw cell *cell. The new text is allocated in
 * `ws`. Returns whether it did. */
bool msv_strip_nonstandard_quotes(msv_workspace *ws, msv_node *cell);

/* ---- Lines outside the answer ---- */

/* Returns false if `line` could be a broken row or field. */
bool msv_is_prose_line(msv_span line);

/* Returns whether `key`, which names no field of `object`, could label a remark, as in "Note: ...", or contains a
 * full-width separator. `key` may be empty. */
bool msv_may_be_remark_label(const msv_view *object, msv_span key);

#endif
