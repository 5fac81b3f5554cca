/* The decoder. Section numbers are the specification's. */
#include "document/duplicate_keys.h"
#include "formats/toon/header.h"
#include "formats/toon/toon.h"

typedef struct toon_line {
  const char *start, *end; /* of its content; `start` is nullptr after the last line */
  size_t depth;
  bool after_blank;
} toon_line;

typedef struct toon_reader {
  msv_doc doc;
  msv_padded_text text;
  const char *unread;
  toon_line line; /* the first one that no scope has taken */
  size_t indent, nesting;
  size_t open_spans; /* headers whose first item has been taken (12) */
  bool strict, repeats_keys;
} toon_reader;

/* The lines that belong to one container: all at `depth`, until one is shallower than `least`. */
typedef struct toon_scope {
  size_t least, depth;
} toon_scope;

static size_t offset_of(const toon_reader *reader, const char *at) {
  return (size_t)(at - reader->text.start);
}

[[noreturn]] static void refuse(toon_reader *reader, const char *at, const char *problem) {
  msv_abort(reader->doc.ws, MSV_SYNTAX, offset_of(reader, at), "%s", problem);
}

static void require(toon_reader *reader, msv_syntax_error flaw) {
  if (flaw.message)
    refuse(reader, flaw.position, flaw.message);
}

/* ---- Lines (12) ---- */

static const char *skip_tabs(toon_reader *reader, const char *at, const char *end, size_t *spaces, size_t *tabs) {
  if (reader->strict)
    refuse(reader, at, "indentation is made of spaces, not tabs");
  for (; at < end && (*at == ' ' || *at == '\t'); at++)
    ++*(*at == ' ' ? spaces : tabs);
  return at;
}

MSV_INLINE void advance(toon_reader *reader) {
  bool after_blank = false;
  while (reader->unread < reader->text.end) {
    const char *first = reader->unread, *end = msv_find_byte(first, reader->text.end, '\n');
    reader->unread = end + 1;
    if (MSV_UNLIKELY(end > first && (unsigned char)end[-1] <= ' '))
      end = msv_trim_trailing_blanks(first, end - (end[-1] == '\r'));
    size_t spaces = 0, tabs = 0;
    const char *start = msv_skip_blanks(first, end);
    if (*start == '#')
      continue;
    spaces = (size_t)(start - first);
    if (MSV_UNLIKELY(*start == '\t'))
      start = skip_tabs(reader, start, end, &spaces, &tabs);
    if (start == end) {
      after_blank = true;
      continue;
    }
    size_t levels =
        reader->indent == MSV_TOON_DEFAULT_INDENT ? spaces / MSV_TOON_DEFAULT_INDENT : spaces / reader->indent;
    if (reader->strict && levels * reader->indent != spaces)
      msv_abort(reader->doc.ws, MSV_SYNTAX, offset_of(reader, start), "indentation must be a multiple of %zu spaces",
                reader->indent);
    reader->line = (toon_line){start, end, tabs + levels, after_blank};
    return;
  }
  reader->line = (toon_line){};
}

static toon_scope open_scope(toon_reader *reader, size_t depth) {
  bool jumps = !reader->strict && reader->line.depth > depth;
  return (toon_scope){depth, jumps ? reader->line.depth : depth};
}

MSV_INLINE bool take_line(toon_reader *reader, toon_scope scope, toon_line *line) {
  *line = reader->line;
  if (!line->start || line->depth < scope.least)
    return false;
  if (line->depth != scope.depth)
    refuse(reader, line->start, "this line's indentation matches nothing above it");
  if (line->after_blank && reader->open_spans && reader->strict)
    refuse(reader, line->start, "no blank line may stand inside an array or table");
  advance(reader);
  return true;
}

/* ---- Tokens (4, 7.4) ---- */

MSV_INLINE msv_node primitive(toon_reader *reader, const char *start, const char *end) {
  if (MSV_UNLIKELY(*start == ' ' || end[-1] == ' ')) {
    start = msv_skip_blanks(start, end);
    end = msv_trim_trailing_blanks(start, end);
  }
  msv_node value = msv_parse_unquoted_value(start, end, offset_of(reader, start));
  if (start < end && *start == '"') {
    msv_node string = value;
    require(reader, msv_toon_unquote(reader->doc.ws, start, end, &string));
    return string;
  }
  return value;
}

MSV_INLINE void add_primitive(toon_reader *reader, const char *start, const char *end) {
  *msv_doc_append_node(&reader->doc, MSV_NULL, nullptr, 0, 0) = primitive(reader, start, end);
}

MSV_INLINE void add_key(toon_reader *reader, const char *start, const char *end) {
  end = msv_trim_trailing_blanks(start, end);
  msv_node *key = msv_doc_append_node(&reader->doc, MSV_STRING, start, (size_t)(end - start), offset_of(reader, start));
  if (*start == '"')
    require(reader, msv_toon_unquote(reader->doc.ws, start, end, key));
}

/* ---- Containers ---- */

static void check_nesting(toon_reader *reader, size_t levels, const char *at) {
  if (reader->nesting + levels > reader->doc.ws->limits->depth)
    msv_abort_depth(reader->doc.ws, offset_of(reader, at));
}

static size_t open_container(toon_reader *reader, msv_type type, const char *at) {
  check_nesting(reader, 1, at);
  reader->nesting++;
  return msv_doc_open_container(&reader->doc, type, offset_of(reader, at));
}

static void close_container(toon_reader *reader, size_t opened, size_t size) {
  reader->nesting--;
  msv_doc_close_container(&reader->doc, opened, size);
  const msv_node *container = &reader->doc.nodes[opened];
  const msv_node *key = container->type == MSV_OBJECT ? msv_find_duplicate_key(reader->doc.ws, container) : nullptr;
  if (key && reader->strict)
    refuse(reader, reader->text.start + key->offset, "the object has this key already");
  reader->repeats_keys |= key != nullptr;
}

/* What follows a colon or hyphen, or is the whole document. */
MSV_INLINE void add_token(toon_reader *reader, const char *start, const char *end) {
  if (MSV_UNLIKELY(end - start == 2 && start[0] == '[' && start[1] == ']'))
    close_container(reader, open_container(reader, MSV_ARRAY, start), 0);
  else
    add_primitive(reader, start, end);
}

static size_t read_inline(toon_reader *reader, const msv_toon_header *header, const char *end) {
  size_t count = 0;
  for (const char *at = header->rest; at <= end; count++) {
    const char *stop = msv_find_unquoted(at, end, header->delimiter, header->delimiter);
    add_primitive(reader, at, stop);
    at = stop + 1;
  }
  return count;
}

static void read_cells(toon_reader *reader, const msv_toon_header *header, const char *start, const char *end) {
  size_t width = header->record_template.cell_indexes.count, count = 0;
  const uint32_t *leaves = header->record_template.cell_indexes.items;
  char delimiter = header->delimiter;
  msv_node *record = msv_doc_append_record(&reader->doc, &header->record_template, offset_of(reader, start));
  for (const char *at = start; at <= end && start < end; count++) {
    const char *stop = msv_find_unquoted(at, end, delimiter, delimiter);
    if (count < width)
      record[leaves[count]] = primitive(reader, at, stop);
    at = stop + 1;
  }
  if (count != width)
    msv_abort(reader->doc.ws, MSV_SYNTAX, offset_of(reader, start), "expected %zu cells in the row but found %zu",
              width, count);
}

static void read_row(toon_reader *reader, const msv_toon_header *header, toon_line line) {
  const char *stop = msv_find_unquoted(line.start, line.end, ':', header->is_keyed ? ':' : header->delimiter);
  bool has_key = stop < line.end && *stop == ':';
  if (has_key != header->is_keyed)
    refuse(reader, line.start,
           has_key ? "expected a row but found a key; quote a cell that holds a colon" : "expected 'key: cells'");
  if (has_key)
    add_key(reader, line.start, stop);
  read_cells(reader, header, has_key ? stop + 1 : line.start, line.end);
}

static void read_item(toon_reader *reader, toon_line line);

static size_t levels_of(const msv_node *value) {
  size_t deepest = 0;
  if (value->type != MSV_OBJECT)
    return 0;
  MSV_EACH_KEY (key, value) {
    size_t levels = levels_of(key + 1);
    deepest = levels > deepest ? levels : deepest;
  }
  return deepest + 1;
}

static size_t read_lines(toon_reader *reader, const msv_toon_header *header, size_t depth) {
  toon_scope scope = open_scope(reader, depth);
  size_t count = 0;
  if (header->record_template.nodes)
    check_nesting(reader, levels_of(header->record_template.nodes), header->start);
  for (toon_line line; take_line(reader, scope, &line); count++) {
    reader->open_spans += count == 0;
    if (header->record_template.nodes)
      read_row(reader, header, line);
    else
      read_item(reader, line);
  }
  reader->open_spans -= count > 0;
  return count;
}

/* `depth` is where its content lies. */
static void read_headed(toon_reader *reader, const char *bracket, const char *end, size_t depth, bool may_be_table) {
  msv_toon_header header;
  require(reader, msv_toon_read_header(reader->doc.ws, reader->text, bracket, end, false, &header));
  if (header.record_template.nodes && !may_be_table)
    refuse(reader, bracket, "only the document's own table may have no key");
  if (header.has_duplicate_field && reader->strict)
    refuse(reader, bracket, "the header names a field twice");
  reader->repeats_keys |= header.has_duplicate_field;

  size_t opened = open_container(reader, header.is_keyed ? MSV_OBJECT : MSV_ARRAY, bracket);
  size_t count = header.rest < end ? read_inline(reader, &header, end) : read_lines(reader, &header, depth);
  if (count != header.count && reader->strict)
    msv_abort(reader->doc.ws, MSV_SYNTAX, offset_of(reader, bracket), "the header declares %zu%s items but has %zu",
              header.count, header.count == UINT32_MAX ? " or more" : "", count);
  close_container(reader, opened, count);
}

/* The bracket of a header line, the colon of a key-value line, or nullptr for a scalar line (5.2). */
MSV_INLINE const char *classify(toon_line line) {
  const char *mark = msv_find_unquoted(line.start, line.end, ':', '[');
  if (mark == line.end || (*mark == '[' && msv_find_unquoted(mark, line.end, ':', ':') == line.end))
    return nullptr;
  return mark;
}

static void read_object(toon_reader *reader, const char *at, toon_scope scope, const toon_line *first);

MSV_INLINE void read_field(toon_reader *reader, toon_line line) {
  const char *mark = classify(line);
  if (!mark)
    refuse(reader, line.start, "expected 'key: value' but found no colon");
  if (*mark == '[' && mark == line.start)
    refuse(reader, mark, "an array inside an object needs a key");
  if (*mark == '[' && (mark[-1] == ' ' || mark[-1] == '\t'))
    refuse(reader, mark - 1, "no space may stand between a key and its '['");
  add_key(reader, line.start, mark);
  if (*mark == '[')
    read_headed(reader, mark, line.end, line.depth + 1, true);
  else if (mark + 1 == line.end)
    read_object(reader, line.start, open_scope(reader, line.depth + 1), nullptr);
  else
    add_token(reader, msv_skip_blanks(mark + 1, line.end), line.end);
}

/* `first` is a field that has been taken already, or nullptr. */
static void read_object(toon_reader *reader, const char *at, toon_scope scope, const toon_line *first) {
  size_t opened = open_container(reader, MSV_OBJECT, at), count = 0;
  toon_line line = first ? *first : (toon_line){};
  for (; (first && count == 0) || take_line(reader, scope, &line); count++)
    read_field(reader, line);
  close_container(reader, opened, count);
}

/* A field on the hyphen's line stands one level deeper than the hyphen (10). */
static void read_item(toon_reader *reader, toon_line line) {
  if (*line.start != '-' || (line.start + 1 < line.end && line.start[1] != ' '))
    refuse(reader, line.start, "expected a list item, which starts with '- '");
  toon_line rest = {msv_skip_blanks(line.start + 1, line.end), line.end, line.depth + 1, false};
  const char *mark = classify(rest);
  if (rest.start == rest.end)
    close_container(reader, open_container(reader, MSV_OBJECT, line.start), 0);
  else if (!mark)
    add_token(reader, rest.start, rest.end);
  else if (mark == rest.start && *mark == '[')
    read_headed(reader, mark, rest.end, rest.depth, false);
  else
    read_object(reader, rest.start, (toon_scope){rest.depth, rest.depth}, &rest);
}

static void read_root(toon_reader *reader) {
  toon_scope scope = {0, 0};
  toon_line line;
  if (!take_line(reader, scope, &line)) {
    read_object(reader, reader->text.start, scope, nullptr);
    return;
  }
  const char *mark = classify(line);
  if (mark == line.start && *mark == '[')
    read_headed(reader, mark, line.end, 1, true);
  else if (!mark && !reader->line.start)
    add_token(reader, line.start, line.end);
  else
    read_object(reader, line.start, scope, &line);
  if (reader->line.start)
    refuse(reader, reader->line.start, "nothing may follow the document's array or table");
}

const msv_node *msv_toon_read(msv_workspace *ws, msv_padded_text text, size_t indent, bool strict) {
  toon_reader reader = {.doc = {.ws = ws}, .text = text, .indent = indent, .strict = strict};
  reader.unread = text.start + msv_get_bom_size(text.start, (size_t)(text.end - text.start));
  advance(&reader);
  read_root(&reader);
  return reader.repeats_keys ? msv_merge_duplicate_keys(ws, reader.doc.nodes, MSV_DUPLICATES_KEEP_LAST)
                             : reader.doc.nodes;
}
