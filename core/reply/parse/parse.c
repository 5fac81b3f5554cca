#include "reply/parse/parse.h"
#include "formats/json/read.h"
#include "reply/coerce/coerce.h"
#include "reply/compact/compact.h"
#include "reply/escapes/unescape.h"
#include "reply/extract/extract.h"
#include "reply/extract/schema_echo.h"
#include "reply/lexer/punctuation.h"
#include "reply/markup/tool_markup.h"
#include "schema/validator/fast_path.h"
#include "schema/validator/validate.h"

/* Only strings with escapes lie outside the text. */
static bool has_literal_escapes(const msv_padded_text *text, const msv_node *value) {
  size_t size = (size_t)(text->end - text->start);
  const char *first = memchr(text->start, '\\', size);
  if (!first || !msv_has_suspect_escapes(first, text->end))
    return false;
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++) {
    if (node->type != MSV_STRING || (uintptr_t)node->text - (uintptr_t)text->start <= size)
      continue;
    const char *start = text->start + node->offset + 1;
    if (msv_has_literal_backslashes(start, msv_skip_string(start)))
      return true;
  }
  return false;
}

MSV_INLINE bool has_leaked_markup(const msv_reply *reply, const msv_node *value) {
  return reply->ws->may_have_tag && msv_find_leaked_markup(reply->ws, reply->schema, value, nullptr, &(msv_issue){});
}

/* The repairs decode escapes without recording what they stand for. */
static void account_for_escapes(msv_workspace *ws, msv_padded_text text) {
  ws->may_have_tag |= memchr(text.start, '\\', (size_t)(text.end - text.start)) != nullptr;
}

/* The value, if `text` is valid JSON that needs neither repair nor coercion; else nullptr. */
MSV_INLINE const msv_node *read_unchanged(const msv_reply *reply, const msv_padded_text *text) {
  const msv_schema *schema = reply->schema;
  if (msv_modifies_valid_values(schema))
    return nullptr;
  const msv_node *value = msv_fast_path_read(reply->ws, schema->root, text);
  bool is_unchanged = value && !(reply->ws->has_escapes && has_literal_escapes(text, value)) &&
                      !has_leaked_markup(reply, value) && !msv_is_schema_echo(reply->ws, schema, value, true);
  return is_unchanged ? value : nullptr;
}

static const msv_node *read_whole(msv_workspace *ws, msv_padded_text text, bool *repeats) {
  size_t size = (size_t)(text.end - text.start);
  msv_doc doc = msv_doc_create_for_text(ws, size);
  msv_json_result read = msv_json_read_value(&doc, text, text.start + msv_get_bom_size(text.start, size), 0);
  *repeats = read.may_have_duplicate_keys;
  return read.expected || msv_skip_space(read.position) != text.end ? nullptr : doc.nodes;
}

/* Settles strict JSON that is the whole reply. Returns false when it leaves the reply to the three stages. */
static bool read_clean(msv_reply *reply, const msv_node **value) {
  msv_workspace *ws = reply->ws;
  const msv_schema *schema = reply->schema;
  bool repeats = false;
  const msv_node *whole = read_whole(ws, reply->text, &repeats);
  if (!whole || (ws->has_escapes && has_literal_escapes(&reply->text, whole)))
    return false;
  *value = whole;
  if (msv_modifies_valid_values(schema) || repeats || !msv_rule_accepts_unchanged(ws, schema->root, whole) ||
      has_leaked_markup(reply, whole)) {
    if (msv_is_schema_echo(ws, schema, whole, false))
      return false;
    /* JSON inside a string has escapes of its own. */
    ws->may_have_tag |= ws->has_escapes;
    *value = msv_coerce_and_report(reply, whole);
  }
  if (!*value || !msv_is_schema_echo(ws, schema, *value, true))
    return true;
  ws->repairs.count = 0;
  return false;
}

/* The commonest reply that is not clean: a valid object or array in a fence. The three stages would come to the same.
 */
static const msv_node *read_fenced(msv_reply *reply) {
  msv_workspace *ws = reply->ws;
  msv_padded_text text = reply->text, inside = text;
  inside.start += MSV_MATCH_LITERAL(text.start, "```json\n") + MSV_MATCH_LITERAL(text.start, "```\n");
  if (inside.start == text.start || !msv_is_one_of(*inside.start, "{["))
    return nullptr;
  inside.end = msv_trim_trailing_space(text.start, text.end) - strlen("```");
  const msv_node *value = MSV_MATCH_LITERAL(inside.end - 1, "\n```") ? read_unchanged(reply, &inside) : nullptr;
  if (!value)
    return nullptr;
  msv_add_repair(ws, nullptr, 0, "fence");
  msv_add_repair(ws, nullptr, (size_t)(inside.end - text.start), "fence");
  return value;
}

static void fail_unfinished(msv_workspace *ws) {
  msv_fail(ws, MSV_TRUNCATED, MSV_NO_OFFSET,
           "the model did not finish its reply, so even what looks complete may be a draft");
  ws->error.feedback = "The reply was cut off. Give the whole answer, more briefly.";
}

void msv_parse_reply(msv_reply *reply, const char *bytes, size_t size) {
  msv_workspace *ws = reply->ws;
  msv_require_reply_size(ws, size);
  if (reply->options.finish == MSV_FINISH_LENGTH) {
    fail_unfinished(ws);
    return;
  }
  reply->text = msv_copy_padded(ws, bytes, size);
  if (!msv_require_utf8(ws, reply->text))
    return;
  ws->may_have_tag = msv_may_contain_tag(reply->text);
  const msv_node *value = nullptr;
  if (reply->options.format == MSV_FORMAT_JSON) {
    value = *reply->text.start == '`' ? read_fenced(reply) : read_unchanged(reply, &reply->text);
    if (!value && !read_clean(reply, &value)) {
      account_for_escapes(ws, reply->text);
      value = msv_extract_json_answer(reply);
    }
  } else if (reply->options.finish == MSV_FINISH_UNKNOWN) {
    if (!read_clean(reply, &value) || !value) {
      value = nullptr;
      msv_clear_failure(ws);
      msv_fail(ws, MSV_USAGE, MSV_NO_OFFSET, "this format cannot show that it was cut off, so it needs `finish`");
    }
  } else {
    account_for_escapes(ws, reply->text);
    value = msv_extract_compact_answer(reply);
  }
  ws->value = value;
  if (!value)
    ws->repairs.count = 0;
}
