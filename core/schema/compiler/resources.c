#include "schema/compiler/resources.h"
#include "document/path.h"
#include "formats/json/read.h"
#include "schema/compiler/document_kind.h"
#include "schema/uri.h"
#include "schema/validator/meta_schema.h"

void msv_abort_invalid_schema(msv_workspace *ws, const msv_schema_document *document, const msv_node *node,
                              const char *format, ...) {
  msv_buffer message = {.ws = ws};
  va_list arguments;
  va_start(arguments, format);
  msv_append_vformat(&message, format, arguments);
  va_end(arguments);
  if (!document->is_main)
    msv_append_format(&message, " (in %s)", document->uri);
  size_t offset = document->is_main ? msv_node_get_offset(node) : MSV_NO_OFFSET;
  msv_add_issue_at_node(ws, document->root, nullptr, node, "schema", msv_buffer_get_text(&message));
  ws->issues.items->offset = offset;
  msv_fail_with_issues(ws, MSV_SCHEMA);
  msv_abort(ws, MSV_SCHEMA, offset, "%s", ws->error.message);
}

static msv_schema_document *read_document(msv_resource_registry *library, const char *uri, const char *text,
                                          size_t size) {
  msv_workspace *ws = library->ws;
  bool is_main = ws->source == nullptr;
  library->loaded_size += size;
  if (library->loaded_size > ws->limits->schema_bytes)
    msv_abort(ws, MSV_LIMIT, MSV_NO_OFFSET, "the schema passes the limit of %zu bytes (limits.schema_bytes)",
              ws->limits->schema_bytes);
  const msv_node *root = msv_json_read(ws, msv_copy_padded(ws, text, size), MSV_DUPLICATES_REJECT_CONFLICTS);
  if (!root)
    msv_abort(ws, MSV_SCHEMA, is_main ? ws->error.offset : MSV_NO_OFFSET, "%s is not valid JSON: %s",
              is_main ? "the schema" : uri, ws->error.message);
  msv_schema_document *document = msv_alloc(ws, sizeof *document);
  *document = (msv_schema_document){uri, root, msv_alloc_zeroed_array(ws, root->node_count, sizeof(msv_node_metadata)),
                                    is_main};
  return document;
}

static msv_schema_document *fetch_document(msv_resource_registry *library, const char *uri) {
  const msv_compile_options *options = library->options;
  size_t size = 0;
  const char *text = options->load_resource ? options->load_resource(options->resource_context, uri, &size) : nullptr;
  return text ? read_document(library, uri, text, size) : nullptr;
}

static unsigned vocabularies_of(msv_workspace *ws, const msv_schema_document *meta_schema, const msv_node *declared) {
  static const struct {
    const char *name;
    unsigned bits;
  } KNOWN[] = {{"2020-12/vocab/applicator", MSV_VOCABULARY_APPLICATOR},
               {"2020-12/vocab/unevaluated", MSV_VOCABULARY_UNEVALUATED},
               {"2019-09/vocab/applicator", MSV_VOCABULARY_APPLICATOR | MSV_VOCABULARY_UNEVALUATED},
               {"2020-12/vocab/validation", MSV_VOCABULARY_VALIDATION},
               {"2019-09/vocab/validation", MSV_VOCABULARY_VALIDATION},
               {"2020-12/vocab/format-assertion", MSV_VOCABULARY_FORMAT_ASSERTION}};
  static const char STANDARD[] = "https://json-schema.org/draft/";
  const size_t prefix = sizeof STANDARD - 1;
  unsigned bits = MSV_VOCABULARY_CORE | MSV_VOCABULARY_ANNOTATION;
  MSV_EACH_KEY (key, declared) {
    bool standard = key->size > prefix && memcmp(key->text, STANDARD, prefix) == 0;
    if (!standard && msv_is_true(key + 1))
      msv_abort_invalid_schema(ws, meta_schema, key + 1, "this required vocabulary is not supported");
    for (size_t row = 0; standard && row < MSV_ARRAY_LENGTH(KNOWN); row++)
      if (key->size - prefix == strlen(KNOWN[row].name) &&
          !memcmp(key->text + prefix, KNOWN[row].name, key->size - prefix))
        bits |= KNOWN[row].bits;
  }
  return bits;
}

static msv_draft declared_draft(const msv_node *uri) {
  return uri && uri->type == MSV_STRING ? msv_get_draft_from_uri(uri->text, uri->size) : MSV_DRAFT_DEFAULT;
}

static msv_dialect dialect_of(msv_resource_registry *library, const msv_resource *outer, const msv_node *schema) {
  const msv_node *declared = msv_find_member(schema, "$schema");
  if (!declared || declared->type != MSV_STRING)
    return outer->dialect;
  if (declared_draft(declared))
    return (msv_dialect){declared_draft(declared), MSV_DEFAULT_VOCABULARIES};

  /* The first names no draft in particular. */
  if (msv_node_equals_text(declared, "http://json-schema.org/schema#"))
    return outer->dialect;
  if (msv_node_equals_text(declared, "https://spec.openapis.org/oas/3.1/dialect/base"))
    return (msv_dialect){MSV_DRAFT_2020_12, MSV_DEFAULT_VOCABULARIES};

  msv_uri uri = msv_uri_split(declared->text, declared->size);
  const msv_schema_document *custom = fetch_document(library, msv_uri_resolve(library->ws, outer->uri, &uri));
  msv_draft draft = custom ? declared_draft(msv_find_member(custom->root, "$schema")) : MSV_DRAFT_DEFAULT;
  if (!draft)
    msv_abort_invalid_schema(
        library->ws, outer->document, declared,
        "expected draft 4, 6, 7, 2019-09 or 2020-12, or a resource that extends one, but found \"%.*s\"",
        (int)declared->size, declared->text);
  const msv_node *listed = msv_find_member(custom->root, "$vocabulary");
  bool lists = listed && listed->type == MSV_OBJECT;
  return (msv_dialect){draft, lists ? vocabularies_of(library->ws, custom, listed) : MSV_DEFAULT_VOCABULARIES};
}

/* The first resource to claim a URI keeps it. */
static void claim_uri(msv_resource_registry *library, const char *uri) {
  msv_string_map_add(library->ws, &library->by_uri, uri, strlen(uri), (uint32_t)library->resources.count - 1);
}

static void add_anchor(msv_workspace *ws, msv_resource *resource, msv_span name, const msv_node *schema, bool dynamic) {
  uint32_t fresh = (uint32_t)resource->anchors.count;
  uint32_t index = msv_string_map_add(ws, &resource->anchor_index, name.start, msv_span_get_size(name), fresh);
  if (index == fresh)
    *MSV_LIST_PUSH(ws, resource->anchors) = (msv_anchor){schema, dynamic};
  else if (resource->anchors.items[index].schema != schema && resource->dialect.draft >= MSV_DRAFT_2019_09)
    msv_abort_invalid_schema(ws, resource->document, schema, "the anchor \"%.*s\" is defined twice",
                             (int)msv_span_get_size(name), name.start);
}

static msv_span text_of(const msv_node *value) {
  return value && value->type == MSV_STRING ? (msv_span){value->text, value->text + value->size} : (msv_span){};
}

static void add_anchors(msv_workspace *ws, msv_resource *resource, const msv_node *schema,
                        const msv_keyword_values *found) {
  msv_span dynamic = text_of(found->by_keyword[MSV_KW_DYNAMIC_ANCHOR]),
           plain = text_of(found->by_keyword[MSV_KW_ANCHOR]);
  if (dynamic.start)
    add_anchor(ws, resource, dynamic, schema, true);
  if (plain.start)
    add_anchor(ws, resource, plain, schema, false);
  if (schema == resource->root && msv_is_true(found->by_keyword[MSV_KW_RECURSIVE_ANCHOR]))
    add_anchor(ws, resource, (msv_span){resource->uri, resource->uri}, schema, true);
}

/* The resource that a subschema lies in: a new one when it is a document's root or has a URI of its own. */
static msv_resource *identify(msv_resource_registry *library, msv_resource *outer, const msv_node *schema) {
  msv_workspace *ws = library->ws;
  bool is_root = outer->root == nullptr;
  msv_dialect dialect = is_root || msv_find_member(schema, "$id") ? dialect_of(library, outer, schema) : outer->dialect;
  msv_keyword_values found;
  msv_collect_keywords(schema, dialect, &found);
  msv_span id = text_of(found.by_keyword[dialect.draft == MSV_DRAFT_4 ? MSV_KW_OLD_ID : MSV_KW_ID]);
  msv_uri parts = msv_uri_split(id.start ? id.start : "", msv_span_get_size(id));
  const char *uri = msv_uri_resolve(ws, outer->uri, &parts);

  msv_resource *resource = outer;
  if (is_root || uri != outer->uri) {
    resource = msv_alloc(ws, sizeof *resource);
    *resource = (msv_resource){.uri = uri, .root = schema, .document = outer->document, .dialect = dialect};
    *MSV_LIST_PUSH(ws, library->resources) = resource;
    claim_uri(library, uri);
    claim_uri(library, is_root ? outer->uri : uri);
  }
  if (msv_span_get_size(parts.fragment) > 0)
    add_anchor(ws, resource, parts.fragment, schema, false);
  add_anchors(ws, resource, schema, &found);
  return resource;
}

typedef struct scan {
  msv_resource_registry *library;
  msv_resource *resource;
  bool recognised; /* not under an unknown keyword, where identifiers do not count and annotations may be anything */
} scan;

[[nodiscard]] static msv_schema_error scan_schema(void *context, const msv_node *schema) {
  scan inner = *(const scan *)context;
  msv_node_metadata *place = msv_get_node_metadata(inner.resource, schema);
  if (place->resource)
    return (msv_schema_error){};
  if (inner.recognised)
    inner.resource = identify(inner.library, inner.resource, schema);
  place->resource = inner.resource;
  msv_dialect dialect = inner.resource->dialect;
  if (!inner.recognised)
    dialect.vocabularies &= ~(unsigned)MSV_VOCABULARY_ANNOTATION;
  return msv_check_keywords(inner.library->ws, schema, dialect, scan_schema, &inner);
}

static msv_subschema scan_or_reject(scan start, const msv_node *schema) {
  msv_workspace *ws = start.library->ws;
  msv_schema_error flaw = scan_schema(&start, schema);
  if (flaw.value)
    msv_abort_invalid_schema(ws, start.resource->document, flaw.value, "%s", msv_describe_schema_error(ws, flaw));
  return msv_get_subschema(start.resource, schema);
}

static msv_subschema add_document(msv_resource_registry *library, msv_schema_document *document, msv_draft draft) {
  msv_resource outside = {.uri = document->uri, .document = document, .dialect = {draft, MSV_DEFAULT_VOCABULARIES}};
  return scan_or_reject((scan){library, &outside, true}, document->root);
}

msv_subschema msv_load_main_document(msv_resource_registry *registry, const char *text, size_t size) {
  const msv_compile_options *options = registry->options;
  const char *base = options->base_uri ? options->base_uri : "";
  msv_uri parts = msv_uri_split(base, strlen(base));
  msv_schema_document *document = read_document(registry, msv_uri_resolve(registry->ws, "", &parts), text, size);
  msv_require_schema_document(registry->ws, document->root);
  return add_document(registry, document, options->draft ? options->draft : MSV_DRAFT_2020_12);
}

static const msv_node *item_at(msv_workspace *ws, const msv_node *array, const char *digits, size_t size) {
  size_t index = 0;
  for (size_t place = 0; place < size; place++)
    index = msv_is_digit(digits[place]) && index < array->size ? index * 10 + (digits[place] - '0') : array->size;
  if (size == 0 || index >= array->size)
    return nullptr;
  msv_charge_work(ws, index);
  const msv_node *item = array + 1;
  while (index-- > 0)
    item = msv_get_next_sibling(item);
  return item;
}

static const msv_node *child_of(msv_workspace *ws, msv_node_metadata *place, const msv_node *node,
                                const msv_buffer *token) {
  constexpr int FEW_MEMBERS = 16;
  if (node->type == MSV_ARRAY)
    return item_at(ws, node, token->data, token->size);
  if (node->type != MSV_OBJECT || node->size <= FEW_MEMBERS)
    return msv_find_member_sized(node, token->data, token->size);
  if (!place->member_index) {
    place->member_index = msv_alloc_zeroed(ws, sizeof *place->member_index);
    MSV_EACH_KEY (key, node) {
      msv_string_map_add(ws, place->member_index, key->text, key->size, (uint32_t)(key + 1 - node));
    }
  }
  uint32_t distance = msv_string_map_find(place->member_index, token->data, token->size);
  return distance == MSV_NOT_FOUND ? nullptr : node + distance;
}

/* Decodes each token in place, at the start of the pointer's own buffer. */
static msv_subschema follow_pointer(msv_resource_registry *library, msv_resource *resource, msv_buffer *pointer) {
  const msv_node *node = resource->root;
  for (const char *at = pointer->data, *end = at + pointer->size; at < end;) {
    for (pointer->size = 0, at++; at < end && *at != '/'; at++) {
      bool escaped = *at == '~' && (at[1] == '0' || at[1] == '1');
      pointer->data[pointer->size++] = !escaped ? *at : *++at == '0' ? '~' : '/';
    }
    if (!(node = child_of(library->ws, msv_get_node_metadata(resource, node), node, pointer)))
      return (msv_subschema){};
    if (msv_get_node_metadata(resource, node)->resource)
      resource = msv_get_node_metadata(resource, node)->resource;
  }
  return scan_or_reject((scan){library, resource, false}, node);
}

static msv_reference_target find_fragment(msv_resource_registry *library, msv_resource *resource, msv_span fragment) {
  msv_buffer name = {.ws = library->ws};
  msv_append_percent_decoded(&name, fragment);
  if (*msv_buffer_get_text(&name) == '/')
    return (msv_reference_target){.subschema = follow_pointer(library, resource, &name)};
  msv_reference_target target = {.subschema = {name.size == 0 ? resource->root : nullptr, resource}};
  if (msv_string_map_find(&resource->anchor_index, name.data, name.size) != MSV_NOT_FOUND) {
    const msv_string_map_entry *slot = msv_string_map_get_slot(&resource->anchor_index, name.data, name.size);
    target.subschema.schema = resource->anchors.items[slot->index].schema;
    target.anchor = resource->anchors.items[slot->index].is_dynamic ? slot : nullptr;
  }
  return target;
}

static msv_resource *find_resource(msv_resource_registry *library, const msv_resource *from, const char *uri) {
  if (uri == from->uri)
    return msv_get_node_metadata(from, from->root)->resource;
  uint32_t index = msv_string_map_find(&library->by_uri, uri, strlen(uri));
  if (index != MSV_NOT_FOUND)
    return library->resources.items[index];
  msv_schema_document *document = fetch_document(library, uri);
  return document ? add_document(library, document, from->dialect.draft).resource : nullptr;
}

msv_reference_target msv_resolve_reference(msv_resource_registry *registry, const msv_resource *base,
                                           const msv_node *reference) {
  msv_workspace *ws = registry->ws;
  msv_uri parts = msv_uri_split(reference->text, reference->size);
  const char *uri = msv_uri_resolve(ws, base->uri, &parts);
  msv_resource *resource = find_resource(registry, base, uri);
  if (!resource) {
    msv_draft meta_schema = msv_get_draft_from_uri(uri, strlen(uri));
    if (meta_schema && msv_span_get_size(parts.fragment) == 0)
      return (msv_reference_target){.meta_schema = meta_schema};
    msv_abort_invalid_schema(ws, base->document, reference,
                             "\"%s\" is not among the schema's resources, and nothing is fetched", uri);
  }
  msv_reference_target target = find_fragment(registry, resource, parts.fragment);
  if (!target.subschema.schema)
    msv_abort_invalid_schema(ws, base->document, reference, "\"%.*s\" refers to nothing", (int)reference->size,
                             reference->text);
  return target;
}

const msv_node *msv_find_dynamic_anchor(const msv_resource *resource, const char *name, size_t size) {
  uint32_t index = msv_string_map_find(&resource->anchor_index, name, size);
  return index != MSV_NOT_FOUND && resource->anchors.items[index].is_dynamic ? resource->anchors.items[index].schema
                                                                             : nullptr;
}
