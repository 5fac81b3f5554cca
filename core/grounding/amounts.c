/* The first pass over the text learns its conventions, and the second reads each amount by them. */
#include "grounding/amounts.h"
#include "base/number.h"
#include "grounding/columns.h"

/* A key is the exponent, the sign and the significant digits. */
constexpr int KEY_PREFIX_SIZE = sizeof(int64_t) + 1;
constexpr int MAX_KEY_DIGITS = 1024;
constexpr int MIN_UNGROUPED_DIGITS = 4;
constexpr int SIGN_PLUS = 1;
constexpr int SIGN_MINUS = 2;

typedef struct amount_scanner {
  msv_folded_text *text;
  msv_occurrence_table *amounts; /* nullptr in the first pass */
  msv_number_conventions conventions;
  const msv_text_line *line;
  bool is_quoted;
} amount_scanner;

/* Returns the size of the key, or 0 if `number` has too many digits for one. */
static size_t write_key(const msv_decimal *number, char key[KEY_PREFIX_SIZE + MAX_KEY_DIGITS]) {
  if (number->digit_count > MAX_KEY_DIGITS)
    return 0;
  int64_t exponent = number->digit_count > 0 ? number->exponent : 0;
  memcpy(key, &exponent, sizeof exponent);
  key[sizeof exponent] = number->is_negative && number->digit_count > 0 ? '-' : '+';
  for (size_t index = 0; index < number->digit_count; index++)
    key[KEY_PREFIX_SIZE + index] = msv_decimal_get_digit(number, index);
  return KEY_PREFIX_SIZE + number->digit_count;
}

static void add_decimal(const amount_scanner *scanner, const msv_decimal *number, size_t start, size_t end) {
  char key[KEY_PREFIX_SIZE + MAX_KEY_DIGITS];
  size_t size = write_key(number, key);
  if (size > 0)
    msv_add_occurrence(scanner->amounts, key, size, msv_get_source_span(scanner->text, start, end));
}

/* Whether `at` is a hyphen with a digit directly after it. */
static bool is_hyphen_before_digit(const msv_folded_text *text, const char *at) {
  return *at == '-' && msv_is_digit(at[1]) && !(text->flags[at + 1 - text->bytes] & MSV_FOLDED_OPTIONAL_JOINER);
}

static bool is_part_of_code(const msv_folded_text *text, const msv_number_token *token) {
  const char *at = text->bytes + token->start, *end = text->bytes + token->end;
  if ((msv_is_one_of(at[-1], "/:") && msv_is_digit(at[-2])) || (msv_is_one_of(*end, "/:") && msv_is_digit(end[1])))
    return true;
  bool has_next_part = is_hyphen_before_digit(text, end);
  if (has_next_part && is_hyphen_before_digit(text, text->bytes + msv_skip_folded_digits(text, token->end + 1)))
    return true;
  if (!is_hyphen_before_digit(text, at - 1) || !(text->flags[(ptrdiff_t)token->start - 2] & MSV_FOLDED_IN_WORD))
    return false;
  /* Two numbers with a hyphen between them are a range, and three are a code. */
  const char *previous = at - 2;
  while (msv_is_digit(*previous))
    previous--;
  return previous == at - 2 || has_next_part || (*previous == '-' && msv_is_digit(previous[-1]));
}

/* The signs that the amount from `*start` to `end` may have. A leading minus sign moves `*start` back to it. */
static unsigned read_signs(const msv_folded_text *text, size_t *start, size_t end) {
  const char *after = text->bytes + end;
  size_t currency_start = msv_skip_currency_backward(text, *start);
  const char *before = text->bytes + currency_start - 1;
  if (*before == '-' && before[-1] != '-' && !(text->flags[before - 1 - text->bytes] & MSV_FOLDED_IN_WORD)) {
    *start = currency_start - 1;
    return SIGN_MINUS;
  }
  bool has_trailing_minus =
      *after == '-' && ((unsigned char)after[1] <= ' ' || (text->flags[end + 1] & MSV_FOLDED_OPTIONAL_JOINER));
  return (*before == '(' && *after == ')') || has_trailing_minus ? SIGN_PLUS | SIGN_MINUS : SIGN_PLUS;
}

/* Adds `token`, in which `decimal_mark` is the decimal separator and any other separates groups. */
static void add_reading(const amount_scanner *scanner, const msv_number_token *token, char decimal_mark) {
  const char *bytes = scanner->text->bytes, *at = bytes + token->start;
  char digits[MSV_MAX_NUMBER_SIZE + sizeof "0."] = "0.";
  bool has_leading_point = at[-1] == '.' && !token->decimal_mark && !token->group_mark &&
                           ((unsigned char)at[-2] <= ' ' || msv_is_one_of(at[-2], "$(,-"));
  size_t size = has_leading_point ? strlen("0.") : 0, start = token->start - has_leading_point;
  for (; at < bytes + token->end; at++)
    if (msv_is_digit(*at) || *at == decimal_mark)
      digits[size++] = msv_is_digit(*at) ? *at : '.';
  msv_decimal number = msv_decimal_parse(digits, size);
  unsigned signs = read_signs(scanner->text, &start, token->end);
  if (signs & SIGN_PLUS)
    add_decimal(scanner, &number, start, token->end);
  number.is_negative = true;
  if ((signs & SIGN_MINUS) && (number.digit_count > 0 || signs == SIGN_MINUS))
    add_decimal(scanner, &number, start, token->end);
}

/* Raises the rank of the decimal mark that `token` shows, and notes how it groups digits. */
static void learn_conventions(amount_scanner *scanner, const msv_number_token *token) {
  const msv_folded_text *text = scanner->text;
  msv_number_conventions *conventions = &scanner->conventions;
  const char *at = text->bytes + token->start;
  bool has_prefix = msv_skip_currency_backward(text, token->start) < token->start;
  bool has_currency = has_prefix || msv_has_currency_at(text, token->end);
  size_t integer_end = msv_skip_folded_digits(text, token->start);
  char mark = token->decimal_mark;
  int rank = 0;
  if (token->is_ambiguous) {
    /* $1,234 and 1.234 €: the position of the currency shows the convention. */
    rank = has_currency && has_prefix == (mark == ',') ? MSV_EVIDENCE_TWO_DECIMALS : 0;
    mark = mark == ',' ? '.' : ',';
  } else if (token->group_mark) {
    rank = MSV_EVIDENCE_AMOUNT;
    conventions->has_other_groups = true;
    mark = mark ? mark : token->group_mark == '.' ? ',' : token->group_mark == ',' ? '.' : '\0';
  } else if (mark && (has_currency || !msv_is_letter(at[-1]))) {
    /* Not a section number such as 3.1, or a date such as 15.03. */
    bool is_label = mark == '.' && token->end - integer_end <= strlen(".00") &&
                    ((text->flags[token->start] & MSV_FOLDED_STARTS_LINE) || text->bytes[token->end] == '.');
    rank = has_currency                                ? MSV_EVIDENCE_AMOUNT
           : token->end - integer_end == strlen(".00") ? MSV_EVIDENCE_TWO_DECIMALS
           : is_label                                  ? 0
                                                       : MSV_EVIDENCE_ANY_FRACTION;
    conventions->has_other_groups |=
        integer_end - token->start >= MIN_UNGROUPED_DIGITS && rank >= MSV_EVIDENCE_TWO_DECIMALS;
  }
  int *best = mark == '.' ? &conventions->point_rank : &conventions->comma_rank;
  if (mark && rank > *best)
    *best = rank;
}

static void visit_number(amount_scanner *scanner, const msv_number_token *token) {
  if (!token->is_number || is_part_of_code(scanner->text, token))
    return;
  if (!scanner->amounts) {
    if (token->decimal_mark || token->group_mark)
      learn_conventions(scanner, token);
    return;
  }
  char mark = token->decimal_mark;
  if (token->is_ambiguous) {
    bool is_prefixed = mark == ',' && msv_skip_currency_backward(scanner->text, token->start) < token->start;
    char convention = is_prefixed ? '.' : msv_get_decimal_mark(&scanner->conventions, MSV_EVIDENCE_ANY_FRACTION);
    if (convention != mark)
      add_reading(scanner, token, '\0');
    if (convention && convention != mark)
      return;
  }
  add_reading(scanner, token, mark);
}

static void visit_token(amount_scanner *scanner, size_t start, size_t end) {
  msv_folded_text *text = scanner->text;
  msv_number_token token = msv_read_number_token(text, start, end);
  unsigned readings = token.has_comma
                          ? msv_classify_commas(text, scanner->line, &token, scanner->is_quoted, &scanner->conventions)
                          : MSV_PARSE_JOINED;
  if (readings & MSV_PARSE_JOINED)
    visit_number(scanner, &token);
  for (size_t part_start = start; (readings & MSV_PARSE_SPLIT) && part_start < end;) {
    const char *comma = memchr(text->bytes + part_start, ',', end - part_start);
    size_t part_end = comma ? (size_t)(comma - text->bytes) : end;
    msv_number_token part = msv_read_number_token(text, part_start, part_end);
    visit_number(scanner, &part);
    text->flags[part_end] |= comma && scanner->amounts ? MSV_FOLDED_LIST_SEPARATOR : 0;
    part_start = part_end + 1;
  }
}

/* A space between groups is unambiguous only if it does not break, or if a group starts with a zero. */
static void learn_from_spaces(amount_scanner *scanner, const msv_number_token *token) {
  const msv_folded_text *text = scanner->text;
  msv_number_conventions *conventions = &scanner->conventions;
  bool is_no_break = text->flags[msv_skip_folded_digits(text, token->start)] & MSV_FOLDED_NO_BREAK_SPACE;
  conventions->has_other_groups |= is_no_break;
  conventions->has_space_groups |=
      !is_no_break && (token->has_padded_group || msv_skip_currency_backward(text, token->start) < token->start);
  size_t last_group = token->end;
  while (text->bytes[last_group - 1] != ' ')
    last_group--;
  msv_number_token tail = msv_read_number_token(text, last_group, token->end);
  if (tail.decimal_mark && !tail.is_ambiguous)
    learn_conventions(scanner, &tail);
}

static void visit_spaced_token(amount_scanner *scanner, size_t start, size_t end) {
  const msv_folded_text *text = scanner->text;
  msv_number_token token = msv_read_number_token(text, start, end);
  if (!scanner->amounts) {
    learn_from_spaces(scanner, &token);
    return;
  }
  unsigned readings = msv_classify_spaces(text, scanner->line, &token, &scanner->conventions);
  if (readings & MSV_PARSE_JOINED)
    visit_number(scanner, &token);
  for (size_t first = start; (readings & MSV_PARSE_SPLIT) && first < end; first = msv_find_token_end(text, first) + 1) {
    size_t last = msv_find_token_end(text, first);
    if (first > start && text->bytes[first] == '0' && token.has_padded_group && (readings & MSV_PARSE_JOINED))
      continue;
    visit_token(scanner, first, last);
    /* Where the spaces have both roles, as in "2 100 200,00", any run of the groups may be one number. */
    while ((readings & MSV_PARSE_JOINED) && last < end) {
      last = msv_find_token_end(text, last + 1);
      msv_number_token run = msv_read_number_token(text, first, last);
      if (first > start || last < end)
        visit_number(scanner, &run);
    }
  }
}

static void scan_line(amount_scanner *scanner) {
  const msv_folded_text *text = scanner->text;
  size_t position = scanner->line->start, last_number_end = SIZE_MAX;
  if (text->flags[position] & MSV_FOLDED_JSON_NUMBER) {
    size_t size = strlen(text->bytes + position);
    msv_decimal number = msv_decimal_parse(text->bytes + position, size);
    if (scanner->amounts)
      add_decimal(scanner, &number, position, position + size);
    return;
  }
  for (scanner->is_quoted = false; position < scanner->line->end;) {
    if (!msv_is_digit(text->bytes[position])) {
      scanner->is_quoted ^= text->bytes[position++] == '"';
      continue;
    }
    size_t end = msv_find_spaced_end(text, position);
    if (end > position)
      visit_spaced_token(scanner, position, end);
    else
      visit_token(scanner, position, end = msv_find_token_end(text, position));
    if (!scanner->amounts && !is_part_of_code(text, &(msv_number_token){.start = position, .end = end})) {
      scanner->conventions.has_space_columns |= position > 0 && position - 1 == last_number_end &&
                                                text->bytes[last_number_end] == ' ' &&
                                                !(text->flags[last_number_end] & MSV_FOLDED_WIDE_SPACE);
      last_number_end = end;
    }
    position = end;
  }
}

void msv_index_amounts(msv_folded_text *text, msv_occurrence_table *amounts) {
  amount_scanner scanner = {.text = text};
  msv_text_line_list lines = msv_split_lines(text);
  for (int pass = 0; pass < 2; pass++, scanner.amounts = amounts) {
    for (size_t index = 0; index < lines.count; index++) {
      scanner.line = &lines.items[index];
      scan_line(&scanner);
    }
  }
  msv_finish_occurrences(amounts);
}

void msv_find_amount(const msv_occurrence_table *amounts, const char *number, size_t size, int scale_exponent,
                     msv_source_span_list *spans) {
  char key[KEY_PREFIX_SIZE + MAX_KEY_DIGITS];
  msv_decimal decimal = msv_decimal_parse(number, size);
  decimal.exponent -= scale_exponent;
  size_t key_size = write_key(&decimal, key);
  if (key_size > 0)
    msv_find_occurrences(amounts, key, key_size, spans);
}
