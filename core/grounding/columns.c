#include "grounding/columns.h"

constexpr int GROUP_SIZE = 3;
constexpr int MAX_SPACED_INTEGER_SIZE = 23;
constexpr int READ_BOTH = MSV_PARSE_JOINED | MSV_PARSE_SPLIT;

char msv_get_decimal_mark(const msv_number_conventions *conventions, int min_rank) {
  int point = conventions->point_rank, comma = conventions->comma_rank;
  return point > comma && point >= min_rank ? '.' : comma > point && comma >= min_rank ? ',' : '\0';
}

/* Full-width commas have no space after them in prose. */
static bool is_ascii_comma(const msv_folded_text *text, ptrdiff_t position) {
  return text->bytes[position] == ',' && msv_get_source_size(text, (size_t)position) == 1;
}

/* Whether the byte is a comma that neither prose nor a number would have. */
static bool is_delimiter(const msv_folded_text *text, ptrdiff_t position) {
  const char *at = text->bytes + position;
  const char *next = at + 1 + msv_is_one_of(at[1], "\"')");
  return is_ascii_comma(text, position) && (unsigned char)*next > ' ' && !(msv_is_digit(at[-1]) && msv_is_digit(at[1]));
}

/* Returns whether the line has a digit. */
static bool read_line(const msv_folded_text *text, msv_text_line *line) {
  bool is_quoted = false, has_digit = false;
  size_t position = line->start, token_end = 0;
  do {
    char byte = text->bytes[position];
    is_quoted ^= byte == '"';
    if (msv_is_digit(byte) && position >= token_end) {
      has_digit = true;
      token_end = msv_find_token_end(text, position);
      msv_number_token token = msv_read_number_token(text, position, token_end);
      line->has_delimiter |= token.has_comma && !token.is_number && !is_quoted;
    } else if (byte == ',' && !is_quoted) {
      line->comma_count++;
      line->has_delimiter |= is_delimiter(text, (ptrdiff_t)position);
    }
    position++;
  } while (position < text->size && !(text->flags[position] & MSV_FOLDED_STARTS_LINE));
  line->end = (uint32_t)position;
  return has_digit;
}

/* Marks each run of lines with equal comma counts in which some line has a delimiter. */
static void mark_table_rows(msv_text_line_list lines) {
  for (size_t first = 0, end; first < lines.count; first = end) {
    bool has_delimiter = false;
    for (end = first; end < lines.count && lines.items[end].comma_count == lines.items[first].comma_count; end++)
      has_delimiter |= lines.items[end].has_delimiter;
    for (size_t index = first; has_delimiter && end - first > 1 && index < end; index++)
      lines.items[index].is_table_row = true;
  }
}

msv_text_line_list msv_split_lines(const msv_folded_text *text) {
  msv_text_line_list lines = {};
  uint32_t header_comma_count = 0;
  for (uint32_t start = 0; start < text->size;) {
    msv_text_line line = {.start = start};
    bool has_digit = read_line(text, &line);
    bool follows_table = lines.count > 0 && lines.items[lines.count - 1].comma_count > 0;
    if (!follows_table || !line.has_delimiter)
      header_comma_count = line.has_delimiter && !has_digit ? line.comma_count : 0;
    line.exceeds_header = header_comma_count > 0 && line.comma_count > header_comma_count;
    *MSV_LIST_PUSH(text->ws, lines) = line;
    start = line.end;
  }
  mark_table_rows(lines);
  return lines;
}

static bool ends_line(const msv_text_line *line, const msv_folded_text *text, size_t position) {
  return position >= line->end || (position + 1 == line->end && (unsigned char)text->bytes[position] <= ' ');
}

/* Whether the digits at `position` end a date or a time, as in 2027-03-15 or 10:30. */
static bool ends_date_or_time(const msv_folded_text *text, size_t position) {
  const char *at = text->bytes + position;
  return msv_is_digit(at[-2]) &&
         (at[-1] == ':' || (msv_is_one_of(at[-1], "-/") && (at[-3] == at[-1] || at[-4] == at[-1])));
}

/* A token with one decimal point and commas in the wrong positions may be a misprinted amount. */
static bool may_be_list(const msv_folded_text *text, const msv_number_token *token) {
  size_t point_count = 0;
  for (size_t position = token->start; position < token->end; position++)
    point_count += text->bytes[position] == '.';
  return point_count != 1;
}

unsigned msv_classify_commas(const msv_folded_text *text, const msv_text_line *line, const msv_number_token *token,
                             bool is_quoted, const msv_number_conventions *conventions) {
  const char *bytes = text->bytes;
  size_t currency_start = msv_skip_currency_backward(text, token->start);
  ptrdiff_t before = (ptrdiff_t)currency_start - 1;
  before -= bytes[before] == '-';
  bool is_bracketed = bytes[before] == '[' && bytes[token->end] == ']';
  bool is_delimited =
      is_delimiter(text, before) || is_delimiter(text, (ptrdiff_t)token->end) || ends_date_or_time(text, token->start);
  bool starts_date_or_time = msv_is_one_of(bytes[token->end], "-/:") && msv_is_digit(bytes[token->end + 1]);
  if (!token->is_number)
    return is_bracketed || is_delimited || starts_date_or_time || line->is_table_row || may_be_list(text, token)
               ? MSV_PARSE_SPLIT
               : 0;
  if (is_bracketed && !token->has_padded_group)
    return MSV_PARSE_SPLIT;
  if ((is_quoted && !is_delimited) || line->exceeds_header)
    return MSV_PARSE_JOINED;
  if (line->is_table_row)
    return is_delimited || (before < (ptrdiff_t)line->start && ends_line(line, text, token->end)) ? MSV_PARSE_SPLIT
                                                                                                  : READ_BOTH;
  if (is_delimited && !token->has_padded_group && currency_start == token->start)
    return MSV_PARSE_SPLIT;
  bool is_comma_decimal = token->decimal_mark == ',' && !token->group_mark && !msv_has_currency_at(text, token->end);
  return is_comma_decimal && msv_get_decimal_mark(conventions, MSV_EVIDENCE_TWO_DECIMALS) == '.' ? READ_BOTH
                                                                                                 : MSV_PARSE_JOINED;
}

/* The width flags of the space at `position`, or -1 unless a group of digits follows it. */
static int get_group_space(const msv_folded_text *text, size_t position) {
  int width = text->flags[position] & (MSV_FOLDED_WIDE_SPACE | MSV_FOLDED_NO_BREAK_SPACE);
  if (text->bytes[position] != ' ' || width == MSV_FOLDED_WIDE_SPACE)
    return -1;
  size_t end = msv_skip_folded_digits(text, position + 1);
  bool starts_date_or_time = msv_is_one_of(text->bytes[end], "/:") && msv_is_digit(text->bytes[end + 1]);
  return end == position + 1 + GROUP_SIZE && !starts_date_or_time ? width : -1;
}

size_t msv_find_spaced_end(const msv_folded_text *text, size_t start) {
  const char *position = text->bytes + start;
  size_t end = msv_skip_folded_digits(text, start), first_end = end;
  /* The end of a code, a date or a time does not start a number such as 15 450.00. */
  bool ends_code = (msv_is_one_of(position[-1], "-/:") && msv_is_digit(position[-2])) ||
                   (position[-1] == '-' && msv_is_letter(position[-2])) ||
                   (msv_is_letter(position[-1]) && msv_skip_currency_backward(text, start) == start);
  int width = end - start > GROUP_SIZE || *position == '0' || ends_code ? -1 : get_group_space(text, end);
  while (width >= 0 && get_group_space(text, end) == width) {
    size_t group_end = end + 1 + GROUP_SIZE, token_end = msv_find_token_end(text, end + 1);
    if (group_end - start > MAX_SPACED_INTEGER_SIZE || !msv_read_number_token(text, start, token_end).is_number ||
        (width == 0 && get_group_space(text, group_end) == MSV_FOLDED_NO_BREAK_SPACE))
      break;
    end = token_end;
    if (token_end > group_end)
      break;
  }
  return end == first_end ? start : end;
}

unsigned msv_classify_spaces(const msv_folded_text *text, const msv_text_line *line, const msv_number_token *token,
                             const msv_number_conventions *conventions) {
  const char *position = text->bytes + token->start;
  const uint16_t *flags = text->flags + token->start;
  bool follows_label = position[-1] == ':' || (position[-1] == ' ' && position[-2] == ':');
  bool has_currency = msv_skip_currency_backward(text, token->start) < token->start;
  if (text->flags[msv_skip_folded_digits(text, token->start)] & MSV_FOLDED_NO_BREAK_SPACE)
    return MSV_PARSE_JOINED;
  if (has_currency || token->has_padded_group)
    return conventions->has_space_columns ? READ_BOTH : MSV_PARSE_JOINED;
  char decimal_mark =
      token->decimal_mark ? token->decimal_mark : msv_get_decimal_mark(conventions, MSV_EVIDENCE_TWO_DECIMALS);
  if (conventions->has_space_groups)
    return conventions->has_space_columns ? READ_BOTH : MSV_PARSE_JOINED;
  if (conventions->has_other_groups)
    return follows_label ? READ_BOTH : MSV_PARSE_SPLIT;
  if (decimal_mark == ',')
    return conventions->has_space_columns ? READ_BOTH : MSV_PARSE_JOINED;
  /* Spaces seldom group digits beside a decimal point, unless the layout makes them one cell. */
  bool is_whole_line = token->start == line->start && ends_line(line, text, token->end);
  bool is_aligned_cell =
      token->start > line->start && (flags[-1] & MSV_FOLDED_WIDE_SPACE) && msv_is_digit(position[-2]);
  return decimal_mark == '.' && !follows_label && !is_whole_line && !is_aligned_cell ? MSV_PARSE_SPLIT : READ_BOTH;
}
