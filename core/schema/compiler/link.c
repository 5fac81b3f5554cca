/* The last stage of the compiler, which looks at the rules as a whole. */
#include "schema/compiler/compiler.h"
#include "schema/validator/fast_path.h"
#include "schema/validator/open_object.h"
#include "schema/validator/union_dispatch.h"

constexpr int UNVISITED = 0;
constexpr int VISITING = UINT16_MAX;

typedef struct linker {
  msv_compiler *compiler;
  uint16_t *heights; /* by rule: the longest chain of rules that apply to the same value */
} linker;

/* While a rule is visited: the tallest of the rules that it applies in place. */
typedef struct visit {
  linker *link;
  size_t depth;
  uint16_t tallest;
} visit;

static void link_rule(linker *link, msv_rule *rule, size_t depth);

static unsigned admitted_by(visit *from, const msv_rule *rule) {
  if (!rule)
    return MSV_ANY_TYPE;
  link_rule(from->link, from->link->compiler->rules.items[rule->index], from->depth + 1);
  if (from->link->heights[rule->index] > from->tallest)
    from->tallest = from->link->heights[rule->index];
  return rule->allowed_types;
}

static unsigned admitted_by_any(visit *from, const msv_rule_list *rules) {
  unsigned types = 0;
  for (size_t index = 0; index < rules->count; index++)
    types |= admitted_by(from, rules->items[index]);
  return types;
}

static unsigned types_of_members(const msv_enum *choices) {
  unsigned types = 0;
  for (size_t index = 0; index < choices->count; index++)
    types |= MSV_TYPE_BIT(choices->members[index]->type);
  return types;
}

static unsigned admitted_types(visit *from, const msv_rule *rule) {
  unsigned types = rule->declared_types & admitted_by(from, rule->ref);
  types &= admitted_by(from, rule->dynamic_ref) | admitted_by_any(from, &rule->dynamic_targets);
  types &= rule->enum_values ? types_of_members(rule->enum_values) : MSV_ANY_TYPE;
  types &= rule->any_of ? admitted_by_any(from, &rule->any_of->branches) : MSV_ANY_TYPE;
  types &= rule->one_of ? admitted_by_any(from, &rule->one_of->branches) : MSV_ANY_TYPE;
  types &= admitted_by(from, rule->then_rule) | admitted_by(from, rule->else_rule);
  for (size_t index = 0; index < rule->all_of.count; index++)
    types &= admitted_by(from, rule->all_of.items[index]);
  admitted_by(from, rule->not_rule);
  admitted_by(from, rule->if_rule);
  for (size_t index = 0; rule->object && index < rule->object->dependency_count; index++)
    admitted_by(from, rule->object->dependencies[index].rule);
  return types;
}

static size_t count_combinators(const msv_rule *rule) {
  return rule->all_of.count + (rule->ref != nullptr) + (rule->dynamic_ref != nullptr) + (rule->any_of != nullptr) +
         (rule->one_of != nullptr) + (rule->not_rule != nullptr) + (rule->if_rule != nullptr) +
         (rule->meta_schema != MSV_DRAFT_DEFAULT);
}

/* Whether the rule has one combinator and says nothing else but, perhaps, a type. */
static bool only_combines(const msv_rule *rule) {
  return count_combinators(rule) == 1 && !rule->requires_integer && !rule->enum_values && !rule->string &&
         !rule->number && !rule->array && !rule->object;
}

static const msv_rule *entry_of(const msv_rule *rule) {
  const msv_rule *target = rule->all_of.count == 1 ? rule->all_of.items[0] : rule->ref;
  bool forwards = target && only_combines(rule) && (target->allowed_types & ~rule->declared_types) == 0;
  return forwards ? target->entry : rule;
}

static void link_rule(linker *link, msv_rule *rule, size_t depth) {
  msv_workspace *ws = link->compiler->ws;
  uint16_t *height = &link->heights[rule->index];
  if (*height == VISITING)
    msv_abort_invalid_schema(ws, rule->resource->document, rule->source,
                             "references lead back here without consuming any input");
  if (*height != UNVISITED)
    return;
  if (rule->dynamic_targets.count == 0 && !rule->ref) {
    rule->ref = rule->dynamic_ref;
    rule->dynamic_ref = nullptr;
  }
  visit from = {link, depth, 0};
  *height = VISITING;
  if (depth < ws->limits->depth)
    rule->allowed_types = (uint8_t)admitted_types(&from, rule);
  if (depth + from.tallest >= ws->limits->depth)
    msv_abort(ws, MSV_LIMIT, MSV_NO_OFFSET, "a chain of references passes the limit of %zu levels (limits.depth)",
              ws->limits->depth);
  *height = from.tallest + 1;
  rule->has_combinators = count_combinators(rule) > 0;
  rule->entry = entry_of(rule);
}

void msv_link_rules(msv_compiler *compiler) {
  msv_rule **rules = compiler->rules.items;
  size_t count = compiler->rules.count;
  linker link = {compiler, msv_alloc_zeroed_array(compiler->ws, count, sizeof *link.heights)};
  bool dynamic = false, calls_host = false;
  for (size_t index = 0; index < count; index++) {
    link_rule(&link, rules[index], 0);
    dynamic |= rules[index]->dynamic_targets.count > 0;
    const msv_string_rules *string = rules[index]->string;
    calls_host |= string && string->format.accepts && !string->is_built_in_format;
  }
  /* A dynamic scope needs every step of the way, so nothing may be skipped. */
  for (size_t index = 0; dynamic && index < count; index++) {
    rules[index]->entry = rules[index];
    rules[index]->uses_dynamic_scope = true;
  }
  for (size_t index = 0; index < count; index++) {
    msv_rule *rule = rules[index];
    rule->has_host_format = calls_host;
    if (rule->any_of)
      msv_plan_dispatch(compiler->ws, rule->any_of);
    if (rule->one_of)
      msv_plan_dispatch(compiler->ws, rule->one_of);
    msv_fast_path_plan_rule(compiler->ws, rule, only_combines(rule));
    msv_plan_open_object(rule);
  }
  for (size_t index = 0; index < count; index++) {
    msv_union *union_rule = rules[index]->any_of ? rules[index]->any_of : rules[index]->one_of;
    if (rules[index]->plan == MSV_PLAN_BRANCH && union_rule->discriminator)
      msv_fast_path_plan_discriminator(compiler->ws, union_rule);
  }
}
