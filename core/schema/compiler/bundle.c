#include "schema/compiler/bundle.h"
#include "base/text.h"
#include "schema/compiler/resources.h"
#include "schema/validator/meta_schema.h"

typedef struct definition {
  const msv_rule *rule;
  const char *reference; /* DEFINITIONS and then its name */
} definition;

typedef struct bundler {
  msv_doc out;
  MSV_LIST(definition) definitions;
  msv_string_map taken;
  const char **references; /* by rule */
} bundler;

/* One subschema on its way out. */
typedef struct subschema {
  msv_subschema site;
  const msv_rule *rule;
  msv_keyword_values found;
  size_t members;
} subschema;

static const char DEFINITIONS[] = "#/$defs/";

static void put_schema(bundler *bundle, msv_subschema site);

static void put_string(bundler *bundle, const char *text) {
  msv_doc_append_node(&bundle->out, MSV_STRING, text, strlen(text), MSV_NODE_NO_OFFSET);
}

static void put_key(bundler *bundle, subschema *within, const char *name) {
  put_string(bundle, name);
  within->members++;
}

/* Named after the end of the first reference to it, in letters that need no escaping. */
static const char *reference_to(bundler *bundle, const msv_rule *target, const msv_node *written) {
  constexpr int LONGEST_NAME = 64;
  const char **known = &bundle->references[target->index];
  if (*known)
    return *known;
  msv_workspace *ws = bundle->out.ws;
  const char *end = written->text + written->size, *start = end - (written->size > 0 && end[-1] == '#');
  for (end = start; start > written->text && end - start < LONGEST_NAME && !msv_is_one_of(start[-1], "/#");)
    start--;
  msv_buffer name = {.ws = ws};
  msv_append_text(&name, DEFINITIONS);
  for (const char *at = start; at < end; at++)
    msv_append_char(&name, msv_is_alphanumeric(*at) || msv_is_one_of(*at, "-.") ? *at : '_');
  uint32_t index = (uint32_t)bundle->definitions.count;
  while (name.size < sizeof DEFINITIONS || msv_string_map_find(&bundle->taken, name.data, name.size) != MSV_NOT_FOUND)
    msv_append_format(&name, "_%u", index);
  *known = msv_buffer_get_text(&name);
  msv_string_map_add(ws, &bundle->taken, *known, name.size, index);
  *MSV_LIST_PUSH(ws, bundle->definitions) = (definition){target, *known};
  return *known;
}

static void put_reference(bundler *bundle, subschema *within, msv_keyword keyword, const msv_node *written) {
  const msv_rule *rule = within->rule;
  bool stays_dynamic = keyword != MSV_KW_REF && rule->dynamic_ref;
  put_key(bundle, within, stays_dynamic ? "$dynamicRef" : "$ref");
  if (stays_dynamic)
    put_string(bundle, "#dynamic");
  else if (rule->ref)
    put_string(bundle, reference_to(bundle, rule->ref, written));
  else
    msv_doc_append_value(&bundle->out, written);
}

static void put_child(bundler *bundle, const subschema *within, const msv_node *schema) {
  put_schema(bundle, msv_get_subschema(within->site.resource, schema));
}

static void put_list(bundler *bundle, const subschema *within, const msv_node *list) {
  size_t opened = msv_doc_open_container(&bundle->out, MSV_ARRAY, MSV_NODE_NO_OFFSET);
  MSV_EACH_ITEM (item, list) {
    put_child(bundle, within, item);
  }
  msv_doc_close_container(&bundle->out, opened, list->size);
}

/* Adds the entries of a map that are lists of names, or else those that are schemas. */
static size_t put_entries(bundler *bundle, const subschema *within, const msv_node *map, bool names) {
  size_t count = 0;
  if (!map)
    return 0;
  MSV_EACH_KEY (key, map) {
    if ((key[1].type == MSV_ARRAY) != names)
      continue;
    msv_doc_append_value(&bundle->out, key);
    if (names)
      msv_doc_append_value(&bundle->out, key + 1);
    else
      put_child(bundle, within, key + 1);
    count++;
  }
  return count;
}

static void put_dependencies(bundler *bundle, subschema *within, bool names) {
  const msv_node *const *of = within->found.by_keyword;
  size_t start = bundle->out.count;
  put_string(bundle, names ? "dependentRequired" : "dependentSchemas");
  size_t opened = msv_doc_open_container(&bundle->out, MSV_OBJECT, MSV_NODE_NO_OFFSET);
  size_t count = put_entries(bundle, within, of[MSV_KW_DEPENDENCIES], names);
  count += put_entries(bundle, within, of[names ? MSV_KW_DEPENDENT_REQUIRED : MSV_KW_DEPENDENT_SCHEMAS], names);
  msv_doc_close_container(&bundle->out, opened, count);
  within->members += count > 0;
  bundle->out.count = count > 0 ? bundle->out.count : start;
}

static void put_type_with_null(bundler *bundle, const msv_node *type) {
  size_t opened = msv_doc_open_container(&bundle->out, MSV_ARRAY, MSV_NODE_NO_OFFSET);
  for (const msv_node *name = type + (type->type == MSV_ARRAY); name < msv_get_next_sibling(type); name++)
    if (!msv_node_equals_text(name, "null"))
      msv_doc_append_value(&bundle->out, name);
  put_string(bundle, "null");
  msv_doc_close_container(&bundle->out, opened, bundle->out.count - opened - 1);
}

static void put_value(bundler *bundle, const subschema *within, msv_keyword keyword, const msv_node *value) {
  msv_keyword_form form = msv_get_keyword_form(keyword);
  if (form == MSV_FORM_SCHEMA_MAP) {
    size_t opened = msv_doc_open_container(&bundle->out, MSV_OBJECT, MSV_NODE_NO_OFFSET);
    msv_doc_close_container(&bundle->out, opened, put_entries(bundle, within, value, false));
  } else if (form >= MSV_FORM_SCHEMA) {
    (value->type == MSV_ARRAY ? put_list : put_child)(bundle, within, value);
  } else if (keyword == MSV_KW_TYPE && msv_is_true(within->found.by_keyword[MSV_KW_NULLABLE])) {
    put_type_with_null(bundle, value);
  } else {
    msv_doc_append_value(&bundle->out, value);
  }
}

/* The keyword's name in 2020-12: "" when that is its own, nullptr when it has no place in a bundle. */
static const char *modern_name(const subschema *within, msv_keyword keyword) {
  const msv_node *const *of = within->found.by_keyword;
  bool tuple = of[MSV_KW_OLD_ITEMS] && of[MSV_KW_OLD_ITEMS]->type == MSV_ARRAY;
  switch (keyword) {
  case MSV_KW_OLD_ITEMS:
    return tuple ? "prefixItems" : "";
  case MSV_KW_ADDITIONAL_ITEMS:
    return tuple ? "items" : nullptr;
  case MSV_KW_MINIMUM:
    return msv_is_true(of[MSV_KW_OLD_EXCLUSIVE_MINIMUM]) ? "exclusiveMinimum" : "";
  case MSV_KW_MAXIMUM:
    return msv_is_true(of[MSV_KW_OLD_EXCLUSIVE_MAXIMUM]) ? "exclusiveMaximum" : "";
  case MSV_KW_THEN:
  case MSV_KW_ELSE:
    return of[MSV_KW_IF] ? "" : nullptr;
  case MSV_KW_OLD_EXCLUSIVE_MINIMUM:
  case MSV_KW_OLD_EXCLUSIVE_MAXIMUM:
  case MSV_KW_CONTENT_SCHEMA:
  case MSV_KW_NULLABLE:
    return nullptr;
  default:
    return (keyword >= MSV_KW_SCHEMA && keyword <= MSV_KW_DEFINITIONS) ||
                   (keyword >= MSV_KW_DEPENDENCIES && keyword <= MSV_KW_DEPENDENT_SCHEMAS)
               ? nullptr
               : "";
  }
}

static void put_member(bundler *bundle, subschema *within, const msv_node *key) {
  msv_keyword keyword = msv_find_keyword(key, within->site.resource->dialect);
  /* A keyword that its own draft ignores must not come to life. */
  if (keyword == MSV_KW_UNKNOWN ? msv_is_keyword(key) : !within->found.by_keyword[keyword])
    return;
  if (keyword == MSV_KW_REF || keyword == MSV_KW_DYNAMIC_REF || keyword == MSV_KW_RECURSIVE_REF) {
    put_reference(bundle, within, keyword, key + 1);
    return;
  }
  const char *name = modern_name(within, keyword);
  if (!name || !msv_is_valid_keyword_value(bundle->out.ws, keyword, key + 1))
    return;
  if (*name)
    put_string(bundle, name);
  else
    msv_doc_append_value(&bundle->out, key);
  within->members++;
  put_value(bundle, within, keyword, key + 1);
}

static void put_keywords(bundler *bundle, subschema *within) {
  size_t opened = msv_doc_open_container(&bundle->out, MSV_OBJECT, MSV_NODE_NO_OFFSET);
  MSV_EACH_KEY (key, within->site.schema) {
    put_member(bundle, within, key);
  }
  put_dependencies(bundle, within, true);
  put_dependencies(bundle, within, false);
  msv_doc_close_container(&bundle->out, opened, within->members);
}

static void put_or_null(bundler *bundle, subschema *within) {
  msv_doc *out = &bundle->out;
  size_t outer = msv_doc_open_container(out, MSV_OBJECT, MSV_NODE_NO_OFFSET);
  put_string(bundle, "anyOf");
  size_t branches = msv_doc_open_container(out, MSV_ARRAY, MSV_NODE_NO_OFFSET);
  within->rule = within->rule->any_of->branches.items[0];
  put_keywords(bundle, within);
  size_t null = msv_doc_open_container(out, MSV_OBJECT, MSV_NODE_NO_OFFSET);
  put_string(bundle, "type");
  put_string(bundle, "null");
  msv_doc_close_container(out, null, 1);
  msv_doc_close_container(out, branches, 2);
  msv_doc_close_container(out, outer, 1);
}

static void put_schema(bundler *bundle, msv_subschema site) {
  if (site.schema->type != MSV_OBJECT) {
    msv_doc_append_value(&bundle->out, site.schema);
    return;
  }
  subschema *within = msv_alloc(bundle->out.ws, sizeof *within);
  *within = (subschema){.site = site, .rule = msv_get_node_metadata(site.resource, site.schema)->rule};
  msv_collect_keywords(site.schema, site.resource->dialect, &within->found);
  if (msv_is_true(within->found.by_keyword[MSV_KW_NULLABLE]) && !within->found.by_keyword[MSV_KW_TYPE])
    put_or_null(bundle, within);
  else
    put_keywords(bundle, within);
}

static void put_rule(bundler *bundle, const msv_rule *rule) {
  put_schema(bundle, msv_get_subschema(rule->resource, rule->source));
}

const msv_node *msv_bundle_schema(msv_workspace *ws, const msv_schema *schema) {
  bundler bundle = {.out = {.ws = ws}};
  bundle.references = msv_alloc_zeroed_array(ws, schema->rule_count, sizeof *bundle.references);
  bundle.references[schema->root->index] = "#";
  put_rule(&bundle, schema->root);
  if (bundle.definitions.count == 0)
    return bundle.out.nodes;
  put_string(&bundle, "$defs");
  size_t opened = msv_doc_open_container(&bundle.out, MSV_OBJECT, MSV_NODE_NO_OFFSET);
  for (size_t index = 0; index < bundle.definitions.count; index++) {
    put_string(&bundle, bundle.definitions.items[index].reference + strlen(DEFINITIONS));
    put_rule(&bundle, bundle.definitions.items[index].rule);
  }
  msv_doc_close_container(&bundle.out, opened, bundle.definitions.count);
  msv_doc_close_container(&bundle.out, 0, bundle.out.nodes->size + 1);
  return bundle.out.nodes;
}
