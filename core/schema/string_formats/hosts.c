/* Addresses of hosts and mailboxes. */
#include "schema/string_formats/registry.h"

bool msv_is_ipv4([[maybe_unused]] void *context, const char *text, size_t size) {
  msv_span rest = {text, text + size};
  for (int part = 0; part < 4; part++) {
    if (part > 0 && !msv_consume_byte(&rest, '.'))
      return false;
    const char *start = rest.start;
    size_t digits = msv_consume_digits(&rest);
    if (digits == 0 || digits > 3 || (digits > 1 && *start == '0') || (digits == 3 && memcmp(start, "255", 3) > 0))
      return false;
  }
  return rest.start == rest.end;
}

bool msv_is_ipv6(void *context, const char *text, size_t size) {
  constexpr int GROUPS = 8;
  constexpr int GROUP_DIGITS = 4;
  bool shortened = size >= 2 && text[0] == ':' && text[1] == ':';
  msv_span rest = {text + (shortened ? 2 : 0), text + size};
  size_t groups = 0;
  while (rest.start < rest.end) {
    if (msv_is_ipv4(context, rest.start, msv_span_get_size(rest))) {
      groups += 2;
      break;
    }
    size_t digits = msv_consume_hex_digits(&rest);
    groups++;
    if (digits == 0 || digits > GROUP_DIGITS ||
        (rest.start < rest.end && (!msv_consume_byte(&rest, ':') || rest.start == rest.end)))
      return false;
    if (!shortened)
      shortened = msv_consume_byte(&rest, ':');
  }
  return shortened ? groups < GROUPS : groups == GROUPS;
}

bool msv_is_hostname([[maybe_unused]] void *context, const char *text, size_t size) {
  constexpr int LONGEST_NAME = 253;
  constexpr int LONGEST_LABEL = 63;
  if (size > LONGEST_NAME)
    return false;
  for (size_t index = 0, start = 0; index <= size; index++) {
    if (index < size && (msv_is_alphanumeric(text[index]) || text[index] == '-'))
      continue;
    if ((index < size && text[index] != '.') || index == start || index - start > LONGEST_LABEL || text[start] == '-' ||
        text[index - 1] == '-')
      return false;
    start = index + 1;
  }
  return true;
}

static bool take_quoted_name(msv_span *text, bool allows_unicode) {
  while (!msv_consume_byte(text, '"')) {
    msv_consume_byte(text, '\\');
    if (text->start == text->end)
      return false;
    unsigned char byte = (unsigned char)*text->start++;
    if (byte < ' ' || (byte > '~' && !(allows_unicode && byte >= 0x80)))
      return false;
  }
  return true;
}

static bool take_dotted_name(msv_span *text, bool allows_unicode) {
  do {
    const char *start = text->start;
    while (text->start < text->end && *text->start != '@' && *text->start != '.' &&
           (msv_is_alphanumeric(*text->start) || msv_is_one_of(*text->start, "!#$%&'*+-/=?^_`{|}~") ||
            (allows_unicode && (*text->start & 0x80))))
      text->start++;
    if (text->start == start)
      return false;
  } while (msv_consume_byte(text, '.'));
  return true;
}

/* RFC 5321's Mailbox; with `allows_unicode`, RFC 6531's. */
static bool is_mailbox(void *context, const char *text, size_t size, bool allows_unicode) {
  static const char IPV6[] = "IPv6:";
  const size_t prefix = sizeof IPV6 - 1;
  msv_span rest = {text, text + size};
  if (!(msv_consume_byte(&rest, '"') ? take_quoted_name(&rest, allows_unicode)
                                     : take_dotted_name(&rest, allows_unicode)) ||
      !msv_consume_byte(&rest, '@'))
    return false;
  if (!msv_consume_byte(&rest, '['))
    return (allows_unicode ? msv_is_idn_hostname : msv_is_hostname)(context, rest.start, msv_span_get_size(rest));
  if (*--rest.end != ']')
    return false;
  if (msv_span_get_size(rest) > prefix && memcmp(rest.start, IPV6, prefix) == 0)
    return msv_is_ipv6(context, rest.start + prefix, msv_span_get_size(rest) - prefix);
  return msv_is_ipv4(context, rest.start, msv_span_get_size(rest));
}

bool msv_is_email(void *context, const char *text, size_t size) {
  return is_mailbox(context, text, size, false);
}

bool msv_is_idn_email(void *context, const char *text, size_t size) {
  return is_mailbox(context, text, size, true);
}
