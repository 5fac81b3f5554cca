/* Loads the documents of a schema, indexes their identifiers and anchors, and resolves references. */
#ifndef MSV_SCHEMA_COMPILER_RESOURCES_H
#define MSV_SCHEMA_COMPILER_RESOURCES_H

#include "schema/keywords.h"
#include "schema/rule.h"

/* The compiler's data for one node of a document. */
typedef struct msv_node_metadata {
  msv_resource *resource;       /* nullptr until the node is visited as a schema */
  msv_rule *rule;               /* nullptr until the node is compiled */
  msv_string_map *member_index; /* of a large object; built when a JSON Pointer first traverses it */
} msv_node_metadata;

/* One parsed JSON text: the main schema or a loaded resource. */
typedef struct msv_schema_document {
  const char *uri;
  const msv_node *root;
  msv_node_metadata *metadata; /* one entry for each node of `root` */
  bool is_main;
} msv_schema_document;

typedef struct msv_anchor {
  const msv_node *schema;
  bool is_dynamic;
} msv_anchor;

/* A schema with its own URI, and its subschemas up to the next such schema. */
struct msv_resource {
  const char *uri;
  const msv_node *root;
  msv_schema_document *document;
  msv_dialect dialect;
  MSV_LIST(msv_anchor) anchors;
  /* Maps a name to its index in `anchors`; `$recursiveAnchor` has the empty name. */
  msv_string_map anchor_index;
};

/* The resources loaded so far. `ws` owns them. */
typedef struct msv_resource_registry {
  msv_workspace *ws;
  const msv_compile_options *options;
  MSV_LIST(msv_resource *) resources;
  msv_string_map by_uri;
  size_t loaded_size; /* total bytes of text, for `limits->schema_bytes` */
} msv_resource_registry;

/* A schema node, with the resource that contains it. */
typedef struct msv_subschema {
  const msv_node *schema;
  msv_resource *resource;
} msv_subschema;

/* `node` must belong to the document of `resource`. */
static inline msv_node_metadata *msv_get_node_metadata(const msv_resource *resource, const msv_node *node) {
  return &resource->document->metadata[node - resource->document->root];
}

/* `schema` is a subschema of `ancestor`, at any depth. */
static inline msv_subschema msv_get_subschema(const msv_resource *ancestor, const msv_node *schema) {
  return (msv_subschema){schema, msv_get_node_metadata(ancestor, schema)->resource};
}

/* Copies, parses and indexes `text`, and returns its root. Aborts if the schema is invalid or exceeds a limit. */
msv_subschema msv_load_main_document(msv_resource_registry *registry, const char *text, size_t size);

/* The result of resolving a reference. */
typedef struct msv_reference_target {
  msv_subschema subschema;
  msv_draft meta_schema;              /* set instead of `subschema` for a standard meta-schema */
  const msv_string_map_entry *anchor; /* nullptr unless the fragment is a dynamic anchor */
} msv_reference_target;

/* Resolves the string `reference` against the URI of `base`, and loads its document if necessary. Aborts if it has
 * no target. */
msv_reference_target msv_resolve_reference(msv_resource_registry *registry, const msv_resource *base,
                                           const msv_node *reference);

/* Returns the subschema of `resource` that has the dynamic anchor `name`, or nullptr. */
const msv_node *msv_find_dynamic_anchor(const msv_resource *resource, const char *name, size_t size);

/* Aborts with MSV_SCHEMA, and an issue at `node`, which belongs to `document`. */
[[noreturn]] MSV_PRINTF(4) void msv_abort_invalid_schema(msv_workspace *ws, const msv_schema_document *document,
                                                         const msv_node *node, const char *format, ...);

#endif
