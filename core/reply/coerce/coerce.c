#include "reply/coerce/coercer.h"
#include "reply/markup/tool_markup.h"
#include "schema/validator/validate.h"

msv_coercer *msv_coercer_new(msv_workspace *ws, const msv_schema *schema, bool strict) {
  msv_coercer *coercer = msv_alloc(ws, sizeof *coercer);
  *coercer = (msv_coercer){.ws = ws, .schema = schema, .strict = strict};
  return coercer;
}

void msv_record_coercion(msv_coercer *coercer, const msv_path *path, const msv_node *value, const char *kind) {
  coercer->change_count++;
  msv_add_repair(coercer->ws, path, msv_node_get_offset(value), kind);
}

bool msv_record_ambiguity(msv_coercer *coercer, const msv_path *path, const msv_node *value, const char *message) {
  if (!coercer->ambiguity.message)
    coercer->ambiguity = msv_create_issue(coercer->ws, path, msv_node_get_offset(value), "ambiguous", message);
  return false;
}

msv_checkpoint msv_save_checkpoint(const msv_coercer *coercer) {
  return (msv_checkpoint){coercer->out.count, coercer->ws->repairs.count, coercer->change_count, coercer->ambiguity};
}

void msv_restore_checkpoint(msv_coercer *coercer, const msv_checkpoint *checkpoint) {
  coercer->out.count = checkpoint->node_count;
  coercer->ws->repairs.count = checkpoint->repair_count;
  coercer->change_count = checkpoint->change_count;
  coercer->ambiguity = checkpoint->ambiguity;
}

void msv_discard_between_checkpoints(msv_coercer *coercer, const msv_checkpoint *from, const msv_checkpoint *to) {
  msv_workspace *ws = coercer->ws;
  size_t nodes = coercer->out.count - to->node_count, repairs = ws->repairs.count - to->repair_count;
  size_t changes = coercer->change_count - to->change_count;
  memmove(coercer->out.nodes + from->node_count, coercer->out.nodes + to->node_count, nodes * sizeof(msv_node));
  if (repairs > 0)
    memmove(ws->repairs.items + from->repair_count, ws->repairs.items + to->repair_count, repairs * sizeof(msv_repair));
  msv_restore_checkpoint(coercer, &(msv_checkpoint){from->node_count + nodes, from->repair_count + repairs,
                                                    from->change_count + changes, from->ambiguity});
}

bool msv_copy_uncoerced(msv_coercer *coercer, const msv_node *value) {
  msv_charge_work(coercer->ws, value->node_count);
  msv_doc_append_value(&coercer->out, value);
  return false;
}

bool msv_copy_ambiguous(msv_coercer *coercer, const msv_path *path, const msv_node *value, const char *message) {
  (void)msv_record_ambiguity(coercer, path, value, message);
  return msv_copy_uncoerced(coercer, value);
}

bool msv_coerce_items(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *array,
                      msv_coerce_context context) {
  size_t opened = msv_doc_open_container(&coercer->out, MSV_ARRAY, array->offset), index = 0;
  bool fits = true;
  MSV_EACH_ITEM (item, array) {
    msv_constraint_set wanted = msv_constraints_create_for_item(coercer, constraints, index);
    fits &= msv_coerce_value(coercer, wanted, item,
                             msv_create_child_context(context, &(msv_path){context.path, nullptr, index++}));
    coercer->constraint_stack.count = wanted.first_index;
    if (!fits && coercer->trial_depth > 0)
      break;
  }
  msv_doc_close_container(&coercer->out, opened, index);
  return fits;
}

bool msv_coerce_value(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                      msv_coerce_context context) {
  msv_charge_work(coercer->ws, 1 + constraints.count);
  if (context.depth > coercer->ws->limits->depth)
    msv_abort_depth(coercer->ws, msv_node_get_offset(value));
  context.strict |= constraints.strict;
  if (value->type < MSV_ARRAY && !value->flags && msv_constraints_accept(coercer, constraints, value)) {
    msv_doc_append_node(&coercer->out, value->type, value->text, value->size, value->offset);
    return true;
  }
  bool fits = false;
  if (constraints.allowed_types == 0)
    return msv_copy_uncoerced(coercer, value);
  if (value->type == MSV_STRING && !msv_constraints_allow_type(constraints, MSV_STRING) &&
      msv_coerce_stringified(coercer, constraints, value, context, &fits))
    return fits;
  if (constraints.has_combinators && msv_coerce_next_combinator(coercer, constraints, value, context, &fits))
    return fits;
  if (value->type < MSV_ARRAY)
    return msv_coerce_scalar(coercer, constraints, value, context);
  if (!msv_constraints_allow_type(constraints, value->type))
    return msv_coerce_by_restructuring(coercer, constraints, value, context);
  return value->type == MSV_ARRAY ? msv_coerce_array(coercer, constraints, value, context)
                                  : msv_coerce_object(coercer, constraints, value, context);
}

bool msv_coerce_and_validate(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                             msv_coerce_context context) {
  size_t result = coercer->out.count;
  coercer->trial_depth++;
  bool fits = msv_coerce_value(coercer, constraints, value, context);
  coercer->trial_depth--;
  return fits && msv_constraints_accept(coercer, constraints, &coercer->out.nodes[result]);
}

[[nodiscard]] static msv_coerce_result coerce_once(msv_coercer *coercer, const msv_rule *rule, const msv_node *value,
                                                   const msv_path *path) {
  coercer->out = (msv_doc){.ws = coercer->ws, .capacity = value->node_count};
  coercer->out.nodes = msv_alloc_array(coercer->ws, value->node_count, sizeof *value);
  coercer->ambiguity = (msv_issue){};
  coercer->constraint_stack.count = coercer->selections.count = 0;
  coercer->selection_index = (msv_string_map){};
  msv_constraint_set target = msv_constraints_create(coercer);
  msv_constraints_add_rule(coercer, &target, rule);
  bool fits = msv_coerce_value(coercer, target, value, (msv_coerce_context){.path = path, .strict = coercer->strict});
  const msv_node *result = coercer->out.nodes;
  bool is_valid = !coercer->ambiguity.message && msv_rule_accepts(coercer->ws, rule, result);
  /* A union that no branch fits is left as written, which an open branch accepts by ignoring the misspelled key. */
  if (is_valid && !fits && !msv_rule_accepts_unchanged(coercer->ws, rule, result))
    is_valid = msv_record_ambiguity(coercer, path, value,
                                    "a key is misspelled, and its value is invalid for the declared key");
  return (msv_coerce_result){result, is_valid, coercer->ambiguity};
}

static bool has_hints(const msv_node *value) {
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++)
    if (node->flags & ~MSV_NODE_BARE_KEY)
      return true;
  return false;
}

[[nodiscard]] static msv_coerce_result coerce_value(msv_coercer *coercer, const msv_rule *rule, const msv_node *value,
                                                    const msv_path *path) {
  const msv_schema *schema = coercer->schema;
  if (!msv_modifies_valid_values(schema) && !has_hints(value) && msv_rule_accepts_unchanged(coercer->ws, rule, value))
    return (msv_coerce_result){.value = value, .is_valid = true};
  size_t repairs = coercer->ws->repairs.count;
  coercer->fill_defaults = schema->fill_defaults;
  msv_coerce_result coerced = coerce_once(coercer, rule, value, path);
  if (coerced.is_valid || !coercer->fill_defaults)
    return coerced;
  /* A default can break a keyword such as `maxProperties`, and that is not the reply's fault. */
  coercer->ws->repairs.count = repairs;
  coercer->fill_defaults = false;
  return coerce_once(coercer, rule, value, path);
}

msv_coerce_result msv_coerce_to_rule(msv_coercer *coercer, const msv_rule *rule, const msv_node *value,
                                     const msv_path *path) {
  msv_coerce_result coerced = coerce_value(coercer, rule, value, path);
  if (coerced.is_valid && coercer->ws->may_have_tag &&
      msv_find_leaked_markup(coercer->ws, coercer->schema, coerced.value, path, &coerced.ambiguity))
    coerced.is_valid = false;
  return coerced;
}

void msv_fail_coercion(msv_workspace *ws, const msv_rule *rule, const msv_coerce_result *result) {
  if (result->ambiguity.message) {
    *MSV_LIST_PUSH(ws, ws->issues) = result->ambiguity;
    msv_fail_with_issues(ws, MSV_AMBIGUOUS);
  } else {
    (void)msv_validate_value(ws, rule, result->value);
  }
}

const msv_node *msv_coerce_and_report(msv_reply *reply, const msv_node *value) {
  msv_workspace *ws = reply->ws;
  if (!(value = msv_merge_duplicate_keys(ws, value, MSV_DUPLICATES_REPORT_MERGES)))
    return nullptr;
  const msv_rule *root = reply->schema->root;
  msv_coerce_result coerced =
      msv_coerce_to_rule(msv_coercer_new(ws, reply->schema, reply->options.strict), root, value, nullptr);
  if (coerced.is_valid)
    return coerced.value;
  msv_fail_coercion(ws, root, &coerced);
  reply->unvalidated = coerced.ambiguity.message ? nullptr : coerced.value;
  return nullptr;
}
