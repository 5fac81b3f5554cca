/* The built-in values of the `format` keyword, and the scanners that their checks share. */
#ifndef MSV_SCHEMA_STRING_FORMATS_REGISTRY_H
#define MSV_SCHEMA_STRING_FORMATS_REGISTRY_H

#include "base/text.h"
#include "document/document.h"
#include "schema/uri.h"

/* Returns the one of the `count` `formats` that has the name `name`, or nullptr. */
const msv_string_format *msv_find_string_format(const msv_string_format *formats, size_t count, const msv_node *name);

/* Returns the static built-in format `name`, or nullptr. Its `accepts` takes the workspace as its context. */
const msv_string_format *msv_find_built_in_format(const msv_node *name);

/* The type of msv_string_format.accepts. */
typedef bool msv_format_predicate(void *context, const char *text, size_t size);

msv_format_predicate msv_is_date, msv_is_time, msv_is_date_time, msv_is_duration;
msv_format_predicate msv_is_ipv4, msv_is_ipv6, msv_is_hostname, msv_is_idn_hostname, msv_is_email, msv_is_idn_email;
msv_format_predicate msv_is_uri, msv_is_uri_reference, msv_is_iri, msv_is_iri_reference, msv_is_uri_template;

/* Removes `byte` from the start of *text, if it is there. Returns whether it was. */
static inline bool msv_consume_byte(msv_span *text, char byte) {
  bool found = text->start < text->end && *text->start == byte;
  text->start += found;
  return found;
}

/* As msv_consume_byte, for `uppercase_letter` in either case. */
static inline bool msv_consume_letter(msv_span *text, char uppercase_letter) {
  return msv_consume_byte(text, uppercase_letter) || msv_consume_byte(text, msv_ascii_to_lower(uppercase_letter));
}

/* Removes the leading decimal digits from *text, and returns their count. */
static inline size_t msv_consume_digits(msv_span *text) {
  const char *start = text->start;
  while (text->start < text->end && msv_is_digit(*text->start))
    text->start++;
  return (size_t)(text->start - start);
}

/* Removes the leading hexadecimal digits from *text, and returns their count. */
static inline size_t msv_consume_hex_digits(msv_span *text) {
  const char *start = text->start;
  while (text->start < text->end && msv_get_hex_value(*text->start) >= 0)
    text->start++;
  return (size_t)(text->start - start);
}

#endif
