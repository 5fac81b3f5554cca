/* Detects a chat template's tool-call markup that a server's parser left in a key or string value. */
#ifndef MSV_REPLY_MARKUP_TOOL_MARKUP_H
#define MSV_REPLY_MARKUP_TOOL_MARKUP_H

#include "base/text.h"
#include "document/path.h"
#include "schema/rule.h"

/* Whether `text` has a '<' that could start a tag, as opposed to a comparison operator. */
static inline bool msv_may_contain_tag(msv_padded_text text) {
  for (const char *position = text.start; (position = memchr(position, '<', (size_t)(text.end - position))); position++)
    if (!msv_is_digit(position[1]) && !msv_is_one_of(position[1], " =<"))
      return true;
  return false;
}

/* Whether `key` contains a template tag that is attached to other text. */
bool msv_has_markup_in_key(const msv_node *key);

#define MSV_LEAKED_MARKUP_MESSAGE "this text contains tool-call markup; write each field as a JSON member, without tags"

/* Whether a key or string in `value` has leaked markup; if so, sets *issue for the first one. Source code and prose
 * that mention the tags do not match. `path` is that of `value`, and may be nullptr. */
bool msv_find_leaked_markup(msv_workspace *ws, const msv_schema *schema, const msv_node *value, const msv_path *path,
                            msv_issue *issue);

/* Returns the end of `text` without its trailing template closing tags and special tokens, and the whitespace before
 * them; text.end if it has none. A closing tag named `key` counts as one; `key` may be empty. */
const char *msv_trim_closing_markup(msv_span text, msv_span key);

#endif
