#include "grounding/number_tokens.h"
#include <utf8proc.h>

constexpr int GROUP_SIZE = 3;
constexpr int LAKH_GROUP_SIZE = 2;
constexpr int CURRENCY_CODE_SIZE = 3;
constexpr int MAX_UTF8_SIZE = 4;

size_t msv_find_token_end(const msv_folded_text *text, size_t start) {
  size_t end = msv_skip_folded_digits(text, start);
  while (msv_is_one_of(text->bytes[end], ".,'") && msv_is_digit(text->bytes[end + 1]))
    end = msv_skip_folded_digits(text, end + 1);
  return end;
}

/* Whether the bytes from the token's start up to `end` are groups of thousands, or of lakhs, with one separator. */
static bool read_groups(const msv_folded_text *text, msv_number_token *token, size_t end) {
  size_t position = msv_skip_folded_digits(text, token->start);
  char mark = text->bytes[position];
  bool has_thousands = position - token->start <= GROUP_SIZE && text->bytes[token->start] != '0';
  bool has_lakhs = has_thousands && mark == ',' && position - token->start <= LAKH_GROUP_SIZE, is_padded = false;
  while (position < end && text->bytes[position] == mark) {
    size_t group_start = position + 1;
    position = msv_skip_folded_digits(text, group_start);
    has_thousands &= position - group_start == GROUP_SIZE;
    has_lakhs &= position - group_start == (position == end ? GROUP_SIZE : LAKH_GROUP_SIZE);
    is_padded |= text->bytes[group_start] == '0';
  }
  if (position != end || !(has_thousands || has_lakhs))
    return false;
  token->group_mark = mark;
  token->has_padded_group = is_padded;
  return true;
}

msv_number_token msv_read_number_token(const msv_folded_text *text, size_t start, size_t end) {
  msv_number_token token = {.start = start, .end = end};
  size_t first_mark = msv_skip_folded_digits(text, start), last_mark = end - 1;
  token.has_comma = first_mark < end && memchr(text->bytes + first_mark, ',', end - first_mark);
  if (first_mark >= end || end - start > MSV_MAX_NUMBER_SIZE) {
    token.is_number = end - start <= MSV_MAX_NUMBER_SIZE;
    return token;
  }
  while (msv_is_digit(text->bytes[last_mark]))
    last_mark--;
  char mark = text->bytes[last_mark];
  bool is_grouped = read_groups(text, &token, end), is_decimal = false;
  if (msv_is_one_of(mark, ".,"))
    is_decimal = first_mark == last_mark || (text->bytes[first_mark] != mark && read_groups(text, &token, last_mark));
  token.is_number = is_grouped || is_decimal;
  token.is_ambiguous = is_grouped && is_decimal;
  token.decimal_mark = is_decimal ? mark : '\0';
  return token;
}

static bool is_currency_sign(const char *at) {
  uint32_t code_point = 0;
  return *at == '$' || ((unsigned char)*at >= 0x80 && msv_utf8_decode(at, at + MAX_UTF8_SIZE, &code_point) &&
                        utf8proc_category((int32_t)code_point) == UTF8PROC_CATEGORY_SC);
}

/* The codes that are not also common words. */
static bool is_currency_code(const char *at) {
  static const char CODES[] = "usd eur gbp chf jpy cny inr cad aud nzd sek nok dkk pln czk huf brl mxn zar hkd sgd krw";
  if (!msv_is_letter(*at) || msv_is_letter(at[-1]) || msv_is_letter(at[CURRENCY_CODE_SIZE]))
    return false;
  for (size_t index = 0; index < sizeof CODES; index += CURRENCY_CODE_SIZE + 1)
    if (memcmp(CODES + index, at, CURRENCY_CODE_SIZE) == 0)
      return true;
  return false;
}

static bool is_narrow_space(const char *byte, const uint16_t *flags) {
  return *byte == ' ' && !(*flags & MSV_FOLDED_WIDE_SPACE);
}

size_t msv_skip_currency_backward(const msv_folded_text *text, size_t position) {
  const char *end = text->bytes + position;
  end -= is_narrow_space(end - 1, text->flags + position - 1);
  const char *start = end - 1;
  while (((unsigned char)*start & 0xC0) == 0x80)
    start--;
  if (is_currency_sign(start))
    return (size_t)(start - text->bytes);
  return is_currency_code(end - CURRENCY_CODE_SIZE) ? (size_t)(end - text->bytes) - CURRENCY_CODE_SIZE : position;
}

bool msv_has_currency_at(const msv_folded_text *text, size_t position) {
  const char *start = text->bytes + position;
  start += is_narrow_space(start, text->flags + position);
  return is_currency_sign(start) || is_currency_code(start);
}
