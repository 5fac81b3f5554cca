#include "schema/validator/union_dispatch.h"

/* These keep compiling linear when many unions share large enums or objects. */
constexpr int MOST_CONSTANTS_IN_A_BRANCH = 32;
constexpr int MOST_TAGS_TRIED = 8;
constexpr int MOST_PROPERTIES_SEARCHED = 128;

static void collect_parts(msv_object_parts *parts, const msv_rule *rule) {
  if (parts->visited_count == MSV_MAX_OBJECT_PARTS)
    return;
  parts->visited_count++;
  rule = rule->entry;
  if (rule->object)
    parts->objects[parts->count++] = rule->object;
  if (rule->ref)
    collect_parts(parts, rule->ref);
  for (size_t index = 0; index < rule->all_of.count && index < MSV_MAX_OBJECT_PARTS; index++)
    collect_parts(parts, rule->all_of.items[index]);
}

msv_object_parts msv_collect_object_parts(const msv_rule *branch) {
  msv_object_parts parts = {};
  collect_parts(&parts, branch);
  return parts;
}

static const msv_enum *constants_of(const msv_rule *rule) {
  const msv_enum *choices = rule ? rule->entry->enum_values : nullptr;
  return choices && choices->count <= MOST_CONSTANTS_IN_A_BRANCH ? choices : nullptr;
}

/* What a branch allows under the tag, or as the whole value when there is no tag. The fewest, if several parts say. */
static const msv_enum *branch_constants(const msv_rule *branch, const msv_property *tag) {
  if (!tag)
    return constants_of(branch);
  const msv_enum *fewest = nullptr;
  msv_object_parts parts = msv_collect_object_parts(branch);
  for (size_t index = 0; index < parts.count; index++) {
    const msv_property *property = msv_find_property(parts.objects[index], tag->name, tag->name_size);
    const msv_enum *constants = property ? constants_of(property->rule) : nullptr;
    if (constants && (!fewest || constants->count < fewest->count))
      fewest = constants;
  }
  return fewest;
}

static bool takes_part(const msv_rule *branch, const msv_property *tag) {
  return !tag || (branch->allowed_types & MSV_TYPE_BIT(MSV_OBJECT));
}

/* nullptr unless every branch that takes part has constants, and no two share one. */
static const msv_dispatch_table *build_dispatch(msv_workspace *ws, const msv_rule_list *branches,
                                                const msv_property *tag) {
  size_t total = 0;
  for (size_t index = 0; index < branches->count; index++) {
    if (!takes_part(branches->items[index], tag))
      continue;
    const msv_enum *constants = branch_constants(branches->items[index], tag);
    if (!constants)
      return nullptr;
    total += constants->count;
  }
  msv_dispatch_table *dispatch = msv_alloc_zeroed(ws, sizeof *dispatch);
  dispatch->values.members = msv_alloc_array(ws, total, sizeof *dispatch->values.members);
  dispatch->branches = msv_alloc_array(ws, total, sizeof *dispatch->branches);
  for (size_t index = 0; index < branches->count; index++) {
    const msv_rule *branch = branches->items[index];
    const msv_enum *constants = takes_part(branch, tag) ? branch_constants(branch, tag) : nullptr;
    for (size_t member = 0; constants && member < constants->count; member++) {
      dispatch->branches[dispatch->values.count] = branch;
      if (!msv_enum_add(ws, &dispatch->values, constants->members[member]))
        return nullptr;
    }
  }
  return dispatch;
}

static void find_tag(msv_workspace *ws, msv_union *choice, const msv_rule *object_branch) {
  msv_object_parts parts = msv_collect_object_parts(object_branch);
  size_t tried = 0;
  for (size_t part = 0; part < parts.count; part++) {
    const msv_object_rules *object = parts.objects[part];
    for (size_t index = 0; index < object->property_count && index < MOST_PROPERTIES_SEARCHED; index++) {
      const msv_property *property = &object->properties[index];
      if (!constants_of(property->rule) || tried++ >= MOST_TAGS_TRIED)
        continue;
      choice->by_discriminator = build_dispatch(ws, &choice->branches, property);
      if (choice->by_discriminator) {
        choice->discriminator = property;
        return;
      }
    }
  }
}

void msv_plan_dispatch(msv_workspace *ws, msv_union *union_rule) {
  for (msv_type type = 0; type < MSV_TYPE_COUNT; type++) {
    const msv_rule *first = nullptr;
    size_t count = 0;
    for (size_t index = union_rule->branches.count; index-- > 0;) {
      if (union_rule->branches.items[index]->allowed_types & MSV_TYPE_BIT(type)) {
        first = union_rule->branches.items[index];
        count++;
      }
    }
    union_rule->branch_by_type[type] = count == 1 ? first : nullptr;
    if (type == MSV_OBJECT && count > 1)
      find_tag(ws, union_rule, first);
  }
  union_rule->by_value = build_dispatch(ws, &union_rule->branches, nullptr);
}

bool msv_narrow_union(msv_workspace *ws, const msv_union *union_rule, const msv_node *value, const msv_rule **branch) {
  const msv_node *tag = union_rule->discriminator ? msv_find_member_sized(value, union_rule->discriminator->name,
                                                                          union_rule->discriminator->name_size)
                                                  : nullptr;
  if (tag)
    *branch = msv_dispatch_find_branch(ws, union_rule->by_discriminator, tag);
  else if (union_rule->by_value)
    *branch = msv_dispatch_find_branch(ws, union_rule->by_value, value);
  else
    return (*branch = union_rule->branch_by_type[value->type]) != nullptr;
  return true;
}
