/* The JSON Schema keywords of each draft, and the form of their values. */
#ifndef MSV_SCHEMA_KEYWORDS_H
#define MSV_SCHEMA_KEYWORDS_H

#include "document/document.h"

/* X(id, name, form, vocabulary, first draft, last draft). A keyword whose form changed between drafts has a row for
 * each form. The compiler tests ranges of rows, so the keywords for one type of value must stay adjacent. */
#define MSV_KEYWORDS(X)                                                                                                \
  X(TYPE, "type", TYPES, VALIDATION, 4, 2020_12)                                                                       \
  X(DESCRIPTION, "description", STRING, ANNOTATION, 4, 2020_12)                                                        \
  X(REF, "$ref", STRING, CORE, 4, 2020_12)                                                                             \
  X(TITLE, "title", STRING, ANNOTATION, 4, 2020_12)                                                                    \
  X(PROPERTIES, "properties", SCHEMA_MAP, APPLICATOR, 4, 2020_12)                                                      \
  X(REQUIRED, "required", NAMES, VALIDATION, 4, 2020_12)                                                               \
  X(ADDITIONAL_PROPERTIES, "additionalProperties", SCHEMA, APPLICATOR, 4, 2020_12)                                     \
  X(ITEMS, "items", SCHEMA, APPLICATOR, 2020_12, 2020_12)                                                              \
  X(OLD_ITEMS, "items", SCHEMA_OR_LIST, APPLICATOR, 4, 2019_09)                                                        \
  X(ENUM, "enum", ARRAY, VALIDATION, 4, 2020_12)                                                                       \
  X(CONST, "const", ANY, VALIDATION, 6, 2020_12)                                                                       \
  X(DEFAULT, "default", ANY, CORE, 4, 2020_12)                                                                         \
  X(MIN_LENGTH, "minLength", COUNT, VALIDATION, 4, 2020_12)                                                            \
  X(MAX_LENGTH, "maxLength", COUNT, VALIDATION, 4, 2020_12)                                                            \
  X(PATTERN, "pattern", STRING, VALIDATION, 4, 2020_12)                                                                \
  X(FORMAT, "format", STRING, CORE, 4, 2020_12)                                                                        \
  X(MINIMUM, "minimum", NUMBER, VALIDATION, 4, 2020_12)                                                                \
  X(MAXIMUM, "maximum", NUMBER, VALIDATION, 4, 2020_12)                                                                \
  X(EXCLUSIVE_MINIMUM, "exclusiveMinimum", NUMBER, VALIDATION, 6, 2020_12)                                             \
  X(EXCLUSIVE_MAXIMUM, "exclusiveMaximum", NUMBER, VALIDATION, 6, 2020_12)                                             \
  X(OLD_EXCLUSIVE_MINIMUM, "exclusiveMinimum", BOOLEAN, VALIDATION, 4, 4)                                              \
  X(OLD_EXCLUSIVE_MAXIMUM, "exclusiveMaximum", BOOLEAN, VALIDATION, 4, 4)                                              \
  X(MULTIPLE_OF, "multipleOf", POSITIVE, VALIDATION, 4, 2020_12)                                                       \
  X(MIN_ITEMS, "minItems", COUNT, VALIDATION, 4, 2020_12)                                                              \
  X(MAX_ITEMS, "maxItems", COUNT, VALIDATION, 4, 2020_12)                                                              \
  X(UNIQUE_ITEMS, "uniqueItems", BOOLEAN, VALIDATION, 4, 2020_12)                                                      \
  X(PREFIX_ITEMS, "prefixItems", SCHEMA_LIST, APPLICATOR, 2020_12, 2020_12)                                            \
  X(ADDITIONAL_ITEMS, "additionalItems", SCHEMA, APPLICATOR, 4, 2019_09)                                               \
  X(CONTAINS, "contains", SCHEMA, APPLICATOR, 6, 2020_12)                                                              \
  X(MIN_CONTAINS, "minContains", COUNT, VALIDATION, 2019_09, 2020_12)                                                  \
  X(MAX_CONTAINS, "maxContains", COUNT, VALIDATION, 2019_09, 2020_12)                                                  \
  X(UNEVALUATED_ITEMS, "unevaluatedItems", SCHEMA, UNEVALUATED, 2019_09, 2020_12)                                      \
  X(MIN_PROPERTIES, "minProperties", COUNT, VALIDATION, 4, 2020_12)                                                    \
  X(MAX_PROPERTIES, "maxProperties", COUNT, VALIDATION, 4, 2020_12)                                                    \
  X(PATTERN_PROPERTIES, "patternProperties", SCHEMA_MAP, APPLICATOR, 4, 2020_12)                                       \
  X(PROPERTY_NAMES, "propertyNames", SCHEMA, APPLICATOR, 6, 2020_12)                                                   \
  X(DEPENDENCIES, "dependencies", SCHEMA_OR_NAMES_MAP, APPLICATOR, 4, 2020_12)                                         \
  X(DEPENDENT_REQUIRED, "dependentRequired", NAMES_MAP, VALIDATION, 2019_09, 2020_12)                                  \
  X(DEPENDENT_SCHEMAS, "dependentSchemas", SCHEMA_MAP, APPLICATOR, 2019_09, 2020_12)                                   \
  X(UNEVALUATED_PROPERTIES, "unevaluatedProperties", SCHEMA, UNEVALUATED, 2019_09, 2020_12)                            \
  X(ALL_OF, "allOf", SCHEMA_LIST, APPLICATOR, 4, 2020_12)                                                              \
  X(ANY_OF, "anyOf", SCHEMA_LIST, APPLICATOR, 4, 2020_12)                                                              \
  X(ONE_OF, "oneOf", SCHEMA_LIST, APPLICATOR, 4, 2020_12)                                                              \
  X(NOT, "not", SCHEMA, APPLICATOR, 4, 2020_12)                                                                        \
  X(IF, "if", SCHEMA, APPLICATOR, 7, 2020_12)                                                                          \
  X(THEN, "then", SCHEMA, APPLICATOR, 7, 2020_12)                                                                      \
  X(ELSE, "else", SCHEMA, APPLICATOR, 7, 2020_12)                                                                      \
  X(SCHEMA, "$schema", STRING, CORE, 4, 2020_12)                                                                       \
  X(ID, "$id", STRING, CORE, 6, 2020_12)                                                                               \
  X(OLD_ID, "id", STRING, CORE, 4, 4)                                                                                  \
  X(ANCHOR, "$anchor", ANCHOR, CORE, 2019_09, 2020_12)                                                                 \
  X(DYNAMIC_ANCHOR, "$dynamicAnchor", ANCHOR, CORE, 2020_12, 2020_12)                                                  \
  X(DYNAMIC_REF, "$dynamicRef", STRING, CORE, 2020_12, 2020_12)                                                        \
  X(RECURSIVE_ANCHOR, "$recursiveAnchor", BOOLEAN, CORE, 2019_09, 2019_09)                                             \
  X(RECURSIVE_REF, "$recursiveRef", STRING, CORE, 2019_09, 2019_09)                                                    \
  X(VOCABULARY, "$vocabulary", OBJECT, CORE, 2019_09, 2020_12)                                                         \
  X(DEFS, "$defs", SCHEMA_MAP, CORE, 2019_09, 2020_12)                                                                 \
  X(DEFINITIONS, "definitions", SCHEMA_MAP, CORE, 4, 2020_12)                                                          \
  X(COMMENT, "$comment", STRING, ANNOTATION, 7, 2020_12)                                                               \
  X(EXAMPLES, "examples", ARRAY, ANNOTATION, 6, 2020_12)                                                               \
  X(READ_ONLY, "readOnly", BOOLEAN, ANNOTATION, 7, 2020_12)                                                            \
  X(WRITE_ONLY, "writeOnly", BOOLEAN, ANNOTATION, 7, 2020_12)                                                          \
  X(DEPRECATED, "deprecated", BOOLEAN, ANNOTATION, 2019_09, 2020_12)                                                   \
  X(CONTENT_ENCODING, "contentEncoding", STRING, ANNOTATION, 7, 2020_12)                                               \
  X(CONTENT_MEDIA_TYPE, "contentMediaType", STRING, ANNOTATION, 7, 2020_12)                                            \
  X(CONTENT_SCHEMA, "contentSchema", SCHEMA, CORE, 2019_09, 2020_12)                                                   \
  X(NULLABLE, "nullable", BOOLEAN, CORE, 4, 2020_12)                                                                   \
  X(STRICT, "x-strict", BOOLEAN, CORE, 4, 2020_12)

#define MSV_KEYWORD_ID(id, ...) MSV_KW_##id,
typedef enum msv_keyword : uint8_t { MSV_KEYWORDS(MSV_KEYWORD_ID) MSV_KW_UNKNOWN } msv_keyword;

/* The form that the meta-schema requires of a keyword's value. The forms from MSV_FORM_SCHEMA on contain subschemas. */
typedef enum msv_keyword_form : uint8_t {
  MSV_FORM_ANY,
  MSV_FORM_BOOLEAN,
  MSV_FORM_STRING,
  MSV_FORM_ANCHOR,
  MSV_FORM_NUMBER,
  MSV_FORM_POSITIVE,
  MSV_FORM_COUNT,
  MSV_FORM_ARRAY,
  MSV_FORM_OBJECT,
  MSV_FORM_TYPES,
  MSV_FORM_NAMES,
  MSV_FORM_NAMES_MAP,
  MSV_FORM_SCHEMA,
  MSV_FORM_SCHEMA_LIST,
  MSV_FORM_SCHEMA_OR_LIST,
  MSV_FORM_SCHEMA_MAP,
  MSV_FORM_SCHEMA_OR_NAMES_MAP
} msv_keyword_form;

/* Bits of msv_dialect.vocabularies. */
constexpr int MSV_VOCABULARY_CORE = 1;
constexpr int MSV_VOCABULARY_APPLICATOR = 2;
constexpr int MSV_VOCABULARY_UNEVALUATED = 4;
constexpr int MSV_VOCABULARY_VALIDATION = 8;
constexpr int MSV_VOCABULARY_ANNOTATION = 16; /* keywords that do not affect validation */
constexpr int MSV_VOCABULARY_FORMAT_ASSERTION = 32;
constexpr int MSV_DEFAULT_VOCABULARIES = MSV_VOCABULARY_FORMAT_ASSERTION - 1;

/* A draft, with the vocabularies that its meta-schema enables. */
typedef struct msv_dialect {
  msv_draft draft;
  unsigned vocabularies;
} msv_dialect;

/* Returns the draft whose standard meta-schema is `uri`, or MSV_DRAFT_DEFAULT. */
msv_draft msv_get_draft_from_uri(const char *uri, size_t size);

/* Returns the keyword that `key` names in `dialect`, or MSV_KW_UNKNOWN. */
msv_keyword msv_find_keyword(const msv_node *key, msv_dialect dialect);

/* Returns MSV_FORM_ANY for MSV_KW_UNKNOWN. */
msv_keyword_form msv_get_keyword_form(msv_keyword keyword);

/* Returns whether `key` is a keyword in any dialect. */
bool msv_is_keyword(const msv_node *key);

/* Returns whether `key` is a reference, an applicator or an assertion in any dialect. */
bool msv_is_constraint_keyword(const msv_node *key);

/* The value of each keyword in one subschema, or nullptr where it is absent. */
typedef struct msv_keyword_values {
  const msv_node *by_keyword[MSV_KW_UNKNOWN + 1];
} msv_keyword_values;

/* Fills *keywords from `schema`. Up to draft 7, assertions and applicators beside `$ref` are ignored. */
void msv_collect_keywords(const msv_node *schema, msv_dialect dialect, msv_keyword_values *keywords);

/* `value` may be nullptr. */
static inline bool msv_is_true(const msv_node *value) {
  return value && value->type == MSV_BOOLEAN && value->size;
}

/* Represents "integer" in a type set. */
constexpr int MSV_INTEGER_BIT = 1 << MSV_TYPE_COUNT;

/* Returns the bit for the type name `name`, such as "string", or 0 if it is not one. */
unsigned msv_get_type_bit(const msv_node *name);

#endif
