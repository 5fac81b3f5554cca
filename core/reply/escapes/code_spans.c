#include "reply/escapes/code_spans.h"
#include "reply/escapes/backslashes.h"
#include "reply/lexer/punctuation.h"

static bool is_line_end(const char *position) {
  return *position == '\n' || *position == '\r' || MSV_MATCH_LITERAL(position, "\\n");
}

static msv_span find_fenced_block(const char *label, const char *text_end) {
  const char *start = label;
  while (msv_is_alphanumeric(*start) || msv_is_one_of(*start, "+#"))
    start++;
  if (start == label || MSV_MATCH_LITERAL(label, "json") || !is_line_end(start))
    return (msv_span){};
  for (const char *position = start; position < text_end; position++)
    if (MSV_MATCH_LITERAL(position, "```"))
      return msv_is_letter(position[3]) ? (msv_span){} : (msv_span){start, position};
  return (msv_span){};
}

msv_span msv_find_code_span(const char *opening, const char *string_start, const char *text_end) {
  if (opening[-1] == '`')
    return (msv_span){};
  if (MSV_MATCH_LITERAL(opening, "```"))
    return find_fenced_block(opening + 3, text_end);
  bool can_open = opening == string_start || !msv_is_alphanumeric(opening[-1]) || msv_follows_control_escape(opening);
  if (!can_open || msv_is_space(opening[1]) || opening[1] == '`')
    return (msv_span){};
  const char *closing = opening + 1;
  while (closing < text_end && *closing != '`' && *closing != '\n')
    closing++;
  return *closing == '`' && closing[-1] != ' ' ? (msv_span){opening + 1, closing} : (msv_span){};
}

bool msv_has_open_code_span(const char *start, const char *end) {
  bool is_open = false;
  for (const char *position = start; position < end; position++)
    is_open ^= *position == '`';
  return is_open;
}
