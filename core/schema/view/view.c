#include "schema/view/view.h"
#include "base/normalize_name.h"
#include "schema/regex/pattern.h"

static void add_source(msv_workspace *ws, msv_view_source_list *sources, const msv_rule *rule, bool certain) {
  msv_charge_work(ws, 1);
  if (rule)
    *MSV_LIST_PUSH(ws, *sources) = (msv_view_source){rule, certain};
}

static void gather(msv_workspace *ws, msv_view *shape, msv_string_map *seen, const msv_rule *rule, bool certain);

/* A branch whose only rivals are null is as good as certain. */
static void gather_branches(msv_workspace *ws, msv_view *shape, msv_string_map *seen, const msv_union *choice,
                            bool certain) {
  size_t rivals = 0;
  for (uint32_t index = 0; choice && index < choice->branches.count; index++)
    rivals += choice->branches.items[index]->allowed_types != MSV_TYPE_BIT(MSV_NULL);
  for (uint32_t index = 0; choice && index < choice->branches.count; index++) {
    const msv_rule *branch = choice->branches.items[index];
    if (branch->allowed_types != MSV_TYPE_BIT(MSV_NULL))
      gather(ws, shape, seen, branch, certain && rivals == 1);
  }
}

/* The order is that of the columns of rows. */
static void gather(msv_workspace *ws, msv_view *shape, msv_string_map *seen, const msv_rule *rule, bool certain) {
  uint32_t next = (uint32_t)shape->sources.count;
  if (!rule || ((next || rule->has_combinators) &&
                msv_string_map_add(ws, seen, (const char *)&rule->index, sizeof rule->index, next) != next))
    return;
  add_source(ws, &shape->sources, rule, certain);
  gather(ws, shape, seen, rule->ref, certain);
  gather(ws, shape, seen, rule->dynamic_ref, certain);
  for (uint32_t index = 0; index < rule->all_of.count; index++)
    gather(ws, shape, seen, rule->all_of.items[index], certain);
  gather_branches(ws, shape, seen, rule->any_of, certain);
  gather_branches(ws, shape, seen, rule->one_of, certain);
  gather(ws, shape, seen, rule->then_rule, false);
  gather(ws, shape, seen, rule->else_rule, false);
}

static void add_field(msv_workspace *ws, msv_view *shape, const msv_property *property, bool certain) {
  uint32_t next = (uint32_t)shape->fields.count;
  uint32_t index = msv_string_map_add(ws, &shape->field_index, property->name, property->name_size, next);
  msv_charge_work(ws, 1);
  if (index == next) {
    *MSV_LIST_PUSH(ws, shape->fields) = (msv_view_field){.property = property};
    shape->has_conditional_fields |= !certain;
    if (property->name_size > shape->max_name_size)
      shape->max_name_size = property->name_size;
  }
  shape->fields.items[index].required |= certain && property->required;
}

static void take_in(msv_workspace *ws, msv_view *shape, msv_view_source source) {
  const msv_object_rules *object = source.rule->object;
  const msv_array_rules *array = source.rule->array;
  shape->has_enum |= source.is_unconditional && source.rule->enum_values;
  shape->strict |= source.rule->strict;
  if (array && array->prefix.count > shape->prefix_count)
    shape->prefix_count = array->prefix.count;
  if (!object)
    return;
  for (uint32_t index = 0; index < object->property_count; index++)
    add_field(ws, shape, &object->properties[index], source.is_unconditional);
  const msv_rule *others = object->additional ? object->additional : object->unevaluated;
  shape->is_closed |= source.is_unconditional && others && !others->allowed_types && !object->pattern_count;
  shape->is_map |= object->pattern_count || (others && others->allowed_types && others->allowed_types != MSV_ANY_TYPE);
}

static unsigned types_of(const msv_view_source_list *entries) {
  unsigned certain = MSV_ANY_TYPE, possible = 0;
  for (size_t index = 0; index < entries->count; index++) {
    if (entries->items[index].is_unconditional)
      certain &= entries->items[index].rule->allowed_types;
    else
      possible |= entries->items[index].rule->allowed_types;
  }
  return certain && certain != MSV_ANY_TYPE ? certain : possible ? possible : MSV_ANY_TYPE;
}

/* Shapes are shared, so that a recursive schema has no more of them than it has rules. */
static msv_view *shape_from(msv_view_cache *shapes, const msv_view_source_list *entries) {
  msv_workspace *ws = shapes->ws;
  uint32_t next = (uint32_t)shapes->views.count;
  uint32_t index = msv_string_map_add(ws, &shapes->view_index, entries->count ? (const char *)entries->items : "",
                                      entries->count * sizeof *entries->items, next);
  if (index != next)
    return shapes->views.items[index];
  msv_view *shape = *MSV_LIST_PUSH(ws, shapes->views) = msv_alloc_zeroed(ws, sizeof *shape);
  shape->allowed_types = types_of(entries);
  shape->single_rule = entries->count == 1 && entries->items->is_unconditional ? entries->items->rule : nullptr;
  msv_string_map seen = {};
  for (size_t entry = 0; entry < entries->count; entry++)
    gather(ws, shape, &seen, entries->items[entry].rule, entries->items[entry].is_unconditional);
  for (size_t source = 0; source < shape->sources.count; source++)
    take_in(ws, shape, shape->sources.items[source]);
  return shape;
}

msv_view *msv_view_get_for_rule(msv_view_cache *cache, const msv_rule *rule) {
  msv_view_source_list entries = {};
  add_source(cache->ws, &entries, rule, true);
  return shape_from(cache, &entries);
}

static void index_folded_names(msv_workspace *ws, msv_view *object) {
  for (uint32_t index = 0; index < object->fields.count; index++) {
    const msv_property *property = object->fields.items[index].property;
    char *folded = msv_alloc(ws, MSV_NORMALIZED_NAME_CAPACITY(property->name_size));
    uint32_t first = msv_string_map_add(ws, &object->normalized_field_index, folded,
                                        msv_normalize_name(property->name, property->name_size, folded), index);
    object->fields.items[first].has_normalized_collision = first != index;
  }
}

msv_view_field *msv_view_find_field(msv_view_cache *cache, msv_view *object, const char *name, size_t size) {
  constexpr int LONGEST_RESPELT = 128;
  uint32_t index = msv_string_map_find(&object->field_index, name, size);
  if (index == MSV_NOT_FOUND && size && size <= LONGEST_RESPELT && object->fields.count) {
    if (!object->normalized_field_index.slots)
      index_folded_names(cache->ws, object);
    char folded[MSV_NORMALIZED_NAME_CAPACITY(LONGEST_RESPELT)];
    size = msv_normalize_name(name, size, folded);
    index = size ? msv_string_map_find(&object->normalized_field_index, folded, size) : MSV_NOT_FOUND;
  }
  return index == MSV_NOT_FOUND ? nullptr : &object->fields.items[index];
}

static msv_view *shape_under(msv_view_cache *shapes, msv_view *object, const char *name, size_t size) {
  msv_workspace *ws = shapes->ws;
  msv_view_source_list entries = {};
  for (size_t index = 0; index < object->sources.count; index++) {
    msv_view_source source = object->sources.items[index];
    const msv_object_rules *rules = source.rule->object;
    if (!rules)
      continue;
    size_t before = entries.count;
    const msv_property *property = msv_find_property(rules, name, size);
    add_source(ws, &entries, property ? property->rule : nullptr, source.is_unconditional);
    for (uint32_t pattern = 0; pattern < rules->pattern_count; pattern++) {
      if (msv_pattern_matches(ws, rules->patterns[pattern].pattern, name, size))
        add_source(ws, &entries, rules->patterns[pattern].rule, source.is_unconditional);
    }
    if (entries.count == before && rules->additional && rules->additional->allowed_types)
      add_source(ws, &entries, rules->additional, source.is_unconditional);
  }
  return shape_from(shapes, &entries);
}

msv_view *msv_view_get_field(msv_view_cache *cache, msv_view *object, msv_view_field *field) {
  if (!field->view)
    field->view = shape_under(cache, object, field->property->name, field->property->name_size);
  return field->view;
}

msv_view *msv_view_get_member(msv_view_cache *cache, msv_view *object, msv_view_field *field, const msv_node *key) {
  return field ? msv_view_get_field(cache, object, field) : shape_under(cache, object, key->text, key->size);
}

msv_view *msv_view_get_item(msv_view_cache *cache, msv_view *array, size_t index) {
  bool usual = index >= array->prefix_count;
  if (usual && array->item_view)
    return array->item_view;
  msv_view_source_list entries = {};
  for (size_t source_index = 0; source_index < array->sources.count; source_index++) {
    msv_view_source source = array->sources.items[source_index];
    add_source(cache->ws, &entries, source.rule->array ? msv_get_item_rule(source.rule->array, index) : nullptr,
               source.is_unconditional);
  }
  msv_view *view = shape_from(cache, &entries);
  if (usual)
    array->item_view = view;
  return view;
}

bool msv_view_has_enum_string(const msv_view *view, const char *text, size_t size) {
  for (size_t index = 0; index < view->sources.count; index++) {
    const msv_enum *enum_values = view->sources.items[index].rule->enum_values;
    if (enum_values && msv_string_map_find(&enum_values->strings, text, size) != MSV_NOT_FOUND)
      return true;
  }
  return false;
}
