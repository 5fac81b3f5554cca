#include "schema/validator/meta_schema.h"
#include "base/number.h"
#include "base/text.h"
#include "document/compare.h"
#include "formats/json/write.h"

typedef struct checker {
  msv_workspace *ws;
  msv_subschema_visitor *visit;
  void *context;
} checker;

static msv_schema_error unless(bool fine, const msv_node *value, const char *expected) {
  return (msv_schema_error){fine ? nullptr : value, expected};
}

static bool is_anchor(const msv_node *value) {
  if (value->type != MSV_STRING || value->size == 0 || !(msv_is_letter(*value->text) || *value->text == '_'))
    return false;
  for (size_t index = 1; index < value->size; index++)
    if (!msv_is_alphanumeric(value->text[index]) && !msv_is_one_of(value->text[index], "-_.:"))
      return false;
  return true;
}

static msv_schema_error check_number(msv_keyword_form form, const msv_node *value) {
  bool numeric = value->type == MSV_NUMBER;
  msv_decimal number = numeric ? msv_decimal_parse(value->text, value->size) : (msv_decimal){.is_negative = true};
  if (form == MSV_FORM_COUNT)
    return unless(!number.is_negative && msv_decimal_is_integer(&number), value, "a whole number, 0 or more");
  if (form == MSV_FORM_POSITIVE)
    return unless(!number.is_negative && number.digit_count > 0, value, "a number above 0");
  return unless(numeric, value, value->type == MSV_BOOLEAN ? "a number (true and false need draft 4)" : "a number");
}

static msv_schema_error check_names(const checker *check, const msv_node *value) {
  if (value->type != MSV_ARRAY)
    return (msv_schema_error){value, "an array of names"};
  MSV_EACH_ITEM (name, value) {
    if (name->type != MSV_STRING)
      return (msv_schema_error){name, "a name"};
  }
  size_t earlier, later = 0;
  bool repeats = msv_find_duplicate_items(check->ws, value, &earlier, &later);
  return unless(!repeats, value + 1 + later, "each name once");
}

static msv_schema_error check_types(const checker *check, const msv_node *value) {
  static const char EXPECTED[] = "one of null, boolean, integer, number, string, array and object";
  if (value->type != MSV_ARRAY || value->size == 0)
    return unless(msv_get_type_bit(value) != 0, value, EXPECTED);
  MSV_EACH_ITEM (name, value) {
    if (!msv_get_type_bit(name))
      return (msv_schema_error){name, EXPECTED};
  }
  return check_names(check, value);
}

static msv_schema_error check_list(const checker *check, const msv_node *value) {
  if (value->type != MSV_ARRAY || value->size == 0)
    return (msv_schema_error){value, "an array of one schema or more"};
  MSV_EACH_ITEM (item, value) {
    msv_schema_error flaw = check->visit(check->context, item);
    if (flaw.value)
      return flaw;
  }
  return (msv_schema_error){};
}

static msv_schema_error check_map(const checker *check, msv_keyword_form form, const msv_node *value) {
  if (value->type != MSV_OBJECT)
    return (msv_schema_error){value, "an object"};
  MSV_EACH_KEY (key, value) {
    bool names = form == MSV_FORM_NAMES_MAP || (form == MSV_FORM_SCHEMA_OR_NAMES_MAP && key[1].type == MSV_ARRAY);
    msv_schema_error flaw = names ? check_names(check, key + 1) : check->visit(check->context, key + 1);
    if (flaw.value)
      return flaw;
  }
  return (msv_schema_error){};
}

static msv_schema_error check_value(const checker *check, msv_keyword keyword, const msv_node *value) {
  msv_keyword_form form = msv_get_keyword_form(keyword);
  switch (form) {
  case MSV_FORM_ANY:
    return (msv_schema_error){};
  case MSV_FORM_BOOLEAN:
    return unless(value->type == MSV_BOOLEAN, value, "true or false");
  case MSV_FORM_STRING:
    return unless(value->type == MSV_STRING, value, "a string");
  case MSV_FORM_ANCHOR:
    return unless(is_anchor(value), value, "a plain name");
  case MSV_FORM_ARRAY:
    return unless(value->type == MSV_ARRAY, value, "an array");
  case MSV_FORM_OBJECT:
    return unless(value->type == MSV_OBJECT, value, "an object");
  case MSV_FORM_NUMBER:
  case MSV_FORM_POSITIVE:
  case MSV_FORM_COUNT:
    return check_number(form, value);
  case MSV_FORM_TYPES:
    return check_types(check, value);
  case MSV_FORM_NAMES:
    return check_names(check, value);
  case MSV_FORM_SCHEMA:
    if (keyword == MSV_KW_ITEMS && value->type == MSV_ARRAY)
      return (msv_schema_error){value, "one schema (a tuple needs prefixItems, or draft 2019-09 or older)"};
    return check->visit(check->context, value);
  case MSV_FORM_SCHEMA_OR_LIST:
    return value->type == MSV_ARRAY ? check_list(check, value) : check->visit(check->context, value);
  case MSV_FORM_SCHEMA_LIST:
    return check_list(check, value);
  default:
    return check_map(check, form, value);
  }
}

bool msv_is_valid_keyword_value(msv_workspace *ws, msv_keyword keyword, const msv_node *value) {
  return msv_get_keyword_form(keyword) >= MSV_FORM_SCHEMA || !check_value(&(checker){.ws = ws}, keyword, value).value;
}

static bool has_fragment(const msv_node *uri) {
  return uri->size > 1 && memchr(uri->text, '#', uri->size - 1) != nullptr;
}

msv_schema_error msv_check_keywords(msv_workspace *ws, const msv_node *schema, msv_dialect dialect,
                                    msv_subschema_visitor *visit, void *context) {
  if (schema->type != MSV_OBJECT)
    return unless(schema->type == MSV_BOOLEAN, schema, "a schema (an object, true or false)");
  checker check = {ws, visit, context};
  MSV_EACH_KEY (key, schema) {
    msv_keyword keyword = msv_find_keyword(key, dialect);
    msv_schema_error flaw = check_value(&check, keyword, key + 1);
    if (flaw.value)
      return flaw;
    if (keyword == MSV_KW_ID && dialect.draft >= MSV_DRAFT_2019_09 && has_fragment(key + 1))
      return (msv_schema_error){key + 1, "a URI without a fragment (use $anchor)"};
  }
  return (msv_schema_error){};
}

typedef struct search {
  msv_workspace *ws;
  msv_dialect dialect;
} search;

[[nodiscard]] static msv_schema_error search_in(void *context, const msv_node *schema) {
  const search *within = context;
  return msv_check_keywords(within->ws, schema, within->dialect, search_in, context);
}

msv_schema_error msv_find_schema_error(msv_workspace *ws, const msv_node *schema, msv_draft draft) {
  msv_charge_work(ws, schema->node_count);
  return search_in(&(search){ws, {draft, MSV_DEFAULT_VOCABULARIES}}, schema);
}

const char *msv_describe_schema_error(msv_workspace *ws, msv_schema_error error) {
  msv_buffer text = {.ws = ws};
  msv_append_format(&text, "expected %s but found ", error.expected);
  msv_append_excerpt(&text, error.value);
  return msv_buffer_get_text(&text);
}
