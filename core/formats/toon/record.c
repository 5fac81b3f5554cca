#include "formats/toon/record.h"

msv_record_template msv_create_record_template(msv_workspace *ws, const msv_node *nodes) {
  msv_record_template record = {.nodes = nodes};
  for (uint32_t key = 1; key < nodes->node_count; key += 2) {
    record.work_cost += nodes[key].size;
    if (nodes[key + 1].type == MSV_OBJECT)
      record.work_cost += 2 * sizeof *nodes;
    else
      *MSV_LIST_PUSH(ws, record.cell_indexes) = key + 1;
  }
  return record;
}
