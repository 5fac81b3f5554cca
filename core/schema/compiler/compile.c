/* Turns subschemas into rules and joins them by references and combinators. */
#include "schema/compiler/compiler.h"
#include "schema/regex/pattern.h"

static msv_rule *new_rule(msv_compiler *compiler, const msv_resource *resource, const msv_node *source) {
  msv_rule *rule = msv_alloc(compiler->ws, sizeof *rule);
  *rule = (msv_rule){
      .declared_types = MSV_ANY_TYPE, .source = source, .resource = resource, .index = (uint32_t)compiler->rules.count};
  *MSV_LIST_PUSH(compiler->ws, compiler->rules) = rule;
  return rule;
}

static const msv_rule *rule_at(msv_compiler *compiler, msv_subschema site) {
  msv_node_metadata *place = msv_get_node_metadata(site.resource, site.schema);
  if (!place->rule)
    place->rule = new_rule(compiler, site.resource, site.schema);
  return place->rule;
}

const msv_rule *msv_compile_subschema(msv_compiler *compiler, const msv_rule *parent, const msv_node *schema) {
  return schema ? rule_at(compiler, msv_get_subschema(parent->resource, schema)) : nullptr;
}

msv_rule_list msv_compile_subschema_list(msv_compiler *compiler, const msv_rule *parent, const msv_node *schemas) {
  msv_rule_list rules = {};
  if (!schemas)
    return rules;
  /* One more, for the constraint that msv_compile_constraints may add to `allOf`. */
  rules.items = msv_alloc_array(compiler->ws, schemas->size + 1, sizeof *rules.items);
  MSV_EACH_ITEM (item, schemas) {
    rules.items[rules.count++] = msv_compile_subschema(compiler, parent, item);
  }
  return rules;
}

static msv_union *new_union(msv_compiler *compiler, msv_rule_list branches, bool exactly_one) {
  if (branches.count == 0)
    return nullptr;
  msv_union *choice = msv_alloc(compiler->ws, sizeof *choice);
  *choice = (msv_union){.branches = branches, .is_one_of = exactly_one};
  return choice;
}

static const msv_rule *follow(msv_compiler *compiler, msv_rule *rule, const msv_node *reference, bool dynamic) {
  if (!reference)
    return nullptr;
  msv_reference_target target = msv_resolve_reference(&compiler->registry, rule->resource, reference);
  if (target.meta_schema) {
    rule->meta_schema = target.meta_schema;
    return nullptr;
  }
  if (dynamic && target.anchor)
    *MSV_LIST_PUSH(compiler->ws, compiler->dynamic_references) =
        (msv_dynamic_reference){.rule = rule, .anchor = *target.anchor};
  return rule_at(compiler, target.subschema);
}

static void compile_combinators(msv_compiler *compiler, msv_rule *rule, const msv_node *const *of) {
  rule->ref = follow(compiler, rule, of[MSV_KW_REF], false);
  rule->dynamic_ref =
      follow(compiler, rule, of[of[MSV_KW_DYNAMIC_REF] ? MSV_KW_DYNAMIC_REF : MSV_KW_RECURSIVE_REF], true);
  rule->all_of = msv_compile_subschema_list(compiler, rule, of[MSV_KW_ALL_OF]);
  rule->any_of = new_union(compiler, msv_compile_subschema_list(compiler, rule, of[MSV_KW_ANY_OF]), false);
  rule->one_of = new_union(compiler, msv_compile_subschema_list(compiler, rule, of[MSV_KW_ONE_OF]), true);
  rule->not_rule = msv_compile_subschema(compiler, rule, of[MSV_KW_NOT]);
  if (of[MSV_KW_IF]) {
    rule->if_rule = msv_compile_subschema(compiler, rule, of[MSV_KW_IF]);
    rule->then_rule = msv_compile_subschema(compiler, rule, of[MSV_KW_THEN]);
    rule->else_rule = msv_compile_subschema(compiler, rule, of[MSV_KW_ELSE]);
  }
}

static void compile_type(msv_rule *rule, const msv_node *type, bool nullable) {
  unsigned bits = msv_get_type_bit(type) | (nullable ? MSV_TYPE_BIT(MSV_NULL) : 0);
  MSV_EACH_ITEM (name, type) {
    bits |= msv_get_type_bit(name);
  }
  rule->requires_integer = (bits & MSV_INTEGER_BIT) && !(bits & MSV_TYPE_BIT(MSV_NUMBER));
  rule->requires_integer_literal = rule->requires_integer && rule->resource->dialect.draft == MSV_DRAFT_4;
  rule->declared_types = (bits & MSV_ANY_TYPE) | (rule->requires_integer ? MSV_TYPE_BIT(MSV_NUMBER) : 0);
}

/* Makes the rule "null, or the rest", and returns the rule for the rest. */
static msv_rule *allow_null(msv_compiler *compiler, msv_rule *rule) {
  msv_rule *rest = new_rule(compiler, rule->resource, rule->source);
  msv_rule *null = new_rule(compiler, rule->resource, rule->source);
  null->declared_types = MSV_TYPE_BIT(MSV_NULL);
  msv_rule_list branches = {msv_alloc_array(compiler->ws, 2, sizeof *branches.items), 2};
  branches.items[0] = rest;
  branches.items[1] = null;
  rule->any_of = new_union(compiler, branches, false);
  return rest;
}

/* The validator has room for one set of choices in a rule, so `const` beside `enum` joins `allOf`. */
static void split_off_const(msv_compiler *compiler, msv_rule *rule, msv_keyword_values *found) {
  msv_keyword_values only_const = {.by_keyword[MSV_KW_CONST] = found->by_keyword[MSV_KW_CONST]};
  msv_rule *extra = new_rule(compiler, rule->resource, rule->source);
  msv_compile_constraints(compiler, extra, &only_const);
  found->by_keyword[MSV_KW_CONST] = nullptr;
  if (!rule->all_of.items)
    rule->all_of.items = msv_alloc(compiler->ws, sizeof *rule->all_of.items);
  rule->all_of.items[rule->all_of.count++] = extra;
}

static void fill_rule(msv_compiler *compiler, msv_rule *rule) {
  if (msv_get_node_metadata(rule->resource, rule->source)->rule != rule)
    return; /* made by the rule of that subschema, which filled it in */
  if (rule->source->type == MSV_BOOLEAN) {
    rule->declared_types = rule->source->size ? MSV_ANY_TYPE : 0;
    return;
  }
  msv_keyword_values found;
  msv_collect_keywords(rule->source, rule->resource->dialect, &found);
  rule->strict = msv_is_true(found.by_keyword[MSV_KW_STRICT]);
  rule->default_value = found.by_keyword[MSV_KW_DEFAULT];
  bool nullable = msv_is_true(found.by_keyword[MSV_KW_NULLABLE]);
  if (found.by_keyword[MSV_KW_TYPE])
    compile_type(rule, found.by_keyword[MSV_KW_TYPE], nullable);
  else if (nullable)
    rule = allow_null(compiler, rule);
  compile_combinators(compiler, rule, found.by_keyword);
  if (found.by_keyword[MSV_KW_CONST] && found.by_keyword[MSV_KW_ENUM])
    split_off_const(compiler, rule, &found);
  msv_compile_constraints(compiler, rule, &found);
}

/* The main resource is outermost in every scope, so an anchor there settles the matter. */
static void find_dynamic_targets(msv_compiler *compiler, msv_dynamic_reference *site) {
  const msv_resource_registry *library = &compiler->registry;
  for (; site->scanned_resource_count < library->resources.count; site->scanned_resource_count++) {
    msv_resource *resource = library->resources.items[site->scanned_resource_count];
    const msv_node *schema = msv_find_dynamic_anchor(resource, site->anchor.text, site->anchor.size);
    msv_charge_work(compiler->ws, schema ? sizeof(msv_rule *) : 1);
    if (schema && site->scanned_resource_count == 0) {
      site->rule->dynamic_ref = rule_at(compiler, (msv_subschema){schema, resource});
      site->scanned_resource_count = SIZE_MAX;
      return;
    }
    if (schema)
      *MSV_LIST_PUSH(compiler->ws, site->targets) = rule_at(compiler, (msv_subschema){schema, resource});
  }
  if (site->targets.count > 1)
    site->rule->dynamic_targets = (msv_rule_list){site->targets.items, (uint32_t)site->targets.count};
}

static bool has_defaults(const msv_compiler *compiler) {
  for (size_t index = 0; index < compiler->rules.count; index++)
    if (compiler->rules.items[index]->default_value)
      return true;
  return false;
}

typedef struct job {
  msv_compiler compiler;
  const char *text;
  size_t size;
  msv_schema *schema;
} job;

static void run_compiler(msv_workspace *ws, void *context) {
  job *task = context;
  msv_compiler *compiler = &task->compiler;
  const msv_rule *root = rule_at(compiler, msv_load_main_document(&compiler->registry, task->text, task->size));
  for (size_t filled = 0; filled < compiler->rules.count;) {
    while (filled < compiler->rules.count)
      fill_rule(compiler, compiler->rules.items[filled++]);
    msv_charge_work(ws, compiler->dynamic_references.count);
    for (size_t index = 0; index < compiler->dynamic_references.count; index++)
      find_dynamic_targets(compiler, &compiler->dynamic_references.items[index]);
  }
  msv_link_rules(compiler);

  task->schema = msv_alloc(ws, sizeof *task->schema);
  *task->schema = (msv_schema){.root = root,
                               .rules = compiler->rules.items,
                               .rule_count = compiler->rules.count,
                               .limits = *ws->limits,
                               .fill_defaults = compiler->registry.options->fill_defaults && has_defaults(compiler),
                               .drop_unknown_keys = compiler->registry.options->drop_unknown_keys,
                               .patterns = compiler->pattern_list};
}

msv_status msv_compile(msv_workspace *ws, const char *text, size_t size, const msv_compile_options *options,
                       msv_schema **schema) {
  static const msv_compile_options DEFAULTS;
  options = options ? options : &DEFAULTS;
  msv_limits limits = msv_resolve_limits(&options->limits);
  job task = {{.ws = ws, .registry = {.ws = ws, .options = options}}, text, size, nullptr};

  /* The schema takes over the arena, so it must not start with a large block from earlier calls. */
  msv_arena_free(&ws->arena);
  msv_workspace_begin_call(ws, &limits);
  msv_status status = msv_run_protected(ws, run_compiler, &task);
  ws->limits = &msv_default_limits;
  *schema = task.schema;
  if (status != MSV_OK) {
    msv_patterns_free(task.compiler.pattern_list);
    return status;
  }
  task.schema->arena = ws->arena;
  msv_arena_init(&ws->arena, &task.schema->arena.allocator);
  msv_workspace_begin_call(ws, &msv_default_limits);
  return MSV_OK;
}

void msv_schema_free(msv_schema *schema) {
  if (!schema)
    return;
  msv_patterns_free(schema->patterns);
  msv_arena arena = schema->arena; /* the schema itself lies in it */
  msv_arena_free(&arena);
}
