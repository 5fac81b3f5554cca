/* Selects the branch of a union by type, constant or discriminator, without trying each branch. */
#ifndef MSV_SCHEMA_VALIDATOR_UNION_DISPATCH_H
#define MSV_SCHEMA_VALIDATOR_UNION_DISPATCH_H

#include "schema/validator/scalars.h"

/* Builds the dispatch tables of `union_rule` in `ws`. Every branch must have its `allowed_types`. */
void msv_plan_dispatch(msv_workspace *ws, msv_union *union_rule);

/* Returns the branch for the constant `value`, or nullptr if no branch has it. */
MSV_INLINE const msv_rule *msv_dispatch_find_branch(msv_workspace *ws, const msv_dispatch_table *table,
                                                    const msv_node *value) {
  uint32_t index = msv_enum_find(ws, &table->values, value);
  return index == MSV_NOT_FOUND ? nullptr : table->branches[index];
}

/* Returns true if at most one branch can accept `value`, and sets *branch to that branch, or to nullptr for none.
 * Returns false if the caller must try each branch. */
bool msv_narrow_union(msv_workspace *ws, const msv_union *union_rule, const msv_node *value, const msv_rule **branch);

constexpr int MSV_MAX_OBJECT_PARTS = 16;

/* The object rules that apply to a branch: its own, and those reached by `$ref` and `allOf`. */
typedef struct msv_object_parts {
  const msv_object_rules *objects[MSV_MAX_OBJECT_PARTS];
  size_t count, visited_count;
} msv_object_parts;

/* Returns the first MSV_MAX_OBJECT_PARTS parts of `branch` at most. */
msv_object_parts msv_collect_object_parts(const msv_rule *branch);

#endif
