/* The state that the validator shares with the functions that report its issues. */
#ifndef MSV_SCHEMA_VALIDATOR_VALIDATOR_H
#define MSV_SCHEMA_VALIDATOR_VALIDATOR_H

#include "document/path.h"
#include "schema/validator/scalars.h"

/* The resources entered on the way to a rule, innermost first. Each entry is on the C stack. */
typedef struct msv_dynamic_scope {
  const struct msv_dynamic_scope *parent;
  const msv_resource *resource;
} msv_dynamic_scope;

/* The state of one validation. */
typedef struct msv_validator {
  msv_workspace *ws;
  const msv_dynamic_scope *scope; /* nullptr unless the schema has dynamic references */
  size_t depth;                   /* of nested rule applications */
  bool reports_issues;            /* add an issue for each error, instead of stopping at the first */

  /* These serve msv_rule_accepts_unchanged. */
  bool inspects_open_objects, has_suspect_object;
  const msv_node *recognized_object; /* the last object in which a rule found a declared key */
} msv_validator;

/* A value under validation, with its path. */
typedef struct msv_instance {
  const msv_node *value;
  const msv_path *path;
  bool *evaluated; /* a flag for each item or member; nullptr unless an `unevaluated*` keyword needs them */
} msv_instance;

/* Returns whether `instance` is valid under `rule`. Adds issues if `validator->reports_issues`. */
bool msv_apply_rule(msv_validator *validator, const msv_rule *rule, const msv_instance *instance);

/* As msv_apply_rule, but adds no issues, and updates `instance->evaluated` only if it returns true. */
bool msv_apply_rule_silently(msv_validator *validator, const msv_rule *rule, const msv_instance *instance);

/* Adds an issue at `instance`. `code` is the keyword that failed, and is borrowed. */
MSV_PRINTF(4)
void msv_report_issue(msv_workspace *ws, const msv_instance *instance, const char *code, const char *format, ...);

/* `error` must not be MSV_SCALAR_OK. */
void msv_report_scalar_error(msv_workspace *ws, const msv_rule *rule, const msv_instance *instance,
                             msv_scalar_error error);

/* `expected_types` is a type set, which is empty for the schema `false`. */
void msv_report_type_mismatch(msv_workspace *ws, const msv_rule *rule, unsigned expected_types,
                              const msv_instance *instance);
void msv_report_enum_mismatch(msv_workspace *ws, const msv_enum *enum_values, const msv_instance *instance);

/* Reports that the required discriminator at the path of `instance` is absent, and lists its `enum_values`. */
void msv_report_missing_discriminator(msv_workspace *ws, const msv_enum *enum_values, const msv_instance *instance);

/* Reports that `instance` matches `not_rule`. */
void msv_report_negation(msv_workspace *ws, const msv_rule *not_rule, const msv_instance *instance);

/* Adds an issue for each required property of `object` that `instance` lacks. */
void msv_report_missing_properties(msv_workspace *ws, const msv_object_rules *object, const msv_instance *instance);

/* Reports that `object` forbids the key of `member`. `code` is the keyword that forbids it. */
void msv_report_unknown_key(msv_workspace *ws, const msv_object_rules *object, const msv_instance *member,
                            const char *code);

/* What a count is of. MSV_UNIT_MATCHES is the items that match `contains`. */
typedef enum msv_count_unit : uint8_t {
  MSV_UNIT_CHARACTERS,
  MSV_UNIT_ITEMS,
  MSV_UNIT_FIELDS,
  MSV_UNIT_MATCHES
} msv_count_unit;

/* Reports that `count` is outside `range`. */
void msv_report_count_mismatch(msv_workspace *ws, const msv_instance *instance, msv_count_unit unit,
                               msv_count_range range, size_t count);

/* Reports that no branch of `union_rule` accepts `instance`, with the issues of the closest branch. */
void msv_report_union_mismatch(msv_validator *validator, const msv_rule *rule, const msv_union *union_rule,
                               const msv_instance *instance);

#endif
