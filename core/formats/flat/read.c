#include "formats/flat/read.h"
#include "document/duplicate_keys.h"
#include "formats/flat/flat.h"

/* ---- The first pass ---- */

const char *msv_scan_pair_key([[maybe_unused]] void *context, const char *position, const char *end, msv_span *key) {
  key->start = msv_skip_blanks(position, end);
  if (!(key->end = msv_find_key_end(key->start, end)))
    return nullptr;
  const char *colon = msv_skip_blanks(key->end, end);
  return colon < end && *colon == ':' ? colon + 1 : nullptr;
}

bool msv_consume_pair(msv_span *line, msv_key_scanner scan_key, void *context, msv_pair *pair) {
  const char *value = scan_key(context, line->start, line->end, &pair->key);
  if (!value)
    return false;
  msv_span next;
  const char *end = msv_find_cell_end(value, line->end, '|', ';');
  while (end < line->end && !scan_key(context, end + 1, line->end, &next))
    end = msv_find_cell_end(end + 1, line->end, '|', ';');
  pair->value = msv_trim_span(value, end);
  pair->separator = end < line->end ? *end : '\0';
  line->start = end + (end < line->end);
  return true;
}

/* The text after `word`, in any case, or nullptr. */
static const char *after_word(const char *at, const char *end, const char *word) {
  for (; *word; at++, word++) {
    if (at == end || msv_ascii_to_lower(*at) != *word)
      return nullptr;
  }
  return at;
}

bool msv_is_rows_header(msv_span line) {
  const char *version = after_word(line.start, line.end, "toonv");
  return (version && msv_is_digit(*version)) || after_word(line.start, line.end, "fields=");
}

void msv_add_named_column(msv_key_tree *columns, msv_padded_text text, msv_span name) {
  if (name.start == name.end)
    msv_abort(columns->ws, MSV_SYNTAX, (size_t)(name.start - text.start), "a field in the header needs a name");
  msv_node last;
  uint32_t parent = msv_key_tree_resolve_parent(columns, text, name, &last);
  msv_key_tree_add_column(columns, parent, last);
}

static const char *read_field_names(msv_padded_text text, const char *at, const char *end, msv_key_tree *columns) {
  do {
    const char *start = at + 1;
    for (at = start; (at = msv_find_any_byte(at, end, ',', '|', '"')) < end && *at == '"';)
      at = msv_find_segment_end(at, end) > at ? msv_find_segment_end(at, end) : end;
    msv_add_named_column(columns, text, msv_trim_span(start, at));
  } while (at < end && *at == ',');
  return at;
}

size_t msv_read_rows_header(msv_padded_text text, msv_span line, msv_key_tree *columns) {
  size_t count = MSV_NO_DECLARED_COUNT;
  const char *position = after_word(line.start, line.end, "toonv1");
  for (position = position ? position : line.start; (position = msv_skip_blanks(position, line.end)) < line.end;) {
    const char *name = msv_skip_blanks(position + (*position == '|'), line.end),
               *equals = msv_find_byte(name, line.end, '=');
    bool counts = after_word(name, equals, "rows") == equals || after_word(name, equals, "count") == equals ||
                  after_word(name, equals, "n") == equals;
    if (equals < line.end && after_word(name, equals, "fields") == equals && !columns->leaf_count)
      position = read_field_names(text, equals, line.end, columns);
    else if (equals < line.end && counts && msv_is_digit(equals[1]) && count == MSV_NO_DECLARED_COUNT)
      position = msv_scan_count(equals + 1, &count);
    else
      msv_abort(columns->ws, MSV_SYNTAX, (size_t)(name - text.start),
                "expected a header such as 'TOONv1 | fields=id,name | rows=2'");
  }
  return count;
}

msv_record_template msv_create_row_template(const msv_key_tree *columns) {
  msv_record_template record = msv_create_record_template(columns->ws, msv_key_tree_to_value(columns));
  uint32_t *by_column = msv_alloc_array(columns->ws, record.cell_indexes.count, sizeof *by_column);
  for (size_t leaf = 0; leaf < record.cell_indexes.count; leaf++)
    by_column[record.nodes[record.cell_indexes.items[leaf]].size] = record.cell_indexes.items[leaf];
  record.cell_indexes.items = by_column;
  return record;
}

void msv_doc_append_row(msv_doc *doc, msv_padded_text text, const msv_record_template *record, msv_span row,
                        char separator, bool is_partial) {
  size_t offset = (size_t)(row.start - text.start), width = record->cell_indexes.count, count = 0;
  msv_node *nodes = msv_doc_append_record(doc, record, offset);
  for (msv_span cell; msv_consume_cell(&row, separator, &cell); count++) {
    if (count < width)
      nodes[record->cell_indexes.items[count]] = msv_create_raw_cell(text, cell);
  }
  if (count > width || (count < width && !is_partial))
    msv_abort(doc->ws, MSV_SYNTAX, offset, "expected %zu cells in the row but found %zu; %s", width, count,
              count > width ? "quote a value that holds the separator" : "every field needs its cell");
}

void msv_require_declared_count(msv_workspace *ws, size_t offset, size_t declared_count, size_t actual_count) {
  if (declared_count != MSV_NO_DECLARED_COUNT && actual_count < declared_count)
    msv_abort(ws, MSV_TRUNCATED, offset, "the header declares %zu items but only %zu came", declared_count,
              actual_count);
}

/* ---- The second pass, without a schema ---- */

static void add_scalar(msv_doc *doc, msv_padded_text text, msv_span cell) {
  msv_node value = msv_parse_unquoted_value(cell.start, cell.end, (size_t)(cell.start - text.start));
  msv_syntax_error flaw = {cell.start, cell.start == cell.end ? "expected a value; the empty string is \"\"" : nullptr};
  if (!flaw.message && *cell.start == '"')
    flaw = msv_unquote_cell(doc->ws, &value);
  if (flaw.message)
    msv_abort(doc->ws, MSV_SYNTAX, (size_t)(flaw.position - text.start), "%s", flaw.message);
  msv_doc_append_value(doc, &value);
}

static void add_cell(msv_doc *doc, msv_padded_text text, const msv_node *raw, size_t depth) {
  msv_span items = msv_node_get_span(raw);
  bool bracketed = msv_is_enclosed_by(items, '[', ']'), is_object = msv_node_equals_text(raw, "{}");
  if (!bracketed && !is_object && msv_find_cell_end(items.start, items.end, ',', ',') == items.end) {
    add_scalar(doc, text, items);
    return;
  }
  if (depth >= doc->ws->limits->depth)
    msv_abort_depth(doc->ws, raw->offset);
  size_t opened = msv_doc_open_container(doc, is_object ? MSV_OBJECT : MSV_ARRAY, raw->offset), count = 0;
  if (bracketed || is_object)
    items = msv_trim_span(items.start + 1, items.end - 1);
  bool empty = items.start == items.end;
  for (msv_span item; !empty && msv_consume_cell(&items, ',', &item); count++)
    add_scalar(doc, text, item);
  msv_doc_close_container(doc, opened, count);
}

/* In rows, an empty cell is absent, and so is a nested object of such cells. Returns the number of members. */
static size_t add_object(msv_doc *doc, msv_padded_text text, const msv_node *object, size_t depth, bool in_rows) {
  if (depth >= doc->ws->limits->depth)
    msv_abort_depth(doc->ws, object->offset);
  size_t opened = msv_doc_open_container(doc, MSV_OBJECT, object->offset), count = 0;
  MSV_EACH_KEY (key, object) {
    size_t mark = doc->count;
    bool present = key[1].size || !in_rows;
    msv_doc_append_value(doc, key);
    if (key[1].type == MSV_OBJECT)
      present = add_object(doc, text, key + 1, depth + 1, in_rows) > 0;
    else if (present)
      add_cell(doc, text, key + 1, depth + 1);
    count += present;
    if (!present)
      doc->count = mark;
  }
  msv_doc_close_container(doc, opened, count);
  return count;
}

static msv_span content_of(msv_workspace *ws, msv_padded_text text) {
  for (const char *at = text.start; (at = msv_find_byte(at, text.end, '\r')) < text.end; at++) {
    if (at + 1 < text.end && at[1] != '\n' && at[1] != '\r')
      msv_abort(ws, MSV_SYNTAX, (size_t)(at - text.start), "a carriage return stands alone; lines end with LF or CRLF");
  }
  return msv_trim_span(text.start + msv_get_bom_size(text.start, (size_t)(text.end - text.start)), text.end);
}

const msv_node *msv_pairs_read(msv_workspace *ws, msv_padded_text text) {
  msv_key_tree tree = msv_key_tree_create(ws, 0);
  msv_span rest = content_of(ws, text), line;
  bool empty = msv_span_get_size(rest) == 2 && msv_is_enclosed_by(rest, '{', '}');
  while (!empty && msv_consume_line(&rest, &line)) {
    line = msv_trim_span(line.start, line.end);
    for (msv_pair pair; msv_consume_pair(&line, msv_scan_pair_key, nullptr, &pair);) {
      if (pair.value.start < pair.value.end && msv_is_one_of(pair.value.end[-1], "|;"))
        msv_abort(ws, MSV_SYNTAX, (size_t)(pair.value.end - text.start), "expected 'key:value' after the separator");
      msv_node key;
      uint32_t parent = msv_key_tree_resolve_parent(&tree, text, pair.key, &key);
      msv_key_tree_add_child(&tree, parent, key, msv_create_raw_cell(text, pair.value));
    }
    if (line.start < line.end)
      msv_abort(ws, MSV_SYNTAX, (size_t)(line.start - text.start), "expected 'key:value'");
  }
  msv_doc doc = {.ws = ws};
  add_object(&doc, text, msv_key_tree_to_value(&tree), 0, false);
  return msv_merge_duplicate_keys(ws, doc.nodes, MSV_DUPLICATES_REJECT_CONFLICTS);
}

static size_t add_rows(msv_doc *doc, msv_padded_text text, msv_span rest) {
  msv_key_tree columns = msv_key_tree_create(doc->ws, 0);
  msv_span header = rest, line;
  bool headed = msv_consume_line(&rest, &header) && msv_is_rows_header(header);
  size_t declared = headed ? msv_read_rows_header(text, header, &columns) : 0, count = 0;
  size_t offset = (size_t)(header.start - text.start);
  if (!columns.leaf_count)
    msv_abort(doc->ws, MSV_SYNTAX, offset, "without a schema, rows need a header such as 'TOONv1 | fields=id,name'");
  msv_record_template record = msv_create_row_template(&columns);
  msv_doc raw = {.ws = doc->ws};
  while (msv_consume_line(&rest, &line)) {
    if (line.start == line.end)
      continue;
    raw.count = 0;
    msv_doc_append_row(&raw, text, &record, line, '|', false);
    add_object(doc, text, raw.nodes, 1, true);
    count++;
  }
  msv_require_declared_count(doc->ws, offset, declared, count);
  return count;
}

const msv_node *msv_rows_read(msv_workspace *ws, msv_padded_text text) {
  msv_doc doc = {.ws = ws};
  msv_span content = content_of(ws, text);
  size_t opened = msv_doc_open_container(&doc, MSV_ARRAY, 0);
  bool empty = msv_span_get_size(content) == 2 && msv_is_enclosed_by(content, '[', ']');
  size_t count = empty ? 0 : add_rows(&doc, text, content);
  msv_doc_close_container(&doc, opened, count);
  return msv_merge_duplicate_keys(ws, doc.nodes, MSV_DUPLICATES_REJECT_CONFLICTS);
}
