#include "schema/string_formats/registry.h"
#include "schema/regex/pattern.h"

static bool is_uuid([[maybe_unused]] void *context, const char *text, size_t size) {
  static const size_t GROUPS[] = {8, 4, 4, 4, 12};
  msv_span rest = {text, text + size};
  for (size_t group = 0; group < MSV_ARRAY_LENGTH(GROUPS); group++)
    if ((group > 0 && !msv_consume_byte(&rest, '-')) || msv_consume_hex_digits(&rest) != GROUPS[group])
      return false;
  return rest.start == rest.end;
}

static bool is_json_pointer([[maybe_unused]] void *context, const char *text, size_t size) {
  for (size_t index = 0; index < size; index++)
    if (text[index] == '~' && (index + 1 == size || !msv_is_one_of(text[index + 1], "01")))
      return false;
  return size == 0 || *text == '/';
}

static bool take_index(msv_span *text) {
  return msv_consume_byte(text, '0') || msv_consume_digits(text) > 0;
}

static bool is_relative_json_pointer(void *context, const char *text, size_t size) {
  msv_span rest = {text, text + size};
  if (!take_index(&rest) || ((msv_consume_byte(&rest, '+') || msv_consume_byte(&rest, '-')) && !take_index(&rest)))
    return false;
  return msv_consume_byte(&rest, '#') ? rest.start == rest.end
                                      : is_json_pointer(context, rest.start, msv_span_get_size(rest));
}

static bool is_regex(void *context, const char *text, size_t size) {
  return msv_is_regex(context, text, size);
}

const msv_string_format *msv_find_string_format(const msv_string_format *formats, size_t count, const msv_node *name) {
  for (size_t index = 0; index < count; index++)
    if (msv_node_equals_text(name, formats[index].name))
      return &formats[index];
  return nullptr;
}

const msv_string_format *msv_find_built_in_format(const msv_node *name) {
  static const msv_string_format FORMATS[] = {
      {"date", msv_is_date, nullptr},
      {"time", msv_is_time, nullptr},
      {"date-time", msv_is_date_time, nullptr},
      {"duration", msv_is_duration, nullptr},
      {"email", msv_is_email, nullptr},
      {"idn-email", msv_is_idn_email, nullptr},
      {"hostname", msv_is_hostname, nullptr},
      {"idn-hostname", msv_is_idn_hostname, nullptr},
      {"ipv4", msv_is_ipv4, nullptr},
      {"ipv6", msv_is_ipv6, nullptr},
      {"uri", msv_is_uri, nullptr},
      {"uri-reference", msv_is_uri_reference, nullptr},
      {"iri", msv_is_iri, nullptr},
      {"iri-reference", msv_is_iri_reference, nullptr},
      {"uri-template", msv_is_uri_template, nullptr},
      {"uuid", is_uuid, nullptr},
      {"json-pointer", is_json_pointer, nullptr},
      {"relative-json-pointer", is_relative_json_pointer, nullptr},
      {"regex", is_regex, nullptr},
  };
  return msv_find_string_format(FORMATS, MSV_ARRAY_LENGTH(FORMATS), name);
}
