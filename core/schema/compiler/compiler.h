/* The state and functions that the stages of the schema compiler share. */
#ifndef MSV_SCHEMA_COMPILER_COMPILER_H
#define MSV_SCHEMA_COMPILER_COMPILER_H

#include "schema/compiler/resources.h"

/* A `$dynamicRef` or `$recursiveRef`, with the dynamic anchors that it may resolve to. */
typedef struct msv_dynamic_reference {
  msv_rule *rule;
  msv_string_map_entry anchor;
  size_t scanned_resource_count; /* resources already searched for `anchor` */
  MSV_LIST(const msv_rule *) targets;
} msv_dynamic_reference;

/* The state of one msv_compile call. The schema takes over the arena of `ws` on success. */
typedef struct msv_compiler {
  msv_workspace *ws;
  msv_resource_registry registry;
  MSV_LIST(msv_rule *) rules; /* also the queue of rules still to compile */
  MSV_LIST(msv_dynamic_reference) dynamic_references;
  MSV_LIST(const msv_pattern *) patterns;
  msv_string_map pattern_index; /* maps a pattern's source to its index in `patterns` */
  msv_pattern *pattern_list;    /* for msv_patterns_free */
} msv_compiler;

/* Returns the rule for `schema`, a subschema of `parent`, or nullptr if `schema` is nullptr. A new rule is queued
 * and filled in later, so references need no recursion. */
const msv_rule *msv_compile_subschema(msv_compiler *compiler, const msv_rule *parent, const msv_node *schema);

/* As msv_compile_subschema for each item of the array `schemas`, which may be nullptr. */
msv_rule_list msv_compile_subschema_list(msv_compiler *compiler, const msv_rule *parent, const msv_node *schemas);

/* Compiles `enum`, `const` and the type-specific `keywords` into `rule`. */
void msv_compile_constraints(msv_compiler *compiler, msv_rule *rule, const msv_keyword_values *keywords);

/* Aborts on a reference cycle, then computes `allowed_types`, the dispatch tables and the fast-path plans. */
void msv_link_rules(msv_compiler *compiler);

#endif
