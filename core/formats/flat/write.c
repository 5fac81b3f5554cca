#include "formats/json/write.h"
#include "document/path.h"
#include "formats/flat/flat.h"
#include "formats/toon/toon.h"

[[noreturn]] static void refuse(msv_workspace *ws, const msv_path *path, const msv_node *value, const char *problem) {
  msv_buffer where = {.ws = ws};
  msv_append_json_pointer(&where, path);
  msv_add_issue(ws, path, msv_node_get_offset(value), "format", problem);
  msv_abort(ws, MSV_INVALID, msv_node_get_offset(value), "%s%s%s", msv_buffer_get_text(&where), path ? ": " : "",
            problem);
}

/* ---- Cells ---- */

static bool may_go_bare(msv_workspace *ws, const msv_node *string) {
  const char *text = string->text;
  size_t size = string->size;
  if (!size || (string->flags & MSV_NODE_FORCE_QUOTES) || !(msv_is_alphanumeric(*text) || (*text & 0x80)) ||
      msv_get_bom_size(text, size) || text[size - 1] == ' ' || msv_node_equals_text(string, "null"))
    return false;
  for (size_t at = 0; at < size; at++) {
    if ((unsigned char)text[at] < ' ' || (!msv_is_letter(text[at]) && msv_is_one_of(text[at], "\"\\|;,:=[]{}")))
      return false;
  }
  return (string->flags & MSV_NODE_KNOWN_TYPE) ||
         !(msv_node_equals_text(string, "true") || msv_node_equals_text(string, "false") ||
           (msv_is_digit(*text) && msv_is_json_number(ws, text, size)));
}

static void put_scalar(msv_buffer *out, const msv_node *value) {
  if (value->type == MSV_STRING && may_go_bare(out->ws, value))
    msv_append_bytes(out, value->text, value->size);
  else
    msv_append_json(out, value, 0);
}

/* A scalar, a list of them, or an empty object. */
static void put_cell(msv_buffer *out, const msv_node *value, const msv_path *path) {
  if (value->type != MSV_ARRAY) {
    put_scalar(out, value);
    return;
  }
  bool known = value->flags & MSV_NODE_KNOWN_TYPE;
  bool bracketed = value->size == 0 || (value->size == 1 && (!known || value[1].type == MSV_NULL)) ||
                   (value->flags & MSV_NODE_FORCE_QUOTES);
  if (bracketed)
    msv_append_char(out, '[');
  MSV_EACH_ITEM (item, value) {
    if (item->type >= MSV_ARRAY)
      refuse(out->ws, path, value, "in pairs and rows, a field's list holds no objects or lists");
    if (item > value + 1)
      msv_append_char(out, ',');
    put_scalar(out, item);
  }
  if (bracketed)
    msv_append_char(out, ']');
}

static void put_segment(msv_buffer *out, const msv_node *key) {
  bool bare = key->size && !(key->flags & MSV_NODE_FORCE_QUOTES) && (msv_is_letter(*key->text) || *key->text == '_');
  for (size_t at = 1; bare && at < key->size; at++)
    bare = msv_is_alphanumeric(key->text[at]) || key->text[at] == '_' || key->text[at] == '-';
  if (bare)
    msv_append_bytes(out, key->text, key->size);
  else
    msv_append_json_string(out, key->text, key->size);
}

/* A long key is written once for each leaf below it, so its bytes count as work. */
static void put_prefix(msv_buffer *out, const msv_buffer *prefix) {
  msv_charge_work(out->ws, prefix->size);
  if (prefix->size)
    msv_append_bytes(out, prefix->data, prefix->size);
}

static bool has_members(const msv_node *value) {
  return value->type == MSV_OBJECT && value->size;
}

/* ---- Pairs ---- */

static void put_members(msv_buffer *out, const msv_node *object, char separator, msv_buffer *prefix,
                        const msv_path *path) {
  size_t mark = prefix->size;
  MSV_EACH_KEY (key, object) {
    msv_path step = {path, key->text, key->size};
    put_segment(prefix, key);
    if (has_members(key + 1)) {
      msv_append_char(prefix, '.');
      put_members(out, key + 1, separator, prefix, &step);
    } else {
      put_prefix(out, prefix);
      msv_append_char(out, ':');
      put_cell(out, key + 1, &step);
      msv_append_char(out, separator);
    }
    prefix->size = mark;
  }
}

void msv_append_pairs(msv_buffer *out, const msv_node *object, char separator) {
  if (object->type != MSV_OBJECT)
    refuse(out->ws, nullptr, object, "pairs hold one object");
  if (!object->size) {
    msv_append_text(out, "{}");
    return;
  }
  msv_buffer prefix = {.ws = out->ws};
  put_members(out, object, separator, &prefix, nullptr);
  out->size--;
}

/* ---- Rows ---- */

static void add_columns(msv_key_tree *columns, uint32_t parent, const msv_node *object) {
  MSV_EACH_KEY (key, object) {
    uint32_t branch = msv_key_tree_find_child(columns, parent, key);
    if (branch == MSV_NOT_FOUND)
      branch = (has_members(key + 1) ? msv_key_tree_add_object : msv_key_tree_add_column)(columns, parent, *key);
    if (has_members(key + 1) && columns->nodes.items[branch].value.type == MSV_OBJECT)
      add_columns(columns, branch, key + 1);
  }
}

/* Numbers the columns depth first, and names them. */
static void put_names(msv_buffer *out, msv_key_tree *columns, uint32_t parent, msv_buffer *prefix) {
  msv_key_tree_node *branches = columns->nodes.items;
  size_t mark = prefix->size;
  for (uint32_t child = branches[parent].first_child; child; child = branches[child].next_sibling) {
    put_segment(prefix, &branches[child].key);
    if (branches[child].value.type == MSV_OBJECT) {
      msv_append_char(prefix, '.');
      put_names(out, columns, child, prefix);
    } else {
      if (columns->leaf_count)
        msv_append_char(out, ',');
      put_prefix(out, prefix);
      branches[child].value.size = columns->leaf_count++;
    }
    prefix->size = mark;
  }
}

typedef struct row_writer {
  const msv_key_tree *columns;
  msv_buffer text; /* the cells of one record, in the order of its keys */
  struct cell_place {
    size_t start, size;
  } *cells;
} row_writer;

static void place_cells(row_writer *writer, uint32_t parent, const msv_node *object, const msv_path *path) {
  MSV_EACH_KEY (key, object) {
    msv_path step = {path, key->text, key->size};
    uint32_t branch = msv_key_tree_find_child(writer->columns, parent, key);
    if (branch == MSV_NOT_FOUND)
      refuse(writer->text.ws, &step, key, "the rows have no column for this field");
    const msv_node *column = &writer->columns->nodes.items[branch].value;
    if (column->type == MSV_OBJECT &&
        (has_members(key + 1) || (key[1].flags & MSV_NODE_KNOWN_TYPE && key[1].type == MSV_OBJECT))) {
      place_cells(writer, branch, key + 1, &step);
    } else if (column->type == MSV_OBJECT || has_members(key + 1)) {
      refuse(writer->text.ws, &step, key + 1, "in rows, a field is an object with fields in every record or in none");
    } else {
      size_t start = writer->text.size;
      put_cell(&writer->text, key + 1, &step);
      writer->cells[column->size] = (struct cell_place){start, writer->text.size - start};
    }
  }
}

static void put_row(msv_buffer *out, row_writer *writer, const msv_node *record, const msv_path *path) {
  size_t width = writer->columns->leaf_count;
  if (record->type != MSV_OBJECT || (!record->size && width < 2))
    refuse(out->ws, path, record, "each row holds an object with fields");
  msv_charge_work(out->ws, width);
  memset(writer->cells, 0, width * sizeof *writer->cells);
  writer->text.size = 0;
  place_cells(writer, 0, record, path);
  for (size_t column = 0; column < width; column++) {
    if (writer->cells[column].size)
      msv_append_bytes(out, writer->text.data + writer->cells[column].start, writer->cells[column].size);
    msv_append_char(out, column + 1 < width ? '|' : '\n');
  }
}

void msv_append_rows(msv_buffer *out, const msv_node *records, msv_key_tree *columns, bool has_header) {
  if (records->type != MSV_ARRAY && !columns)
    refuse(out->ws, nullptr, records, "without a schema, rows hold a list of objects");
  bool many = records->type == MSV_ARRAY;
  if (many && !records->size) {
    msv_append_text(out, "[]");
    return;
  }
  msv_key_tree found = msv_key_tree_create(out->ws, MSV_NODE_NO_OFFSET);
  if (!columns) {
    columns = &found;
    MSV_EACH_ITEM (record, records) {
      if (record->type == MSV_OBJECT)
        add_columns(columns, 0, record);
    }
  }
  size_t start = out->size;
  msv_buffer prefix = {.ws = out->ws};
  msv_append_text(out, "TOONv1 | fields=");
  columns->leaf_count = 0;
  put_names(out, columns, 0, &prefix);
  msv_append_format(out, " | rows=%u\n", many ? records->size : 1);
  if (!has_header)
    out->size = start;

  row_writer writer = {columns, {.ws = out->ws}, msv_alloc_array(out->ws, columns->leaf_count, sizeof *writer.cells)};
  msv_path step = {};
  for (const msv_node *record = records + many; record < msv_get_next_sibling(records);
       record = msv_get_next_sibling(record), step.size++)
    put_row(out, &writer, record, many ? &step : nullptr);
  out->size--;
}
