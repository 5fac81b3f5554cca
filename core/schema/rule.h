/* A compiled schema: an immutable graph of rules, one for each subschema.
 *
 * All drafts compile to the same fields. The schema's arena owns everything here. */
#ifndef MSV_SCHEMA_RULE_H
#define MSV_SCHEMA_RULE_H

#include "base/hash.h"
#include "base/number.h"
#include "base/simd.h"
#include "document/document.h"

typedef struct msv_rule msv_rule;
typedef struct msv_pattern msv_pattern;
typedef struct msv_resource msv_resource;

/* A type set has one bit for each msv_type. */
#define MSV_TYPE_BIT(type) (1U << (type))
constexpr int MSV_ANY_TYPE = (1 << MSV_TYPE_COUNT) - 1;

/* The `max` of an msv_count_range that has no upper bound. */
constexpr uint32_t MSV_UNBOUNDED = UINT32_MAX;

/* An inclusive range. */
typedef struct msv_count_range {
  uint32_t min, max;
} msv_count_range;

/* The `count` consecutive integers that start at `first`. A zero-initialized range is empty. */
typedef struct msv_integer_range {
  int64_t first;
  uint64_t count;
} msv_integer_range;

static inline bool msv_is_in_integer_range(msv_integer_range range, int64_t integer) {
  return (uint64_t)integer - (uint64_t)range.first < range.count;
}

typedef struct msv_rule_list {
  const msv_rule **items;
  uint32_t count;
} msv_rule_list;

/* A name from `properties` or `required`. */
typedef struct msv_property {
  const char *name;
  uint32_t name_size;
  bool required;
  const msv_rule *rule; /* nullptr if only `required` names it */

  /* The remaining fields serve the fast path. */
  uint8_t quoted_prefix[MSV_LANE_COUNT]; /* the first 16 bytes of the name in quotes */
  uint64_t quoted_prefix_mask;           /* the lanes of `quoted_prefix` that are in use */
  uint64_t presence_bit;                 /* 1 << index for the first 64 properties, else 0 */
  const msv_rule *entry;                 /* the rule that the value is checked against; never nullptr */
} msv_property;

typedef struct msv_pattern_property {
  const msv_pattern *pattern;
  const msv_rule *rule;
} msv_pattern_property;

/* An entry of `dependencies`, `dependentRequired` or `dependentSchemas`. */
typedef struct msv_dependency {
  const msv_node *key;
  const msv_node *required; /* an array of names, or nullptr */
  const msv_rule *rule;     /* or nullptr */
} msv_dependency;

/* The keywords that apply to objects. A rule pointer is nullptr if its keyword is absent. */
typedef struct msv_object_rules {
  msv_property *properties; /* in schema order, then the names that only `required` has */
  uint32_t property_count, required_count;
  msv_string_map property_index; /* maps a name to its index in `properties` */
  msv_count_range member_count_range;
  msv_pattern_property *patterns;
  msv_dependency *dependencies;
  uint32_t pattern_count, dependency_count;
  const msv_rule *additional, *property_names, *unevaluated;
  /* `property_count` if there are properties and other keys are unconstrained, else 0. */
  uint32_t open_property_count;
  uint32_t optional_initials; /* for an open object: the msv_get_initial_bits of every optional property */
} msv_object_rules;

/* The keywords that apply to arrays. A rule pointer is nullptr if its keyword is absent. */
typedef struct msv_array_rules {
  msv_rule_list prefix;
  const msv_rule *items; /* for the items after `prefix` */
  const msv_rule *contains, *unevaluated;
  msv_count_range item_count_range, contains_range;
  bool unique;
  bool contains_marks_evaluated; /* if set, items that match `contains` count as evaluated */
} msv_array_rules;

/* The keywords that apply to strings. */
typedef struct msv_string_rules {
  msv_count_range length_range; /* in code points */
  const msv_pattern *pattern;
  msv_string_format format; /* `accepts` is nullptr if no format is asserted */
  bool is_built_in_format;  /* `format.accepts` takes the workspace as its context */
} msv_string_rules;

/* A minimum, a maximum or a `multipleOf` divisor. */
typedef struct msv_bound {
  const msv_node *source; /* the number in the schema; nullptr if the keyword is absent */
  msv_decimal value;
  bool exclusive;
} msv_bound;

/* The keywords that apply to numbers. */
typedef struct msv_number_rules {
  msv_bound minimum, maximum, divisor;

  /* A number of at most MSV_MAX_EXACT_DIGITS digits that lies strictly between these satisfies both bounds. */
  double fast_accept_above, fast_accept_below;
} msv_number_rules;

/* The members of `enum` or `const`. The three maps give indexes into `members`. */
typedef struct msv_enum {
  const msv_node **members;
  uint32_t count;
  bool is_const;
  msv_string_map strings;
  msv_string_map number_literals; /* keyed by each number's text in the schema */
  msv_string_map value_hashes;    /* keyed by the msv_hash_value of each member that is not a string */
} msv_enum;

/* Maps each constant in `values` to the only branch that can accept it, at the same index in `branches`. */
typedef struct msv_dispatch_table {
  msv_enum values;
  const msv_rule **branches;
} msv_dispatch_table;

/* One value of a union's discriminator, prepared for the fast path. */
typedef struct msv_discriminator_case {
  msv_property literal; /* only its name and quoted prefix are set */
  const msv_rule *branch;
  /* The branch's rules, if the discriminator is its first property and needs no further check; else nullptr. */
  const msv_object_rules *remaining_rules;
} msv_discriminator_case;

/* The branches of `anyOf` or `oneOf`. */
typedef struct msv_union {
  msv_rule_list branches;
  bool is_one_of;
  /* A property whose constants distinguish all object branches, or nullptr. */
  const msv_property *discriminator;
  const msv_dispatch_table *by_discriminator;
  const msv_discriminator_case *cases;            /* in the order of `by_discriminator` */
  size_t literal_case_count;                      /* the number of `cases`, or 0 if too many to compare in turn */
  const msv_dispatch_table *by_value;             /* nullptr unless every branch is a set of constants */
  const msv_rule *branch_by_type[MSV_TYPE_COUNT]; /* the only branch that allows each type, or nullptr */
} msv_union;

/* How the fast path checks a rule: directly on the text, by selecting one union branch, or by building a document
 * for the validator. */
typedef enum msv_fast_path_plan : uint8_t { MSV_PLAN_DIRECT, MSV_PLAN_BRANCH, MSV_PLAN_DOCUMENT } msv_fast_path_plan;

/* One compiled subschema. A pointer to a group of keywords is nullptr if the subschema has none of them. */
struct msv_rule {
  uint8_t declared_types; /* from `type`; empty for the schema `false` */
  uint8_t allowed_types;  /* `declared_types`, narrowed by the enum, references and combinators */
  msv_fast_path_plan plan;
  uint8_t direct_types; /* `allowed_types` under MSV_PLAN_DIRECT, else empty */
  bool requires_integer;
  bool requires_integer_literal; /* draft 4: without a fraction or exponent */
  bool strict;                   /* "x-strict": no coercion of this value or its descendants */
  bool uses_dynamic_scope;       /* the schema has dynamic references, so validation tracks resources */
  bool has_combinators;          /* has a reference, combinator, conditional or meta-schema */
  bool has_host_format;          /* the schema has a format callback, so validation may run host code */

  /* The fast path accepts strings with these sizes in bytes, and these integers, without further checks. */
  msv_integer_range fast_accept_sizes, fast_accept_integers;
  const bool *enum_integer_flags; /* with an enum: which of `fast_accept_integers` are members */

  const msv_enum *enum_values;
  const msv_string_rules *string;
  const msv_number_rules *number;
  msv_array_rules *array;
  msv_object_rules *object;
  const msv_rule *entry; /* this rule, or its target if it is only a reference */

  /* These apply to the same value as this rule, and never form a cycle. */
  const msv_rule *ref;
  const msv_rule *dynamic_ref; /* the target, unless the resource of one of `dynamic_targets` is in scope */
  msv_rule_list dynamic_targets;
  msv_rule_list all_of;
  msv_union *any_of, *one_of;
  const msv_rule *not_rule, *if_rule, *then_rule, *else_rule;
  msv_draft meta_schema; /* if not 0, the value must be a valid schema of this draft */

  const msv_node *default_value; /* or nullptr */
  const msv_node *source;        /* the subschema as written */
  const msv_resource *resource;
  uint32_t index; /* in the schema's `rules` */
};

/* The schema is allocated in its own `arena`. */
struct msv_schema {
  const msv_rule *root;
  msv_rule **rules;
  size_t rule_count;
  msv_limits limits;
  bool fill_defaults, drop_unknown_keys;
  /* Set only in the copy that parses tool arguments, where it restricts coercion. */
  const char *tool_name;
  msv_pattern *patterns; /* a linked list, for msv_patterns_free */
  msv_arena arena;
};

/* Returns the property `name` of `object`, or nullptr. */
static inline const msv_property *msv_find_property(const msv_object_rules *object, const char *name, size_t size) {
  uint32_t index = msv_string_map_find(&object->property_index, name, size);
  return index == MSV_NOT_FOUND ? nullptr : &object->properties[index];
}

/* Returns whether any subschema declares the property `name`. Takes time linear in `rule_count`. */
static inline bool msv_declares_property(const msv_schema *schema, const char *name, size_t size) {
  for (size_t index = 0; index < schema->rule_count; index++)
    if (schema->rules[index]->object && msv_find_property(schema->rules[index]->object, name, size))
      return true;
  return false;
}

/* Returns the rule for item `index`, or nullptr if that item is unconstrained. */
static inline const msv_rule *msv_get_item_rule(const msv_array_rules *array, size_t index) {
  return index < array->prefix.count ? array->prefix.items[index] : array->items;
}

#endif
