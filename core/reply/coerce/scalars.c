/* Numbers, booleans, null and enum members. */
#include "reply/coerce/coercer.h"
#include "reply/lexer/localized_numbers.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"

static const msv_rule *enum_rule(const msv_coercer *coercer, msv_constraint_set target) {
  for (size_t index = 0; index < target.count; index++)
    if (msv_constraints_get_rule(coercer, target, index)->enum_values)
      return msv_constraints_get_rule(coercer, target, index);
  return nullptr;
}

static bool wants_integer(const msv_coercer *coercer, msv_constraint_set target) {
  for (size_t index = 0; index < target.count; index++)
    if (msv_constraints_get_rule(coercer, target, index)->requires_integer)
      return true;
  return false;
}

static msv_node retyped(const msv_node *value, msv_type type, const char *text, size_t size) {
  return (msv_node){text, (uint32_t)size, 1, value->offset, (uint8_t)type, 0};
}

static bool as_boolean(const msv_node *text, msv_node *result) {
  const char *start = text->text, *end = msv_trim_trailing_space(start, start + text->size);
  while (start < end && *start == ' ')
    start++;
  *result = retyped(text, MSV_BOOLEAN, nullptr, end - start == 4);
  return msv_equals_any_word(start, (size_t)(end - start), "true|false");
}

/* "25.000" is 25 or 25,000. "0.125" and "1234.567" have one reading. */
static bool may_be_thousands(msv_scanned_string number) {
  const char *digits = number.text + (*number.text == '-');
  size_t size = number.size - (size_t)(digits - number.text);
  return size >= strlen("1.000") && size <= strlen("100.000") && *digits != '0' && digits[size - 4] == '.' &&
         msv_is_digit(digits[size - 2]);
}

static msv_number_notation as_number(msv_coercer *coercer, msv_constraint_set target, const msv_node *text,
                                     msv_node *result) {
  msv_scanned_string number = {};
  msv_number_notation numeral = msv_normalize_number(coercer->ws, text->text, text->size, &number);
  if (!numeral && (text->flags & MSV_NODE_BARE_WORD) &&
      msv_normalize_radix_number(coercer->ws, text->text, text->size, &number))
    numeral = MSV_NOTATION_PLAIN;
  *result = retyped(text, MSV_NUMBER, number.text, number.size);
  /* Without quotes it is a number literal, whose point is decimal, unless an integer is expected. */
  bool unclear =
      numeral == MSV_NOTATION_PLAIN && may_be_thousands(number) && (!text->flags || wants_integer(coercer, target));
  return unclear ? MSV_NOTATION_INVALID : numeral;
}

/* What a word means by itself in a format without types. */
static bool as_literal(msv_coercer *coercer, const msv_node *text, msv_node *result) {
  if (msv_node_equals_text(text, "true") || msv_node_equals_text(text, "false"))
    return as_boolean(text, result);
  *result = retyped(text, MSV_NUMBER, text->text, text->size);
  return msv_is_json_number(coercer->ws, text->text, text->size);
}

static bool keep(msv_coercer *coercer, const msv_node *result) {
  msv_doc_append_node(&coercer->out, result->type, result->text, result->size, result->offset);
  return true;
}

/* Returns the kind of repair that gives the result, or nullptr. */
static const char *convert(msv_coercer *coercer, msv_constraint_set target, const msv_node *value, msv_node *result) {
  if (value->type == MSV_NUMBER && !msv_constraints_allow_type(target, MSV_NUMBER)) {
    *result = retyped(value, MSV_STRING, value->text, value->size);
    return "string_from_number";
  }
  if (value->type != MSV_STRING)
    return nullptr;
  const msv_rule *listing = enum_rule(coercer, target);
  uint32_t member = listing ? msv_match_enum_member(coercer, listing, value) : MSV_NOT_FOUND;
  if (member < MSV_MULTIPLE_MATCHES) {
    const msv_node *spelling = listing->enum_values->members[member];
    *result = retyped(value, MSV_STRING, spelling->text, spelling->size);
    return "enum_spelling";
  }
  /* Where any text could stand, text that breaks a constraint is not another type in disguise. */
  if (member == MSV_MULTIPLE_MATCHES || (!listing && msv_constraints_allow_type(target, MSV_STRING)))
    return nullptr;
  if (msv_constraints_allow_type(target, MSV_NUMBER) && as_number(coercer, target, value, result))
    return "number_from_string";
  return as_boolean(value, result) ? "boolean_from_string" : nullptr;
}

/* Settles a word that looks like a number, where one could stand. Returns false when it has not. */
static bool fit_bare_numeral(msv_coercer *coercer, msv_constraint_set target, const msv_node *value,
                             msv_coerce_context place, bool *fits) {
  if (!msv_constraints_allow_type(target, MSV_NUMBER) || msv_is_letter(*value->text))
    return false;
  msv_node number;
  msv_number_notation numeral = as_number(coercer, target, value, &number);
  bool may_be_text = msv_constraints_allow_type(target, MSV_STRING) && !enum_rule(coercer, target);
  bool loses_zero = value->size > 1 && *value->text == '0' && msv_is_digit(value->text[1]);
  if (may_be_text && (numeral ? loses_zero : msv_is_digit(value->text[*value->text == '-' || *value->text == '+'])))
    *fits = msv_copy_ambiguous(coercer, place.path, value,
                               "this could be a number or text; write a JSON number or a quoted string");
  else if (numeral == MSV_NOTATION_PLAIN || (numeral && !place.strict))
    *fits = keep(coercer, &number) && msv_constraints_accept(coercer, target, &number);
  else
    return false;
  return true;
}

bool msv_coerce_scalar(msv_coercer *coercer, msv_constraint_set constraints, const msv_node *value,
                       msv_coerce_context context) {
  msv_node result;
  bool fits = false, text = value->type == MSV_STRING;
  if (msv_is_null_value(value)) {
    result = retyped(value, MSV_NULL, nullptr, 0);
    return keep(coercer, &result) && msv_constraints_accept(coercer, constraints, &result);
  }
  if ((value->flags & MSV_NODE_UNTYPED) && as_literal(coercer, value, &result)) {
    if (msv_constraints_accept(coercer, constraints, &result) &&
        !(result.type == MSV_NUMBER && !as_number(coercer, constraints, value, &(msv_node){})))
      return keep(coercer, &result);
    /* The validator then names the bound that it breaks, not its type. */
    if (!msv_constraints_allow_type(constraints, MSV_STRING) && msv_constraints_allow_type(constraints, result.type) &&
        !msv_constraints_accept(coercer, constraints, &result))
      return !keep(coercer, &result);
  }
  if (text && (value->flags & MSV_NODE_BARE_WORD) && fit_bare_numeral(coercer, constraints, value, context, &fits))
    return fits;
  bool takes_text = msv_constraints_allow_type(constraints, MSV_STRING);
  if ((value->flags & MSV_NODE_IDENTIFIER) && takes_text && !enum_rule(coercer, constraints))
    return msv_copy_ambiguous(coercer, context.path, value,
                              "this word has no quotes, so it may not be the text that was meant");
  if (value->flags && msv_constraints_accept(coercer, constraints, value))
    return keep(coercer, value);

  const char *kind = context.strict ? nullptr : convert(coercer, constraints, value, &result);
  if (!kind || !msv_constraints_allow_type(constraints, result.type))
    return msv_coerce_by_restructuring(coercer, constraints, value, context);
  msv_record_coercion(coercer, context.path, value, kind);
  return keep(coercer, &result) && msv_constraints_accept(coercer, constraints, &result);
}
