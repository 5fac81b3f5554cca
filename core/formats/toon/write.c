/* The encoder: the choice of forms (8 to 10). Section numbers are the specification's. */
#include "base/hash.h"
#include "base/simd.h"
#include "formats/toon/token.h"
#include "formats/toon/toon.h"

typedef struct toon_writer {
  msv_buffer *out;
  size_t indent;
  char delimiter;
} toon_writer;

/* The records of an array or object. Uniform ones have equal spans, so they lie `stride` nodes apart. */
typedef struct toon_table {
  const msv_node *first;
  size_t stride;
  /* Only when some record has its keys in another order: */
  msv_string_map *places; /* for each object in the first record, its keys to their places there */
  msv_node *ordered;      /* room for one record in the first's order */
} toon_table;

static bool is_primitive(const msv_node *value) {
  return value->type < MSV_ARRAY;
}

/* ---- Tables (9.3, 9.5) ---- */

static bool can_be_record(const msv_node *object) {
  for (const msv_node *node = object; node < msv_get_next_sibling(object); node++) {
    if (node->type == MSV_ARRAY || (node->type == MSV_OBJECT && node->size == 0))
      return false;
  }
  return true;
}

static bool is_like(const msv_node *model, const msv_node *value) {
  return is_primitive(model) ? is_primitive(value)
                             : value->type == MSV_OBJECT && value->node_count == model->node_count;
}

/* Without arrays, an object is a flat run of keys, each with the first node of its value. */
static bool is_in_order(const msv_node *first, const msv_node *record) {
  for (size_t at = 1; at < first->node_count; at += 2) {
    const msv_node *model = &first[at], *key = &record[at];
    if (key->size != model->size || (key->text != model->text && !msv_bytes_equal(key->text, model->text, key->size)) ||
        !is_like(model + 1, key + 1))
      return false;
  }
  return true;
}

/* Copies the values of an object to where the first record's object at `place` has them. */
static bool reorder(msv_workspace *ws, toon_table *table, size_t place, const msv_node *object) {
  msv_string_map *places = &table->places[place];
  if (!places->slots) {
    MSV_EACH_KEY (key, &table->first[place])
      msv_string_map_add(ws, places, key->text, key->size, (uint32_t)(key + 1 - table->first));
  }
  MSV_EACH_KEY (key, object) {
    uint32_t at = msv_string_map_find(places, key->text, key->size);
    if (at == MSV_NOT_FOUND || !is_like(&table->first[at], key + 1))
      return false;
    table->ordered[at] = key[1];
    if (!is_primitive(key + 1) && !reorder(ws, table, at, key + 1))
      return false;
  }
  return true;
}

static bool find_table(msv_workspace *ws, const msv_node *container, toon_table *table) {
  size_t keys = container->type == MSV_OBJECT;
  if (container->size <= keys || container[1 + keys].type != MSV_OBJECT)
    return false;
  const msv_node *first = container + 1 + keys;
  *table = (toon_table){.first = first, .stride = first->node_count + keys};
  if (container->node_count - 1 != container->size * table->stride || !can_be_record(first))
    return false;
  for (size_t row = 1; row < container->size; row++) {
    const msv_node *record = first + row * table->stride;
    if (!is_like(first, record))
      return false;
    if (is_in_order(first, record))
      continue;
    if (!table->places) {
      table->places = msv_alloc_zeroed_array(ws, first->node_count, sizeof *table->places);
      table->ordered = msv_alloc_array(ws, first->node_count, sizeof *table->ordered);
    }
    if (!reorder(ws, table, 0, record))
      return false;
  }
  return true;
}

/* ---- Lines ---- */

static void put_line_break(const toon_writer *writer, size_t depth) {
  size_t spaces = depth * writer->indent;
  char *to = msv_buffer_reserve(writer->out, 1 + spaces + MSV_LANE_COUNT);
  *to = '\n';
  for (size_t at = 0; at < spaces; at += MSV_LANE_COUNT)
    memset(to + 1 + at, ' ', MSV_LANE_COUNT);
  writer->out->size += 1 + spaces;
}

static void put_brackets(const toon_writer *writer, const msv_node *container) {
  msv_append_char(writer->out, '[');
  msv_append_uint(writer->out, container->size);
  if (container->type == MSV_OBJECT)
    msv_append_char(writer->out, ':');
  if (writer->delimiter != ',')
    msv_append_char(writer->out, writer->delimiter);
  msv_append_char(writer->out, ']');
}

static void put_field_names(const toon_writer *writer, const msv_node *record) {
  MSV_EACH_KEY (key, record) {
    msv_append_char(writer->out, key == record + 1 ? '{' : writer->delimiter);
    msv_append_toon_key(writer->out, key);
    if (!is_primitive(key + 1))
      put_field_names(writer, key + 1);
  }
  msv_append_char(writer->out, '}');
}

/* Writes nothing unless the container is a table. `depth` is that of the header's line, here and below. */
static bool put_table(const toon_writer *writer, const msv_node *container, size_t depth) {
  toon_table table;
  if (!find_table(writer->out->ws, container, &table))
    return false;
  put_brackets(writer, container);
  put_field_names(writer, table.first);
  msv_append_char(writer->out, ':');
  for (size_t row = 0; row < container->size; row++) {
    const msv_node *record = table.first + row * table.stride;
    put_line_break(writer, depth + 1);
    if (container->type == MSV_OBJECT) {
      msv_append_toon_key(writer->out, record - 1);
      msv_append_text(writer->out, ": ");
    }
    if (table.places && !is_in_order(table.first, record) && reorder(writer->out->ws, &table, 0, record))
      record = table.ordered;
    msv_append_toon_cells(writer->out, record + 2, table.first->node_count - 2, 2, writer->delimiter);
  }
  return true;
}

static void put_fields(const toon_writer *writer, const msv_node *object, size_t depth);

static void put_list(const toon_writer *writer, const msv_node *array, size_t depth) {
  put_brackets(writer, array);
  msv_append_char(writer->out, ':');
  const msv_node *other = array + 1;
  while (other < msv_get_next_sibling(array) && is_primitive(other))
    other++;
  if (array->size && other == msv_get_next_sibling(array)) {
    msv_append_char(writer->out, ' ');
    msv_append_toon_cells(writer->out, array + 1, array->size, 1, writer->delimiter);
    return;
  }
  MSV_EACH_ITEM (item, array) {
    put_line_break(writer, depth + 1);
    msv_append_char(writer->out, '-');
    if (item->type == MSV_OBJECT && item->size == 0)
      continue;
    msv_append_char(writer->out, ' ');
    if (item->type == MSV_OBJECT)
      put_fields(writer, item, depth + 2);
    else if (item->type == MSV_ARRAY)
      put_list(writer, item, depth + 1);
    else
      msv_append_toon_primitive(writer->out, item, writer->delimiter);
  }
}

/* What follows a key. */
static void put_field_value(const toon_writer *writer, const msv_node *value, size_t depth) {
  if (is_primitive(value)) {
    msv_append_text(writer->out, ": ");
    msv_append_toon_primitive(writer->out, value, writer->delimiter);
  } else if (value->size == 0) {
    msv_append_text(writer->out, value->type == MSV_ARRAY ? ": []" : ":");
  } else if (put_table(writer, value, depth)) {
    return;
  } else if (value->type == MSV_ARRAY) {
    put_list(writer, value, depth);
  } else {
    msv_append_char(writer->out, ':');
    put_line_break(writer, depth + 1);
    put_fields(writer, value, depth + 1);
  }
}

/* The first field goes on the line that is open. */
static void put_fields(const toon_writer *writer, const msv_node *object, size_t depth) {
  MSV_EACH_KEY (key, object) {
    if (key != object + 1)
      put_line_break(writer, depth);
    msv_append_toon_key(writer->out, key);
    put_field_value(writer, key + 1, depth);
  }
}

void msv_append_toon(msv_buffer *out, const msv_node *value, size_t indent, char delimiter) {
  toon_writer writer = {out, indent, delimiter};
  if (is_primitive(value)) {
    msv_node root = *value;
    if (root.type == MSV_STRING && msv_get_bom_size(root.text, root.size))
      root.flags |= MSV_NODE_FORCE_QUOTES;
    msv_append_toon_primitive(out, &root, delimiter);
  } else if (put_table(&writer, value, 0)) {
    return;
  } else if (value->type == MSV_OBJECT) {
    put_fields(&writer, value, 0);
  } else if (value->size) {
    put_list(&writer, value, 0);
  } else {
    msv_append_text(out, "[]");
  }
}
