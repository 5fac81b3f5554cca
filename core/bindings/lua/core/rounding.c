#include "bindings/lua/core/rounding.h"
#include "schema/validator/validate.h"
#include <stdlib.h>

/* With `points` nullptr, it only counts. */
static size_t add_constant(msv_rounding_points *points, const msv_node *constant) {
  if (!constant)
    return 0;
  if (points && constant->type == MSV_NUMBER)
    msv_number_to_double(constant->text, constant->size, &points->constants[points->count++]);
  else if (points)
    points->affects_all_numbers |= constant->type >= MSV_ARRAY;
  return constant->type == MSV_NUMBER;
}

static size_t add_constants(msv_rounding_points *points, const msv_schema *schema) {
  size_t count = 0;
  for (size_t index = 0; index < schema->rule_count; index++) {
    const msv_rule *rule = schema->rules[index];
    if (rule->number)
      count += add_constant(points, rule->number->minimum.source) + add_constant(points, rule->number->maximum.source);
    for (size_t member = 0; rule->enum_values && member < rule->enum_values->count; member++)
      count += add_constant(points, rule->enum_values->members[member]);
    if (points && ((rule->number && rule->number->divisor.source) || (rule->array && rule->array->unique)))
      points->affects_all_numbers = true;
  }
  return count;
}

static inline int compare_doubles(const void *first, const void *second) {
  double left = *(const double *)first, right = *(const double *)second;
  return (left > right) - (left < right);
}

const msv_rounding_points *msv_lua_push_rounding_points(lua_State *L, const msv_schema *schema) {
  msv_rounding_points *points = lua_newuserdata(L, sizeof *points + add_constants(nullptr, schema) * sizeof(double));
  *points = (msv_rounding_points){false, 0, 0};
  add_constants(points, schema);
  qsort(points->constants, points->count, sizeof(double), compare_doubles);
  points->bloom_filter = points->affects_all_numbers ? UINT64_MAX : 0;
  for (size_t index = 0; index < points->count; index++)
    points->bloom_filter |= msv_get_rounding_bit(points->constants[index]);
  return points;
}

bool msv_rounds_to_point(const msv_rounding_points *points, const msv_node *number, double rounded) {
  if (!points->affects_all_numbers && !(msv_is_integral(rounded) && memchr(number->text, '.', number->size)) &&
      !bsearch(&rounded, points->constants, points->count, sizeof rounded, compare_doubles))
    return false;
  char text[MSV_DOUBLE_TEXT_SIZE];
  msv_decimal exact = msv_decimal_parse(number->text, number->size);
  msv_decimal shortest = msv_decimal_parse(text, msv_double_to_text(rounded, text));
  return msv_decimal_compare(&exact, &shortest) != 0;
}

typedef struct validation {
  const msv_rule *rule;
  const msv_node *value;
  bool is_accepted;
} validation;

static void validate_rounded(msv_workspace *ws, void *context) {
  validation *job = context;
  msv_doc doc = {.ws = ws};
  msv_doc_append_value(&doc, job->value);
  for (msv_node *node = doc.nodes; node < doc.nodes + doc.count; node++) {
    double rounded;
    msv_short_number short_number;
    if (node->type != MSV_NUMBER || msv_read_short_number(node->text, node->size, &short_number) ||
        !msv_number_to_double(node->text, node->size, &rounded))
      continue;
    char *text = msv_alloc(ws, MSV_DOUBLE_TEXT_SIZE);
    node->size = (uint32_t)msv_double_to_text(rounded, text);
    node->text = text;
  }
  job->is_accepted = msv_rule_accepts(ws, job->rule, doc.nodes);
}

bool msv_accepts_rounded(msv_workspace *ws, const msv_rule *rule, const msv_node *value) {
  validation job = {rule, value, false};
  msv_error error = ws->error;
  const msv_node *result = ws->value;
  msv_run_protected(ws, validate_rounded, &job);
  ws->error = error;
  ws->value = result;
  return job.is_accepted;
}
