/* `if`, `then` and `else`. The conditions are evaluated on the value as the other rules coerce it, and the branches
 * that they select join the target for another attempt. The cost is linear in the number of conditionals. */
#include "reply/coerce/coercer.h"
#include "schema/validator/validate.h"

/* A branch may coerce a member that another condition tests, which takes one more attempt. */
constexpr int MAX_ATTEMPT_COUNT = 6;

typedef struct conditional_job {
  msv_coercer *coercer;
  msv_constraint_set target;
  const msv_node *value;
  msv_coerce_context context;
} conditional_job;

static bool coerce_with_branches(const conditional_job *job, msv_rule_list branches) {
  msv_coercer *coercer = job->coercer;
  msv_constraint_set target = msv_constraints_copy(coercer, job->target, MSV_COMBINATOR_CONDITIONAL);
  for (uint32_t index = 0; index < branches.count; index++)
    msv_constraints_add_rule(coercer, &target, branches.items[index]);
  bool fits = msv_coerce_value(coercer, target, job->value, job->context);
  coercer->constraint_stack.count = target.first_index;
  return fits;
}

static msv_rule_list select_branches(const conditional_job *job, const msv_node *result) {
  msv_coercer *coercer = job->coercer;
  MSV_LIST(const msv_rule *) branches = {};
  for (size_t index = 0; index < job->target.count; index++) {
    msv_constraint demand = coercer->constraint_stack.items[job->target.first_index + index];
    const msv_rule *rule = demand.rule;
    if (!rule->if_rule || (demand.resolved_combinators & MSV_COMBINATOR_CONDITIONAL))
      continue;
    const msv_rule *branch = msv_rule_accepts(coercer->ws, rule->if_rule, result) ? rule->then_rule : rule->else_rule;
    if (branch)
      *MSV_LIST_PUSH(coercer->ws, branches) = branch;
  }
  return (msv_rule_list){branches.items, (uint32_t)branches.count};
}

static bool is_same_selection(msv_rule_list left, msv_rule_list right) {
  return left.count == right.count &&
         (left.count == 0 || memcmp(left.items, right.items, left.count * sizeof *left.items) == 0);
}

static bool all_accept_unchanged(msv_workspace *ws, msv_rule_list branches, const msv_node *result) {
  for (uint32_t index = 0; index < branches.count; index++)
    if (!msv_rule_accepts_unchanged(ws, branches.items[index], result))
      return false;
  return true;
}

/* Everything that the selection depends on. */
static msv_buffer create_cache_key(const conditional_job *job) {
  const msv_coercer *coercer = job->coercer;
  const msv_coerce_context *context = &job->context;
  const char flags[] = {(char)context->restructure_count, context->strict,
                        context->preserves_type,          context->is_unwrapped,
                        coercer->trial_depth > 0,         (char)job->target.allowed_types};
  msv_buffer key = {.ws = coercer->ws};
  msv_append_bytes(&key, (const char *)&job->value, sizeof job->value);
  msv_append_bytes(&key, flags, sizeof flags);
  for (size_t index = 0; index < job->target.count; index++) {
    msv_constraint demand = coercer->constraint_stack.items[job->target.first_index + index];
    msv_append_bytes(&key, (const char *)&demand.rule->index, sizeof demand.rule->index);
    msv_append_char(&key, (char)demand.resolved_combinators);
  }
  msv_charge_work(coercer->ws, key.size / 8);
  return key;
}

/* Only containers are cached: a scalar has no nested conditionals, and its node may be on the stack. */
static const msv_rule_list *find_cached_selection(const conditional_job *job) {
  const msv_coercer *coercer = job->coercer;
  if (job->value->type < MSV_ARRAY || coercer->selections.count == 0)
    return nullptr;
  msv_buffer key = create_cache_key(job);
  uint32_t index = msv_string_map_find(&coercer->selection_index, key.data, key.size);
  return index == MSV_NOT_FOUND ? nullptr : &coercer->selections.items[index];
}

/* Without the cache, each level of a recursive schema would double the attempts of the levels below it. */
static void cache_selection(const conditional_job *job, msv_rule_list branches) {
  msv_coercer *coercer = job->coercer;
  bool has_enclosing_choice = coercer->combinator_depth > 1;
  if (job->value->type < MSV_ARRAY || !has_enclosing_choice)
    return;
  msv_buffer key = create_cache_key(job);
  msv_string_map_add(coercer->ws, &coercer->selection_index, key.data, key.size, (uint32_t)coercer->selections.count);
  *MSV_LIST_PUSH(coercer->ws, coercer->selections) = branches;
}

bool msv_coerce_conditionals(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                             msv_coerce_context context) {
  const conditional_job job = {coercer, constraints, value, context};
  const msv_rule_list *cached = find_cached_selection(&job);
  if (cached)
    return coerce_with_branches(&job, *cached);
  const msv_checkpoint start = msv_save_checkpoint(coercer);
  bool reshapes_valid_values = coercer->schema->drop_unknown_keys || coercer->fill_defaults;
  msv_rule_list branches = {};
  for (size_t attempt = 1;; attempt++) {
    bool fits = coerce_with_branches(&job, branches);
    const msv_node *result = &coercer->out.nodes[start.node_count];
    bool is_final = coercer->ambiguity.message || attempt == MAX_ATTEMPT_COUNT;
    msv_rule_list selected = is_final ? branches : select_branches(&job, result);
    if (is_same_selection(selected, branches) ||
        (fits && attempt == 1 && !reshapes_valid_values && all_accept_unchanged(coercer->ws, selected, result))) {
      if (attempt > 1)
        cache_selection(&job, branches);
      return fits;
    }
    msv_restore_checkpoint(coercer, &start);
    branches = selected;
  }
}
