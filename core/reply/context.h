/* The state and node flags that every stage of parsing a reply shares. */
#ifndef MSV_REPLY_CONTEXT_H
#define MSV_REPLY_CONTEXT_H

#include "base/text.h"
#include "document/duplicate_keys.h"
#include "document/path.h"
#include "schema/rule.h"

/* Bits of msv_node.flags, which readers set for the coercer. */
constexpr uint8_t MSV_NODE_UNTYPED = 1;     /* a string from a format without types; the schema determines its type */
constexpr uint8_t MSV_NODE_BARE_WORD = 2;   /* unquoted text, or a number or null in non-JSON notation */
constexpr uint8_t MSV_NODE_UNDEFINED = 4;   /* a null that was written as `undefined` */
constexpr uint8_t MSV_NODE_UNCLOSED = 8;    /* a container whose closing bracket was inserted */
constexpr uint8_t MSV_NODE_IDENTIFIER = 16; /* a bare word that may be a variable; valid only as an enum member */
constexpr uint8_t MSV_NODE_BARE_KEY = 32;   /* an unquoted key; the coercer ignores this flag */

/* One reply being parsed. The caller sets `ws`, `schema` and `options`. */
typedef struct msv_reply {
  msv_workspace *ws;
  const msv_schema *schema;
  msv_parse_options options;
  msv_padded_text text;        /* set by msv_parse_reply */
  const msv_node *unvalidated; /* after MSV_INVALID: the invalid value, partly coerced; may be nullptr */
} msv_reply;

constexpr int MSV_CONTAINER_TYPES = MSV_TYPE_BIT(MSV_ARRAY) | MSV_TYPE_BIT(MSV_OBJECT);

/* Returns the type set that an answer should have. A root with object or array keywords but no `type` allows any
 * value, but is treated as that type. */
static inline uint8_t msv_get_answer_types(const msv_schema *schema) {
  const msv_rule *root = schema->root->entry;
  int implied_types = (root->object ? MSV_TYPE_BIT(MSV_OBJECT) : 0) | (root->array ? MSV_TYPE_BIT(MSV_ARRAY) : 0);
  return root->allowed_types == MSV_ANY_TYPE && implied_types ? (uint8_t)implied_types : root->allowed_types;
}

/* Clears `ws->error` and `ws->issues`, so that another interpretation can be tried. */
void msv_clear_failure(msv_workspace *ws);

/* As msv_merge_duplicate_keys, but a conflict returns nullptr without failing. */
[[nodiscard]] const msv_node *msv_try_merge_duplicate_keys(msv_workspace *ws, const msv_node *value,
                                                           msv_duplicate_policy policy);

#endif
