#include "reply/compact/rows_layout.h"

static bool is_record(const msv_view *shape) {
  return msv_view_allows_type(shape, MSV_OBJECT) && !msv_view_allows_only(shape, MSV_ARRAY) && shape->fields.count &&
         !shape->has_conditional_fields;
}

typedef struct ancestry {
  const struct ancestry *parent;
  const msv_view *shape;
} ancestry;

/* False when the record holds itself. */
static bool add_columns(msv_view_cache *shapes, msv_rows_layout *layout, uint32_t parent, msv_view *record,
                        const ancestry *above) {
  size_t depth = 0;
  for (const ancestry *step = above; step; step = step->parent) {
    if (step->shape == record || ++depth >= shapes->ws->limits->depth)
      return false;
  }
  ancestry here = {above, record};
  for (size_t index = 0; index < record->fields.count; index++) {
    msv_view_field *field = &record->fields.items[index];
    msv_view *shape = msv_view_get_field(shapes, record, field);
    msv_node key = {field->property->name, field->property->name_size, 1, MSV_NODE_NO_OFFSET, MSV_STRING, 0};
    msv_charge_work(shapes->ws, sizeof(msv_key_tree_node));
    layout->allows_empty_cells |=
        !field->required || msv_view_allows_type(shape, MSV_NULL) || msv_view_allows_type(shape, MSV_ARRAY);
    if (!is_record(shape)) {
      msv_key_tree_add_column(&layout->columns, parent, key);
      layout->text_column_count +=
          !field->required || msv_view_allows_type(shape, MSV_NULL) || msv_view_allows_any_string(shape) ||
          (msv_view_allows_type(shape, MSV_ARRAY) && msv_view_allows_any_string(msv_view_get_item(shapes, shape, 0)));
    } else if (!add_columns(shapes, layout, msv_key_tree_add_object(&layout->columns, parent, key), shape, &here)) {
      return false;
    }
  }
  return true;
}

msv_rows_layout msv_compute_rows_layout(msv_view_cache *cache, msv_view *root) {
  msv_rows_layout layout = {.columns = msv_key_tree_create(cache->ws, MSV_NODE_NO_OFFSET)};
  msv_view *list = root;
  if (is_record(root) && root->fields.count == 1) {
    msv_view *inner = msv_view_get_field(cache, root, root->fields.items);
    if (msv_view_allows_only(inner, MSV_ARRAY) && is_record(msv_view_get_item(cache, inner, 0))) {
      list = inner;
      layout.wrapper = root->fields.items->property;
    }
  }
  layout.is_single_record = is_record(list);
  msv_view *record = layout.is_single_record ? list : msv_view_get_item(cache, list, 0);
  if (is_record(record) && !list->prefix_count && add_columns(cache, &layout, 0, record, nullptr))
    layout.record = record;
  return layout;
}
