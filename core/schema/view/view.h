/* A view of what a schema expects at one path, with references and combinators merged.
 *
 * Views guide the reading of text that does not show its types. They approximate the schema, and do not replace
 * validation. They are created on demand, and owned by the workspace of their cache. */
#ifndef MSV_SCHEMA_VIEW_VIEW_H
#define MSV_SCHEMA_VIEW_VIEW_H

#include "schema/rule.h"

typedef struct msv_view msv_view;

/* A declared property. */
typedef struct msv_view_field {
  const msv_property *property;
  bool required;                 /* in every branch */
  bool has_normalized_collision; /* another name differs from this one only in case or separators */
  msv_view *view;                /* nullptr until msv_view_get_field creates it */
} msv_view_field;

/* A rule that contributes to a view. Its bytes are a hash key, so it must have no padding. */
typedef struct msv_view_source {
  const msv_rule *rule;
  uintptr_t is_unconditional; /* the rule applies to every value at this path, not only in one branch */
} msv_view_source;

typedef MSV_LIST(msv_view_source) msv_view_source_list;

/* The merged constraints of `sources`. */
struct msv_view {
  msv_view_source_list sources;
  const msv_rule *single_rule; /* the one rule that fully describes this path, or nullptr */
  unsigned allowed_types;
  bool has_enum, is_closed, strict; /* `is_closed`: undeclared keys are forbidden */
  bool is_map;                      /* undeclared keys have a schema */
  bool has_conditional_fields;      /* some fields exist only in one branch */
  MSV_LIST(msv_view_field) fields;
  /* Both map a name to its index in `fields`; the second is built on first use. */
  msv_string_map field_index, normalized_field_index;
  size_t max_name_size, prefix_count; /* `prefix_count` is the length of the longest `prefixItems` */
  msv_view *item_view;                /* of the items after the prefix; nullptr until first used */
};

/* Interns views, so that a recursive schema has finitely many. Initialize as `msv_view_cache cache = {.ws = ws}`. */
typedef struct msv_view_cache {
  msv_workspace *ws;
  msv_string_map view_index; /* maps a list of sources to its index in `views` */
  MSV_LIST(msv_view *) views;
} msv_view_cache;

/* Returns the view of `rule`. If `rule` is nullptr, the view allows any value. */
msv_view *msv_view_get_for_rule(msv_view_cache *cache, const msv_rule *rule);

/* Returns the field of `object` that `name` matches exactly or after normalization, or nullptr. */
msv_view_field *msv_view_find_field(msv_view_cache *cache, msv_view *object, const char *name, size_t size);

/* Returns whether `key` is the name of `field`, byte for byte. */
static inline bool msv_is_exact_field_name(const msv_view_field *field, const msv_node *key) {
  return field->property->name_size == key->size && memcmp(field->property->name, key->text, key->size) == 0;
}

/* Returns the view of the value of `field`, which belongs to `object`. */
msv_view *msv_view_get_field(msv_view_cache *cache, msv_view *object, msv_view_field *field);

/* Returns the view of the member `key` of `object`. `field` is the result of msv_view_find_field for `key`, and may
 * be nullptr. */
msv_view *msv_view_get_member(msv_view_cache *cache, msv_view *object, msv_view_field *field, const msv_node *key);

/* Returns the view of item `index` of `array`. */
msv_view *msv_view_get_item(msv_view_cache *cache, msv_view *array, size_t index);

/* Returns whether an enum of `view` has the string `text`, byte for byte. */
bool msv_view_has_enum_string(const msv_view *view, const char *text, size_t size);

static inline bool msv_view_allows_type(const msv_view *view, msv_type type) {
  return view->allowed_types & MSV_TYPE_BIT(type);
}

static inline bool msv_view_allows_containers(const msv_view *view) {
  return msv_view_allows_type(view, MSV_ARRAY) || msv_view_allows_type(view, MSV_OBJECT);
}

/* Returns whether `type` is the only type that `view` allows, apart from null. */
static inline bool msv_view_allows_only(const msv_view *view, msv_type type) {
  return (view->allowed_types & ~MSV_TYPE_BIT(MSV_NULL)) == MSV_TYPE_BIT(type);
}

/* Returns whether `view` allows strings, and no enum restricts them. */
static inline bool msv_view_allows_any_string(const msv_view *view) {
  return msv_view_allows_type(view, MSV_STRING) && !view->has_enum;
}

#endif
