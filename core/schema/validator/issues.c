/* The wording of issues: what was expected and what came, for a model to act on. */
#include "formats/json/write.h"
#include "schema/validator/validator.h"

constexpr int MOST_LISTED = 50;
constexpr int LONGEST_QUOTED_SCHEMA = 200;

static void add(msv_buffer *message, const msv_instance *subject, const char *code) {
  msv_add_issue(message->ws, subject->path, msv_node_get_offset(subject->value), code, msv_buffer_get_text(message));
}

static msv_buffer expected(msv_workspace *ws, const char *text) {
  msv_buffer message = {.ws = ws};
  msv_buffer_reserve(&message, 2 * MOST_LISTED);
  msv_append_text(&message, "expected ");
  msv_append_text(&message, text);
  return message;
}

static void add_with_value(msv_buffer *message, const msv_instance *subject, const char *code) {
  msv_append_text(message, " but found ");
  msv_append_excerpt(message, subject->value);
  add(message, subject, code);
}

void msv_report_issue(msv_workspace *ws, const msv_instance *instance, const char *code, const char *format, ...) {
  msv_buffer message = {.ws = ws};
  va_list arguments;
  va_start(arguments, format);
  msv_append_vformat(&message, format, arguments);
  va_end(arguments);
  add(&message, instance, code);
}

/* Whether the only numbers that a rule lets through are whole, as far as a glance at its branches shows. */
static bool wants_integer(const msv_rule *rule) {
  const msv_union *choice = rule->any_of ? rule->any_of : rule->one_of;
  const msv_rule *branch = choice ? choice->branch_by_type[MSV_NUMBER] : nullptr;
  return rule->requires_integer || (branch && branch->entry->requires_integer);
}

void msv_report_type_mismatch(msv_workspace *ws, const msv_rule *rule, unsigned expected_types,
                              const msv_instance *instance) {
  static const char *const NAMES[] = {"null", "true or false", "a number", "a string", "an array", "an object"};
  if (expected_types == 0) {
    msv_report_issue(ws, instance, "false", "no value is allowed here");
    return;
  }
  msv_buffer message = expected(ws, "");
  for (int type = MSV_TYPE_COUNT - 1; type >= 0; type--) {
    if (!(expected_types & MSV_TYPE_BIT(type)))
      continue;
    expected_types &= ~MSV_TYPE_BIT(type);
    msv_append_text(&message, type == MSV_NUMBER && wants_integer(rule) ? "an integer" : NAMES[type]);
    msv_append_text(&message, expected_types ? " or " : "");
  }
  add_with_value(&message, instance, "type");
}

static void put_clipped_json(msv_buffer *out, const msv_node *value) {
  size_t start = out->size;
  msv_append_json(out, value, 0);
  size_t size = out->size - start, kept = msv_utf8_truncate(out->data + start, size, LONGEST_QUOTED_SCHEMA);
  msv_charge_work(out->ws, size / 16);
  out->size = start + kept;
  msv_append_text(out, kept < size ? "..." : "");
}

static void put_remainder(msv_buffer *out, size_t count) {
  if (count > MOST_LISTED)
    msv_append_format(out, " and %zu more", count - MOST_LISTED);
}

static msv_buffer expected_choices(msv_workspace *ws, const msv_enum *choices) {
  msv_buffer message = expected(ws, choices->count == 0 ? "no value" : choices->count == 1 ? "" : "one of ");
  for (size_t index = 0; index < choices->count && index < MOST_LISTED; index++) {
    msv_append_text(&message, index > 0 ? ", " : "");
    put_clipped_json(&message, choices->members[index]);
  }
  put_remainder(&message, choices->count);
  return message;
}

void msv_report_enum_mismatch(msv_workspace *ws, const msv_enum *enum_values, const msv_instance *instance) {
  msv_buffer message = expected_choices(ws, enum_values);
  add_with_value(&message, instance, enum_values->is_const ? "const" : "enum");
}

void msv_report_missing_discriminator(msv_workspace *ws, const msv_enum *enum_values, const msv_instance *instance) {
  msv_buffer message = expected_choices(ws, enum_values);
  msv_append_text(&message, " but this required field is missing");
  add(&message, instance, "required");
}

void msv_report_negation(msv_workspace *ws, const msv_rule *not_rule, const msv_instance *instance) {
  msv_buffer message = expected(ws, "a value that does not match ");
  put_clipped_json(&message, not_rule->entry->source);
  add_with_value(&message, instance, "not");
}

void msv_report_count_mismatch(msv_workspace *ws, const msv_instance *instance, msv_count_unit unit,
                               msv_count_range range, size_t count) {
  static const struct {
    const char *noun, *too_few, *too_many;
  } WORDS[] = {[MSV_UNIT_CHARACTERS] = {" character", "minLength", "maxLength"},
               [MSV_UNIT_ITEMS] = {" item", "minItems", "maxItems"},
               [MSV_UNIT_FIELDS] = {" field", "minProperties", "maxProperties"},
               [MSV_UNIT_MATCHES] = {" matching item", "contains", "maxContains"}};
  bool few = count < range.min;
  uint32_t bound = few ? range.min : range.max;
  msv_buffer message = expected(ws, range.min == range.max ? "exactly " : few ? "at least " : "at most ");
  msv_append_uint(&message, bound);
  msv_append_text(&message, WORDS[unit].noun);
  msv_append_text(&message, bound == 1 ? " but found " : "s but found ");
  msv_append_uint(&message, count);
  add(&message, instance, few ? WORDS[unit].too_few : WORDS[unit].too_many);
}

static void report_with(msv_workspace *ws, const msv_instance *subject, const char *code, const char *phrase,
                        const char *text, size_t size) {
  msv_buffer message = expected(ws, phrase);
  msv_append_bytes(&message, text, size);
  add_with_value(&message, subject, code);
}

static void report_bound(msv_workspace *ws, const msv_instance *subject, const char *code, const char *phrase,
                         const msv_bound *bound) {
  report_with(ws, subject, code, phrase, bound->source->text, bound->source->size);
}

/* A value can break several keywords at once; each of these looks again without the one that it has reported. */
static void report_string(msv_workspace *ws, msv_string_rules rules, const msv_instance *subject,
                          msv_scalar_error fault) {
  const msv_node *value = subject->value;
  if (fault == MSV_SCALAR_ERROR_LENGTH) {
    msv_report_count_mismatch(ws, subject, MSV_UNIT_CHARACTERS, rules.length_range,
                              msv_utf8_count_code_points(value->text, value->size));
    rules.length_range = (msv_count_range){0, MSV_UNBOUNDED};
    fault = msv_check_string(ws, &rules, value->text, value->size);
  }
  if (fault == MSV_SCALAR_ERROR_PATTERN) {
    const msv_node *source = msv_pattern_get_source(rules.pattern);
    report_with(ws, subject, "pattern", "a string matching ", source->text, source->size);
    rules.pattern = nullptr;
    fault = msv_check_string(ws, &rules, value->text, value->size);
  }
  if (fault == MSV_SCALAR_ERROR_FORMAT)
    report_with(ws, subject, "format", "a string in the format ", rules.format.name, strlen(rules.format.name));
}

static void report_number(msv_workspace *ws, msv_number_rules rules, const msv_instance *subject,
                          msv_scalar_error fault) {
  bool above = rules.minimum.exclusive, below = rules.maximum.exclusive;
  if (fault == MSV_SCALAR_ERROR_MINIMUM)
    report_bound(ws, subject, above ? "exclusiveMinimum" : "minimum", above ? "more than " : "at least ",
                 &rules.minimum);
  if (fault == MSV_SCALAR_ERROR_MAXIMUM)
    report_bound(ws, subject, below ? "exclusiveMaximum" : "maximum", below ? "less than " : "at most ",
                 &rules.maximum);
  rules.minimum.source = rules.maximum.source = nullptr;
  if (msv_check_number_exact(&(msv_rule){.number = &rules}, subject->value->text, subject->value->size))
    report_bound(ws, subject, "multipleOf", "a multiple of ", &rules.divisor);
}

void msv_report_scalar_error(msv_workspace *ws, const msv_rule *rule, const msv_instance *instance,
                             msv_scalar_error error) {
  if (error == MSV_SCALAR_ERROR_TYPE)
    msv_report_type_mismatch(ws, rule, rule->declared_types, instance);
  else if (error == MSV_SCALAR_ERROR_ENUM)
    msv_report_enum_mismatch(ws, rule->enum_values, instance);
  else if (instance->value->type == MSV_STRING)
    report_string(ws, *rule->string, instance, error);
  else
    report_number(ws, *rule->number, instance, error);
}

void msv_report_missing_properties(msv_workspace *ws, const msv_object_rules *object, const msv_instance *instance) {
  bool *present = msv_alloc_zeroed(ws, object->property_count);
  msv_charge_work(ws, object->property_count);
  MSV_EACH_KEY (key, instance->value) {
    uint32_t index = msv_string_map_find(&object->property_index, key->text, key->size);
    if (index != MSV_NOT_FOUND)
      present[index] = true;
  }
  for (size_t index = 0; index < object->property_count; index++) {
    const msv_property *property = &object->properties[index];
    if (property->required && !present[index])
      msv_add_issue(ws, &(msv_path){instance->path, property->name, property->name_size},
                    msv_node_get_offset(instance->value), "required", "this required field is missing");
  }
}

void msv_report_unknown_key(msv_workspace *ws, const msv_object_rules *object, const msv_instance *member,
                            const char *code) {
  msv_buffer message = {.ws = ws};
  msv_append_text(&message, "this field is not allowed");
  /* With `unevaluatedProperties`, other subschemas may name more fields. */
  size_t count = object->additional ? object->property_count : 0;
  for (size_t index = 0; index < count && index < MOST_LISTED; index++) {
    msv_append_text(&message, index == 0 ? "; the fields are " : ", ");
    msv_append_json_string(&message, object->properties[index].name, object->properties[index].name_size);
  }
  put_remainder(&message, count);
  msv_add_issue(ws, member->path, msv_node_get_offset(member->value - 1), code, msv_buffer_get_text(&message));
}
