/* Wrappers, lists of one, one item for a list, and JSON inside a string. */
#include "base/normalize_name.h"
#include "document/compare.h"
#include "formats/toon/header.h"
#include "reply/coerce/coercer.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"
#include "reply/phrases/search.h"
#include "reply/repair/repair.h"

constexpr int MOST_RESHAPES = 4;

/* Keys that say nothing about what they hold, and keys which say that it is not the answer. */
static const char PLAIN_WRAPPERS[] = "result|results|data|answer|finalanswer|output|response|value|values|items|item|"
                                     "list|array|json|object|properties|arguments|parameters|payload|root";
#define FAILURE_WORDS                                                                                                  \
  "error*|err|exception|fail*|warning*|refus*|reject*|invalid|wrong|incorrect|bad|not|错误|エラー|ошибка|erreur|"      \
  "fehler|example*|sample*|template*|placeholder*|draft*|示例"
static const char WARNING_WORDS[] = FAILURE_WORDS
    "|schema|format|expected|old|previous|before|original|input|missing|exclud*|unknown|think*|thought*|reason*";
static const char CAVEAT_WORDS[] = FAILURE_WORDS "|more|next|cursor|page*|partial|incomplete|truncated|pending";

/* Not "result" or "output": a tool's result that a model made up is not a call. */
static const char ARGUMENT_WRAPPERS[] =
    "arguments|args|kwargs|parameters|params|input|toolinput|toolarguments|toolargs|"
    "properties|payload|data|json|value";

static bool matches_folded_name(const msv_node *key, const char *names) {
  constexpr int MAX_NAME_SIZE = 32;
  char folded[MSV_NORMALIZED_NAME_CAPACITY(MAX_NAME_SIZE)];
  return key->size <= MAX_NAME_SIZE &&
         msv_equals_any_word(folded, msv_normalize_name(key->text, key->size, folded), names);
}

static bool is_plain_wrapper(const msv_node *key) {
  return matches_folded_name(key, PLAIN_WRAPPERS);
}

static bool is_argument_wrapper(const msv_coercer *coercer, const msv_node *key, msv_coerce_context place) {
  const char *tool_name = coercer->schema->tool_name;
  return matches_folded_name(key, ARGUMENT_WRAPPERS) ||
         (!place.path && msv_normalized_names_equal(coercer->ws, key->text, key->size, tool_name, strlen(tool_name)));
}

/* Also between the humps of a name such as exampleUser. */
static bool has_word(const msv_node *key, const char *cues) {
  constexpr int LONGEST_KEY = 64;
  char words[2 * LONGEST_KEY];
  size_t size = 0;
  for (size_t index = 0; index < key->size && index < LONGEST_KEY; index++) {
    if (key->text[index] != msv_ascii_to_lower(key->text[index]) && index > 0 &&
        key->text[index - 1] == msv_ascii_to_lower(key->text[index - 1]))
      words[size++] = ' ';
    words[size++] = key->text[index];
  }
  return msv_contains_any_word(words, size, cues);
}

static bool names_the_value(msv_coercer *coercer, msv_constraint_set target, const msv_node *key,
                            msv_coerce_context place) {
  if (place.path && place.path->key &&
      msv_normalized_names_equal(coercer->ws, key->text, key->size, place.path->key, place.path->size))
    return true;
  for (size_t index = 0; index < target.count; index++) {
    const msv_node *title = msv_find_member(msv_constraints_get_rule(coercer, target, index)->source, "title");
    if (title && title->type == MSV_STRING &&
        msv_normalized_names_equal(coercer->ws, key->text, key->size, title->text, title->size))
      return true;
  }
  return false;
}

/* Below the root, in a map and round free text, a key such as "cents" or "alice" is data. */
static bool may_drop_any_key(const msv_coercer *coercer, msv_constraint_set target, msv_coerce_context place) {
  if (place.path)
    return false;
  if (msv_constraints_allow_type(target, MSV_OBJECT))
    return msv_constraints_have_properties(coercer, target);
  for (size_t index = 0; index < target.count; index++)
    if (msv_constraints_get_rule(coercer, target, index)->enum_values)
      return true;
  return !msv_constraints_allow_type(target, MSV_STRING);
}

static bool lists_only_properties(msv_coercer *coercer, msv_constraint_set target, const msv_node *list) {
  MSV_EACH_ITEM (name, list) {
    if (name->type != MSV_STRING || !msv_constraints_find_property(coercer, target, name))
      return false;
  }
  return list->type == MSV_ARRAY;
}

/* A keyword that models add to a schema from memory, and that holds no part of an answer. */
static bool is_boilerplate_keyword(msv_coercer *coercer, msv_constraint_set target, const msv_node *object,
                                   const msv_node *key) {
  const msv_node *value = key + 1;
  if (msv_node_equals_text(key, "required"))
    return lists_only_properties(coercer, target, value);
  if (msv_node_equals_text(key, "title"))
    return value->type == MSV_STRING && (msv_find_member(object, "type") || msv_find_member(object, "$schema"));
  return (msv_node_equals_text(key, "type") && msv_node_equals_text(value, "object")) ||
         (msv_node_equals_text(key, "additionalProperties") && value->type == MSV_BOOLEAN) ||
         ((msv_node_equals_text(key, "$schema") || msv_node_equals_text(key, "$id")) && value->type == MSV_STRING);
}

/* The schema's own keywords, with the answer in the place of its properties. */
static const msv_node *filled_in_schema(msv_coercer *coercer, msv_constraint_set target, const msv_node *object) {
  constexpr int MOST_KEYWORDS = 8;
  const msv_node *found = nullptr;
  if (object->size > MOST_KEYWORDS)
    return nullptr;
  MSV_EACH_KEY (key, object) {
    found = msv_node_equals_text(key, "properties") ? key : found;
    bool repeated = key == found || is_boilerplate_keyword(coercer, target, object, key);
    for (size_t index = 0; index < target.count && !repeated; index++) {
      const msv_node *own =
          msv_find_member_sized(msv_constraints_get_rule(coercer, target, index)->source, key->text, key->size);
      repeated = own && msv_values_equal(coercer->ws, own, key + 1);
    }
    if (!repeated || msv_constraints_find_property(coercer, target, key))
      return nullptr;
  }
  return found;
}

/* Whether a member beside a wrapped value says that it is no answer, or not all of it. */
static bool is_caveat(const msv_node *key, const msv_node *wrapped) {
  constexpr int LONGEST_STATUS = 24;
  const msv_node *value = key + 1;
  if (value->type == MSV_NULL)
    return false;
  if (value->type >= MSV_ARRAY || has_word(key, CAVEAT_WORDS))
    return true;
  if (value->type == MSV_STRING)
    return value->size <= LONGEST_STATUS && has_word(value, CAVEAT_WORDS);
  if (value->type == MSV_BOOLEAN)
    return value->size == 0;
  size_t count;
  return wrapped->type == MSV_ARRAY &&
         (msv_scan_count(value->text, &count) != value->text + value->size || count != wrapped->size);
}

/* The one container among scalars at the root, when the user has asked for unknown keys to be dropped. */
static const msv_node *enveloped(msv_coercer *coercer, msv_constraint_set target, const msv_node *object,
                                 msv_coerce_context place) {
  if (!coercer->schema->drop_unknown_keys || place.path)
    return nullptr;
  const msv_node *found = nullptr;
  MSV_EACH_KEY (key, object) {
    if (msv_constraints_find_property(coercer, target, key))
      return nullptr;
    found = key[1].type >= MSV_ARRAY ? key : found;
  }
  if (!found || !(is_plain_wrapper(found) || names_the_value(coercer, target, found, place)))
    return nullptr;
  MSV_EACH_KEY (key, object) {
    if (key != found && is_caveat(key, found + 1))
      return nullptr;
  }
  return found;
}

/* The key whose value may be the whole answer, or nullptr. */
static const msv_node *wrapper_key(msv_coercer *coercer, msv_constraint_set target, const msv_node *object,
                                   msv_coerce_context place) {
  if (object->size != 1) {
    if (coercer->schema->tool_name)
      return nullptr;
    const msv_node *properties = filled_in_schema(coercer, target, object);
    return properties ? properties : enveloped(coercer, target, object, place);
  }
  const msv_node *key = object + 1, *inner = key + 1;
  const msv_property *property = msv_constraints_find_property(coercer, target, key);
  if (inner->type == MSV_NULL || (property && (!property->rule || inner->type != MSV_OBJECT ||
                                               (property->rule->allowed_types & MSV_CONTAINER_TYPES))))
    return nullptr;
  if (coercer->schema->tool_name)
    return is_argument_wrapper(coercer, key, place) ? key : nullptr;
  if (is_plain_wrapper(key) || names_the_value(coercer, target, key, place))
    return key;
  return may_drop_any_key(coercer, target, place) && !has_word(key, WARNING_WORDS) ? key : nullptr;
}

static bool may_reshape(msv_coerce_context place) {
  return !place.strict && place.restructure_count < MOST_RESHAPES;
}

/* The `try` functions append nothing when they return false. */
static bool try_inner(msv_coercer *coercer, msv_constraint_set target, const msv_node *outer, const msv_node *inner,
                      msv_coerce_context place, const char *kind) {
  const msv_checkpoint start = msv_save_checkpoint(coercer);
  msv_record_coercion(coercer, place.path, outer, kind);
  place.restructure_count++;
  place.is_unwrapped = true;
  place.preserves_type = false;
  if (msv_coerce_and_validate(coercer, target, inner, place))
    return true;
  msv_restore_checkpoint(coercer, &start);
  return false;
}

static bool try_unwrapping(msv_coercer *coercer, msv_constraint_set target, const msv_node *object,
                           const msv_node *wrapper, msv_coerce_context place) {
  if (!try_inner(coercer, target, object, wrapper + 1, place, "wrapper"))
    return false;
  MSV_EACH_KEY (key, object) {
    if (key != wrapper)
      msv_record_coercion(coercer, &(msv_path){place.path, key->text, key->size}, key, "unknown_key");
  }
  return true;
}

static bool is_one_item(msv_coercer *coercer, msv_constraint_set item, const msv_node *value) {
  if (value->type == MSV_OBJECT)
    return value->size > 1 || (value->size == 1 && (msv_constraints_find_property(coercer, item, value + 1) ||
                                                    !has_word(value + 1, WARNING_WORDS)));
  if (value->type != MSV_STRING)
    return value->type != MSV_NULL;
  for (size_t index = 0; index < item.count; index++)
    if (msv_constraints_get_rule(coercer, item, index)->enum_values)
      return true;
  const char *end = msv_trim_trailing_space(value->text, value->text + value->size);
  size_t size = (size_t)(end - value->text);
  for (const char *at = value->text; at < end; at++)
    if (msv_is_one_of(*at, ",;|\n\t"))
      return false;
  bool numbers = false;
  for (const char *at = value->text + 1; at + 1 < end; at++)
    numbers |=
        *at == ' ' && (at[1] == '#' || (msv_is_digit(at[-1]) && msv_is_digit(at[1]) && !msv_is_letter(*value->text)));
  return size > 0 && !numbers && !msv_is_one_of(*value->text, "[{(") &&
         !msv_contains_any_word(value->text, size, "，|、|；|،|•| / | & | and | or ") &&
         !msv_equals_any_word(value->text, size, "na|no|nothing|unknown|...|…") &&
         !msv_equals_phrase((msv_span){value->text, value->text + size}, &MSV_NULL_LITERAL_PHRASES);
}

/* As a whole reply, it may be a refusal. */
static bool is_sentence(const msv_node *value) {
  return value->type == MSV_STRING && value->size > 0 && memchr(value->text, ' ', value->size) &&
         (msv_is_one_of(value->text[value->size - 1], ".!?") ||
          msv_contains_any_word(value->text, value->size, "i|no|not") ||
          msv_contains_phrase((msv_span){value->text, value->text + value->size}, &MSV_APOLOGY_PHRASES));
}

static bool try_as_item(msv_coercer *coercer, msv_constraint_set target, const msv_node *value,
                        msv_coerce_context place) {
  /* [1, 2] for a list of lists could be [[1], [2]] or [[1, 2]]. */
  if (!msv_constraints_allow_type(target, MSV_ARRAY) || value->type == MSV_ARRAY || place.is_unwrapped ||
      (place.path && !place.path->key))
    return false;
  const msv_checkpoint start = msv_save_checkpoint(coercer);
  msv_constraint_set item = msv_constraints_create_for_item(coercer, target, 0);
  msv_record_coercion(coercer, place.path, value, "item_for_list");
  msv_doc_open_container(&coercer->out, MSV_ARRAY, value->offset);
  msv_path step = {place.path, nullptr, 0};
  msv_coerce_context inside = msv_create_child_context(place, &step);
  inside.restructure_count = MOST_RESHAPES;
  bool fits = (place.path || !is_sentence(value)) && is_one_item(coercer, item, value) &&
              msv_coerce_and_validate(coercer, item, value, inside);
  coercer->constraint_stack.count = item.first_index;
  if (fits)
    msv_doc_close_container(&coercer->out, start.node_count, 1);
  if (fits && msv_constraints_accept(coercer, target, &coercer->out.nodes[start.node_count]))
    return true;
  msv_restore_checkpoint(coercer, &start);
  return false;
}

static bool holds_json(const msv_node *text) {
  const char *at = text->text, *end = at + text->size;
  while (at < end && (msv_is_space(*at) || *at == '"'))
    at++;
  return at < end && (*at == '{' || *at == '[');
}

[[nodiscard]] static bool fit_embedded(msv_coercer *coercer, msv_constraint_set target, const msv_node *text,
                                       msv_coerce_context place) {
  msv_workspace *ws = coercer->ws;
  const msv_checkpoint start = msv_save_checkpoint(coercer);
  msv_record_coercion(coercer, place.path, text, "json_in_string");
  msv_doc doc = {.ws = ws};
  msv_syntax_status fault = msv_repair_embedded_value(&doc, text->text, text->size, msv_node_get_offset(text),
                                                      (msv_repair_context){place.path, place.depth, false});
  const msv_node *value =
      fault ? nullptr : msv_try_merge_duplicate_keys(ws, doc.nodes, MSV_DUPLICATES_REJECT_CONFLICTS);
  if (value) {
    place.preserves_type = false;
    place.restructure_count += value->type == MSV_STRING;
    return msv_coerce_value(coercer, target, value, place);
  }
  msv_restore_checkpoint(coercer, &start);
  return msv_copy_uncoerced(coercer, text);
}

/* An object where none can stand is a wrapper or a list's only item, and must not be both. */
[[nodiscard]] static bool fit_stray_object(msv_coercer *coercer, msv_constraint_set target, const msv_node *object,
                                           msv_coerce_context place) {
  const msv_checkpoint start = msv_save_checkpoint(coercer);
  const msv_node *key = wrapper_key(coercer, target, object, place);
  bool wrapper = key && try_unwrapping(coercer, target, object, key, place);
  const msv_checkpoint middle = msv_save_checkpoint(coercer);
  if (!try_as_item(coercer, target, object, place))
    return wrapper || msv_copy_uncoerced(coercer, object);
  if (!wrapper)
    return true;
  msv_restore_checkpoint(coercer, &middle);
  msv_constraint_set item = msv_constraints_create_for_item(coercer, target, 0);
  bool plainly_a_wrapper = is_plain_wrapper(key) && !msv_constraints_find_property(coercer, item, key);
  coercer->constraint_stack.count = item.first_index;
  if (plainly_a_wrapper)
    return true;
  msv_restore_checkpoint(coercer, &start);
  return msv_copy_ambiguous(coercer, place.path, object, "this object could be the list's wrapper or its only item");
}

/* The one declared property that can be a list, or nullptr. */
static const msv_property *find_only_list_property(msv_coercer *coercer, msv_constraint_set target) {
  const msv_property *found = nullptr;
  for (size_t index = 0; index < target.count; index++) {
    const msv_object_rules *rules = msv_constraints_get_rule(coercer, target, index)->object;
    msv_charge_work(coercer->ws, rules ? rules->property_count / 8 : 0);
    for (uint32_t each = 0; rules && each < rules->property_count; each++) {
      const msv_property *property = &rules->properties[each];
      if (!property->rule || !(property->rule->allowed_types & MSV_TYPE_BIT(MSV_ARRAY)))
        continue;
      if (found &&
          (found->name_size != property->name_size || memcmp(found->name, property->name, found->name_size) != 0))
        return nullptr;
      found = found && found->rule->allowed_types != MSV_ANY_TYPE ? found : property;
    }
  }
  return found && (found->rule->allowed_types != MSV_ANY_TYPE || found->rule->entry->array) ? found : nullptr;
}

/* Not after a wrapper was removed, which would replace one key with another; nor in tool arguments, where a list may
 * hold positional ones; nor for a list of the object's keys. */
static bool try_as_field(msv_coercer *coercer, msv_constraint_set target, const msv_node *list,
                         msv_coerce_context place) {
  if (!msv_constraints_allow_type(target, MSV_OBJECT) || place.is_unwrapped || coercer->schema->tool_name)
    return false;
  const msv_property *property = find_only_list_property(coercer, target);
  if (!property || (list->size > 0 && lists_only_properties(coercer, target, list)))
    return false;
  msv_doc object = {.ws = coercer->ws};
  msv_charge_work(coercer->ws, sizeof *list * list->node_count);
  msv_doc_reserve(&object, list->node_count + 2);
  msv_doc_open_container(&object, MSV_OBJECT, list->offset);
  msv_doc_append_node(&object, MSV_STRING, property->name, property->name_size, list->offset);
  msv_doc_append_value(&object, list);
  msv_doc_close_container(&object, 0, 1);
  return try_inner(coercer, target, list, object.nodes, place, "list_for_field");
}

/* An array where none is allowed is a list of one or an object's only list field, and must not be both. */
[[nodiscard]] static bool coerce_stray_array(msv_coercer *coercer, msv_constraint_set target, const msv_node *array,
                                             msv_coerce_context place) {
  const msv_checkpoint start = msv_save_checkpoint(coercer);
  bool is_field = try_as_field(coercer, target, array, place);
  const msv_checkpoint middle = msv_save_checkpoint(coercer);
  bool tries_first_item = array->size == 1 || (is_field && array->size > 1 && array[1].type == MSV_OBJECT);
  if (!tries_first_item || array[1].type == MSV_NULL ||
      !try_inner(coercer, target, array, array + 1, place, "list_of_one"))
    return is_field || msv_copy_uncoerced(coercer, array);
  if (!is_field)
    return true;
  if (msv_values_equal(coercer->ws, &coercer->out.nodes[start.node_count], &coercer->out.nodes[middle.node_count])) {
    msv_discard_between_checkpoints(coercer, &start, &middle);
    return true;
  }
  msv_restore_checkpoint(coercer, &start);
  return msv_copy_ambiguous(coercer, place.path, array,
                            "this list could hold the expected object or be its list field");
}

bool msv_coerce_by_restructuring(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                                 msv_coerce_context context) {
  if (!may_reshape(context) || msv_constraints_allow_type(constraints, value->type))
    return msv_copy_uncoerced(coercer, value);
  bool takes_container =
      msv_constraints_allow_type(constraints, MSV_ARRAY) || msv_constraints_allow_type(constraints, MSV_OBJECT);
  if (value->type == MSV_STRING && takes_container && holds_json(value))
    return fit_embedded(coercer, constraints, value, context);
  if (context.preserves_type)
    return msv_copy_uncoerced(coercer, value);
  if (value->type == MSV_OBJECT)
    return fit_stray_object(coercer, constraints, value, context);
  if (value->type != MSV_ARRAY)
    return try_as_item(coercer, constraints, value, context) || msv_copy_uncoerced(coercer, value);
  return coerce_stray_array(coercer, constraints, value, context);
}

bool msv_coerce_array(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *array,
                      msv_coerce_context context) {
  if (array->size == 1 && array[1].type == MSV_ARRAY && may_reshape(context)) {
    msv_constraint_set item = msv_constraints_create_for_item(coercer, constraints, 0);
    coercer->constraint_stack.count = item.first_index;
    if (!msv_constraints_allow_type(item, MSV_ARRAY) && !item.strict &&
        try_inner(coercer, constraints, array, array + 1, context, "list_of_one"))
      return true;
  }
  return msv_coerce_items(coercer, constraints, array, context);
}

bool msv_coerce_object(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *object,
                       msv_coerce_context context) {
  const msv_checkpoint start = msv_save_checkpoint(coercer);
  bool fits = msv_coerce_members(coercer, constraints, object, context);
  const msv_node *key = may_reshape(context) ? wrapper_key(coercer, constraints, object, context) : nullptr;
  if (!key || (fits && !coercer->ambiguity.message &&
               msv_constraints_accept(coercer, constraints, &coercer->out.nodes[start.node_count])))
    return fits;
  const msv_checkpoint as_object = msv_save_checkpoint(coercer);
  coercer->ambiguity = start.ambiguity;
  /* A schema without `type` would take any scalar inside. */
  constraints.allowed_types = MSV_TYPE_BIT(MSV_OBJECT);
  if (!try_unwrapping(coercer, constraints, object, key, context)) {
    coercer->ambiguity = as_object.ambiguity;
    return false;
  }
  msv_discard_between_checkpoints(coercer, &start, &as_object);
  return true;
}
