/* The state and functions that the files of the coercer share.
 *
 * Each msv_coerce_* function here appends exactly one value to `coercer->out`, unless its comment says otherwise.
 * False means that the value cannot be valid. True means that no part of it failed; the value's own keywords, such
 * as `required`, are left to the validator. */
#ifndef MSV_REPLY_COERCE_COERCER_H
#define MSV_REPLY_COERCE_COERCER_H

#include "reply/coerce/coerce.h"

/* Bits of msv_constraint.resolved_combinators. */
constexpr uint8_t MSV_COMBINATOR_ANY_OF = 1;
constexpr uint8_t MSV_COMBINATOR_ONE_OF = 2;
constexpr uint8_t MSV_COMBINATOR_CONDITIONAL = 4;
constexpr uint8_t MSV_COMBINATOR_DEPENDENCIES = 8;

/* A rule that the current value must satisfy. */
typedef struct msv_constraint {
  const msv_rule *rule;
  uint8_t resolved_combinators; /* those of `rule` for which a branch has been selected */
} msv_constraint;

/* The workspace owns everything here. */
struct msv_coercer {
  msv_workspace *ws;
  const msv_schema *schema;
  bool strict, fill_defaults;
  msv_doc out;
  MSV_LIST(msv_constraint) constraint_stack;
  /* Two maps for each rule, of its enum and its properties; built on first use. */
  msv_string_map *normalized_names;
  size_t change_count;     /* repairs other than defaults */
  size_t trial_depth;      /* nested trials; a trial stops at its first error */
  size_t combinator_depth; /* nested combinators being resolved */
  msv_issue ambiguity;     /* the first one; its message is nullptr if there is none */

  /* The branches that conditionals selected, keyed by value and constraints, so that an enclosing retry does not
   * repeat the search. */
  msv_string_map selection_index;
  MSV_LIST(msv_rule_list) selections;
};

/* All the rules that one value must satisfy, with references and `allOf` expanded. It is a slice of
 * `constraint_stack`; set the stack's count to `first_index` to pop it. */
typedef struct msv_constraint_set {
  size_t first_index, count;
  uint8_t allowed_types; /* the intersection over the rules */
  bool strict, has_combinators;
} msv_constraint_set;

/* The location of the value being coerced, and the conversions that are allowed there. */
typedef struct msv_coerce_context {
  const msv_path *path;
  uint16_t depth;
  uint8_t restructure_count; /* structural conversions applied to this value so far */
  bool strict;
  bool preserves_type; /* another branch of a union allows the value's type as it is */
  bool is_unwrapped;   /* the value was taken out of a wrapper */
} msv_coerce_context;

/* Returns an empty set at the top of the stack. */
static inline msv_constraint_set msv_constraints_create(const msv_coercer *coercer) {
  return (msv_constraint_set){.first_index = coercer->constraint_stack.count, .allowed_types = MSV_ANY_TYPE};
}

static inline const msv_rule *msv_constraints_get_rule(const msv_coercer *coercer, msv_constraint_set constraints,
                                                       size_t index) {
  return coercer->constraint_stack.items[constraints.first_index + index].rule;
}

static inline bool msv_constraints_allow_type(msv_constraint_set constraints, msv_type type) {
  return constraints.allowed_types & MSV_TYPE_BIT(type);
}

/* Returns the context of the item or member at `path`. */
static inline msv_coerce_context msv_create_child_context(msv_coerce_context context, const msv_path *path) {
  return (msv_coerce_context){.path = path, .depth = (uint16_t)(context.depth + 1), .strict = context.strict};
}

/* Adds `rule`, its references and its `allOf` to *constraints, which must be at the top of the stack. `rule` may be
 * nullptr. */
void msv_constraints_add_rule(msv_coercer *coercer, msv_constraint_set *constraints, const msv_rule *rule);

/* Pushes and returns the constraints on item `index` of an array. */
msv_constraint_set msv_constraints_create_for_item(msv_coercer *coercer, msv_constraint_set array_constraints,
                                                   size_t index);

/* Returns whether `value` is valid under every rule of `constraints`. */
bool msv_constraints_accept(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value);

/* Returns whether no rule of `constraints`, nor any branch of its conditionals, names `key` or constrains undeclared
 * keys. */
bool msv_is_undescribed_key(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *key);

constexpr uint32_t MSV_MULTIPLE_MATCHES = MSV_NOT_FOUND - 1;

/* Both return the index of the enum member or property of `rule` that matches after normalization, MSV_NOT_FOUND or
 * MSV_MULTIPLE_MATCHES. `rule` must have an enum or object rules, respectively. */
uint32_t msv_match_enum_member(msv_coercer *coercer, const msv_rule *rule, const msv_node *text);
uint32_t msv_match_property(msv_coercer *coercer, const msv_rule *rule, const msv_node *key);

/* Reports a repair of `value`, and counts it in `change_count`. `kind` must be static. */
void msv_record_coercion(msv_coercer *coercer, const msv_path *path, const msv_node *value, const char *kind);

/* Records a reason to reject a value that the validator might accept, unless one is recorded already. `message` is
 * borrowed. Always returns false. */
[[nodiscard]] bool msv_record_ambiguity(msv_coercer *coercer, const msv_path *path, const msv_node *value,
                                        const char *message);

/* A state of the coercer that it can backtrack to. */
typedef struct msv_checkpoint {
  size_t node_count, repair_count, change_count;
  msv_issue ambiguity;
} msv_checkpoint;

msv_checkpoint msv_save_checkpoint(const msv_coercer *coercer);

/* Discards the nodes, repairs and ambiguity that were produced after `checkpoint`. */
void msv_restore_checkpoint(msv_coercer *coercer, const msv_checkpoint *checkpoint);

/* Discards what was produced between `from` and `to`, and keeps what was produced after `to`. */
void msv_discard_between_checkpoints(msv_coercer *coercer, const msv_checkpoint *from, const msv_checkpoint *to);

/* Appends `value` unchanged. Always returns false. */
[[nodiscard]] bool msv_copy_uncoerced(msv_coercer *coercer, const msv_node *value);

/* Calls msv_record_ambiguity, then msv_copy_uncoerced. */
[[nodiscard]] bool msv_copy_ambiguous(msv_coercer *coercer, const msv_path *path, const msv_node *value,
                                      const char *message);

/* Coerces a `value` of any type. */
[[nodiscard]] bool msv_coerce_value(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                                    msv_coerce_context context);

/* As msv_coerce_value, as a trial. Returns true only if the result is valid under `constraints`. */
[[nodiscard]] bool msv_coerce_and_validate(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                                           msv_coerce_context context);

/* Coerces `value` under the first unresolved combinator of `constraints`, and sets *is_coerced to the result.
 * Returns false, and appends nothing, if there is none. */
[[nodiscard]] bool msv_coerce_next_combinator(msv_coercer *coercer, msv_constraint_set constraints,
                                              const msv_node *value, msv_coerce_context context, bool *is_coerced);

/* Coerces `value` under all the unresolved `if` keywords of `constraints` at once. */
[[nodiscard]] bool msv_coerce_conditionals(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                                           msv_coerce_context context);

/* Pushes and returns a copy of `constraints`, with `resolved_combinators` added to every rule. */
msv_constraint_set msv_constraints_copy(msv_coercer *coercer, msv_constraint_set constraints,
                                        uint8_t resolved_combinators);

[[nodiscard]] bool msv_coerce_scalar(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                                     msv_coerce_context context);

/* Both coerce each child, and keep the container's structure. */
[[nodiscard]] bool msv_coerce_members(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *object,
                                      msv_coerce_context context);
[[nodiscard]] bool msv_coerce_items(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *array,
                                    msv_coerce_context context);

/* Both also try to remove a wrapper or a single-item list. `constraints` must allow the container's type. */
[[nodiscard]] bool msv_coerce_object(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *object,
                                     msv_coerce_context context);
[[nodiscard]] bool msv_coerce_array(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *array,
                                    msv_coerce_context context);

/* Coerces a `value` whose type `constraints` does not allow: unwraps it, wraps it in a list, or parses JSON in a
 * string. */
[[nodiscard]] bool msv_coerce_by_restructuring(msv_coercer *coercer, msv_constraint_set constraints,
                                               const msv_node *value, msv_coerce_context context);

/* Coerces `string` where `constraints` allows no string: "null" for null, or a value before a template's closing
 * tags. Sets *is_coerced to the result. Returns false, and appends nothing, if `string` is neither. */
[[nodiscard]] bool msv_coerce_stringified(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *string,
                                          msv_coerce_context context, bool *is_coerced);

/* Returns whether `value` is "null" or "None", and has no other interpretation under `constraints`. */
bool msv_is_stringified_null(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value);

/* Returns whether the string `text` matches an enum member of `constraints` after normalization. */
bool msv_matches_any_enum_member(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *text);

/* Returns the declared property that `key` matches exactly or after normalization. Returns nullptr if none or
 * several do. */
const msv_property *msv_constraints_find_property(msv_coercer *coercer, msv_constraint_set constraints,
                                                  const msv_node *key);
bool msv_constraints_have_properties(const msv_coercer *coercer, msv_constraint_set constraints);

/* Returns whether `value` is null, or the untyped text `null`. */
static inline bool msv_is_null_value(const msv_node *value) {
  return value->type == MSV_NULL || ((value->flags & MSV_NODE_UNTYPED) && msv_node_equals_text(value, "null"));
}

#endif
