/* Compiles the keywords that concern one type of value. */
#include "schema/compiler/compiler.h"
#include "schema/regex/pattern.h"
#include "schema/string_formats/registry.h"
#include "schema/validator/scalars.h"
#include <math.h>

typedef const msv_node *const *keyword_values;

static bool has_any(keyword_values of, msv_keyword first, msv_keyword last) {
  for (msv_keyword keyword = first; keyword <= last; keyword++)
    if (of[keyword])
      return true;
  return false;
}

static uint32_t count_of(const msv_node *value, uint32_t otherwise) {
  if (!value)
    return otherwise;
  msv_decimal number = msv_decimal_parse(value->text, value->size);
  double count = msv_decimal_to_double(&number);
  return count < MSV_UNBOUNDED ? (uint32_t)count : MSV_UNBOUNDED;
}

static msv_count_range range_of(const msv_node *least, const msv_node *most) {
  return (msv_count_range){count_of(least, 0), count_of(most, MSV_UNBOUNDED)};
}

static const msv_pattern *pattern_for(msv_compiler *compiler, const msv_rule *rule, const msv_node *source) {
  uint32_t fresh = (uint32_t)compiler->patterns.count;
  uint32_t index = msv_string_map_add(compiler->ws, &compiler->pattern_index, source->text, source->size, fresh);
  if (index == fresh) {
    const char *problem = nullptr;
    const msv_pattern *pattern = msv_pattern_compile(compiler->ws, source, &compiler->pattern_list, &problem);
    if (!pattern)
      msv_abort_invalid_schema(compiler->ws, rule->resource->document, source, "not a usable ECMA-262 pattern: %s",
                               problem);
    *MSV_LIST_PUSH(compiler->ws, compiler->patterns) = pattern;
  }
  return compiler->patterns.items[index];
}

static void choose_format(const msv_compiler *compiler, const msv_rule *rule, const msv_node *name,
                          msv_string_rules *string) {
  const msv_compile_options *options = compiler->registry.options;
  if (options->ignore_formats && !(rule->resource->dialect.vocabularies & MSV_VOCABULARY_FORMAT_ASSERTION))
    return;
  const msv_string_format *own = msv_find_string_format(options->string_formats, options->string_format_count, name);
  const msv_string_format *format = own ? own : msv_find_built_in_format(name);
  if (!format)
    return;
  msv_buffer kept = {.ws = compiler->ws};
  msv_append_text(&kept, format->name);
  string->format = (msv_string_format){msv_buffer_get_text(&kept), format->accepts, format->context};
  string->is_built_in_format = !own;
}

static const msv_string_rules *compile_string(msv_compiler *compiler, const msv_rule *rule, keyword_values of) {
  msv_string_rules *string = msv_alloc_zeroed(compiler->ws, sizeof *string);
  string->length_range = range_of(of[MSV_KW_MIN_LENGTH], of[MSV_KW_MAX_LENGTH]);
  if (of[MSV_KW_PATTERN])
    string->pattern = pattern_for(compiler, rule, of[MSV_KW_PATTERN]);
  if (of[MSV_KW_FORMAT])
    choose_format(compiler, rule, of[MSV_KW_FORMAT], string);
  return string;
}

static msv_bound bound_of(const msv_node *written, bool exclusive) {
  return written ? (msv_bound){written, msv_decimal_parse(written->text, written->size), exclusive} : (msv_bound){};
}

/* `inward` is 1 for a minimum and -1 for a maximum. */
static msv_bound tighter(msv_bound plain, msv_bound exclusive, int inward) {
  if (!plain.source || !exclusive.source)
    return plain.source ? plain : exclusive;
  return msv_decimal_compare(&plain.value, &exclusive.value) * inward > 0 ? plain : exclusive;
}

static double quick_limit(const msv_bound *bound, double outward) {
  if (!bound->source)
    return outward;
  double limit = msv_decimal_to_double(&bound->value);
  bool exact = bound->value.digit_count == 0 || (bound->value.digit_count <= MSV_MAX_EXACT_DIGITS && isnormal(limit));
  return exact && !bound->exclusive ? nextafter(limit, outward) : limit;
}

static const msv_number_rules *compile_number(msv_compiler *compiler, const msv_rule *rule, keyword_values of) {
  msv_number_rules *number = msv_alloc(compiler->ws, sizeof *number);
  number->minimum = tighter(bound_of(of[MSV_KW_MINIMUM], msv_is_true(of[MSV_KW_OLD_EXCLUSIVE_MINIMUM])),
                            bound_of(of[MSV_KW_EXCLUSIVE_MINIMUM], true), 1);
  number->maximum = tighter(bound_of(of[MSV_KW_MAXIMUM], msv_is_true(of[MSV_KW_OLD_EXCLUSIVE_MAXIMUM])),
                            bound_of(of[MSV_KW_EXCLUSIVE_MAXIMUM], true), -1);
  number->divisor = bound_of(of[MSV_KW_MULTIPLE_OF], false);
  if (number->divisor.value.digit_count > MSV_MAX_DIVISOR_DIGITS)
    msv_abort_invalid_schema(compiler->ws, rule->resource->document, of[MSV_KW_MULTIPLE_OF],
                             "multipleOf may have at most %d significant digits", MSV_MAX_DIVISOR_DIGITS);
  number->fast_accept_above = quick_limit(&number->minimum, -INFINITY);
  number->fast_accept_below = quick_limit(&number->maximum, INFINITY);
  return number;
}

static msv_array_rules *compile_array(msv_compiler *compiler, const msv_rule *rule, keyword_values of) {
  const msv_node *items = of[MSV_KW_ITEMS] ? of[MSV_KW_ITEMS] : of[MSV_KW_OLD_ITEMS];
  bool tuple = items && items->type == MSV_ARRAY;
  msv_array_rules *array = msv_alloc(compiler->ws, sizeof *array);
  *array = (msv_array_rules){
      .prefix = msv_compile_subschema_list(compiler, rule, tuple ? items : of[MSV_KW_PREFIX_ITEMS]),
      .items = msv_compile_subschema(compiler, rule, tuple ? of[MSV_KW_ADDITIONAL_ITEMS] : items),
      .contains = msv_compile_subschema(compiler, rule, of[MSV_KW_CONTAINS]),
      .unevaluated = msv_compile_subschema(compiler, rule, of[MSV_KW_UNEVALUATED_ITEMS]),
      .item_count_range = range_of(of[MSV_KW_MIN_ITEMS], of[MSV_KW_MAX_ITEMS]),
      .contains_range = {count_of(of[MSV_KW_MIN_CONTAINS], 1), count_of(of[MSV_KW_MAX_CONTAINS], MSV_UNBOUNDED)},
      .unique = msv_is_true(of[MSV_KW_UNIQUE_ITEMS]),
      .contains_marks_evaluated = rule->resource->dialect.draft == MSV_DRAFT_2020_12};
  return array;
}

static uint32_t size_of(const msv_node *container) {
  return container ? container->size : 0;
}

static msv_property *property_named(msv_workspace *ws, msv_object_rules *object, const msv_node *name) {
  uint32_t index = msv_string_map_add(ws, &object->property_index, name->text, name->size, object->property_count);
  if (index == object->property_count)
    object->properties[object->property_count++] = (msv_property){.name = name->text, .name_size = name->size};
  return &object->properties[index];
}

static void add_dependencies(msv_compiler *compiler, const msv_rule *rule, msv_object_rules *object,
                             const msv_node *map) {
  MSV_EACH_KEY (key, map) {
    bool names = key[1].type == MSV_ARRAY;
    object->dependencies[object->dependency_count++] = (msv_dependency){
        key, names ? key + 1 : nullptr, names ? nullptr : msv_compile_subschema(compiler, rule, key + 1)};
  }
}

static const msv_node *or_empty(const msv_node *container) {
  static const msv_node EMPTY = {.node_count = 1};
  return container ? container : &EMPTY;
}

static msv_object_rules *compile_object(msv_compiler *compiler, const msv_rule *rule, keyword_values of) {
  msv_workspace *ws = compiler->ws;
  msv_object_rules *object = msv_alloc_zeroed(ws, sizeof *object);
  /* One more, for the end marker of the one-pass check. */
  size_t names = size_of(of[MSV_KW_PROPERTIES]) + size_of(of[MSV_KW_REQUIRED]) + 1;
  object->properties = msv_alloc_array(ws, names, sizeof(msv_property));
  MSV_EACH_KEY (key, or_empty(of[MSV_KW_PROPERTIES])) {
    property_named(ws, object, key)->rule = msv_compile_subschema(compiler, rule, key + 1);
  }
  MSV_EACH_ITEM (name, or_empty(of[MSV_KW_REQUIRED])) {
    property_named(ws, object, name)->required = true;
    object->required_count++;
  }

  object->patterns = msv_alloc_array(ws, size_of(of[MSV_KW_PATTERN_PROPERTIES]), sizeof(msv_pattern_property));
  MSV_EACH_KEY (key, or_empty(of[MSV_KW_PATTERN_PROPERTIES])) {
    object->patterns[object->pattern_count++] =
        (msv_pattern_property){pattern_for(compiler, rule, key), msv_compile_subschema(compiler, rule, key + 1)};
  }

  size_t dependencies = 0;
  for (msv_keyword keyword = MSV_KW_DEPENDENCIES; keyword <= MSV_KW_DEPENDENT_SCHEMAS; keyword++)
    dependencies += size_of(of[keyword]);
  object->dependencies = msv_alloc_array(ws, dependencies, sizeof(msv_dependency));
  for (msv_keyword keyword = MSV_KW_DEPENDENCIES; keyword <= MSV_KW_DEPENDENT_SCHEMAS; keyword++)
    add_dependencies(compiler, rule, object, or_empty(of[keyword]));

  object->member_count_range = range_of(of[MSV_KW_MIN_PROPERTIES], of[MSV_KW_MAX_PROPERTIES]);
  object->additional = msv_compile_subschema(compiler, rule, of[MSV_KW_ADDITIONAL_PROPERTIES]);
  object->property_names = msv_compile_subschema(compiler, rule, of[MSV_KW_PROPERTY_NAMES]);
  object->unevaluated = msv_compile_subschema(compiler, rule, of[MSV_KW_UNEVALUATED_PROPERTIES]);
  return object;
}

static const msv_enum *compile_choices(msv_workspace *ws, const msv_node *only, const msv_node *list) {
  msv_enum *choices = msv_alloc_zeroed(ws, sizeof *choices);
  choices->members = msv_alloc_array(ws, size_of(list) + 1, sizeof *choices->members);
  choices->is_const = only != nullptr;
  if (only)
    msv_enum_add(ws, choices, only);
  MSV_EACH_ITEM (member, or_empty(list)) {
    msv_enum_add(ws, choices, member);
  }
  return choices;
}

void msv_compile_constraints(msv_compiler *compiler, msv_rule *rule, const msv_keyword_values *keywords) {
  keyword_values of = keywords->by_keyword;
  if (has_any(of, MSV_KW_ENUM, MSV_KW_CONST))
    rule->enum_values = compile_choices(compiler->ws, of[MSV_KW_CONST], of[MSV_KW_ENUM]);
  if (has_any(of, MSV_KW_MIN_LENGTH, MSV_KW_FORMAT))
    rule->string = compile_string(compiler, rule, of);
  if (has_any(of, MSV_KW_MINIMUM, MSV_KW_MULTIPLE_OF))
    rule->number = compile_number(compiler, rule, of);
  if (has_any(of, MSV_KW_ITEMS, MSV_KW_OLD_ITEMS) || has_any(of, MSV_KW_MIN_ITEMS, MSV_KW_UNEVALUATED_ITEMS))
    rule->array = compile_array(compiler, rule, of);
  if (has_any(of, MSV_KW_PROPERTIES, MSV_KW_ADDITIONAL_PROPERTIES) ||
      has_any(of, MSV_KW_MIN_PROPERTIES, MSV_KW_UNEVALUATED_PROPERTIES))
    rule->object = compile_object(compiler, rule, of);
}
