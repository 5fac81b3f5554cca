/* Pairs in a reply. */
#include "reply/compact/reader.h"
#include "reply/lexer/word_list.h"
#include "reply/phrases/search.h"

typedef struct pairs_reader {
  msv_compact_reader *compact;
  msv_key_tree tree;
  char separator; /* the first one found between two pairs */
  bool spaced;    /* a space came after it */
} pairs_reader;

/* Where the pairs start after a few words such as "Here you go:" on their line, or nullptr. */
static const char *after_lead_in(msv_compact_reader *compact, msv_span line) {
  constexpr int LONGEST_LEAD_IN = 60;
  msv_span key;
  if (msv_scan_reply_key(compact, line.start, line.end, &key) && msv_is_known_key(compact, compact->root, key))
    return nullptr;
  for (const char *at = line.start; at < line.end && at - line.start < LONGEST_LEAD_IN && *at != '|'; at++) {
    if (!msv_is_one_of(*at, ":!") || at[1] != ' ')
      continue;
    msv_span words = {line.start, at + 1};
    if (msv_scan_reply_key(compact, at + 1, line.end, &key) && msv_is_known_key(compact, compact->root, key)) {
      bool introduces = msv_span_contains_any_word(words, "here|sure") ||
                        msv_contains_phrase(words, &MSV_LEAD_IN_PHRASES) ||
                        msv_contains_phrase(words, &MSV_ANSWER_LABEL_PHRASES);
      bool unsure = msv_contains_phrase(words, &MSV_EXAMPLE_PHRASES) ||
                    msv_contains_phrase(words, &MSV_FABRICATION_PHRASES) ||
                    msv_contains_phrase(words, &MSV_INABILITY_PHRASES) ||
                    msv_contains_phrase(words, &MSV_FORMAT_MENTION_PHRASES) ||
                    msv_contains_field_assignment(compact, compact->root, words);
      /* The full stop of such a sentence would join the last value. */
      return introduces && !unsure && line.end[-1] != '.' ? at + 2 : nullptr;
    }
  }
  return nullptr;
}

/* Without a bullet, the backticks of inline code, or the pipes of a Markdown row. */
static msv_span undecorated(msv_span line) {
  line = msv_trim_span(line.start, line.end);
  line.start += msv_match_list_marker(line);
  bool is_code = msv_is_enclosed_by(line, '`', '`') && msv_find_byte(line.start + 1, line.end, '`') == line.end - 1;
  return is_code || msv_is_enclosed_by(line, '|', '|') ? msv_trim_span(line.start + 1, line.end - 1) : line;
}

static bool starts(msv_compact_reader *compact, msv_span line, [[maybe_unused]] msv_span rest) {
  if (after_lead_in(compact, line))
    return true;
  msv_span key;
  line = undecorated(line);
  const char *value = msv_scan_reply_key(compact, line.start, line.end, &key);
  if (!value || !msv_view_allows_type(compact->root, MSV_OBJECT))
    return false;
  return msv_is_answer_start_key(compact, key, msv_trim_span(value, line.end)) &&
         (value < line.end || msv_is_known_key(compact, compact->root, key));
}

static bool take_keyed_line(msv_compact_reader *compact, msv_span *rest, msv_span *line, bool *after_blank) {
  msv_span key, content;
  if (!msv_consume_nonblank_line(rest, line, after_blank))
    return false;
  content = undecorated(*line);
  return msv_scan_reply_key(compact, content.start, content.end, &key) != nullptr;
}

/* What follows the last separator of a growing line may be half a key. */
static void drop_half_key(msv_span *value) {
  if (*value->start == '"' && msv_find_closing_quote(value->start, value->end) == value->end)
    return;
  const char *cut = value->end;
  for (const char *at = value->start; (at = msv_find_cell_end(at, value->end, '|', ';')) < value->end; at++)
    cut = at;
  *value = msv_trim_span(value->start, cut);
}

static void end_line(pairs_reader *reader, msv_span *value, msv_span rest) {
  msv_span next;
  bool after_blank;
  if (value->start == value->end)
    return;
  char last = value->end[-1];
  if (msv_may_continue_at(reader->compact, value->end)) {
    drop_half_key(value);
  } else if (msv_is_one_of(last, "|;") && (last == reader->separator || reader->compact->is_partial ||
                                           take_keyed_line(reader->compact, &rest, &next, &after_blank))) {
    reader->separator = reader->separator ? reader->separator : last;
    msv_record_layout_repair(reader->compact, value->end - 1, "separator");
    *value = msv_trim_span(value->start, value->end - 1);
  }
}

/* Whether a value holds the separator as this reply writes it: in `a:Salt; pepper;b:1` it does not. */
static bool is_parted(const pairs_reader *reader, msv_span value) {
  for (const char *at = value.start; reader->separator && at < value.end; at++) {
    if (*at == reader->separator && (reader->spaced || at[1] != ' '))
      return true;
  }
  return false;
}

static void add_pair(pairs_reader *reader, msv_pair pair) {
  msv_compact_reader *compact = reader->compact;
  msv_node key = msv_create_raw_cell(compact->text, pair.key), value = msv_create_raw_cell(compact->text, pair.value);
  uint32_t parent = 0;
  if (key.text[-1] == '*')
    msv_record_layout_repair(compact, key.text, "markdown");
  if (*key.text == '"' || msv_string_map_find(&compact->root->field_index, key.text, key.size) == MSV_NOT_FOUND)
    parent = msv_key_tree_resolve_parent(&reader->tree, compact->text, pair.key, &key);
  if (is_parted(reader, pair.value))
    value.flags = MSV_CELL_HAS_SEPARATOR;
  msv_key_tree_add_child(&reader->tree, parent, key, value);
}

static void read_line(pairs_reader *reader, msv_span line, msv_span rest) {
  msv_compact_reader *compact = reader->compact;
  char before = '\0';
  for (msv_pair pair; msv_consume_pair(&line, msv_scan_reply_key, compact, &pair); before = pair.separator) {
    if (before && before != reader->separator && !msv_is_known_key(compact, compact->root, pair.key))
      msv_compact_abort_at(compact, MSV_AMBIGUOUS, pair.key.start,
                           "this may be a key or part of the value before it; quote a value that holds '|' or ';'");
    reader->spaced |= pair.separator && msv_find_byte(pair.value.end, line.end, pair.separator)[1] == ' ';
    if (!pair.separator)
      end_line(reader, &pair.value, rest);
    else if (!reader->separator)
      reader->separator = pair.separator;
    add_pair(reader, pair);
  }
}

static bool starts_over(const pairs_reader *reader, msv_span line, bool after_blank) {
  msv_pair pair;
  msv_consume_pair(&line, msv_scan_reply_key, reader->compact, &pair);
  msv_node key = msv_create_raw_cell(reader->compact->text, pair.key);
  return (after_blank || pair.separator) && msv_key_tree_find_child(&reader->tree, 0, &key) != MSV_NOT_FOUND;
}

static size_t indentation_of(msv_span line) {
  return (size_t)(msv_trim_span(line.start, line.end).start - line.start);
}

static const msv_node *read_answer(msv_compact_reader *compact, msv_span *rest) {
  pairs_reader reader = {compact, msv_key_tree_create(compact->ws, msv_compact_get_offset(compact, rest->start)), '\0',
                         false};
  msv_span line = *rest;
  bool after_blank;
  msv_consume_line(rest, &line);
  size_t indentation = indentation_of(line);
  const char *pairs = after_lead_in(compact, msv_trim_span(line.start, line.end));
  msv_span content = undecorated((msv_span){pairs ? pairs : line.start, line.end});
  if (msv_span_get_size(content) + indentation != msv_span_get_size(line))
    msv_record_layout_repair(compact, line.start, pairs ? "prose" : "markdown");
  read_line(&reader, content, *rest);

  for (msv_span ahead = *rest; take_keyed_line(compact, &ahead, &line, &after_blank); *rest = ahead) {
    content = undecorated(line);
    if (starts_over(&reader, content, after_blank))
      break;
    /* A reply that follows a prompt's colon may start with one space. */
    if (indentation_of(line) != indentation && (indentation != 1 || indentation_of(line) != 0))
      msv_compact_abort_at(compact, MSV_SYNTAX, content.start,
                           "pairs are not indented; write a nested field as outer.inner");
    if (msv_span_get_size(content) + indentation_of(line) != msv_span_get_size(line))
      msv_record_layout_repair(compact, line.start, "markdown");
    read_line(&reader, content, ahead);
  }
  return msv_key_tree_to_value(&reader.tree);
}

msv_compact_format msv_get_pairs_format(void) {
  return (msv_compact_format){starts, read_answer};
}
