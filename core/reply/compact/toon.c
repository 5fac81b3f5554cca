/* TOON in a reply. Unlike the specification's decoder it goes by relative indentation, takes YAML's lists, and stops
 * where prose begins. */
#include "reply/compact/reader.h"
#include "reply/prose/prose.h"

typedef struct toon_line {
  msv_span text; /* its start is nullptr after the last line */
  size_t column;
  bool after_blank;
} toon_line;

typedef struct toon_reader {
  msv_compact_reader *compact;
  msv_doc doc;
  msv_span *rest; /* what follows the last line taken */
  msv_span ahead; /* what follows `line` */
  toon_line line; /* the first one not taken */
  size_t nesting;
} toon_reader;

/* A line's key, and its header if it has one. */
typedef struct toon_field {
  msv_span key;
  const char *value; /* nullptr with a header */
  msv_toon_header header;
} toon_field;

static size_t column_of(msv_span line) {
  constexpr int TAB_WIDTH = 4;
  size_t column = 0;
  for (const char *at = line.start; at < line.end && (*at == ' ' || *at == '\t'); at++)
    column += *at == ' ' ? 1 : TAB_WIDTH;
  return column;
}

static bool is_item(msv_span text) {
  return text.start && *text.start == '-' && (msv_span_get_size(text) == 1 || text.start[1] == ' ');
}

/* A line that starts with '#' and could be a row is not skipped. */
static bool is_comment(msv_compact_reader *compact, msv_span text) {
  if (*text.start != '#' || !msv_is_prose_line(text) ||
      (msv_span_get_size(text) > 1 && !msv_is_one_of(text.start[1], " #")))
    return false;
  msv_span words = msv_trim_span(text.start + 1, text.end);
  if (words.start < words.end && msv_has_retraction(words))
    msv_compact_abort_at(compact, MSV_AMBIGUOUS, text.start,
                         "this comment says that the answer is incomplete or wrong");
  return true;
}

static void look_ahead(toon_reader *reader) {
  msv_span line;
  for (bool after_blank, gap = false; msv_consume_nonblank_line(&reader->ahead, &line, &after_blank);) {
    gap |= after_blank;
    reader->line = (toon_line){msv_trim_span(line.start, line.end), column_of(line), gap};
    if (!is_comment(reader->compact, reader->line.text))
      return;
  }
  reader->line = (toon_line){};
}

static toon_line take_line(toon_reader *reader) {
  toon_line line = reader->line;
  *reader->rest = reader->ahead;
  look_ahead(reader);
  return line;
}

static bool next_is_below(const toon_reader *reader, size_t column) {
  return reader->line.text.start && reader->line.column > column;
}

static bool next_is_at(const toon_reader *reader, size_t column) {
  if (next_is_below(reader, column))
    msv_compact_abort_at(reader->compact, MSV_SYNTAX, reader->line.text.start,
                         "this line's indentation matches nothing above it; a value stays on one line");
  return reader->line.text.start && reader->line.column == column;
}

/* Without its colon a header must be plain to see: `see[1]` is prose. */
static bool scan_header(msv_compact_reader *compact, msv_span text, const char *bracket, toon_field *field) {
  field->key = (msv_span){text.start, bracket};
  field->value = nullptr;
  if (msv_toon_read_header(compact->ws, compact->text, bracket, text.end, true, &field->header).message)
    return false;
  return field->header.record_template.nodes || msv_find_byte(bracket, text.end, ':') < text.end ||
         (bracket > text.start && msv_is_known_key(compact, compact->root, field->key));
}

static bool is_plain_key(msv_span key) {
  for (const char *at = key.start; at < key.end; at++) {
    if (!msv_is_name_byte(*at) && *at != '.') // NOLINT(clang-analyzer-core.NullDereference): an absent span is empty
      return false;
  }
  return key.start < key.end && (msv_is_letter(*key.start) || *key.start == '_');
}

/* Any text before a colon and a space is a key `when_nested`; at the top, prose has colons too. */
static bool scan_field(msv_compact_reader *compact, msv_span text, bool when_nested, toon_field *field) {
  const char *mark = msv_find_unquoted(text.start, text.end, ':', '['), *brace = msv_find_byte(text.start, mark, '{');
  if (brace < mark && mark + 1 == text.end && msv_find_key_end(text.start, brace) == brace)
    return scan_header(compact, text, brace, field);
  bool is_key = when_nested || is_plain_key((msv_span){text.start, mark});
  if (mark < text.end && *mark == '[') {
    const char *name_end = msv_trim_trailing_blanks(text.start, mark);
    bool named = mark == text.start || is_key || msv_find_key_end(text.start, mark) == name_end ||
                 msv_is_known_key(compact, compact->root, (msv_span){text.start, name_end});
    return named && scan_header(compact, text, mark, field);
  }
  if (is_key && mark < text.end && (mark + 1 == text.end || mark[1] == ' ')) {
    *field = (toon_field){.key = {text.start, mark}, .value = mark + 1};
    return true;
  }
  field->value = msv_scan_reply_key(compact, text.start, text.end, &field->key);
  return field->value && memcmp(field->value, "//", 2) != 0;
}

static size_t open_container(toon_reader *reader, msv_type type, const char *at) {
  size_t offset = msv_compact_get_offset(reader->compact, at);
  if (++reader->nesting > reader->compact->ws->limits->depth)
    msv_abort_depth(reader->compact->ws, offset);
  return msv_doc_open_container(&reader->doc, type, offset);
}

static void close_container(toon_reader *reader, size_t opened, size_t size) {
  reader->nesting--;
  msv_doc_close_container(&reader->doc, opened, size);
}

static msv_node *add_cell(toon_reader *reader, msv_span text, unsigned flags) {
  msv_node *cell = msv_doc_append_node(&reader->doc, MSV_STRING, nullptr, 0, 0);
  *cell = msv_create_raw_cell(reader->compact->text, msv_trim_span(text.start, text.end));
  cell->flags = (uint8_t)flags;
  return cell;
}

static void add_key(toon_reader *reader, msv_span text) {
  msv_node *key = add_cell(reader, text, 0);
  msv_syntax_error flaw =
      key->size && *key->text == '"' ? msv_unquote_cell(reader->compact->ws, key) : (msv_syntax_error){};
  if (flaw.message)
    msv_compact_abort_at(reader->compact, MSV_SYNTAX, flaw.position, flaw.message);
}

/* ---- Arrays and tables ---- */

/* Such as "Paris, Texas" and "1,200". */
static bool delimiter_may_be_text(msv_span items, char delimiter) {
  for (const char *at = items.start; (at = msv_find_cell_end(at, items.end, delimiter, delimiter)) < items.end; at++) {
    bool groups_digits = msv_is_digit(at[-1]) && msv_is_digit(at[1]) && msv_is_digit(at[2]) && msv_is_digit(at[3]) &&
                         !msv_is_digit(at[4]);
    if (at[1] == ' ' || (delimiter == ',' && groups_digits))
      return true;
  }
  return false;
}

static size_t read_inline(toon_reader *reader, const msv_toon_header *header, const char *end) {
  msv_span items = {header->rest, end};
  if (msv_is_enclosed_by(items, '[', ']') && msv_find_unquoted(items.start + 1, end, '[', ']') == end - 1) {
    msv_record_layout_repair(reader->compact, items.start, "header");
    items = msv_trim_span(items.start + 1, end - 1);
  }
  if (items.start == items.end)
    return 0;
  size_t count = msv_count_cells(items, header->delimiter);
  if (count > header->count && delimiter_may_be_text(items, header->delimiter))
    msv_abort(reader->compact->ws, MSV_AMBIGUOUS, msv_compact_get_offset(reader->compact, items.start),
              "the header declares %zu items but %zu came; quote an item that holds the delimiter", header->count,
              count);
  bool vouched = count == header->count || reader->compact->is_partial;
  for (msv_span item; msv_consume_cell(&items, header->delimiter, &item);)
    add_cell(reader, item, MSV_CELL_ITEM | (vouched ? 0 : MSV_CELL_UNCOUNTED));
  return count;
}

static void add_row(toon_reader *reader, const msv_toon_header *header, msv_span row) {
  msv_compact_reader *compact = reader->compact;
  const char *stop = msv_find_unquoted(row.start, row.end, ':', header->is_keyed ? ':' : header->delimiter);
  bool has_key = stop < row.end && *stop == ':' && (header->is_keyed || stop + 1 == row.end || stop[1] == ' ');
  if (has_key != header->is_keyed)
    msv_compact_abort_at(compact, MSV_SYNTAX, row.start,
                         has_key ? "expected a row but found a key; quote a cell that holds a colon"
                                 : "expected 'key: cells'");
  if (has_key) {
    add_key(reader, (msv_span){row.start, stop});
    row.start = stop + 1;
  }
  size_t first = reader->doc.count;
  bool repeats_header = header->record_template.cell_indexes.count > 1;
  msv_doc_append_row(&reader->doc, compact->text, &header->record_template, row, header->delimiter,
                     msv_may_continue_at(compact, row.end));
  for (size_t leaf = 0; leaf < header->record_template.cell_indexes.count; leaf++) {
    msv_node *cell = &reader->doc.nodes[first + header->record_template.cell_indexes.items[leaf]];
    cell->flags = MSV_CELL_TABULAR;
    repeats_header &=
        cell->type == MSV_STRING && cell->size == cell[-1].size && !memcmp(cell->text, cell[-1].text, cell->size);
  }
  if (repeats_header)
    msv_compact_abort_at(compact, MSV_AMBIGUOUS, row.start, "this row repeats the header");
}

/* Rows that are not indented end at a gap, a key, a list item or a line without the delimiter. */
static bool next_is_flush_row(toon_reader *reader, const msv_toon_header *header, size_t column, size_t count) {
  msv_span text = reader->line.text;
  toon_field field;
  if (!text.start || reader->line.column != column || (count && reader->line.after_blank) || header->is_keyed)
    return false;
  return msv_find_cell_end(text.start, text.end, header->delimiter, header->delimiter) < text.end &&
         !scan_field(reader->compact, text, false, &field) &&
         (count < header->count || !msv_starts_with_sign_off(text));
}

static size_t read_rows(toon_reader *reader, const msv_toon_header *header, size_t column) {
  size_t count = 0;
  bool flush = !next_is_below(reader, column);
  msv_span previous = {}, last = {};
  for (; flush ? next_is_flush_row(reader, header, column, count) : next_is_below(reader, column); count++) {
    previous = last;
    add_row(reader, header, last = take_line(reader).text);
  }
  if (count && flush)
    msv_record_layout_repair(reader->compact, header->start, "indentation");
  if (count && (flush || count > header->count) && !reader->compact->is_partial)
    msv_require_unambiguous_edge_row(reader->compact, last, previous, header->delimiter);
  return count;
}

static size_t read_items(toon_reader *reader, size_t column);

/* `column` is that of the header's line. */
static void read_headed(toon_reader *reader, const msv_toon_header *header, const char *end, size_t column) {
  msv_compact_reader *compact = reader->compact;
  size_t opened = open_container(reader, header->is_keyed ? MSV_OBJECT : MSV_ARRAY, header->start), count = 0;
  if (header->record_template.nodes)
    count = read_rows(reader, header, column);
  else if (header->rest < end)
    count = read_inline(reader, header, end);
  else if (is_item(reader->line.text) && reader->line.column >= column &&
           (header->count || reader->line.column > column))
    count = read_items(reader, reader->line.column);
  close_container(reader, opened, count);
  if (compact->is_partial)
    return;
  if (header->record_template.nodes || header->rest < end || !next_is_below(reader, column))
    msv_require_declared_count(compact->ws, msv_compact_get_offset(compact, header->start), header->count, count);
  if (!count && header->count == MSV_NO_DECLARED_COUNT && header->start[1] != ']')
    msv_compact_abort_at(compact, MSV_NO_ANSWER, header->start, "the header has nothing below it; an empty list is []");
  if (header->was_repaired)
    msv_record_layout_repair(reader->compact, header->start, "header");
  else if (count > header->count)
    msv_record_layout_repair(reader->compact, header->start, "count");
}

/* ---- Objects and lists ---- */

static void read_object(toon_reader *reader, size_t column, bool nested);

static void read_unheaded_list(toon_reader *reader) {
  msv_record_layout_repair(reader->compact, reader->line.text.start, "header");
  size_t opened = open_container(reader, MSV_ARRAY, reader->line.text.start);
  close_container(reader, opened, read_items(reader, reader->line.column));
}

static void read_field(toon_reader *reader, const toon_field *field, toon_line line) {
  if (!field->value && field->key.start == field->key.end)
    msv_compact_abort_at(reader->compact, MSV_SYNTAX, line.text.start, "an array inside an object needs a key");
  if (field->key.start > line.text.start)
    msv_record_layout_repair(reader->compact, line.text.start, "markdown");
  add_key(reader, field->key);
  bool opens = field->value == line.text.end;
  if (!field->value)
    read_headed(reader, &field->header, line.text.end, line.column);
  else if (opens && is_item(reader->line.text) && reader->line.column >= line.column)
    read_unheaded_list(reader);
  else if (opens && next_is_below(reader, line.column))
    read_object(reader, reader->line.column, true);
  else
    add_cell(reader, (msv_span){field->value, line.text.end}, 0);
}

static void read_object(toon_reader *reader, size_t column, bool nested) {
  size_t opened = open_container(reader, MSV_OBJECT, reader->line.text.start), count = 0;
  for (toon_field field; next_is_at(reader, column); count++) {
    if (!scan_field(reader->compact, reader->line.text, nested, &field)) {
      if (nested)
        msv_compact_abort_at(reader->compact, MSV_SYNTAX, reader->line.text.start, "expected 'key: value'");
      break;
    }
    const msv_node *first = count ? &reader->doc.nodes[opened + 1] : nullptr;
    bool starts_over =
        first && first->size == msv_span_get_size(field.key) && !memcmp(first->text, field.key.start, first->size);
    if (starts_over && !nested && reader->line.after_blank)
      break;
    read_field(reader, &field, take_line(reader));
  }
  close_container(reader, opened, count);
}

static void read_item(toon_reader *reader) {
  toon_line line = reader->line;
  msv_span text = msv_trim_span(line.text.start + 1, line.text.end);
  toon_field field;
  if (text.start == text.end || !scan_field(reader->compact, text, true, &field)) {
    if (line.after_blank && text.start < text.end && msv_is_sentence_like(text))
      msv_compact_abort_at(reader->compact, MSV_AMBIGUOUS, line.text.start, "this line may be an item or a remark");
    take_line(reader);
    if (text.start == text.end && next_is_below(reader, line.column))
      read_object(reader, reader->line.column, true);
    else
      add_cell(reader, text, 0);
  } else if (!field.value && field.key.start == field.key.end) {
    take_line(reader);
    read_headed(reader, &field.header, text.end, line.column + 1);
  } else {
    reader->line = (toon_line){text, line.column + (size_t)(text.start - line.text.start), false};
    read_object(reader, reader->line.column, true);
  }
}

static size_t read_items(toon_reader *reader, size_t column) {
  size_t count = 0;
  for (; next_is_at(reader, column) && is_item(reader->line.text); count++)
    read_item(reader);
  return count;
}

/* ---- The answer ---- */

/* A count in brackets with more after it would otherwise pass for a JSON list of one number. */
static bool is_broken_header(msv_span line, msv_span rest) {
  size_t count;
  const char *close =
      *line.start == '[' && msv_is_digit(line.start[1]) ? msv_scan_count(line.start + 1, &count) : nullptr;
  return close && *close == ']' && (close + 1 < line.end || msv_trim_span(rest.start, rest.end).start < rest.end);
}

static bool starts(msv_compact_reader *compact, msv_span line, msv_span rest) {
  toon_field field;
  if (is_item(line)) {
    /* Bullets of plain text are prose, unless they are all that there is. */
    bool alone = msv_trim_span(compact->text.start, line.start).start == line.start;
    bool keyed = scan_field(compact, msv_trim_span(line.start + 1, line.end), false, &field);
    return msv_view_allows_only(compact->root, MSV_ARRAY) &&
           (alone ||
            (keyed && msv_is_known_key(compact, msv_view_get_item(&compact->views, compact->root, 0), field.key)));
  }
  if (!scan_field(compact, line, false, &field))
    return is_broken_header(line, rest);
  if (!field.value)
    return true;
  msv_span next;
  bool after_blank;
  bool opens = field.value < line.end || msv_is_known_key(compact, compact->root, field.key) ||
               !compact->root->fields.count ||
               (msv_consume_nonblank_line(&rest, &next, &after_blank) && (column_of(next) > 0 || is_item(next)));
  return opens && msv_is_answer_start_key(compact, field.key, msv_trim_span(field.value, line.end));
}

static const msv_node *read_answer(msv_compact_reader *compact, msv_span *rest) {
  toon_reader reader = {compact, {.ws = compact->ws}, rest, *rest, .nesting = 0};
  look_ahead(&reader);
  if (!reader.line.text.start)
    msv_compact_abort_at(compact, MSV_NO_ANSWER, rest->start,
                         "a line that starts with '#' is a comment; quote such a key");
  toon_field field;
  if (is_item(reader.line.text)) {
    read_unheaded_list(&reader);
  } else if (*reader.line.text.start == '[') {
    if (!scan_field(compact, reader.line.text, false, &field))
      msv_compact_abort_at(compact, MSV_SYNTAX, reader.line.text.start,
                           "expected a header such as '[2]:' or '[2]{id,name}:'");
    toon_line line = take_line(&reader);
    read_headed(&reader, &field.header, line.text.end, line.column);
  } else {
    read_object(&reader, reader.line.column, false);
  }
  return reader.doc.nodes;
}

msv_compact_format msv_get_toon_format(void) {
  return (msv_compact_format){starts, read_answer};
}
