/* URIs (RFC 3986), IRIs (RFC 3987) and URI templates (RFC 6570). */
#include "schema/string_formats/registry.h"

#define UNRESERVED_AND_SUB_DELIMITERS "-._~!$&'()*+,;="

typedef enum repertoire : uint8_t { ASCII, UNICODE, UNICODE_AND_PRIVATE } repertoire;

static bool take_percent_escape(msv_span *text) {
  const char *at = text->start;
  bool found = text->end - at >= 3 && *at == '%' && msv_get_hex_value(at[1]) >= 0 && msv_get_hex_value(at[2]) >= 0;
  text->start += found ? 3 : 0;
  return found;
}

static bool take_international(msv_span *text, repertoire allowed) {
  uint32_t point = 0;
  size_t size = msv_utf8_decode(text->start, text->end, &point);
  bool private_use = (point >= 0xE000 && point <= 0xF8FF) || point >= 0xF0000;
  bool excluded = point < 0xA0 || (point & 0xFFFE) == 0xFFFE || (point >= 0xFDD0 && point <= 0xFDEF) ||
                  (point >= 0xFFF0 && point <= 0xFFFF) || (point >= 0xE0000 && point < 0xE1000);
  bool found = !excluded && allowed >= (private_use ? UNICODE_AND_PRIVATE : UNICODE);
  text->start += found ? size : 0;
  return found;
}

static void take_run(msv_span *text, const char *punctuation, repertoire allowed) {
  while (text->start < text->end) {
    if (msv_is_alphanumeric(*text->start) || msv_is_one_of(*text->start, punctuation))
      text->start++;
    else if (!take_percent_escape(text) && !take_international(text, allowed))
      return;
  }
}

static bool consists_of(msv_span text, const char *punctuation, repertoire allowed) {
  take_run(&text, punctuation, allowed);
  return text.start == text.end;
}

static bool is_ip_literal(msv_span text) {
  if (!msv_consume_letter(&text, 'V'))
    return msv_is_ipv6(nullptr, text.start, msv_span_get_size(text));
  return msv_consume_hex_digits(&text) > 0 && msv_consume_byte(&text, '.') && text.start < text.end &&
         !memchr(text.start, '%', msv_span_get_size(text)) &&
         consists_of(text, UNRESERVED_AND_SUB_DELIMITERS ":", ASCII);
}

static bool is_authority(msv_span text, repertoire allowed) {
  const char *at_sign = memchr(text.start, '@', msv_span_get_size(text));
  if (at_sign && !consists_of((msv_span){text.start, at_sign}, UNRESERVED_AND_SUB_DELIMITERS ":", allowed))
    return false;
  text.start = at_sign ? at_sign + 1 : text.start;
  if (msv_consume_byte(&text, '[')) {
    const char *bracket = memchr(text.start, ']', msv_span_get_size(text));
    if (!bracket || !is_ip_literal((msv_span){text.start, bracket}))
      return false;
    text.start = bracket + 1;
  } else {
    take_run(&text, UNRESERVED_AND_SUB_DELIMITERS, allowed);
  }
  if (msv_consume_byte(&text, ':'))
    msv_consume_digits(&text);
  return text.start == text.end;
}

static bool is_scheme(msv_span text) {
  return text.start < text.end && msv_is_letter(*text.start) && !memchr(text.start, '%', msv_span_get_size(text)) &&
         consists_of(text, "+-.", ASCII);
}

static bool is_reference(const char *text, size_t size, repertoire allowed, bool absolute) {
  static const char IN_PATHS[] = "/" UNRESERVED_AND_SUB_DELIMITERS ":@?";
  msv_uri uri = msv_uri_split(text, size);
  return (uri.scheme.start ? is_scheme(uri.scheme) : !absolute) &&
         (!uri.authority.start || is_authority(uri.authority, allowed)) && consists_of(uri.path, IN_PATHS, allowed) &&
         consists_of(uri.query, IN_PATHS, allowed == ASCII ? ASCII : UNICODE_AND_PRIVATE) &&
         consists_of(uri.fragment, IN_PATHS, allowed);
}

bool msv_is_uri([[maybe_unused]] void *context, const char *text, size_t size) {
  return is_reference(text, size, ASCII, true);
}

bool msv_is_uri_reference([[maybe_unused]] void *context, const char *text, size_t size) {
  return is_reference(text, size, ASCII, false);
}

bool msv_is_iri([[maybe_unused]] void *context, const char *text, size_t size) {
  return is_reference(text, size, UNICODE, true);
}

bool msv_is_iri_reference([[maybe_unused]] void *context, const char *text, size_t size) {
  return is_reference(text, size, UNICODE, false);
}

static bool take_variable(msv_span *text) {
  constexpr int LONGEST_PREFIX_DIGITS = 4;
  do {
    const char *start = text->start;
    take_run(text, "_", ASCII);
    if (text->start == start)
      return false;
  } while (msv_consume_byte(text, '.'));
  if (msv_consume_byte(text, '*') || !msv_consume_byte(text, ':'))
    return true;
  size_t digits = msv_consume_byte(text, '0') ? 0 : msv_consume_digits(text);
  return digits > 0 && digits <= LONGEST_PREFIX_DIGITS;
}

bool msv_is_uri_template([[maybe_unused]] void *context, const char *text, size_t size) {
  for (msv_span rest = {text, text + size};;) {
    take_run(&rest, UNRESERVED_AND_SUB_DELIMITERS ":/?#[]@", UNICODE_AND_PRIVATE);
    if (!msv_consume_byte(&rest, '{'))
      return rest.start == rest.end;
    rest.start += rest.start < rest.end && msv_is_one_of(*rest.start, "+#./;?&=,!@|");
    do {
      if (!take_variable(&rest))
        return false;
    } while (msv_consume_byte(&rest, ','));
    if (!msv_consume_byte(&rest, '}'))
      return false;
  }
}
