#include "reply/lexer/localized_numbers.h"
#include "reply/lexer/punctuation.h"

constexpr int LONGEST_NUMERAL = 400;

/* 0 for a character that no number holds. */
static char ascii_form(uint32_t character) {
  static const uint32_t ZEROS[] = {0x660, 0x6F0, 0x966};
  if (character >= 0xFF01 && character <= 0xFF5E)
    character -= 0xFEE0;
  if (character < 0x80)
    return (char)character;
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(ZEROS); index++)
    if (character - ZEROS[index] < 10)
      return (char)('0' + character - ZEROS[index]);
  if (character == 0xA0 || character == 0x202F || character == 0x2009)
    return ' ';
  return character == 0x2212 ? '-' : character == 0x2019 ? '\'' : '\0';
}

static bool to_ascii(const char *at, const char *end, char out[LONGEST_NUMERAL]) {
  while (at < end && msv_is_space(*at))
    at++;
  end = msv_trim_trailing_space(at, end);
  if (end - at >= LONGEST_NUMERAL)
    return false;
  for (uint32_t character; at < end; out++) {
    size_t size = msv_utf8_decode(at, end, &character);
    if (size == 0 || !(*out = ascii_form(character)))
      return false;
    at += size;
  }
  *out = '\0';
  return true;
}

static size_t count_digits(const char *at) {
  size_t count = 0;
  while (msv_is_digit(at[count]))
    count++;
  return count;
}

/* Copies digits, and leaves out underscores between them. */
static const char *copy_digits(const char *at, char **out) {
  for (const char *start = at; msv_is_digit(*at) || (*at == '_' && at > start && msv_is_digit(at[1])); at++)
    if (*at != '_')
      *(*out)++ = *at;
  return at;
}

/* Copies a whole part whose thousands are marked, and gives the mark that a fraction must then start with. Returns
 * nullptr unless that is the only reading. */
static const char *copy_groups(const char *at, char **out, char *point) {
  size_t first = count_digits(at), groups = 0, last = 0;
  char mark = at[first];
  if (first == 0 || first > 3 || *at == '0' || !msv_is_one_of(mark, ",.' "))
    return nullptr;
  /* Lakhs and crores go in twos. */
  size_t middle = mark == ',' && first < 3 && count_digits(at + first + 1) == 2 ? 2 : 3;
  for (at = copy_digits(at, out); *at == mark; at = copy_digits(at + 1, out), groups++) {
    last = count_digits(at + 1);
    if (last != (at[last + 1] == mark ? middle : 3) || at[last + 1] == '_')
      return nullptr;
  }
  *point = mark == '.' || (mark == ' ' && *at == ',') ? ',' : '.';
  bool has_fraction = *at == *point && msv_is_digit(at[1]);
  bool sure = has_fraction || mark == '\'' || (groups > 1 && (mark != '.' || groups != 3));
  return sure ? at : nullptr;
}

msv_number_notation msv_normalize_number(msv_workspace *ws, const char *text, size_t size, msv_scanned_string *number) {
  char plain[LONGEST_NUMERAL] = "", spelled[LONGEST_NUMERAL + 2], *out = spelled, point = '.';
  if (!to_ascii(text, text + size, plain))
    return MSV_NOTATION_INVALID;
  const char *position = plain + (*plain == '+' || *plain == '-');
  if (*plain == '-')
    *out++ = '-';
  char *whole = out;
  const char *grouped = copy_groups(position, &out, &point);
  if (!grouped) {
    out = whole;
    point = '.';
    /* 07 is seven in any base. A longer run of zeros is a code, or a group of thousands. */
    position += *position == '0' && count_digits(position) == 2;
  }
  position = grouped ? grouped : copy_digits(position, &out);
  if (*position == point && msv_is_digit(position[1])) {
    if (out == whole)
      *out++ = '0';
    *out++ = '.';
    position = copy_digits(position + 1, &out);
  } else {
    position += *position == '.' && !grouped;
  }
  size_t rest = strlen(position), length = (size_t)(out - spelled) + rest;
  memcpy(out, position, rest + 1);
  msv_scanned_number scanned;
  if ((rest > 0 && (grouped || msv_ascii_to_lower(*position) != 'e')) ||
      msv_scan_number(spelled, &scanned) != spelled + length)
    return MSV_NOTATION_INVALID;
  *number = (msv_scanned_string){memcpy(msv_alloc(ws, length + 1), spelled, length + 1), length};
  return grouped ? MSV_NOTATION_GROUPED : MSV_NOTATION_PLAIN;
}

bool msv_normalize_radix_number(msv_workspace *ws, const char *text, size_t size, msv_scanned_string *number) {
  if (size < 3 || *text != '0')
    return false;
  char letter = msv_ascii_to_lower(text[1]);
  int bits = letter == 'x' ? 4 : letter == 'o' ? 3 : letter == 'b';
  uint64_t value = 0;
  for (size_t index = 2; index < size; index++) {
    int digit = msv_get_hex_value(text[index]);
    if (bits == 0 || digit < 0 || digit >> bits || value >> (64 - bits))
      return false;
    value = value << bits | (uint64_t)digit;
  }
  msv_buffer out = {.ws = ws};
  msv_append_uint(&out, value);
  *number = (msv_scanned_string){msv_buffer_get_text(&out), out.size};
  return true;
}
