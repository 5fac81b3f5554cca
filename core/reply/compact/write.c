/* Quotes whatever the readers of replies would doubt, and nothing that the schema makes plain. */
#include "formats/json/write.h"
#include "base/normalize_name.h"
#include "formats/flat/flat.h"
#include "formats/flat/read.h"
#include "formats/toon/toon.h"
#include "reply/compact/ambiguity.h"
#include "reply/compact/compact.h"
#include "reply/compact/rows_layout.h"
#include "reply/markup/markers.h"
#include "reply/prose/free_text.h"
#include "schema/view/view.h"

typedef struct marker {
  msv_view_cache shapes;
  const msv_write_options *style;
  msv_view *record;  /* of rows under a schema */
  bool needs_header; /* or else the first row could be taken for one */
} marker;

/* `key` is nullptr for an item. */
static bool is_doubtful(marker *self, const msv_node *string, const msv_node *key) {
  /* The tests read a little round the text. */
  constexpr int USUAL_SIZE = 256;
  char usual[MSV_PADDING_BYTES + USUAL_SIZE + MSV_PADDING_BYTES];
  char *room = string->size <= USUAL_SIZE ? usual : msv_alloc(self->shapes.ws, string->size + 2 * MSV_PADDING_BYTES);
  char *copy = (char *)memset(room, 0, MSV_PADDING_BYTES) + MSV_PADDING_BYTES;
  memset((char *)memcpy(copy, string->text, string->size) + string->size, 0, MSV_PADDING_BYTES);
  msv_span text = {copy, copy + string->size};
  if (key ? msv_normalized_names_equal(self->shapes.ws, copy, string->size < USUAL_SIZE ? string->size : 0, key->text,
                                       key->size < USUAL_SIZE ? key->size : 0)
          : msv_find_item_ambiguity(text) != nullptr)
    return true;
  /* A tag could start in one cell and end in another. */
  return msv_find_marker(text.start, text.end, &(msv_marker){}) < text.end || msv_find_text_ambiguity(text) ||
         msv_ends_with_ellipsis(text) || msv_is_separator_line(text) || msv_has_lead_in(text) ||
         msv_is_null_literal(text) || msv_is_type_name(text) || msv_match_list_marker(text) ||
         msv_starts_with_remark(text) || msv_ends_in_sign_off(text) || msv_may_end_in_remark(text, key) ||
         msv_is_rows_header(text) || msv_find_any_byte(text.start, text.end, '=', '<', '<') < text.end;
}

static bool mentions_a_field(marker *self, const msv_node *string) {
  for (size_t start = 0, end = 0; end <= string->size; end++) {
    if (end < string->size && string->text[end] != ' ')
      continue;
    if (msv_view_find_field(&self->shapes, self->record, string->text + start, end - start))
      return true;
    start = end + 1;
  }
  return false;
}

static void mark_string(marker *self, msv_node *string, const msv_view *shape, const msv_node *key) {
  const char *dot = string->size ? memchr(string->text, '.', string->size) : nullptr;
  bool is_name =
      self->record &&
      (msv_view_find_field(&self->shapes, self->record, string->text, string->size) ||
       (dot && msv_view_find_field(&self->shapes, self->record, string->text, (size_t)(dot - string->text))));
  self->needs_header |= is_name || (self->record && mentions_a_field(self, string));
  if (msv_view_allows_only(shape, MSV_STRING))
    string->flags |= MSV_NODE_KNOWN_TYPE;
  bool demanded = self->style->quotes_strings && !shape->has_enum;
  if (demanded || (string->size && (is_name || (!shape->has_enum && is_doubtful(self, string, key)))))
    string->flags |= MSV_NODE_FORCE_QUOTES;
}

static void mark(marker *self, msv_node *value, msv_view *shape, const msv_node *key) {
  value->flags = 0;
  if (value->type == MSV_STRING)
    mark_string(self, value, shape, key);
  if (value->type == MSV_ARRAY) {
    value->flags = msv_view_allows_only(shape, MSV_ARRAY) ? MSV_NODE_KNOWN_TYPE
                   : self->style->schema                  ? MSV_NODE_FORCE_QUOTES
                                                          : 0;
    /* Without brackets, 1 and 234.5 would be one amount. */
    const msv_node *last = msv_get_next_sibling(value) - 1;
    if (value->size > 1 && last->type >= MSV_NUMBER && last->type <= MSV_STRING && last->size > 3 &&
        last->text[3] == '.')
      value->flags |= MSV_NODE_FORCE_QUOTES;
    size_t index = 0;
    for (msv_node *item = value + 1; item < msv_get_next_sibling(value); item += item->node_count)
      mark(self, item, msv_view_get_item(&self->shapes, shape, index++), nullptr);
  }
  for (msv_node *name = value + 1; value->type == MSV_OBJECT && name < msv_get_next_sibling(value);
       name += 1 + name[1].node_count) {
    msv_view_field *field = msv_view_find_field(&self->shapes, shape, name->text, name->size);
    bool misleads =
        field ? !msv_is_exact_field_name(field, name) : msv_may_be_remark_label(shape, msv_node_get_span(name));
    name->flags = misleads ? MSV_NODE_FORCE_QUOTES : 0;
    field = misleads ? nullptr : field;
    mark(self, name + 1, msv_view_get_member(&self->shapes, shape, field, name), name);
    if (field && field->required && name[1].type == MSV_OBJECT)
      name[1].flags = MSV_NODE_KNOWN_TYPE;
  }
}

static void put_laid_out(msv_buffer *out, marker *self, const msv_node *value, msv_rows_layout *layout) {
  if (!layout->record)
    msv_abort(out->ws, MSV_SCHEMA, MSV_NO_OFFSET, "rows need a schema of records with fixed fields");
  if (layout->wrapper && value->size == 1)
    value = msv_find_member_sized(value, layout->wrapper->name, layout->wrapper->name_size);
  if (!value || value->type != (layout->is_single_record ? MSV_OBJECT : MSV_ARRAY))
    msv_abort(out->ws, MSV_INVALID, MSV_NO_OFFSET, "the value does not have the schema's shape");
  msv_append_rows(out, value, &layout->columns,
                  self->style->has_header || self->needs_header || layout->columns.leaf_count < 2);
}

void msv_append_in_format(msv_buffer *out, const msv_node *value, const msv_write_options *options) {
  if (options->format == MSV_FORMAT_JSON) {
    msv_append_json(out, value, options->indent);
    return;
  }
  if (options->format == MSV_FORMAT_TOON && !options->schema) {
    msv_append_toon(out, value, options->indent, options->delimiter);
    return;
  }
  marker self = {.shapes = {.ws = out->ws}, .style = options};
  msv_view *root = msv_view_get_for_rule(&self.shapes, options->schema ? options->schema->root : nullptr);
  msv_rows_layout layout =
      options->format == MSV_FORMAT_ROWS ? msv_compute_rows_layout(&self.shapes, root) : (msv_rows_layout){};
  self.record = layout.record;
  msv_node *marked =
      memcpy(msv_alloc_array(out->ws, value->node_count, sizeof *value), value, value->node_count * sizeof *value);
  mark(&self, marked, root, nullptr);

  if (options->format == MSV_FORMAT_PAIRS)
    msv_append_pairs(out, marked, options->delimiter);
  else if (options->format == MSV_FORMAT_ROWS && options->schema)
    put_laid_out(out, &self, marked, &layout);
  else if (options->format == MSV_FORMAT_ROWS)
    msv_append_rows(out, marked, nullptr, options->has_header);
  else if (value->type == MSV_STRING || (value->type == MSV_OBJECT && !value->size))
    msv_append_json(out, value, 0); /* as TOON, one would be prose and the other nothing */
  else
    msv_append_toon(out, marked, options->indent, options->delimiter);
}
