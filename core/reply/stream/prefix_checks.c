#include "reply/stream/prefix_checks.h"
#include "base/normalize_name.h"
#include "formats/json/write.h"

constexpr int LONGEST_NAME = 256;

const msv_union *msv_get_sole_union(const msv_rule *rule) {
  bool more = rule->object || rule->array || rule->string || rule->enum_values || rule->ref || rule->dynamic_ref ||
              rule->all_of.count || rule->if_rule || (rule->any_of && rule->one_of);
  return more ? nullptr : rule->any_of ? rule->any_of : rule->one_of;
}

const msv_rule *msv_resolve_rule_for_type(const msv_rule *rule, msv_type type, bool *strict) {
  while (rule && (rule->allowed_types & MSV_TYPE_BIT(type))) {
    for (const msv_rule *link = rule; link && link != rule->entry; link = link->ref)
      *strict |= link->strict;
    rule = rule->entry;
    *strict |= rule->strict;
    const msv_union *options = msv_get_sole_union(rule);
    if (!options || !options->branch_by_type[type])
      return rule;
    rule = options->branch_by_type[type];
  }
  return nullptr;
}

static bool may_become_member(const msv_partial_string *string, const msv_enum *choices) {
  char start[MSV_NORMALIZED_NAME_CAPACITY(LONGEST_NAME)], whole[MSV_NORMALIZED_NAME_CAPACITY(LONGEST_NAME)];
  size_t size = string->node.size;
  if (string->has_escapes || size == 0 || size > LONGEST_NAME)
    return true;
  /* A separator at the end may yet come to lie between two words. */
  size = msv_normalize_name(string->node.text, size, start);
  while (size > 0 && start[size - 1] == '-')
    size--;
  for (uint32_t index = 0; index < choices->count; index++) {
    const msv_node *member = choices->members[index];
    if (member->type == MSV_NULL)
      continue;
    if (member->type != MSV_STRING || member->size > LONGEST_NAME ||
        (msv_normalize_name(member->text, member->size, whole) >= size && memcmp(start, whole, size) == 0))
      return true;
  }
  return false;
}

static void put_members(msv_buffer *message, const msv_enum *choices) {
  constexpr int MOST_SHOWN = 40;
  msv_append_text(message, "expected one of ");
  for (uint32_t index = 0; index < choices->count && index < MOST_SHOWN; index++) {
    msv_append_text(message, index ? ", " : "");
    msv_append_excerpt(message, choices->members[index]);
  }
  msv_append_text(message, choices->count > MOST_SHOWN ? ", ..." : "");
}

bool msv_reject_string_prefix(msv_workspace *ws, msv_value_expectation expected, const msv_partial_string *string) {
  const msv_rule *rule = expected.rule;
  /* Where another type could stand, the string may be that in disguise. */
  bool only_text = rule && !(rule->allowed_types & ~(MSV_TYPE_BIT(MSV_STRING) | MSV_TYPE_BIT(MSV_NULL)));
  const msv_rule *shape = only_text ? msv_resolve_rule_for_type(rule, MSV_STRING, &expected.strict) : nullptr;
  const msv_enum *enum_values = shape ? shape->enum_values : expected.discriminator_values;
  msv_buffer message = {.ws = ws};
  const char *code = "maxLength";
  if (enum_values && !may_become_member(string, enum_values)) {
    put_members(&message, enum_values);
    msv_append_text(&message, " but found text that starts as ");
    msv_append_excerpt(&message, &string->node);
    code = enum_values->is_const ? "const" : "enum";
  } else if (shape && !enum_values && expected.is_only_rule && !shape->has_combinators && shape->string &&
             string->character_count > shape->string->length_range.max) {
    msv_append_format(&message, "expected at most %u characters but found more", shape->string->length_range.max);
  } else {
    return false;
  }
  msv_add_issue(ws, nullptr, string->node.offset, code, msv_buffer_get_text(&message));
  return true;
}

bool msv_reject_item_count(msv_workspace *ws, const msv_array_rules *array, size_t count, size_t offset) {
  if (!array || count <= array->item_count_range.max)
    return false;
  msv_buffer message = {.ws = ws};
  msv_append_format(&message, "expected at most %u items but found more", array->item_count_range.max);
  msv_add_issue(ws, nullptr, offset, "maxItems", msv_buffer_get_text(&message));
  return true;
}

void msv_abort_at_path(msv_workspace *ws, const msv_path *path) {
  msv_status status = ws->error.status == MSV_OK ? MSV_INVALID : ws->error.status;
  for (size_t index = 0; index < ws->issues.count; index++) {
    msv_issue *issue = &ws->issues.items[index];
    msv_buffer whole = {.ws = ws};
    msv_append_json_pointer(&whole, path);
    msv_append_bytes(&whole, issue->path, issue->path_size);
    issue->path = msv_buffer_get_text(&whole);
    issue->path_size = whole.size;
  }
  if (ws->issues.count)
    msv_fail_with_issues(ws, status);
  longjmp(*ws->abort_target, 1);
}

void msv_abort_at_unknown_key(msv_workspace *ws, const msv_path *path, const msv_node *key) {
  msv_add_issue(ws, nullptr, msv_node_get_offset(key), "additionalProperties", "this key is not allowed");
  msv_abort_at_path(ws, path);
}
