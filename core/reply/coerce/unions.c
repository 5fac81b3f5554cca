/* Unions, conditionals and dependent schemas: each adds one more rule to the target. */
#include "base/normalize_name.h"
#include "document/compare.h"
#include "reply/coerce/coercer.h"
#include "schema/validator/scalars.h"
#include "schema/validator/validate.h"

typedef struct choice {
  msv_coercer *coercer;
  msv_constraint_set target;
  size_t demand; /* in the target */
  uint8_t kind;
  const msv_node *value;
  msv_coerce_context place;
} choice;

/* A copy of the target in which the choice is made, on top of the stack. */
static msv_constraint_set narrowed(const choice *open, const msv_rule *rule) {
  msv_coercer *coercer = open->coercer;
  msv_constraint_set target = msv_constraints_copy(coercer, open->target, 0);
  coercer->constraint_stack.items[target.first_index + open->demand].resolved_combinators |= open->kind;
  msv_constraints_add_rule(coercer, &target, rule);
  return target;
}

static bool fit_narrowed(const choice *open, msv_constraint_set target) {
  bool fits = msv_coerce_value(open->coercer, target, open->value, open->place);
  open->coercer->constraint_stack.count = target.first_index;
  return fits;
}

/* The one branch whose constant the value is, or spells. */
static const msv_rule *dispatched(const choice *open, const msv_dispatch_table *table, const msv_node *value) {
  msv_workspace *ws = open->coercer->ws;
  uint32_t found = msv_enum_find(ws, &table->values, value);
  if (found != MSV_NOT_FOUND)
    return table->branches[found];
  for (uint32_t index = 0; value->type == MSV_STRING && index < table->values.count; index++) {
    const msv_node *member = table->values.members[index];
    msv_charge_work(ws, 1);
    if (member->type != MSV_STRING || value->size > 4 * member->size ||
        !msv_normalized_names_equal(ws, member->text, member->size, value->text, value->size))
      continue;
    if (found != MSV_NOT_FOUND)
      return nullptr;
    found = index;
  }
  return found == MSV_NOT_FOUND ? nullptr : table->branches[found];
}

static const msv_rule *tagged_branch(const choice *open, const msv_union *options) {
  if (options->by_value && open->value->type == MSV_STRING && !(open->value->flags & MSV_NODE_UNTYPED))
    return dispatched(open, options->by_value, open->value);
  const msv_node *tag = options->discriminator ? msv_find_member_sized(open->value, options->discriminator->name,
                                                                       options->discriminator->name_size)
                                               : nullptr;
  return tag ? dispatched(open, options->by_discriminator, tag) : nullptr;
}

/* A container goes to the branches that take its type, if any does. */
static bool is_worth_trying(const choice *open, const msv_rule *branch) {
  uint8_t admits = branch->allowed_types & open->target.allowed_types;
  const msv_node *value = open->value;
  if (value->type >= MSV_ARRAY && open->place.preserves_type)
    return admits & MSV_TYPE_BIT(value->type);
  if (admits == MSV_TYPE_BIT(MSV_NULL))
    return msv_is_null_value(value);
  return admits != 0;
}

/* A key that another branch names is not unknown, so this one must not win by dropping it. */
static bool would_drop_known_key(const choice *open, msv_constraint_set target, msv_rule_list branches) {
  msv_coercer *coercer = open->coercer;
  if (!coercer->schema->drop_unknown_keys || open->value->type != MSV_OBJECT)
    return false;
  MSV_EACH_KEY (key, open->value) {
    for (uint32_t index = msv_constraints_find_property(coercer, target, key) ? branches.count : 0;
         index < branches.count; index++) {
      msv_constraint_set other = msv_constraints_create(coercer);
      msv_constraints_add_rule(coercer, &other, branches.items[index]);
      bool named = msv_constraints_find_property(coercer, other, key) != nullptr;
      coercer->constraint_stack.count = other.first_index;
      if (named)
        return true;
    }
  }
  return false;
}

/* Whether the newest result should replace one that needed no change either. */
static bool outranks(const choice *open, const msv_node *result) {
  return (open->value->flags & MSV_NODE_UNTYPED) && result->type != MSV_STRING;
}

/* A branch that needs no change wins. Otherwise all that fit must give the same value. */
[[nodiscard]] static bool fit_best_branch(const choice *open, msv_rule_list branches) {
  msv_coercer *coercer = open->coercer;
  const msv_checkpoint start = msv_save_checkpoint(coercer);
  bool found = false, unchanged = false, rivalled = false;
  bool untyped = open->value->type == MSV_STRING && open->value->flags;
  msv_issue doubt = start.ambiguity;
  for (uint32_t index = 0; index < branches.count && (!unchanged || untyped); index++) {
    if (!is_worth_trying(open, branches.items[index]))
      continue;
    const msv_checkpoint before = msv_save_checkpoint(coercer);
    msv_constraint_set target = narrowed(open, branches.items[index]);
    bool fits = !would_drop_known_key(open, target, branches) &&
                msv_coerce_and_validate(coercer, target, open->value, open->place);
    coercer->constraint_stack.count = target.first_index;
    doubt = doubt.message ? doubt : coercer->ambiguity;
    const msv_node *result = &coercer->out.nodes[before.node_count];
    bool as_it_is = fits && coercer->change_count == before.change_count;
    if (fits && (!found || (as_it_is && (!unchanged || outranks(open, result))))) {
      msv_discard_between_checkpoints(coercer, &start, &before);
      found = true;
      unchanged = as_it_is;
      rivalled = false;
      continue;
    }
    bool competes = fits && as_it_is == unchanged && !(unchanged && (open->value->flags & MSV_NODE_UNTYPED));
    rivalled |= competes && !msv_values_equal(coercer->ws, &coercer->out.nodes[start.node_count], result);
    msv_restore_checkpoint(coercer, &before);
  }
  if (found && !rivalled)
    return true;
  msv_restore_checkpoint(coercer, &start);
  if (rivalled)
    return msv_copy_ambiguous(coercer, open->place.path, open->value,
                              "this could be more than one of the allowed types");
  if (untyped || doubt.message)
    coercer->ambiguity = doubt;
  return msv_copy_uncoerced(coercer, open->value);
}

/* A key that any matching branch names is not unknown. Returns false unless several match. */
static bool fit_all_matching(const choice *open, msv_rule_list branches, bool *fits) {
  msv_coercer *coercer = open->coercer;
  msv_constraint_set target = narrowed(open, nullptr);
  size_t matching = 0;
  for (uint32_t index = 0; index < branches.count; index++) {
    if (msv_rule_accepts(coercer->ws, branches.items[index], open->value)) {
      msv_constraints_add_rule(coercer, &target, branches.items[index]);
      matching++;
    }
  }
  if (matching > 1)
    *fits = fit_narrowed(open, target);
  coercer->constraint_stack.count = target.first_index;
  return matching > 1;
}

static uint8_t open_choices(msv_constraint demand) {
  const msv_rule *rule = demand.rule;
  int all = (rule->any_of ? MSV_COMBINATOR_ANY_OF : 0) | (rule->one_of ? MSV_COMBINATOR_ONE_OF : 0) |
            (rule->if_rule ? MSV_COMBINATOR_CONDITIONAL : 0) |
            (rule->object && rule->object->dependency_count ? MSV_COMBINATOR_DEPENDENCIES : 0);
  return (uint8_t)(all & ~demand.resolved_combinators);
}

/* Drafts without `if` write each conditional as a union, and the combinations of their branches are exponential. With
 * many unions, the other rules alone coerce an object. Returns false, having appended nothing, if a branch is needed.
 */
static bool coerce_without_unions(const choice *open, bool *fits) {
  constexpr int MIN_UNION_COUNT = 4;
  constexpr int UNIONS = MSV_COMBINATOR_ANY_OF | MSV_COMBINATOR_ONE_OF;
  msv_coercer *coercer = open->coercer;
  size_t union_count = 0;
  for (size_t index = 0; index < open->target.count; index++)
    union_count += (open_choices(coercer->constraint_stack.items[open->target.first_index + index]) & UNIONS) != 0;
  if (union_count < MIN_UNION_COUNT || open->value->type != MSV_OBJECT || msv_modifies_valid_values(coercer->schema))
    return false;
  const msv_checkpoint start = msv_save_checkpoint(coercer);
  *fits = fit_narrowed(open, msv_constraints_copy(coercer, open->target, UNIONS));
  if (!coercer->ambiguity.message &&
      (!*fits || msv_constraints_accept(coercer, open->target, &coercer->out.nodes[start.node_count])))
    return true;
  msv_restore_checkpoint(coercer, &start);
  return false;
}

static bool fit_union(choice *open, const msv_union *options) {
  msv_rule_list branches = options->branches;
  const msv_rule *only = tagged_branch(open, options);
  if (only)
    return fit_narrowed(open, narrowed(open, only));

  msv_charge_work(open->coercer->ws, branches.count);
  for (uint32_t index = 0; index < branches.count; index++)
    open->place.preserves_type |=
        branches.items[index]->allowed_types & open->target.allowed_types & MSV_TYPE_BIT(open->value->type);
  size_t worth_trying = 0;
  for (uint32_t index = 0; index < branches.count; index++) {
    if (is_worth_trying(open, branches.items[index])) {
      only = branches.items[index];
      worth_trying++;
    }
  }
  if (worth_trying == 1)
    return fit_narrowed(open, narrowed(open, only));
  bool fits = false;
  if (open->coercer->schema->drop_unknown_keys && !options->is_one_of && open->value->type == MSV_OBJECT &&
      fit_all_matching(open, branches, &fits))
    return fits;
  return coerce_without_unions(open, &fits) ? fits : fit_best_branch(open, branches);
}

static bool fit_dependents(const choice *open, const msv_object_rules *object) {
  msv_constraint_set target = narrowed(open, nullptr);
  for (const msv_dependency *each = object->dependencies; each < object->dependencies + object->dependency_count;
       each++)
    if (each->rule && msv_find_member_sized(open->value, each->key->text, each->key->size))
      msv_constraints_add_rule(open->coercer, &target, each->rule);
  return fit_narrowed(open, target);
}

bool msv_coerce_next_combinator(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                                msv_coerce_context context, bool *is_coerced) {
  for (size_t index = 0; index < constraints.count; index++) {
    msv_constraint demand = coercer->constraint_stack.items[constraints.first_index + index];
    uint8_t kinds = open_choices(demand);
    if (!kinds)
      continue;
    /* Choices nest on the C stack as values do. */
    if (++coercer->combinator_depth > 2 * coercer->ws->limits->depth)
      msv_abort_depth(coercer->ws, msv_node_get_offset(value));
    choice open = {coercer, constraints, index, (uint8_t)(kinds & -kinds), value, context};
    if (open.kind == MSV_COMBINATOR_CONDITIONAL)
      *is_coerced = msv_coerce_conditionals(coercer, constraints, value, context);
    else if (open.kind == MSV_COMBINATOR_DEPENDENCIES)
      *is_coerced = fit_dependents(&open, demand.rule->object);
    else
      *is_coerced = fit_union(&open, open.kind == MSV_COMBINATOR_ANY_OF ? demand.rule->any_of : demand.rule->one_of);
    coercer->combinator_depth--;
    return true;
  }
  return false;
}
