/* Strings where the schema allows none, from servers that pass each argument on as the text between two tags. */
#include "reply/coerce/coercer.h"
#include "reply/markup/tool_markup.h"

bool msv_is_stringified_null(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value) {
  if (!msv_is_null_string(value))
    return false;
  /* For a list of an enum that has "none", it may be the only item. */
  msv_constraint_set item = msv_constraints_create_for_item(coercer, constraints, 0);
  bool may_be_item = msv_matches_any_enum_member(coercer, item, value);
  coercer->constraint_stack.count = item.first_index;
  return !may_be_item;
}

bool msv_coerce_stringified(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *string,
                            msv_coerce_context context, bool *is_coerced) {
  if (context.strict || context.preserves_type || msv_is_null_value(string))
    return false;
  msv_node result = {.node_count = 1, .offset = string->offset, .type = MSV_NULL};
  if (context.restructure_count == 0 && msv_is_stringified_null(coercer, constraints, string) &&
      msv_constraints_accept(coercer, constraints, &result)) {
    msv_record_coercion(coercer, context.path, string, "null_from_string");
    msv_doc_append_value(&coercer->out, &result);
    *is_coerced = true;
    return true;
  }
  msv_span text = {string->text, string->text + string->size}, key = {};
  if (context.path && context.path->key)
    key = (msv_span){context.path->key, context.path->key + context.path->size};
  const char *end = msv_trim_closing_markup(text, key);
  if (end == text.end || end == text.start || msv_trim_closing_markup((msv_span){text.start, end}, key) != end)
    return false;
  result = *string;
  result.size = (uint32_t)(end - text.start);
  msv_record_coercion(coercer, context.path, string, "special_token");
  *is_coerced = msv_coerce_value(coercer, constraints, &result, context);
  return true;
}
