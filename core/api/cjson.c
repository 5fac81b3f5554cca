/* The bridge between documents and cJSON trees. */
#include "document/path.h"
#include "formats/json/host_values.h"
#include "formats/json/read.h"
#include "formats/json/write.h"
#include "schema/validator/validate.h"
#include <cjson/cJSON.h>

static void read_item(msv_doc *doc, const cJSON *item, const msv_path *path, size_t depth);

static void read_string(msv_doc *doc, const char *text, const msv_path *path) {
  if (!text)
    msv_abort_non_json_value(doc->ws, path, "a string without text");
  size_t size = strlen(text);
  msv_require_host_utf8(doc->ws, text, size, path);
  msv_doc_append_node(doc, MSV_STRING, text, size, MSV_NODE_NO_OFFSET);
}

static void read_container(msv_doc *doc, const cJSON *container, const msv_path *path, size_t depth) {
  if (depth >= doc->ws->limits->depth)
    msv_abort_depth(doc->ws, MSV_NO_OFFSET);
  bool object = cJSON_IsObject(container);
  size_t opened = msv_doc_open_container(doc, object ? MSV_OBJECT : MSV_ARRAY, MSV_NODE_NO_OFFSET), size = 0;
  for (const cJSON *child = container->child; child; child = child->next, size++) {
    if (object)
      read_string(doc, child->string, path);
    read_item(doc, child, &(msv_path){path, object ? child->string : nullptr, object ? strlen(child->string) : size},
              depth + 1);
  }
  msv_doc_close_container(doc, opened, size);
}

static void read_item(msv_doc *doc, const cJSON *item, const msv_path *path, size_t depth) {
  msv_require_reply_size(doc->ws, ++doc->ws->input_size); /* a cyclic list of items ends here too */
  if (cJSON_IsNull(item))
    msv_doc_append_node(doc, MSV_NULL, nullptr, 0, MSV_NODE_NO_OFFSET);
  else if (cJSON_IsBool(item))
    msv_doc_append_node(doc, MSV_BOOLEAN, nullptr, cJSON_IsTrue(item), MSV_NODE_NO_OFFSET);
  else if (cJSON_IsNumber(item))
    msv_doc_append_double(doc, item->valuedouble, path);
  else if (cJSON_IsString(item))
    read_string(doc, item->valuestring, path);
  else if (cJSON_IsArray(item) || cJSON_IsObject(item))
    read_container(doc, item, path, depth);
  else if (cJSON_IsRaw(item) && item->valuestring)
    msv_doc_append_raw_json(doc, item->valuestring, strlen(item->valuestring), path, depth);
  else
    msv_abort_non_json_value(doc->ws, path, "an invalid cJSON item");
}

typedef struct validation {
  const msv_rule *root;
  const cJSON *tree;
} validation;

static void validate_tree(msv_workspace *ws, void *context) {
  const validation *task = context;
  msv_doc doc = {.ws = ws};
  read_item(&doc, task->tree, nullptr, 0);
  const msv_node *value = msv_merge_duplicate_keys(ws, doc.nodes, MSV_DUPLICATES_REJECT_CONFLICTS);
  if (value)
    (void)msv_validate_value(ws, task->root, value);
}

msv_status msv_validate_cjson(msv_workspace *ws, const msv_schema *schema, const cJSON *tree) {
  msv_workspace_begin_call(ws, &schema->limits);
  return msv_run_protected(ws, validate_tree, &(validation){schema->root, tree});
}

/* Each new item joins the tree at once, so that an abort leaves only the root to delete. */
typedef struct builder {
  msv_buffer scratch;
  cJSON *root;
} builder;

static bool holds_nul(const msv_node *string) {
  return string->size > 0 && memchr(string->text, '\0', string->size) != nullptr;
}

/* cJSON prints 15 digits when they come close enough, so only numbers of that many are safe with it. */
static bool cjson_would_alter(const msv_node *value, double *number) {
  if (value->type == MSV_NUMBER)
    return !msv_number_to_double(value->text, value->size, number) ||
           msv_decimal_parse(value->text, value->size).digit_count > MSV_MAX_EXACT_DIGITS;
  if (value->type != MSV_OBJECT)
    return value->type == MSV_STRING && holds_nul(value);
  MSV_EACH_KEY (key, value) {
    if (holds_nul(key))
      return true;
  }
  return false;
}

static const char *terminated(builder *build, const msv_node *string) {
  build->scratch.size = 0;
  msv_append_bytes(&build->scratch, string->text, string->size);
  return msv_buffer_get_text(&build->scratch);
}

static cJSON *new_item(builder *build, const msv_node *value) {
  double number = 0;
  if (cjson_would_alter(value, &number)) {
    build->scratch.size = 0;
    msv_append_json(&build->scratch, value, 0);
    return cJSON_CreateRaw(msv_buffer_get_text(&build->scratch));
  }
  switch (value->type) {
  case MSV_NULL:
    return cJSON_CreateNull();
  case MSV_BOOLEAN:
    return cJSON_CreateBool((cJSON_bool)value->size);
  case MSV_NUMBER:
    return cJSON_CreateNumber(number);
  case MSV_STRING:
    return cJSON_CreateString(terminated(build, value));
  default:
    return value->type == MSV_ARRAY ? cJSON_CreateArray() : cJSON_CreateObject();
  }
}

static void add_item(builder *build, cJSON *parent, const msv_node *key, const msv_node *value) {
  msv_workspace *ws = build->scratch.ws;
  const char *name = key ? memcpy(msv_alloc_zeroed(ws, key->size + 1), key->text, key->size) : nullptr;
  cJSON *item = new_item(build, value);
  if (!parent)
    build->root = item;
  if (!item || (parent && !(name ? cJSON_AddItemToObject(parent, name, item) : cJSON_AddItemToArray(parent, item)))) {
    cJSON_Delete(item);
    msv_abort_memory(ws);
  }
  bool keyed = value->type == MSV_OBJECT;
  for (const msv_node *child = value + 1; !cJSON_IsRaw(item) && child < msv_get_next_sibling(value);
       child = msv_get_next_sibling(child + keyed))
    add_item(build, item, keyed ? child : nullptr, child + keyed);
}

static void build_tree(msv_workspace *ws, void *context) {
  add_item(context, nullptr, nullptr, ws->value);
}

cJSON *msv_value_cjson(msv_workspace *ws) {
  builder build = {{.ws = ws}, nullptr};
  if (ws->value && msv_run_protected(ws, build_tree, &build) == MSV_OK)
    return build.root;
  cJSON_Delete(build.root);
  return nullptr;
}
