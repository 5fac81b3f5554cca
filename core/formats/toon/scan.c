#include "formats/toon/scan.h"

/* JSON's escapes, without \/, \b, \f and surrogate pairs. */
static const char *scan_escape(const char *at, uint32_t *code_point) {
  const char *after = msv_is_one_of(at[1], "\\\"nrtu") ? msv_scan_escape(at, code_point) : nullptr;
  return after && *code_point <= 0xFFFF ? after : nullptr;
}

msv_syntax_error msv_toon_unquote(msv_workspace *ws, const char *start, const char *end, msv_node *string) {
  const char *close = msv_find_closing_quote(start, end), *position = start + 1;
  if (close == end)
    return (msv_syntax_error){start, "this string has no closing quote"};
  if (close + 1 != end)
    return (msv_syntax_error){close + 1, "nothing may follow a closing quote"};
  string->text = position;
  string->size = (uint32_t)(close - position);
  if (msv_find_byte(position, close, '\\') == close)
    return (msv_syntax_error){};

  char *decoded = msv_alloc(ws, string->size), *out = decoded;
  while (position < close) {
    if (*position != '\\') {
      *out++ = *position++;
      continue;
    }
    uint32_t code_point;
    const char *after = scan_escape(position, &code_point);
    if (!after)
      return (msv_syntax_error){position,
                                "the escapes are \\\\, \\\", \\n, \\r, \\t and \\uXXXX outside the surrogates"};
    out += msv_utf8_encode(out, code_point);
    position = after;
  }
  string->text = decoded;
  string->size = (uint32_t)(out - decoded);
  return (msv_syntax_error){};
}
