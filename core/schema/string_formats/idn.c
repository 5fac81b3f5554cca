/* The structure of an internationalized host name (RFC 5890): its labels, their lengths, hyphens and character classes.
 * It does not apply IDNA's contextual and bidirectional rules, or decode Punycode. */
#include "schema/string_formats/registry.h"
#include <utf8proc.h>

constexpr int MAX_NAME_LENGTH = 253;
constexpr int MAX_LABEL_LENGTH = 63;
constexpr int ACE_PREFIX_LENGTH = sizeof "xn--" - 1;

static bool is_label_separator(uint32_t code_point) {
  return code_point == '.' || code_point == 0x3002 || code_point == 0xFF0E || code_point == 0xFF61;
}

static bool is_label_character(uint32_t code_point, bool is_first) {
  /* RFC 5892 allows these outside the letters, marks and digits. */
  static const uint32_t EXCEPTIONS[] = {0xB7, 0x375, 0x5F3, 0x5F4, 0x6FD, 0x6FE, 0xF0B, 0x3007, 0x30FB};
  switch (utf8proc_category((utf8proc_int32_t)code_point)) {
  case UTF8PROC_CATEGORY_LU:
  case UTF8PROC_CATEGORY_LL:
  case UTF8PROC_CATEGORY_LM:
  case UTF8PROC_CATEGORY_LO:
  case UTF8PROC_CATEGORY_ND:
    return true;
  case UTF8PROC_CATEGORY_MN:
  case UTF8PROC_CATEGORY_MC:
    return !is_first;
  default:
    for (size_t index = 0; index < MSV_ARRAY_LENGTH(EXCEPTIONS); index++)
      if (code_point == EXCEPTIONS[index])
        return true;
    return !is_first && (code_point == '-' || code_point == 0x200C || code_point == 0x200D);
  }
}

/* Consumes one label and its separator. Returns a lower bound of the label's length in ASCII, or 0 if it is invalid. */
static size_t take_label(msv_span *text, bool *has_separator) {
  size_t length = 0, reserved_hyphen_count = 0;
  uint32_t code_point = 0, last = 0;
  bool is_ascii = true;
  *has_separator = false;
  while (text->start < text->end) {
    size_t size = msv_utf8_decode(text->start, text->end, &code_point);
    text->start += size;
    if ((*has_separator = is_label_separator(code_point)))
      break;
    if (size == 0 || !is_label_character(code_point, length == 0) || ++length > MAX_LABEL_LENGTH)
      return 0;
    reserved_hyphen_count += code_point == '-' && (length == 3 || length == 4);
    is_ascii &= size == 1;
    last = code_point;
  }
  length += is_ascii ? 0 : ACE_PREFIX_LENGTH;
  return last == '-' || length > MAX_LABEL_LENGTH || (!is_ascii && reserved_hyphen_count == 2) ? 0 : length;
}

bool msv_is_idn_hostname([[maybe_unused]] void *context, const char *text, size_t size) {
  msv_span rest = {text, text + size};
  size_t name_length = 0;
  for (bool has_separator = true; has_separator;) {
    size_t label_length = take_label(&rest, &has_separator);
    name_length += label_length + has_separator;
    if (label_length == 0 || name_length > MAX_NAME_LENGTH)
      return false;
  }
  return true;
}
