/* Detects where unquoted text may end in a format without delimiters.
 *
 * A remark may follow the text on its line, or the text may continue on the next. Every span must be non-empty, and
 * in padded text. */
#ifndef MSV_REPLY_PROSE_FREE_TEXT_H
#define MSV_REPLY_PROSE_FREE_TEXT_H

#include "base/text.h"
#include "document/document.h"

/* Whether a sign-off such as "Hope this helps" follows the start of `text`. */
bool msv_ends_in_sign_off(msv_span text);

/* Whether `text` is a few words and then a second sentence, a clause after a dash or an emoji. False if `key`, which
 * may be nullptr, names a field that holds sentences. */
bool msv_may_end_in_remark(msv_span text, const msv_node *key);

/* Whether `text`, the last cell of `value`, ends in a sign-off or a remark. A remark is not assumed if another string
 * under the same key has sentences too. */
bool msv_has_closing_remark(const msv_node *value, msv_span text);

/* Whether the lines of `rest` may be more of `text`. `has_lead_in` says that prose precedes the answer. */
bool msv_may_continue_text(msv_span text, msv_span rest, bool has_lead_in);

/* Whether `rest` is one line, a sign-off. */
bool msv_is_final_sign_off(msv_span rest);

/* Whether `cell` is dialogue that starts with a quotation, such as: "Why?" she asked. */
bool msv_is_dialogue(msv_span cell);

#endif
