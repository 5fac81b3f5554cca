/* The meaning of raw cells under the schema: a list or a scalar, absent or empty, plain or doubtful. */
#include "base/normalize_name.h"
#include "formats/json/read.h"
#include "reply/compact/reader.h"
#include "reply/escapes/unescape.h"
#include "reply/lexer/localized_numbers.h"
#include "reply/lexer/punctuation.h"
#include "reply/prose/free_text.h"

typedef struct typist {
  msv_compact_reader *compact;
  msv_doc doc;
  size_t depth;
  size_t texts, echoes; /* cells, and those of them that only repeat a key or a type */
  size_t strokes;       /* cells of free text that hold nothing else */
  /* Single or curly quotes may belong to the text, when text that needs them as much goes without. */
  msv_quote_need bare, quoted; /* the greatest need that went unmet, and the least that they met */
  msv_node least_needy;
} typist;

typedef struct place {
  const msv_path *path;
  msv_view *shape;
  msv_view *owner;            /* the nearest object */
  bool optional, in_optional; /* itself, and an object above it */
  bool strict;
  bool lacks_fields; /* the owner, as written */
  bool leads_row;
} place;

static void doubt(typist *self, const place *at, const msv_node *cell, const char *problem, const char *advice) {
  msv_workspace *ws = self->compact->ws;
  if (ws->issues.count >= ws->limits->issues)
    return;
  msv_buffer message = {.ws = ws};
  msv_append_format(&message, "%s; %s", problem, advice);
  msv_add_issue(ws, at->path, msv_node_get_offset(cell), "ambiguous", msv_buffer_get_text(&message));
}

static size_t open_container(typist *self, msv_type type, const msv_node *raw) {
  if (++self->depth > self->compact->ws->limits->depth)
    msv_abort_depth(self->compact->ws, msv_node_get_offset(raw));
  return msv_doc_open_container(&self->doc, type, raw->offset);
}

static void close_container(typist *self, size_t opened, size_t size) {
  self->depth--;
  msv_doc_close_container(&self->doc, opened, size);
}

/* ---- Scalars. Those that return a bool tell whether they added a value. ---- */

/* What follows a separator inside a pair's value may be another field that lost its key or its colon. */
static bool may_hide_a_field(typist *self, const place *at, const msv_node *cell) {
  msv_span text = msv_node_get_span(cell);
  if ((cell->flags & MSV_CELL_HAS_SEPARATOR) && at->lacks_fields)
    return true;
  for (const char *mark = msv_find_any_byte(text.start, text.end, '|', ';', ';'), *next; mark < text.end; mark = next) {
    next = msv_find_any_byte(mark + 1, text.end, '|', ';', ';');
    msv_span piece = msv_trim_span(mark + 1, next);
    if (piece.start == piece.end || msv_is_elision(piece) ||
        (at->lacks_fields && msv_parse_unquoted_value(piece.start, piece.end, 0).type != MSV_STRING))
      return true;
    const char *colon = msv_find_any_byte(piece.start, piece.end, ':', '=', '=');
    bool is_time = colon < piece.end && msv_is_digit(colon[-1]) && msv_is_digit(colon[1]) && msv_is_digit(colon[2]);
    if ((colon < piece.end && !is_time) ||
        msv_is_known_key(self->compact, at->owner, (msv_span){piece.start, msv_find_segment_end(piece.start, colon)}))
      return true;
  }
  return false;
}

static bool repeats_its_key(typist *self, const place *at, msv_span text) {
  return at->path && at->path->key && msv_span_get_size(text) < 2 * at->path->size + 64 &&
         msv_normalized_names_equal(self->compact->ws, text.start, msv_span_get_size(text), at->path->key,
                                    at->path->size);
}

static const char *doubt_of(typist *self, const place *at, const msv_node *cell) {
  msv_compact_reader *compact = self->compact;
  msv_span text = msv_node_get_span(cell);
  const char *problem = msv_find_text_ambiguity(text);
  if (problem || ((cell->flags & MSV_CELL_UNCOUNTED) && (problem = msv_find_item_ambiguity(text))))
    return problem;
  if ((compact->format == MSV_FORMAT_ROWS || (cell->flags & (MSV_CELL_TABULAR | MSV_CELL_ITEM))) &&
      msv_ends_with_ellipsis(text))
    return "the list may go on";
  if ((at->optional || at->in_optional || msv_view_allows_type(at->shape, MSV_NULL)) && msv_is_null_literal(text))
    return "this may mean that there is no value";
  if (msv_contains_field_assignment(compact, at->owner, text) ||
      (at->owner != compact->root && msv_contains_field_assignment(compact, compact->root, text)))
    return "this holds what may be another field";
  if (compact->format == MSV_FORMAT_PAIRS && may_hide_a_field(self, at, cell))
    return "what follows the separator in this may be another field";
  if (at->leads_row && (msv_match_list_marker(text) || msv_has_lead_in(text) || *text.start == '`'))
    return "a row starts with its first cell, without a bullet, number or label";
  return nullptr;
}

static void weigh_escapes(typist *self, const place *at, const msv_node *string, msv_span written) {
  if (msv_has_literal_backslashes(written.start, written.end))
    doubt(self, at, string, "these backslashes read as escapes", "write \\\\ for each one that is meant");
}

static bool add_growing(typist *self, const place *at, msv_node cell) {
  msv_span text = msv_node_get_span(&cell);
  bool quoted = *text.start == '"';
  if (!quoted && (msv_read_quote(text.start).family || !msv_view_allows_only(at->shape, MSV_STRING) ||
                  (cell.size <= 4 && !memcmp(cell.text, "null", cell.size))))
    return false;
  if (quoted) {
    /* Only whole escapes show. */
    const char *stop = msv_skip_string(text.start + 1);
    msv_buffer closed = {.ws = self->compact->ws};
    msv_append_bytes(&closed, text.start, (size_t)((stop < text.end ? stop : text.end) - text.start));
    msv_append_char(&closed, '"');
    msv_append_repeated(&closed, '\0', MSV_PADDING_BYTES);
    cell.text = closed.data;
    cell.size = (uint32_t)(closed.size - MSV_PADDING_BYTES);
    if (!msv_view_allows_type(at->shape, MSV_STRING) || msv_unquote_cell(self->compact->ws, &cell).message)
      return false;
  }
  if (at->shape->has_enum && !self->compact->keeps_partial_enum_values)
    return false;
  cell.flags = 0;
  msv_doc_append_value(&self->doc, &cell);
  return true;
}

static void weigh_quotes(typist *self, const place *at, const msv_node *cell) {
  msv_add_repair(self->compact->ws, at->path, msv_node_get_offset(cell), "quotes");
  msv_quote_need need = msv_get_quote_need(msv_node_get_span(cell));
  if (need && msv_view_allows_any_string(at->shape) && !(cell->flags & MSV_CELL_BRACKETED) &&
      (!self->quoted || need < self->quoted)) {
    self->quoted = need;
    self->least_needy = *cell;
  }
}

static void weigh_text(typist *self, const place *at, const msv_node *cell) {
  msv_span text = msv_node_get_span(cell);
  const char *problem = doubt_of(self, at, cell);
  if (problem)
    doubt(self, at, cell, problem, "put it in double quotes if it is meant as it stands");
  self->echoes += self->echoes == self->texts && (msv_is_type_name(text) || repeats_its_key(self, at, text));
  self->strokes += !msv_is_alphanumeric(*text.start) && msv_is_separator_line(text);
  msv_quote_need need = self->bare < MSV_QUOTE_NEED_PUNCTUATION ? msv_get_quote_need(text) : MSV_QUOTE_NEED_NO_LETTERS;
  self->bare = need > self->bare ? need : self->bare;
}

static bool add_scalar(typist *self, const place *at, msv_node cell) {
  msv_compact_reader *compact = self->compact;
  msv_span text = msv_node_get_span(&cell);
  if (msv_may_continue_at(compact, text.end))
    return add_growing(self, at, cell);
  if (*text.start == '"' && msv_view_allows_any_string(at->shape) && msv_is_dialogue(text)) {
    msv_add_repair(compact->ws, at->path, msv_node_get_offset(&cell), "inner_quote");
    weigh_text(self, at, &cell);
    cell.flags = 0;
  } else if (*text.start == '"') {
    msv_syntax_error flaw = msv_unquote_cell(compact->ws, &cell);
    if (flaw.message)
      msv_compact_abort_at(compact, MSV_SYNTAX, flaw.position, flaw.message);
    if (cell.size + 2 < msv_span_get_size(text))
      weigh_escapes(self, at, &cell, (msv_span){text.start + 1, text.end - 1});
    self->bare = MSV_QUOTE_NEED_PUNCTUATION;
    cell.flags = 0;
  } else if (!msv_is_alphanumeric(*text.start) && !msv_view_has_enum_string(at->shape, cell.text, cell.size) &&
             msv_strip_nonstandard_quotes(compact->ws, &cell)) {
    weigh_quotes(self, at, &cell);
    cell.flags = 0;
  } else {
    if (msv_view_allows_any_string(at->shape) && !msv_node_equals_text(&cell, "null") &&
        !msv_view_has_enum_string(at->shape, cell.text, cell.size))
      weigh_text(self, at, &cell);
    cell.flags = MSV_NODE_UNTYPED;
    /* Coercion would come to the same, but a value that is valid already skips it. */
    msv_node literal = msv_view_allows_type(at->shape, MSV_STRING)
                           ? cell
                           : msv_parse_unquoted_value(text.start, text.end, cell.offset);
    if (literal.type != MSV_STRING && msv_view_allows_type(at->shape, literal.type))
      cell = literal;
  }
  self->texts++;
  msv_doc_append_value(&self->doc, &cell);
  return true;
}

static bool add_empty(typist *self, const place *at, const msv_node *cell) {
  msv_format format = self->compact->format;
  const msv_view *shape = at->shape;
  bool in_table = format == MSV_FORMAT_ROWS || (cell->flags & (MSV_CELL_TABULAR | MSV_CELL_ITEM));
  bool nullable = msv_view_allows_type(shape, MSV_NULL);
  /* In TOON, the value may yet come on the lines below. */
  bool may_follow = self->compact->is_partial && format == MSV_FORMAT_TOON && !in_table &&
                    msv_skip_space(cell->text) >= self->compact->text.end;
  if (may_follow || msv_may_continue_at(self->compact, cell->text) || (format == MSV_FORMAT_ROWS && at->optional))
    return false;
  if (format == MSV_FORMAT_TOON && !in_table && msv_view_allows_type(shape, MSV_OBJECT)) {
    close_container(self, open_container(self, MSV_OBJECT, cell), 0);
  } else if (shape->allowed_types == MSV_TYPE_BIT(MSV_ARRAY) && !(cell->flags & MSV_CELL_ITEM)) {
    close_container(self, open_container(self, MSV_ARRAY, cell), 0);
  } else if (msv_view_allows_any_string(shape) || msv_view_allows_type(shape, MSV_ARRAY) ||
             msv_view_allows_type(shape, MSV_OBJECT) || (nullable && at->optional) || (cell->flags & MSV_CELL_ITEM)) {
    bool plainly_text = format == MSV_FORMAT_TOON && (cell->flags & MSV_CELL_TABULAR) &&
                        shape->allowed_types == MSV_TYPE_BIT(MSV_STRING) && !at->optional;
    if (!plainly_text)
      doubt(self, at, cell, "the value is blank", "write \"\" for empty text and null for no value");
    msv_doc_append_node(&self->doc, MSV_STRING, "", 0, cell->offset);
  } else if (nullable) {
    msv_add_repair(self->compact->ws, at->path, msv_node_get_offset(cell), "blank_value");
    msv_doc_append_node(&self->doc, MSV_NULL, nullptr, 0, cell->offset);
  } else {
    msv_add_repair(self->compact->ws, at->path, msv_node_get_offset(cell), "blank_value");
    return false;
  }
  return true;
}

/* ---- Lists in one cell ---- */

static bool add_value(typist *self, const place *at, const msv_node *raw);

static place place_of_item(typist *self, const place *list, msv_path *step) {
  bool is_list = msv_view_allows_type(list->shape, MSV_ARRAY);
  msv_view *shape = is_list ? msv_view_get_item(&self->compact->views, list->shape, step->size) : list->shape;
  return (place){.path = step, .shape = shape, .owner = list->owner, .strict = list->strict || list->shape->strict};
}

/* In "Paris, Texas,Rome" and "1,200, 300" the commas are of two kinds. */
static bool spaces_commas_unevenly(msv_span items) {
  bool spaced = false, tight = false;
  for (const char *at = items.start; (at = msv_find_cell_end(at, items.end, ',', ',')) + 1 < items.end; at++) {
    if (at[-1] != '"')
      *(at[1] == ' ' ? &spaced : &tight) = true;
  }
  return spaced && tight;
}

/* Such as 1,234.50. */
static bool may_be_one_amount(msv_workspace *ws, msv_span items) {
  msv_scanned_string number;
  return msv_is_digit(*items.start) && msv_find_byte(items.start, items.end, '.') < items.end &&
         msv_normalize_number(ws, items.start, msv_span_get_size(items), &number) == MSV_NOTATION_GROUPED;
}

static void add_list(typist *self, const place *at, const msv_node *cell) {
  msv_compact_reader *compact = self->compact;
  msv_span items = msv_node_get_span(cell), item;
  bool bracketed = msv_is_enclosed_by(items, '[', ']');
  if (bracketed)
    items = msv_trim_span(items.start + 1, items.end - 1);
  else if (*items.start == '[' && msv_may_continue_at(compact, items.end))
    items.start++;
  if (spaces_commas_unevenly(items) || (!bracketed && may_be_one_amount(compact->ws, items)))
    doubt(self, at, cell, "some of these commas may be part of an item",
          "put the list in brackets, and quote an item that holds a comma");

  size_t opened = open_container(self, MSV_ARRAY, cell);
  msv_path step = {at->path, nullptr, 0};
  for (bool empty = items.start == items.end; !empty && msv_consume_cell(&items, ',', &item);) {
    place inner = place_of_item(self, at, &step);
    msv_node raw = msv_create_raw_cell(compact->text, item);
    raw.flags = MSV_CELL_ITEM | MSV_CELL_UNCOUNTED | (bracketed ? MSV_CELL_BRACKETED : 0);
    step.size += add_value(self, &inner, &raw);
  }
  close_container(self, opened, step.size);
}

static bool add_json(typist *self, const place *at, const msv_node *cell) {
  msv_compact_reader *compact = self->compact;
  size_t mark = self->doc.count;
  msv_json_result result = msv_json_read_value(&self->doc, compact->text, cell->text, self->depth);
  if (result.exceeds_depth)
    msv_abort_depth(compact->ws, cell->offset);
  msv_charge_work(compact->ws, (size_t)(result.position - cell->text));
  if (result.expected || result.position != cell->text + cell->size) {
    self->doc.count = mark;
    return false;
  }
  for (const msv_node *node = self->doc.nodes + mark; node < self->doc.nodes + self->doc.count; node++) {
    const char *start = compact->text.start + node->offset + 1;
    if (node->type == MSV_STRING && node->text != start)
      weigh_escapes(self, at, node, (msv_span){start, msv_skip_string(start)});
  }
  return true;
}

static bool add_cell(typist *self, const place *at, const msv_node *cell) {
  msv_compact_reader *compact = self->compact;
  const msv_view *shape = at->shape;
  msv_span text = msv_node_get_span(cell);
  if (!compact->last_view || cell->offset >= compact->last_cell.offset) {
    compact->last_cell = *cell;
    compact->last_view = at->shape;
  }
  if (!cell->size)
    return add_empty(self, at, cell);
  bool is_list =
      msv_view_allows_type(shape, MSV_ARRAY) && !(cell->flags & MSV_CELL_ITEM) && !msv_node_equals_text(cell, "null");
  bool bracketed = is_list && msv_is_enclosed_by(text, '[', ']');
  bool nests = bracketed && msv_view_allows_containers(msv_view_get_item(&compact->views, at->shape, 0));
  if ((nests || (msv_view_allows_type(shape, MSV_OBJECT) && msv_is_enclosed_by(text, '{', '}'))) &&
      add_json(self, at, cell))
    return true;
  bool is_toon = compact->format == MSV_FORMAT_TOON;
  if (!is_list || (is_toon && !bracketed && shape->allowed_types == MSV_ANY_TYPE))
    return add_scalar(self, at, *cell);

  bool has_commas = msv_find_cell_end(text.start, text.end, ',', ',') < text.end;
  bool only_list = msv_view_allows_only(shape, MSV_ARRAY);
  if (!bracketed && !has_commas && (!only_list || (is_toon && *text.start == '"')))
    return add_scalar(self, at, *cell);
  if (!bracketed && !only_list && *text.start != '"')
    doubt(self, at, cell, "this may be a list or one value", "put a list in brackets and text in double quotes");
  if (is_toon)
    msv_add_repair(compact->ws, at->path, cell->offset, "header");
  add_list(self, at, cell);
  return true;
}

/* ---- Containers ---- */

static bool is_quoted(const typist *self, const msv_node *key) {
  return key->offset != MSV_NODE_NO_OFFSET && self->compact->text.start[key->offset] == '"';
}

/* Where the schema would let a key through, a remark such as "Note: ..." would pass as a field. */
static bool may_be_remark(typist *self, const place *object, const msv_node *key, const msv_view_field *field) {
  msv_compact_reader *compact = self->compact;
  const msv_view *shape = object->shape;
  if (object->path || compact->format == MSV_FORMAT_ROWS || is_quoted(self, key) || key[1].type != MSV_STRING ||
      !key->size)
    return false;
  msv_span name = msv_node_get_span(key), value = msv_node_get_span(key + 1);
  if (field)
    return msv_is_uppercase(*name.start) && !msv_is_uppercase(*field->property->name) && value.start < value.end &&
           *value.start != '"' &&
           (msv_is_sentence_like(value) || msv_starts_with_remark(value) ||
            (!field->required && msv_is_remark_label(name)));
  if (shape->is_closed && !compact->drops_unknown_keys)
    return false;
  return msv_may_be_remark_label(shape, name) || memcmp(value.start - 1, "://", 3) == 0;
}

static bool is_lone_wrapper(const place *at, const msv_node *object, const msv_view_field *field) {
  return !at->path && !field && object->size == 1 && !at->shape->is_map &&
         (at->shape->fields.count || !msv_view_allows_type(at->shape, MSV_OBJECT)) && object[2].type != MSV_STRING;
}

static bool has_only_blank_cells(const msv_node *object) {
  for (uint32_t at = 2; at < object->node_count; at += 2) {
    if (object[at].type == MSV_STRING && object[at].size)
      return false;
  }
  return true;
}

/* An open schema would take `Title` as a key of its own, so coercion comes too late to respell it. */
static void add_key(typist *self, const place *member, const msv_node *key, const msv_view_field *field) {
  msv_node *added = msv_doc_append_node(&self->doc, MSV_STRING, key->text, key->size, key->offset);
  if (!field || field->has_normalized_collision || member->strict || msv_is_exact_field_name(field, key) ||
      is_quoted(self, key))
    return;
  added->text = field->property->name;
  added->size = field->property->name_size;
  msv_add_repair(self->compact->ws, &(msv_path){member->path->parent, added->text, added->size},
                 msv_node_get_offset(key), "key_spelling");
}

static bool add_member(typist *self, const place *at, const msv_node *object, const msv_node *key) {
  msv_view_cache *shapes = &self->compact->views;
  msv_view_field *field = msv_view_find_field(shapes, at->shape, key->text, key->size);
  msv_path step = {at->path, key->text, key->size};
  place inner = {.path = &step,
                 .shape = is_lone_wrapper(at, object, field) ? at->shape
                                                             : msv_view_get_member(shapes, at->shape, field, key),
                 .owner = at->shape,
                 .optional = field ? !field->required : !at->shape->is_map || self->compact->format == MSV_FORMAT_ROWS,
                 .in_optional = self->compact->format == MSV_FORMAT_ROWS && (at->optional || at->in_optional),
                 .strict = at->strict || at->shape->strict,
                 .lacks_fields = object->size < at->shape->fields.count || at->lacks_fields,
                 .leads_row = key[1].offset == object->offset};
  if (may_be_remark(self, at, key, field))
    doubt(self, &inner, key, "this may be a field or a remark", "write the schema's fields and nothing else");
  if (self->compact->format == MSV_FORMAT_ROWS && inner.optional && key[1].type == MSV_OBJECT &&
      has_only_blank_cells(key + 1))
    return false;
  size_t mark = self->doc.count;
  add_key(self, &inner, key, field);
  bool added = add_value(self, &inner, key + 1);
  if (!added)
    self->doc.count = mark;
  return added;
}

static void add_object(typist *self, place at, const msv_node *object) {
  msv_view_cache *shapes = &self->compact->views;
  /* One record may stand for a list of them. */
  if (msv_view_allows_only(at.shape, MSV_ARRAY) && !is_lone_wrapper(&at, object, nullptr))
    at.shape = msv_view_get_item(shapes, at.shape, 0);
  if (at.path && !msv_view_allows_containers(at.shape))
    doubt(self, &at, object, "this reads as an object", "quote a value that holds a colon, and keep it on one line");
  size_t opened = open_container(self, MSV_OBJECT, object), count = 0, strokes = self->strokes;
  MSV_EACH_KEY (key, object) {
    count += add_member(self, &at, object, key);
  }
  if (count > 0 && self->strokes - strokes >= count)
    doubt(self, &at, object, "this may be a rule or a filler", "put its signs in double quotes if they are values");
  close_container(self, opened, count);
}

static void add_array(typist *self, place at, const msv_node *array) {
  size_t opened = open_container(self, MSV_ARRAY, array);
  msv_path step = {at.path, nullptr, 0};
  MSV_EACH_ITEM (item, array) {
    place inner = place_of_item(self, &at, &step);
    bool added = add_value(self, &inner, item);
    if (!added && !self->compact->is_partial)
      doubt(self, &inner, item, "the item is blank", "write its value");
    step.size += added;
  }
  close_container(self, opened, step.size);
}

static bool add_value(typist *self, const place *at, const msv_node *raw) {
  if (raw->type == MSV_OBJECT)
    add_object(self, *at, raw);
  else if (raw->type == MSV_ARRAY)
    add_array(self, *at, raw);
  else /* null is a cell that an unfinished row has not reached */
    return raw->type == MSV_STRING && add_cell(self, at, raw);
  return true;
}

const msv_node *msv_resolve_cell_types(msv_compact_reader *reader, const msv_node *raw) {
  typist self = {.compact = reader, .doc.ws = reader->ws};
  place root = {.shape = reader->root, .owner = reader->root, .strict = reader->strict};
  reader->last_view = nullptr;
  add_value(&self, &root, raw);
  if (reader->is_partial)
    return self.doc.nodes;
  if (self.echoes && self.echoes == self.texts)
    msv_abort(reader->ws, MSV_NO_ANSWER, msv_node_get_offset(raw), "this repeats the format; fill in the real values");
  if (self.quoted && self.bare >= self.quoted)
    doubt(&self, &root, &self.least_needy, "these quotes may be part of the text",
          "put every text in straight double quotes");
  if (!reader->ws->issues.count)
    return self.doc.nodes;
  msv_fail_with_issues(reader->ws, MSV_AMBIGUOUS);
  return nullptr;
}
