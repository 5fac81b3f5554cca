/* Brackets, commas and keys. */
#include "formats/json/read.h"
#include "reply/repair/repairer.h"

[[nodiscard]] static bool mend_value(msv_repairer *mender, msv_token_role slot, const msv_path *path);

void msv_record_repair(msv_repairer *repairer, const msv_path *path, const char *position, const char *kind) {
  msv_add_repair(repairer->doc->ws, path, msv_repairer_get_offset(repairer, position), kind);
}

void msv_record_recurring_repair(msv_repairer *repairer, const msv_path *path, const char *position,
                                 msv_recurring_repair kind) {
  constexpr int MOST_LISTED = 32;
  static const char *const KINDS[] = {"quotes", "unquoted_key", "literal", "trailing_comma", "wide_punctuation"};
  msv_workspace *ws = repairer->doc->ws;
  if (repairer->recurring[kind].reported_count == MOST_LISTED) {
    ws->repairs.items[repairer->recurring[kind].last_repair_index].more++;
    return;
  }
  repairer->recurring[kind].reported_count++;
  repairer->recurring[kind].last_repair_index = (uint32_t)ws->repairs.count;
  msv_record_repair(repairer, path, position, KINDS[kind]);
}

bool msv_record_syntax_error(msv_repairer *repairer, msv_syntax_status status, const char *position) {
  repairer->result.status = status;
  repairer->result.position = position;
  repairer->result.unclosed_count = (uint32_t)(repairer->open_array_count + repairer->open_object_count);
  return false;
}

bool msv_record_expected_token(msv_repairer *repairer, const char *expected) {
  const char *position = repairer->position;
  repairer->result.expected = expected;
  if (MSV_MATCH_LITERAL(position, "..") || MSV_MATCH_LITERAL(position, "…") || MSV_MATCH_LITERAL(position, "⋮") ||
      MSV_MATCH_LITERAL(position, "⋯"))
    return msv_record_syntax_error(repairer, MSV_SYNTAX_ELIDED, position);
  return msv_record_syntax_error(
      repairer, msv_is_answer_end(repairer, position) ? MSV_SYNTAX_TRUNCATED : MSV_SYNTAX_MALFORMED, position);
}

static void take_mark(msv_repairer *mender, msv_punctuation mark, const msv_path *path) {
  if (mark.size > 1)
    msv_record_recurring_repair(mender, path, mender->position, MSV_RECURRING_FULL_WIDTH);
  mender->position += mark.size;
}

/* As in {"name: "Ann"}. */
static bool lacks_closing_quote(const char *key) {
  const char *end = msv_skip_unescaped(key + 1);
  return *end == '"' && *msv_skip_space(end + 1) != ':' && !msv_is_quoted_key_at(key) && msv_is_alphanumeric(end[1]) &&
         *msv_skip_bare_key(key + 1) == ':' && key[1] != ':';
}

/* Reads a string in straight quotes that has nothing odd in it or after it, as most do. */
MSV_INLINE bool take_plain_string(msv_repairer *mender, msv_token_role slot, const msv_path *path) {
  const char *start = mender->position + 1, *end = start;
  char quote = *mender->position;
  if (quote == '"') {
    end = msv_skip_unescaped(start);
  } else if (quote == '\'') {
    uint64_t stops;
    for (; !(stops = msv_simd_to_mask((msv_simd_load(end) == '\'') | (msv_simd_load(end) == '\\') |
                                      (msv_simd_load(end) <= 0x1F) | (msv_simd_load(end) >= 0xE2)));)
      end += MSV_LANE_COUNT;
    end += msv_simd_find_first_lane(stops);
  } else {
    return false;
  }
  if (*end != quote || mender->doubled_brace_depth || slot == MSV_ROLE_ROOT)
    return false;
  if (slot == MSV_ROLE_KEY
          ? end[1] != ':'
          : end[1] != msv_get_closing_bracket(slot) && (end[1] != ',' || *msv_skip_space(end + 2) != quote))
    return false;
  size_t size = (size_t)(end - start);
  /* In `split(",")` the next quote starts no key. */
  if (slot == MSV_ROLE_MEMBER_VALUE && MSV_UNLIKELY(end[-1] == '(' || end[-1] == '`'))
    return false;
  msv_doc_append_node(mender->doc, MSV_STRING, start, size, msv_repairer_get_offset(mender, mender->position));
  if (quote != '"')
    msv_record_recurring_repair(mender, slot == MSV_ROLE_KEY ? &(msv_path){path, start, size} : path, mender->position,
                                MSV_RECURRING_QUOTES);
  mender->position = end + 1;
  return true;
}

[[nodiscard]] static bool mend_key(msv_repairer *mender, const msv_path *path) {
  if (take_plain_string(mender, MSV_ROLE_KEY, path))
    return true;
  mender->position +=
      *mender->position == 'u' && mender->position[1] == '\'' && msv_is_quoted_key_at(mender->position + 1);
  const char *start = mender->position;
  if (msv_is_escaped_key_at(start))
    return msv_repair_string(mender, MSV_ROLE_KEY, path);
  if (*start == '"' && lacks_closing_quote(start))
    start++;
  else if (*start == '"' || msv_read_quote(start).family)
    return !msv_is_answer_end(mender, start) ? msv_repair_string(mender, MSV_ROLE_KEY, path)
                                             : msv_record_expected_token(mender, "a key");
  const char *end = msv_skip_bare_key(start);
  if (end == start)
    return msv_record_expected_token(mender, "a key");
  size_t size = (size_t)(end - start);
  msv_doc_append_node(mender->doc, MSV_STRING, start, size, msv_repairer_get_offset(mender, start))->flags =
      MSV_NODE_BARE_KEY;
  msv_record_recurring_repair(mender, &(msv_path){path, start, size}, start, MSV_RECURRING_UNQUOTED_KEY);
  mender->position = end + (*end == '"' || *end == '\'');
  return true;
}

[[nodiscard]] static bool take_colon(msv_repairer *mender, const msv_path *path) {
  if (*mender->position == ':') {
    /* "a":: 1 has a colon too many. Without the space, ::1 is an address. */
    if (MSV_UNLIKELY(*++mender->position == ':') && msv_is_one_of(mender->position[1], " \""))
      msv_record_repair(mender, path, mender->position++, "separator");
    return true;
  }
  if (!msv_skip_whitespace_and_comments(mender, MSV_ROLE_KEY, path))
    return false;
  msv_punctuation mark = msv_read_punctuation(mender->position);
  if (mark.ascii == '=') {
    msv_record_repair(mender, path, mender->position, "separator");
    mender->position += 1 + (mender->position[1] == '>');
  } else if (mark.ascii == ':') {
    take_mark(mender, mark, path);
  } else if (mender->position[-1] == ' ' && mender->position[-2] == '"' &&
             (msv_is_digit(mark.ascii) || msv_is_one_of(mark.ascii, "\"{[") ||
              MSV_MATCH_LITERAL(mender->position, "true") || MSV_MATCH_LITERAL(mender->position, "false"))) {
    msv_record_repair(mender, path, mender->position, "separator");
  } else {
    return msv_record_expected_token(mender, "':'");
  }
  return true;
}

/* Counts the member once it has a key and a colon. */
static bool mend_member(msv_repairer *mender, const msv_path *path, size_t *size) {
  msv_doc *doc = mender->doc;
  size_t key = doc->count;
  mender->key_start = mender->position;
  if (!mend_key(mender, path))
    return false;
  msv_path step = {path, doc->nodes[key].text, doc->nodes[key].size};
  if (!take_colon(mender, &step)) {
    doc->count = key;
    return false;
  }
  ++*size;
  if (msv_skip_whitespace_and_comments(mender, MSV_ROLE_KEY, &step) && mend_value(mender, MSV_ROLE_MEMBER_VALUE, &step))
    return true;
  if (doc->count == key + 1)
    msv_doc_append_node(doc, MSV_NULL, nullptr, 0, msv_repairer_get_offset(mender, mender->result.position));
  return false;
}

typedef struct container {
  msv_token_role slot;
  const msv_path *path;
  size_t opened, size;
  const char *comma; /* after the last value */
  const char *value_end;
  bool doubled, in_list;
} container;

/* A number or a word at the very end may have been cut short. */
static bool last_value_is_whole(const msv_repairer *mender, const container *open) {
  const msv_node *last = &mender->doc->nodes[mender->doc->count - 1];
  if (open->size == 0 || open->comma || mender->is_after_comment)
    return false;
  if (msv_is_one_of(open->value_end[-1], "]}"))
    return true;
  return last->type == MSV_NUMBER ? open->value_end < mender->text.end : last->type != MSV_STRING || !last->flags;
}

/* A closer of a kind that nothing opened. */
static bool is_stray(const msv_repairer *mender, char mark) {
  return (mark == '}' && mender->open_object_count == 0) || (mark == ']' && mender->open_array_count == 0);
}

static bool lacks_closer(const msv_repairer *mender, const container *open, char next) {
  if (!mender->context.is_finished || open->slot == MSV_ROLE_TUPLE_ITEM)
    return false;
  if (open->slot == MSV_ROLE_MEMBER_VALUE && open->in_list && next == '{')
    return open->size > 0 && open->comma;
  bool closes = next == '}' || next == ']';
  if (closes && !is_stray(mender, next))
    return open->size > 0 && !open->comma;
  /* With one closer already supplied inside, the missing ones could go elsewhere. */
  return msv_is_answer_end(mender, closes ? msv_skip_unicode_space(mender->position + 1) : mender->position) &&
         !mender->has_value_after_inserted_closer && last_value_is_whole(mender, open);
}

static void supply_closer(msv_repairer *mender, const container *open) {
  mender->has_inserted_closer = true;
  mender->position = open->comma ? open->comma : open->value_end;
  mender->doc->nodes[open->opened].flags = MSV_NODE_UNCLOSED;
  msv_record_repair(mender, open->path, open->value_end, "missing_closer");
}

[[nodiscard]] static bool take_closer(msv_repairer *mender, const container *open, msv_punctuation closer) {
  if (open->slot == MSV_ROLE_TUPLE_ITEM && open->size == 1 && !open->comma)
    return msv_record_expected_token(mender, "','");
  if (open->comma)
    msv_record_recurring_repair(mender, open->path, open->comma, MSV_RECURRING_TRAILING_COMMA);
  take_mark(mender, closer, open->path);
  if (open->doubled && *mender->position == '}')
    mender->position++;
  else if (open->doubled &&
           !(mender->context.is_finished && msv_is_answer_end(mender, msv_skip_unicode_space(mender->position))))
    return msv_record_expected_token(mender, "'}'");
  else if (open->doubled)
    msv_record_repair(mender, open->path, mender->position, "missing_closer");
  return true;
}

/* Python joins "two " "strings", and 1 000 is one number. */
static bool comma_is_implied(const msv_repairer *mender, const container *open) {
  const char *at = mender->position, *end = open->value_end;
  if (open->slot == MSV_ROLE_MEMBER_VALUE)
    return msv_is_quoted_key_at(at) || ((mender->is_after_line_end || at > end) && msv_is_bare_key_at(at));
  /* After a bare word, the list may be a bracket that the prose left open. */
  const msv_node *last = &mender->doc->nodes[mender->doc->count - 1];
  if (open->slot == MSV_ROLE_TUPLE_ITEM ||
      (last->type == MSV_STRING && last->flags && end[-1] != '}' && end[-1] != ']'))
    return false;
  if (*at == '{' || *at == '[')
    return end[-1] == '}' || end[-1] == ']' || mender->is_after_line_end;
  if (msv_read_quote(at).family)
    return at > end && at[1] != ' ' && end[-2] != ' ' && !MSV_MATCH_LITERAL(end - 3, "\\n") &&
           !msv_is_answer_end(mender, at);
  if (last->type == MSV_STRING)
    return false;
  bool literal = MSV_MATCH_LITERAL(at, "true") || MSV_MATCH_LITERAL(at, "false") || MSV_MATCH_LITERAL(at, "null");
  return literal || (mender->is_after_line_end && (msv_is_digit(*at) || (*at == '-' && msv_is_digit(at[1]))));
}

/* In "boots," "rank", the comma may be the separator or part of the text. */
static bool has_comma_before_quote(const msv_repairer *mender, const char *value_end) {
  const msv_node *last = &mender->doc->nodes[mender->doc->count - 1];
  if (last->type != MSV_STRING || last->flags || last->size == 0 || msv_is_one_of(value_end[-1], "]})"))
    return false;
  const char *end = msv_trim_trailing_space(last->text, last->text + last->size);
  size_t size = (size_t)(end - last->text);
  return (size > 0 && end[-1] == ',') ||
         (size >= 3 && (MSV_MATCH_LITERAL(end - 3, "，") || MSV_MATCH_LITERAL(end - 3, "、")));
}

[[nodiscard]] static bool mend_entry(msv_repairer *mender, container *open) {
  if (open->size > 0 && !open->comma) {
    if (!comma_is_implied(mender, open))
      return msv_record_expected_token(mender, open->slot == MSV_ROLE_MEMBER_VALUE ? "',' or '}'" : "',' or ']'");
    if (has_comma_before_quote(mender, open->value_end))
      return msv_record_syntax_error(mender, MSV_SYNTAX_MISPLACED_COMMA, open->value_end);
    msv_record_repair(mender, open->path, open->value_end, "missing_comma");
  }
  mender->has_value_after_inserted_closer = mender->has_inserted_closer;
  mender->value_end = nullptr;
  bool sound;
  if (open->slot == MSV_ROLE_MEMBER_VALUE) {
    sound = mend_member(mender, open->path, &open->size);
  } else {
    size_t count = mender->doc->count;
    sound = mend_value(mender, open->slot, &(msv_path){open->path, nullptr, open->size});
    open->size += mender->doc->count > count;
  }
  open->comma = nullptr;
  open->value_end = mender->value_end = mender->position;
  return sound;
}

[[nodiscard]] static bool mend_entries(msv_repairer *mender, container *open) {
  while (msv_skip_whitespace_and_comments(mender, open->slot, open->path)) {
    msv_punctuation next = msv_read_punctuation(mender->position);
    if (next.ascii == msv_get_closing_bracket(open->slot))
      return take_closer(mender, open, next);
    if (next.ascii == ',' || (next.ascii == ';' && open->slot == MSV_ROLE_MEMBER_VALUE)) {
      /* In a list, a comma too many may mark a missing item. */
      bool extra = open->comma || open->size == 0;
      if (extra && open->slot != MSV_ROLE_MEMBER_VALUE)
        return msv_record_expected_token(mender, "a value");
      if (extra || next.ascii == ';')
        msv_record_repair(mender, open->path, mender->position, extra ? "extra_comma" : "separator");
      open->comma = mender->position;
      take_mark(mender, next, open->path);
    } else if (is_stray(mender, next.ascii) && open->size > 0 && open->value_end[-1] == next.ascii && !open->comma) {
      msv_record_repair(mender, open->path, mender->position, "extra_closer");
      mender->position += next.size;
    } else if (lacks_closer(mender, open, next.ascii)) {
      supply_closer(mender, open);
      return true;
    } else if (!mend_entry(mender, open)) {
      return false;
    }
  }
  return false;
}

/* A model that was prefilled with {" may start again: {"{"name": ... */
static void skip_repeated_opener(msv_repairer *mender, const msv_path *path) {
  if (!MSV_MATCH_LITERAL(mender->position, "\"{"))
    return;
  const char *key = msv_skip_space(mender->position + 2);
  if (*key == '"' && (msv_is_alphanumeric(key[1]) || key[1] == '_') && msv_is_quoted_key_at(key)) {
    msv_record_repair(mender, path, mender->position, "doubled_braces");
    mender->position += 2;
  }
}

static bool mend_container(msv_repairer *mender, msv_punctuation opener, msv_token_role outer, const msv_path *path) {
  msv_doc *doc = mender->doc;
  size_t offset = msv_repairer_get_offset(mender, mender->position);
  if (mender->context.depth + mender->open_array_count + mender->open_object_count >= doc->ws->limits->depth)
    msv_abort_depth(doc->ws, offset);
  bool object = opener.ascii == '{';
  container open = {.slot = object                ? MSV_ROLE_MEMBER_VALUE
                            : opener.ascii == '[' ? MSV_ROLE_ARRAY_ITEM
                                                  : MSV_ROLE_TUPLE_ITEM,
                    .path = path,
                    .opened = msv_doc_open_container(doc, object ? MSV_OBJECT : MSV_ARRAY, offset),
                    .doubled = MSV_MATCH_LITERAL(mender->position, "{{") > 0,
                    .in_list = outer == MSV_ROLE_ARRAY_ITEM};
  if (open.doubled || open.slot == MSV_ROLE_TUPLE_ITEM)
    msv_record_repair(mender, path, mender->position, open.doubled ? "doubled_braces" : "tuple");
  take_mark(mender, opener, path);
  mender->position += open.doubled;
  if (object && outer == MSV_ROLE_ROOT)
    skip_repeated_opener(mender, path);

  size_t *depth = object ? &mender->open_object_count : &mender->open_array_count;
  ++*depth;
  mender->doubled_brace_depth += open.doubled;
  bool sound = mend_entries(mender, &open);
  mender->doubled_brace_depth -= open.doubled;
  --*depth;
  msv_doc_close_container(doc, open.opened, open.size);
  return sound;
}

static bool mend_value(msv_repairer *mender, msv_token_role slot, const msv_path *path) {
  const char *at = mender->position;
  if (take_plain_string(mender, slot, path))
    return true;
  if (msv_is_alphanumeric(*at) && *at != 'u')
    return msv_repair_unquoted_value(mender, slot, path);
  msv_punctuation mark = msv_read_punctuation(at);
  if (mark.ascii == '{' || mark.ascii == '[' || (mark.ascii == '(' && slot != MSV_ROLE_ROOT))
    return mend_container(mender, mark, slot, path);
  if (MSV_MATCH_LITERAL(at, "u\""))
    msv_record_recurring_repair(mender, path, at, MSV_RECURRING_QUOTES);
  mender->position += *at == 'u' && msv_is_one_of(at[1], "'\"");
  if ((msv_read_quote(mender->position).family && !msv_is_answer_end(mender, at)) ||
      (MSV_MATCH_LITERAL(at, "\\\"") && slot != MSV_ROLE_ROOT))
    return msv_repair_string(mender, slot, path);
  return msv_repair_unquoted_value(mender, slot, path);
}

/* Whether the text after a container has a quote and then a closer that nothing opened, as if a string had gone on.
 * The search stops at the next opener, so no byte is searched twice. */
static bool has_string_remainder(const msv_repairer *mender) {
  /* The brace of printf("}{") is followed by more code. */
  if (MSV_MATCH_LITERAL(mender->position - 3, "(\"") && (unsigned char)*mender->position > ' ' &&
      *mender->position != '`')
    return true;
  bool has_closing_quote = false;
  for (const char *position = mender->position; position < mender->text.end && !msv_is_one_of(*position, "{[");
       position++) {
    if (has_closing_quote && *position == mender->position[-1])
      return true;
    if (*position == '"' || *position == '\'') {
      const char *next = msv_skip_space(position + 1 + (position[1] == ','));
      has_closing_quote |= *next == mender->position[-1] || msv_is_comment_at(next);
    }
  }
  return false;
}

msv_repair_result msv_repair_value(msv_doc *doc, msv_padded_text text, const char *position,
                                   msv_repair_context context) {
  msv_repairer repairer = {
      .doc = doc, .text = text, .position = position, .context = context, .first_repair_index = doc->ws->repairs.count};
  size_t count = doc->count;
  bool sound = mend_value(&repairer, MSV_ROLE_ROOT, context.path);
  /* Valid JSON keeps its meaning, but a writer who slips elsewhere may not have escaped a formula either. */
  if (sound && repairer.formula_string && doc->ws->repairs.count > repairer.first_repair_index)
    (void)msv_record_syntax_error(&repairer, MSV_SYNTAX_AMBIGUOUS_ESCAPES, repairer.formula_string);
  else if (sound && msv_is_one_of(*position, "{[") && has_string_remainder(&repairer))
    (void)msv_record_syntax_error(&repairer, MSV_SYNTAX_FRAGMENT, repairer.position);
  else if (sound)
    repairer.result.position = repairer.position;
  else if (doc->count == count)
    msv_doc_append_node(doc, MSV_NULL, nullptr, 0, msv_repairer_get_offset(&repairer, position));
  repairer.result.scan_end =
      repairer.position > repairer.result.position ? repairer.position : repairer.result.position;
  return repairer.result;
}

msv_syntax_status msv_repair_embedded_value(msv_doc *doc, const char *bytes, size_t size, size_t offset,
                                            msv_repair_context context) {
  msv_workspace *ws = doc->ws;
  const char *source = ws->source;
  size_t first_node = doc->count, first_repair = ws->repairs.count;
  msv_padded_text text = msv_copy_padded(ws, bytes, size);
  /* These bytes were counted once already, as part of the reply. */
  ws->input_size -= size;
  ws->source = source;
  msv_charge_work(ws, 4 * size);
  msv_repair_result result = msv_repair_value(doc, text, msv_skip_unicode_space(text.start), context);
  for (size_t index = first_node; index < doc->count; index++)
    doc->nodes[index].offset = (uint32_t)offset;
  for (size_t index = first_repair; index < ws->repairs.count; index++)
    ws->repairs.items[index].offset = offset;
  if (result.status)
    return result.status;
  return msv_skip_unicode_space(result.position) == text.end && !result.has_bare_words ? MSV_SYNTAX_OK
                                                                                       : MSV_SYNTAX_MALFORMED;
}

void msv_fail_repair(msv_workspace *ws, msv_padded_text text, const msv_repair_result *result) {
  static const struct {
    msv_status status;
    const char *message, *advice;
  } FAULTS[] = {
      [MSV_SYNTAX_TRUNCATED] = {MSV_TRUNCATED, "the answer ends before it is complete",
                                "Write all of it, with every closing quote and bracket."},
      [MSV_SYNTAX_ELIDED] = {MSV_SYNTAX, "part of the answer is left out",
                             "Write every item in full, with no comments."},
      [MSV_SYNTAX_PLACEHOLDER] = {MSV_SYNTAX, "a placeholder stands where a value belongs", "Write the real value."},
      [MSV_SYNTAX_NOT_FINITE] = {MSV_SYNTAX, "NaN and Infinity are not JSON numbers", "Write a finite number."},
      [MSV_SYNTAX_AMBIGUOUS_QUOTES] = {MSV_AMBIGUOUS, "unescaped quotes leave the end of a string unclear",
                                       "Close every string, and write each quote inside one as \\\"."},
      [MSV_SYNTAX_MISPLACED_COMMA] =
          {MSV_AMBIGUOUS, "the comma before this closing quote may be text or the missing separator",
           "Write a comma after the closing quote, and keep inside it only what belongs to the text."},
      [MSV_SYNTAX_AMBIGUOUS_ESCAPES] = {MSV_AMBIGUOUS, "a backslash in this string may or may not be an escape",
                                        "Write each backslash that belongs to the text as \\\\."},
      [MSV_SYNTAX_FRAGMENT] = {MSV_SYNTAX, "the brackets do not match, so this is only part of an answer",
                               "Write one JSON value with matching brackets."},
  };
  const char *advice = "Write valid JSON.";
  if (result->status == MSV_SYNTAX_MALFORMED) {
    msv_fail_expected(ws, text, result->position, result->expected);
  } else {
    msv_fail(ws, FAULTS[result->status].status, (size_t)(result->position - text.start), "%s",
             FAULTS[result->status].message);
    advice = FAULTS[result->status].advice;
  }

  constexpr int CONTEXT_BYTES = 40;
  const char *from = result->position - text.start > CONTEXT_BYTES ? result->position - CONTEXT_BYTES : text.start;
  while ((*from & 0xC0) == 0x80)
    from--;
  msv_buffer feedback = {.ws = ws};
  msv_append_format(&feedback, "The answer cannot be read: %s, after `", ws->error.message);
  for (; from < result->position; from++)
    if ((unsigned char)*from > ' ' || (unsigned char)from[1] > ' ')
      msv_append_char(&feedback, (unsigned char)*from < ' ' ? ' ' : *from);
  msv_append_format(&feedback, "`. %s", advice);
  ws->error.feedback = msv_buffer_get_text(&feedback);
}
