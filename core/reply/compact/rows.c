/* Rows in a reply. */
#include "base/normalize_name.h"
#include "reply/compact/reader.h"
#include "reply/lexer/word_list.h"

typedef struct rows_reader {
  msv_compact_reader *compact;
  msv_doc doc;
  msv_record_template record;
  size_t declared, count;
  size_t closed_rows; /* that have one more pipe, at their end */
  bool framed;        /* by the outer pipes of a Markdown table */
  bool headed;
} rows_reader;

static bool is_empty_list(msv_span line) {
  return msv_span_get_size(line) == 2 && msv_is_enclosed_by(line, '[', ']');
}

static bool has_pipe(msv_span line) {
  return msv_find_cell_end(line.start, line.end, '|', '|') < line.end;
}

/* JSON has pipes only inside its brackets. */
static bool has_pipe_outside_brackets(msv_span line) {
  size_t depth = 0;
  for (const char *at = line.start; at < line.end; at++) {
    if (*at == '"')
      at = msv_find_closing_quote(at, line.end);
    else if (*at == '|' && depth == 0)
      return true;
    else if (*at == '{' || *at == '[')
      depth++;
    else if (*at == '}' || *at == ']')
      depth -= depth > 0;
  }
  return false;
}

static msv_span unframed(msv_span line) {
  return msv_is_enclosed_by(line, '|', '|') ? (msv_span){line.start + 1, line.end - 1} : line;
}

static bool has_closing_pipe(msv_span line, size_t width) {
  return line.start < line.end && line.end[-1] == '|' && msv_count_cells(line, '|') == width + 1;
}

static msv_span unmarked(msv_span name) {
  while (msv_is_enclosed_by(name, '*', '*') || msv_is_enclosed_by(name, '`', '`'))
    name = (msv_span){name.start + 1, name.end - 1};
  return name;
}

/* How many of a line's cells name fields; `in_a_run` stops at the first that does not. */
static size_t count_names(msv_compact_reader *compact, msv_span cells, bool in_a_run) {
  size_t count = 0, seen = 0;
  for (msv_span cell; (count == seen++ || !in_a_run) && msv_consume_cell(&cells, '|', &cell);) {
    cell = unmarked(cell);
    count += msv_view_find_field(&compact->views, compact->layout.record, cell.start, msv_span_get_size(cell)) ||
             (msv_find_key_end(cell.start, cell.end) == cell.end &&
              (*cell.start == '"' || memchr(cell.start, '.', msv_span_get_size(cell))) &&
              msv_is_known_key(compact, compact->layout.record, cell));
  }
  return count;
}

/* How many have a field's name among their words. */
static size_t count_mentions(msv_compact_reader *compact, msv_span cells) {
  size_t count = 0;
  for (msv_span cell, word; msv_consume_cell(&cells, '|', &cell);) {
    bool mentions = false;
    while (!mentions && msv_consume_cell(&cell, ' ', &word))
      mentions = msv_view_find_field(&compact->views, compact->layout.record, word.start, msv_span_get_size(word));
    count += mentions;
  }
  return count;
}

/* Single strokes may be cells, but not dashes below the fields' names. */
static bool is_rule(msv_span line, bool below_names) {
  if (!msv_is_separator_line(line) || msv_span_contains_any_word(line, ".|?"))
    return false;
  return msv_span_contains_any_word(line, "--|:-|==|——|──|━━|══") ||
         (below_names && msv_span_contains_any_word(line, "-") &&
          strspn(line.start, "-:| ") >= msv_span_get_size(line));
}

static bool may_become_header(msv_span line) {
  return msv_is_separator_line(line) || !has_pipe((msv_span){line.start + 1, line.end});
}

static bool starts(msv_compact_reader *compact, msv_span line, [[maybe_unused]] msv_span rest) {
  if (!compact->layout.record)
    return false;
  if (msv_is_rows_header(line) || (is_empty_list(line) && !compact->layout.is_single_record))
    return true;
  if (!has_pipe(line))
    return compact->layout.columns.leaf_count == 1 && count_names(compact, line, true) == 1;
  bool introduces = line.end[-1] == ':' && msv_starts_with_remark(line);
  return !introduces && (!msv_starts_json(line) || has_pipe_outside_brackets(line));
}

static bool take_rule(msv_span *rest, bool below_names) {
  msv_span ahead = *rest, line;
  if (!msv_consume_line(&ahead, &line) || !is_rule(line, below_names))
    return false;
  *rest = ahead;
  return true;
}

static void add_columns(msv_compact_reader *compact, msv_span names, msv_key_tree *columns) {
  for (msv_span name; msv_consume_cell(&names, '|', &name);) {
    name = unmarked(name);
    if (msv_string_map_find(&compact->layout.record->field_index, name.start, msv_span_get_size(name)) == MSV_NOT_FOUND)
      msv_add_named_column(columns, compact->text, name);
    else
      msv_key_tree_add_column(columns, 0, msv_create_raw_cell(compact->text, name));
  }
}

/* Quoted cells are values, unless they could not be written otherwise. */
static bool quotes_a_plain_name(msv_span cells) {
  for (msv_span cell; msv_consume_cell(&cells, '|', &cell);) {
    if (msv_is_enclosed_by(cell, '"', '"') && msv_find_segment_end(cell.start + 1, cell.end) == cell.end - 1)
      return true;
  }
  return false;
}

/* Takes a line of field names, with the rule below it, if one comes next. */
static void read_names(rows_reader *reader, msv_span *rest, msv_key_tree *columns) {
  msv_compact_reader *compact = reader->compact;
  msv_span ahead = *rest, line;
  bool after_blank;
  if (!msv_consume_nonblank_line(&ahead, &line, &after_blank))
    return;
  line = msv_trim_span(line.start, line.end);
  msv_span names = unframed(line);
  if (names.start == line.start && has_closing_pipe(line, count_names(compact, line, true)))
    names.end--;
  size_t named = count_names(compact, names, false), width = msv_count_cells(names, '|');
  bool ruled = take_rule(&ahead, named == width);
  if (!ruled && (named < width || quotes_a_plain_name(names))) {
    bool may_mislead = compact->layout.text_column_count >= width || msv_may_continue_at(compact, line.end);
    if (!reader->headed && may_mislead && (named || count_mentions(compact, names) > 1))
      msv_compact_abort_at(compact, MSV_AMBIGUOUS, line.start,
                           "this line may be a header or a row; use the fields' names");
    return;
  }
  if (columns->leaf_count) {
    msv_key_tree again = msv_key_tree_create(compact->ws, 0);
    add_columns(compact, names, &again);
    const msv_node *first = msv_key_tree_to_value(columns), *second = msv_key_tree_to_value(&again);
    bool same = first->node_count == second->node_count;
    for (size_t at = 1; same && at < first->node_count; at += 2)
      same =
          msv_normalized_names_equal(compact->ws, first[at].text, first[at].size, second[at].text, second[at].size) &&
          first[at + 1].size == second[at + 1].size;
    if (!same)
      msv_compact_abort_at(compact, MSV_AMBIGUOUS, line.start, "the two headers name different fields");
  } else {
    add_columns(compact, names, columns);
  }
  reader->headed = true;
  reader->framed = names.start != line.start;
  if (!reader->framed && (ruled || msv_find_any_byte(names.start, names.end, '*', '`', '`') < names.end))
    msv_record_layout_repair(compact, line.start, "markdown");
  *rest = ahead;
}

static void read_header(rows_reader *reader, msv_span *rest) {
  msv_compact_reader *compact = reader->compact;
  msv_key_tree columns = msv_key_tree_create(compact->ws, msv_compact_get_offset(compact, rest->start));
  msv_span ahead = *rest, line = *rest;
  msv_consume_line(&ahead, &line);
  line = msv_trim_span(line.start, line.end);
  if (is_empty_list(line)) {
    reader->declared = 0;
    *rest = ahead;
    return;
  }
  if (msv_is_rows_header(line)) {
    reader->declared = msv_read_rows_header(compact->text, line, &columns);
    reader->headed = true;
    *rest = ahead;
  }
  read_names(reader, rest, &columns);
  reader->record = msv_create_row_template(columns.leaf_count ? &columns : &compact->layout.columns);
}

/* A pipe at each end frames the row, unless they mark empty cells that the row needs. */
static bool is_framed(const rows_reader *reader, msv_span row) {
  if (*row.start != '|')
    return false;
  if (msv_may_continue_at(reader->compact, row.end))
    return row.start[1] == ' ';
  return msv_is_enclosed_by(row, '|', '|') &&
         (row.start[1] == ' ' || msv_count_cells(row, '|') != reader->record.cell_indexes.count);
}

static void add_row(rows_reader *reader, msv_span row) {
  msv_compact_reader *compact = reader->compact;
  bool unfinished = msv_may_continue_at(compact, row.end);
  if (reader->count == 0)
    reader->framed |= is_framed(reader, row);
  if (reader->framed && (*row.start != '|' || (!msv_is_enclosed_by(row, '|', '|') && !unfinished)))
    msv_compact_abort_at(compact, MSV_SYNTAX, row.start, "every row of this table must start and end with '|'");
  if (reader->framed) {
    row = msv_is_enclosed_by(row, '|', '|') ? unframed(row) : (msv_span){row.start + 1, row.end};
  } else if (has_closing_pipe(row, reader->record.cell_indexes.count)) {
    row.end--;
    reader->closed_rows++;
  }
  if (reader->count > 0 && !unfinished && count_names(compact, row, true) == reader->record.cell_indexes.count &&
      !quotes_a_plain_name(row))
    msv_compact_abort_at(compact, MSV_AMBIGUOUS, row.start, "a second header starts another table; give one");
  msv_doc_append_row(&reader->doc, compact->text, &reader->record, row, '|', unfinished);
  reader->count++;
}

static bool same_first_cell(msv_span left, msv_span right) {
  msv_span first, second;
  left = unframed(left);
  right = unframed(right);
  return msv_consume_cell(&left, '|', &first) && msv_consume_cell(&right, '|', &second) &&
         msv_span_get_size(first) == msv_span_get_size(second) &&
         memcmp(first.start, second.start, msv_span_get_size(first)) == 0;
}

static void read_rows(rows_reader *reader, msv_span *rest) {
  msv_compact_reader *compact = reader->compact;
  bool all_text = compact->layout.text_column_count >= reader->record.cell_indexes.count, spaced = true, after_blank;
  msv_span first = {}, second = {}, previous = {}, last = {}, line;
  for (msv_span ahead = *rest; msv_consume_nonblank_line(&ahead, &line, &after_blank); *rest = ahead) {
    line = msv_trim_span(line.start, line.end);
    bool owed = reader->declared != MSV_NO_DECLARED_COUNT && reader->count < reader->declared;
    bool lone_cell = reader->record.cell_indexes.count == 1 && (!after_blank || !reader->count);
    if (msv_is_rows_header(line) || !(has_pipe(line) || lone_cell))
      break;
    if (msv_may_continue_at(compact, line.end) && !reader->count && may_become_header(line))
      break;
    /* After a gap the table goes on only if its count says so, or if all its rows are spaced and typed. */
    spaced &= after_blank || !reader->count;
    if (after_blank && reader->count && !owed &&
        (all_text || !spaced || same_first_cell(first, line) || count_names(compact, unframed(line), true) > 1))
      break;
    add_row(reader, line);
    first = reader->count == 1 ? line : first;
    second = reader->count == 2 ? line : second;
    previous = last;
    last = line;
  }
  if (!all_text || !reader->count || reader->framed || reader->count == reader->declared || compact->is_partial)
    return;
  if (!reader->headed)
    msv_require_unambiguous_edge_row(compact, first, second, '|');
  msv_require_unambiguous_edge_row(compact, last, previous, '|');
}

/* The pipe may as well come before an empty cell, in a row that has one too many. It is a habit when every row has it,
 * and either no cell may be empty or the columns' types would show the shift. */
static void check_closing_pipes(const rows_reader *reader, const char *start) {
  msv_compact_reader *compact = reader->compact;
  const msv_rows_layout *layout = &compact->layout;
  bool would_show = reader->count > 1 && layout->text_column_count < layout->columns.leaf_count;
  if (reader->closed_rows < reader->count || (layout->allows_empty_cells && !would_show))
    msv_compact_abort_at(compact, MSV_SYNTAX, start, "a row has a cell too many; write no '|' after the last cell");
  msv_record_layout_repair(compact, start, "separator");
}

static const msv_node *read_answer(msv_compact_reader *compact, msv_span *rest) {
  const char *start = rest->start;
  size_t offset = msv_compact_get_offset(compact, start);
  const msv_property *wrapper = compact->layout.wrapper;
  rows_reader reader = {compact, {.ws = compact->ws}, .declared = MSV_NO_DECLARED_COUNT};
  read_header(&reader, rest);
  if (wrapper) {
    msv_doc_open_container(&reader.doc, MSV_OBJECT, offset);
    msv_doc_append_node(&reader.doc, MSV_STRING, wrapper->name, wrapper->name_size, offset);
  }
  size_t list = msv_doc_open_container(&reader.doc, MSV_ARRAY, offset);
  if (reader.record.nodes)
    read_rows(&reader, rest);
  msv_doc_close_container(&reader.doc, list, reader.count);
  if (wrapper)
    msv_doc_close_container(&reader.doc, 0, 1);
  if (reader.framed)
    msv_record_layout_repair(compact, start, "markdown");

  if (!compact->is_partial) {
    if (reader.closed_rows > 0)
      check_closing_pipes(&reader, start);
    msv_require_declared_count(compact->ws, offset, reader.declared, reader.count);
    if (!reader.count && reader.declared != 0)
      msv_compact_abort_at(compact, MSV_NO_ANSWER, start, "the header has no rows below it; an empty list is []");
  }
  if (compact->layout.is_single_record && reader.count > 1)
    msv_compact_abort_at(compact, MSV_AMBIGUOUS, start, "the answer is one record, so it takes one row");
  return reader.doc.nodes + (compact->layout.is_single_record && reader.count);
}

msv_compact_format msv_get_rows_format(void) {
  return (msv_compact_format){starts, read_answer};
}
