#include "schema/regex/ecma_to_pcre.h"
#include "base/text.h"

#define SPACES "\\t-\\r \\xA0\\x{1680}\\x{2000}-\\x{200A}\\x{2028}\\x{2029}\\x{202F}\\x{205F}\\x{3000}\\x{FEFF}"
#define NOT_SPACES                                                                                                     \
  "\\x00-\\x08\\x0E-\\x1F!-\\x9F\\xA1-\\x{167F}\\x{1681}-\\x{1FFF}\\x{200B}-\\x{2027}\\x{202A}-\\x{202E}"              \
  "\\x{2030}-\\x{205E}\\x{2060}-\\x{2FFF}\\x{3001}-\\x{FEFE}\\x{FF00}-\\x{10FFFF}"

/* The source is NUL-terminated, so looking a few bytes ahead is safe. */
typedef struct translator {
  msv_buffer *out;
  const char *at, *end;
  bool in_class;
  bool after_set; /* such as \d, next to which a hyphen is itself */
} translator;

static bool take(translator *from, const char *text) {
  bool found = strncmp(from->at, text, strlen(text)) == 0;
  from->at += found ? strlen(text) : 0;
  return found;
}

static bool take_hex(translator *from, size_t digits, uint32_t *value) {
  *value = 0;
  for (size_t index = 0; index < digits; index++) {
    if (msv_get_hex_value(from->at[index]) < 0)
      return false;
    *value = *value << 4 | (uint32_t)msv_get_hex_value(from->at[index]);
  }
  from->at += digits;
  return digits > 0;
}

static const char *put_character(translator *from, uint32_t code_point) {
  msv_append_format(from->out, "\\x{%X}", code_point);
  return nullptr;
}

static const char *translate_unicode(translator *from) {
  constexpr int MOST_DIGITS = 8;
  uint32_t high, low;
  if (take(from, "{")) {
    size_t digits = strcspn(from->at, "}");
    return digits <= MOST_DIGITS && take_hex(from, digits, &high) && take(from, "}") ? put_character(from, high)
                                                                                     : "a malformed \\u{...}";
  }
  if (!take_hex(from, 4, &high))
    return "\\u needs four hexadecimal digits";
  const char *single = from->at;
  if (high >> 10 == 0xD800 >> 10 && take(from, "\\u") && take_hex(from, 4, &low) && low >> 10 == 0xDC00 >> 10)
    return put_character(from, 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF));
  from->at = single;
  return put_character(from, high);
}

/* PCRE2 knows general categories by their short names only. */
static const char *translate_property(translator *from, char letter) {
  static const char *const CATEGORIES[] = {"Letter}L",
                                           "Cased_Letter}L&",
                                           "LC}L&",
                                           "Uppercase_Letter}Lu",
                                           "Lowercase_Letter}Ll",
                                           "Titlecase_Letter}Lt",
                                           "Modifier_Letter}Lm",
                                           "Other_Letter}Lo",
                                           "Mark}M",
                                           "Combining_Mark}M",
                                           "Nonspacing_Mark}Mn",
                                           "Spacing_Mark}Mc",
                                           "Enclosing_Mark}Me",
                                           "Number}N",
                                           "Decimal_Number}Nd",
                                           "digit}Nd",
                                           "Letter_Number}Nl",
                                           "Other_Number}No",
                                           "Punctuation}P",
                                           "punct}P",
                                           "Connector_Punctuation}Pc",
                                           "Dash_Punctuation}Pd",
                                           "Open_Punctuation}Ps",
                                           "Close_Punctuation}Pe",
                                           "Initial_Punctuation}Pi",
                                           "Final_Punctuation}Pf",
                                           "Other_Punctuation}Po",
                                           "Symbol}S",
                                           "Math_Symbol}Sm",
                                           "Currency_Symbol}Sc",
                                           "Modifier_Symbol}Sk",
                                           "Other_Symbol}So",
                                           "Separator}Z",
                                           "Space_Separator}Zs",
                                           "Line_Separator}Zl",
                                           "Paragraph_Separator}Zp",
                                           "Other}C",
                                           "Control}Cc",
                                           "cntrl}Cc",
                                           "Format}Cf",
                                           "Surrogate}Cs",
                                           "Private_Use}Co",
                                           "Unassigned}Cn",
                                           "Assigned}^Cn"};
  if (!take(from, "{"))
    return "\\p needs a name in braces";
  if (!take(from, "General_Category="))
    take(from, "gc=");
  const char *name = from->at;
  size_t size = strcspn(name, "}");
  if (name[size] != '}')
    return "\\p needs a name in braces";
  from->at += size + 1;
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(CATEGORIES); index++) {
    if (strncmp(CATEGORIES[index], name, size + 1) == 0) {
      msv_append_format(from->out, "\\%c{%s}", letter, CATEGORIES[index] + size + 1);
      return nullptr;
    }
  }
  msv_append_format(from->out, "\\%c{%.*s}", letter, (int)size, name);
  return nullptr;
}

static const char *translate_escape(translator *from) {
  if (from->at == from->end)
    return "a backslash at the end";
  char letter = *from->at++;
  uint32_t value;
  from->after_set = msv_is_one_of(letter, "dDwWsSpP");
  switch (letter) {
  case 's':
    msv_append_text(from->out, from->in_class ? SPACES : "[" SPACES "]");
    return nullptr;
  case 'S':
    msv_append_text(from->out, from->in_class ? NOT_SPACES : "[^" SPACES "]");
    return nullptr;
  case 'p':
  case 'P':
    return translate_property(from, letter);
  case 'u':
    return translate_unicode(from);
  case 'x':
    return take_hex(from, 2, &value) ? put_character(from, value) : "\\x needs two hexadecimal digits";
  case 'c':
    return msv_is_letter(*from->at) ? put_character(from, *from->at++ & 0x1F) : "\\c needs a letter";
  case 'v':
    return put_character(from, '\v');
  default:
    if (msv_is_letter(letter) && !msv_is_one_of(letter, "dDwWbBfnrt") && !(letter == 'k' && *from->at == '<'))
      return "an unknown escape (\\A and \\Z are written ^ and $)";
    msv_append_bytes(from->out, from->at - 2, 2);
    return nullptr;
  }
}

static void translate_in_class(translator *from, char byte, bool after_set) {
  bool before_set = from->at[0] == '\\' && msv_is_one_of(from->at[1], "dDwWsSpP");
  if (msv_is_one_of(byte, "[:.=") || (byte == '-' && (after_set || before_set)))
    msv_append_char(from->out, '\\');
  msv_append_char(from->out, byte);
  from->in_class = byte != ']';
}

/* How many bytes follow the brace of a quantifier, or 0 when the brace is itself. */
static size_t count_size(const char *at) {
  size_t size = strspn(at, "0123456789");
  if (size > 0 && at[size] == ',')
    size += 1 + strspn(at + size + 1, "0123456789");
  return size > 0 && at[size] == '}' ? size + 1 : 0;
}

static const char *translate_group(translator *from) {
  const char *start = from->at - 1;
  if (take(from, "?") && !msv_is_one_of(*from->at, "=!<") && from->at[strspn(from->at, "ims-")] != ':')
    return "an unknown kind of group (a name is written (?<name>...), and a flag (?i:...))";
  msv_append_bytes(from->out, start, (size_t)(from->at - start));
  return *from->at == '*' ? "nothing to repeat" : nullptr;
}

static const char *translate_token(translator *from) {
  char byte = *from->at++;
  bool after_set = from->after_set;
  from->after_set = false;
  if (byte == '\\')
    return translate_escape(from);
  if (from->in_class) {
    translate_in_class(from, byte, after_set);
    return nullptr;
  }
  if (byte == '(')
    return translate_group(from);
  size_t count = byte == '{' ? count_size(from->at) : 0;
  if (byte == '.' || (byte == '{' && count == 0))
    msv_append_text(from->out, byte == '.' ? "[^\\n\\r\\x{2028}\\x{2029}]" : "\\{");
  else
    msv_append_bytes(from->out, from->at - 1, count + 1);
  from->at += count;
  from->in_class = byte == '[';
  return (count > 0 || msv_is_one_of(byte, "*+?")) && *from->at == '+' ? "nothing to repeat" : nullptr;
}

const char *msv_translate_pattern(msv_buffer *out, const char *text, size_t size) {
  msv_buffer source = {.ws = out->ws};
  msv_append_bytes(&source, text, size);
  translator from = {.out = out, .at = msv_buffer_get_text(&source)};
  from.end = from.at + size;
  const char *problem = nullptr;
  while (from.at < from.end && !problem)
    problem = translate_token(&from);
  return problem;
}
