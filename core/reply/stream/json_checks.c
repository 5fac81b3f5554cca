/* Early failures and early items in JSON. A check fails only where no repair or coercion could save the reply. */
#include "base/normalize_name.h"
#include "reply/escapes/unescape.h"
#include "reply/stream/stream.h"
#include "schema/validator/scalars.h"
#include "schema/validator/validate.h"

constexpr int LONGEST_NAME = 256;
constexpr int DEEPEST_CHECKED_WHOLE = 3;

/* Of the value being read, which is already counted in its array. */
static const msv_path *current_path(msv_stream *stream) {
  msv_path *steps = msv_alloc_array(stream->ws, stream->frames.count + 1, sizeof *steps);
  const msv_path *path = nullptr;
  for (size_t index = 0; index < stream->frames.count; index++) {
    const msv_stream_frame *frame = &stream->frames.items[index];
    const msv_node *container = &stream->doc.nodes[frame->node_index];
    steps[index] = container->type == MSV_OBJECT ? (msv_path){path, frame->key.text, frame->key.size}
                                                 : (msv_path){path, nullptr, container->size - 1};
    path = &steps[index];
  }
  return path;
}

static const msv_union *tagged_union(const msv_stream_frame *frame) {
  const msv_union *options = frame->resolved_rule ? msv_get_sole_union(frame->resolved_rule) : nullptr;
  bool at_tag = options && options->discriminator && options->discriminator->name_size == frame->key.size &&
                memcmp(options->discriminator->name, frame->key.text, frame->key.size) == 0;
  return at_tag ? options : nullptr;
}

void msv_stream_begin_value(msv_stream *stream, msv_type type, size_t offset) {
  const msv_stream_frame *frame = msv_stream_get_top_frame(stream);
  stream->expected = (msv_value_expectation){};
  if (!stream->is_checkable || (frame && !frame->resolved_rule))
    return;
  if (!frame) {
    stream->expected = (msv_value_expectation){stream->schema->root, nullptr, true, stream->options.strict};
    return;
  }
  const msv_rule *shape = frame->resolved_rule;
  const msv_node *container = &stream->doc.nodes[frame->node_index];
  stream->expected.is_only_rule = frame->expected.is_only_rule && !shape->has_combinators;
  stream->expected.strict = frame->expected.strict;
  if (container->type == MSV_ARRAY && shape->array) {
    bool may_be_wrapped = container->size == 0 && type == MSV_ARRAY;
    if (!may_be_wrapped && msv_reject_item_count(stream->ws, shape->array, container->size + 1, offset))
      msv_abort_at_path(stream->ws, current_path(stream)->parent);
    stream->expected.rule = msv_get_item_rule(shape->array, container->size);
  } else if (container->type == MSV_OBJECT && shape->object) {
    const msv_property *property = msv_find_property(shape->object, frame->key.text, frame->key.size);
    stream->expected.rule = property ? property->rule : nullptr;
    stream->expected.is_only_rule &= !shape->object->pattern_count && !shape->object->dependency_count;
  } else if (container->type == MSV_OBJECT && tagged_union(frame)) {
    stream->expected.discriminator_values = &tagged_union(frame)->by_discriminator->values;
  }
}

void msv_stream_begin_container(msv_stream *stream, msv_stream_frame *frame) {
  msv_type type = stream->doc.nodes[frame->node_index].type;
  frame->resolved_rule = msv_resolve_rule_for_type(frame->expected.rule, type, &frame->expected.strict);
  const msv_property *list = stream->list_property;
  const msv_node *key = &stream->frames.items[0].key;
  bool placed = list ? stream->frames.count == 2 && key->text && key->size == list->name_size &&
                           memcmp(key->text, list->name, list->name_size) == 0
                     : stream->frames.count == 1;
  frame->emits_items =
      placed && stream->emits_items && type == MSV_ARRAY && frame->resolved_rule && !stream->has_seen_list;
  stream->has_seen_list |= frame->emits_items;
}

void msv_stream_check_key(msv_stream *stream) {
  msv_stream_frame *frame = msv_stream_get_top_frame(stream);
  const msv_object_rules *object =
      stream->is_checkable && frame->resolved_rule ? frame->resolved_rule->object : nullptr;
  if (!object || stream->schema->drop_unknown_keys)
    return;
  const msv_node *key = &frame->key;
  bool known = msv_string_map_find(&object->property_index, key->text, key->size) != MSV_NOT_FOUND;
  frame->has_known_key |= known;
  /* Until a key is known, the object may be a wrapper. */
  if (known || !frame->has_known_key || object->pattern_count || !object->additional ||
      object->additional->allowed_types)
    return;
  for (uint32_t index = 0; index < object->property_count; index++)
    if (key->size > LONGEST_NAME || stream->has_escapes ||
        msv_normalized_names_equal(stream->ws, key->text, key->size, object->properties[index].name,
                                   object->properties[index].name_size))
      return;
  msv_abort_at_unknown_key(stream->ws, current_path(stream), key);
}

void msv_stream_check_partial_string(msv_stream *stream) {
  msv_partial_string string = {stream->doc.nodes[stream->doc.count - 1], stream->character_count, stream->has_escapes};
  if (stream->is_checkable && msv_reject_string_prefix(stream->ws, stream->expected, &string))
    msv_abort_at_path(stream->ws, current_path(stream));
}

/* Whether parsing the whole text will read the value's strings as the stream has. */
static bool reads_alike(const msv_stream *stream, const msv_node *value) {
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++) {
    const char *start = msv_stream_get_text(stream) + node->offset + 1;
    if (node->type == MSV_STRING &&
        msv_has_literal_backslashes(start, msv_skip_unescaped(start)[0] == '"' ? start : msv_skip_string(start)))
      return false;
  }
  return true;
}

static void give_item(msv_stream *stream, const msv_node *value) {
  msv_node *copy = msv_alloc_array(stream->ws, value->node_count, sizeof *value);
  *MSV_LIST_PUSH(stream->ws, stream->items) = memcpy(copy, value, value->node_count * sizeof *value);
}

void msv_stream_check_complete_value(msv_stream *stream, msv_value_expectation expected, size_t node_index) {
  msv_workspace *ws = stream->ws;
  msv_stream_frame *frame = msv_stream_get_top_frame(stream);
  const msv_node *value = &stream->doc.nodes[node_index];
  if (!stream->is_checkable || !frame)
    return;
  if (expected.discriminator_values) {
    const msv_dispatch_table *table = tagged_union(frame)->by_discriminator;
    uint32_t index = msv_enum_find(ws, &table->values, value);
    frame->resolved_rule = index == MSV_NOT_FOUND
                               ? nullptr
                               : msv_resolve_rule_for_type(table->branches[index], MSV_OBJECT, &frame->expected.strict);
    frame->has_known_key = true;
    return;
  }
  const msv_node *container = &stream->doc.nodes[frame->node_index];
  bool in_object = container->type == MSV_OBJECT;
  bool free_item = frame->emits_items && !expected.rule;
  /* A container of another type may show its parent to be a wrapper, and null may stand for absent. */
  bool decides = expected.is_only_rule && (free_item || expected.rule) && !(in_object && msv_may_mean_absent(value)) &&
                 (value->type < MSV_ARRAY ||
                  (stream->frames.count <= DEEPEST_CHECKED_WHOLE &&
                   (free_item || container->size > 1 || (expected.rule->allowed_types & MSV_TYPE_BIT(value->type)))));
  if (!decides || !reads_alike(stream, value)) {
    frame->emits_items = false;
    return;
  }
  if (!(value = msv_try_merge_duplicate_keys(ws, value, MSV_DUPLICATES_REJECT_CONFLICTS))) {
    stream->is_checkable = false;
    return;
  }
  msv_coerce_result coerced = {.value = value, .is_valid = true};
  if (!free_item && (frame->emits_items || !msv_rule_accepts(ws, expected.rule, value))) {
    msv_coercer **coercer = &stream->coercers[expected.strict];
    *coercer = *coercer ? *coercer : msv_coercer_new(ws, stream->schema, expected.strict);
    coerced = msv_coerce_to_rule(*coercer, expected.rule, value, current_path(stream));
    ws->repairs.count = 0;
  }
  if (!coerced.is_valid) {
    msv_fail_coercion(ws, expected.rule, &coerced);
    msv_abort_at_path(ws, coerced.ambiguity.message ? nullptr : current_path(stream));
  }
  if (frame->emits_items)
    give_item(stream, coerced.value);
}
