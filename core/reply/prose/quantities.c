#include "reply/prose/quantities.h"
#include "reply/lexer/word_list.h"
#include "reply/phrases/search.h"
#include <math.h>

typedef struct digit_run {
  const char *end;
  double value;
  int count;
} digit_run;

static digit_run scan_digits(const char *position, const char *end) {
  digit_run run = {position, 0, 0};
  int digit;
  for (size_t size; (size = msv_scan_digit(run.end, end, &digit)); run.end += size, run.count++)
    run.value = run.value * 10 + digit;
  return run;
}

static size_t match_prefix(const char *position, const char *end, const char *prefix) {
  size_t size = strlen(prefix);
  return (size_t)(end - position) >= size && memcmp(position, prefix, size) == 0 ? size : 0;
}

/* The digits after `separator` at `position`. `count` is 0 if either is absent. */
static digit_run scan_digits_after(const char *position, const char *end, const char *separator) {
  size_t size = match_prefix(position, end, separator);
  return size ? scan_digits(position + size, end) : (digit_run){position, 0, 0};
}

/* Sets *separator to '.', ',' or, for one that only groups thousands, ' '. */
static digit_run scan_group(const char *position, const char *end, char *separator) {
  static const struct {
    char text[4], separator;
  } SEPARATORS[] = {{".", '.'}, {",", ','},  {" ", ' '},   {"'", ' '},        {"٫", '.'},
                    {"٬", ' '}, {"．", '.'}, {"{,}", ' '}, {"\xC2\xA0", ' '}, {"\xE2\x80\xAF", ' '}};
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(SEPARATORS); index++) {
    digit_run group = scan_digits_after(position, end, SEPARATORS[index].text);
    *separator = SEPARATORS[index].separator;
    if (group.count > 0 && (*separator != ' ' || group.count == 3))
      return group;
  }
  return (digit_run){position, 0, 0};
}

/* Reads digits with their separators. Returns false for a version or a date, such as 3.7.1. */
static bool read_numeral(const char *start, const char *end, bool is_list_item, msv_quantity *quantity) {
  digit_run whole = scan_digits(start, end);
  *quantity = (msv_quantity){.text = {start, whole.end}, .values = {whole.value, whole.value}};
  quantity->may_be_year = whole.count == 4 && whole.value >= 1900 && whole.value < 2100;
  char separator, next_separator, grouping_separator = '\0';
  for (digit_run group; (group = scan_group(quantity->text.end, end, &separator)).count > 0;) {
    digit_run next = scan_group(group.end, end, &next_separator);
    bool repeats = next.count > 0 && next_separator == separator;
    bool is_lakh = group.count == 2 && separator == ',' && repeats && next.count == 3;
    bool may_group = (group.count == 3 || is_lakh) && whole.count <= 3 && whole.value > 0;
    bool may_be_decimal = separator != ' ' && separator != grouping_separator && !repeats;
    if (!may_group && (!may_be_decimal || (is_list_item && separator == ',')))
      return separator != '.';
    double scale = pow(10, group.count), grouped = quantity->values[0] * scale + group.value;
    quantity->text.end = group.end;
    quantity->may_be_year = false;
    quantity->values[0] = may_be_decimal ? grouped / scale : grouped;
    quantity->values[1] = may_group ? grouped : grouped / scale;
    if (may_be_decimal) {
      quantity->tolerance = 0.5 / scale;
      if (next.count == 0 || !may_group)
        break;
      quantity->values[0] = grouped;
    }
    grouping_separator = separator;
  }
  return true;
}

/* Such as A17, #4471, INV-0042, x^2 and a URL's path. The "x" of 6x9 is an operator. */
static bool is_in_identifier(const char *position, msv_span text) {
  char previous = position > text.start ? position[-1] : ' ', earlier = position - text.start > 1 ? position[-2] : ' ';
  if (previous == 'x' && msv_is_digit(earlier))
    return false;
  return msv_is_letter(previous) || msv_is_one_of(previous, "#_^") ||
         (msv_is_one_of(previous, "-/.") && msv_is_letter(earlier));
}

/* Such as 09:30, 2025-03-14, 14/3/25 and 14-day. */
static bool continues_as_non_quantity(const char *position, const char *end) {
  digit_run after_hyphen = scan_digits_after(position, end, "-"), after_slash = scan_digits_after(position, end, "/");
  return scan_digits_after(position, end, ":").count == 2 ||
         (after_hyphen.count > 1 && scan_digits_after(after_hyphen.end, end, "-").count > 1) ||
         (after_slash.count > 0 && scan_digits_after(after_slash.end, end, "/").count > 0) ||
         (end - position > 2 && *position == '-' && msv_is_letter(position[1]) && msv_is_letter(position[2]));
}

static const char *skip_token(const char *position, const char *end) {
  int digit;
  for (size_t size; position < end; position += size) {
    size = msv_scan_digit(position, end, &digit);
    size = size > 0 ? size : msv_is_letter(*position) || msv_is_one_of(*position, "-/.:_");
    if (size == 0)
      break;
  }
  return position;
}

/* Returns the end of a citation mark such as [4] or [^12] at `position`, or `position`. */
static const char *skip_citation(const char *position, const char *end) {
  const char *number = position + match_prefix(position, end, "[") + match_prefix(position, end, "【");
  digit_run run = scan_digits(number + match_prefix(number, end, "^"), end);
  size_t closer_size = match_prefix(run.end, end, "]") + match_prefix(run.end, end, "】");
  return number > position && run.count > 0 && run.count <= 2 && closer_size ? run.end + closer_size : position;
}

static void read_affixes(msv_quantity *quantity, msv_span text) {
  const char *start = quantity->text.start;
  digit_run denominator = scan_digits_after(quantity->text.end, text.end, "/");
  if (denominator.count == 0)
    denominator = scan_digits_after(quantity->text.end, text.end, "}{"); /* of \frac */
  if (denominator.value > 0) {
    bool is_rating = denominator.value == 5 || denominator.value == 10 || denominator.value == 100;
    quantity->values[1] /= is_rating ? 1 : denominator.value;
    quantity->values[0] /= denominator.value;
    quantity->text.end = denominator.end;
    quantity->is_fraction = true;
  }
  const char *suffix = quantity->text.end + match_prefix(quantity->text.end, text.end, " ");
  quantity->is_percentage = msv_starts_with_any_word((msv_span){suffix, text.end}, "%|\\%|％|٪|percent|per cent");
  quantity->is_negative = start - text.start > 1 && start[-1] == '-' && msv_is_one_of(start[-2], " ({*$\"`");
}

bool msv_scan_quantity(msv_quantity_scanner *scanner, msv_quantity *quantity) {
  msv_span text = scanner->text;
  int digit;
  while (scanner->position < text.end) {
    const char *position = scanner->position;
    if (!msv_scan_digit(position, text.end, &digit)) {
      bool may_cite = *position == '[' || *position == '\xE3';
      const char *citation_end = may_cite ? skip_citation(position, text.end) : position;
      if (citation_end > position) {
        scanner->position = citation_end;
        continue;
      }
      bool is_escaped = position > text.start && position[-1] == '\\'; /* a LaTeX delimiter */
      scanner->parenthesis_depth += msv_is_one_of(*position, "([") && !is_escaped;
      scanner->parenthesis_depth -= msv_is_one_of(*position, ")]") && !is_escaped && scanner->parenthesis_depth > 0;
      scanner->position++;
      continue;
    }
    bool is_list_item = position - text.start > 1 && position[-1] == ',' && msv_is_digit(position[-2]);
    if (is_in_identifier(position, text) || !read_numeral(position, text.end, is_list_item, quantity) ||
        continues_as_non_quantity(quantity->text.end, text.end)) {
      scanner->position = skip_token(position, text.end);
      continue;
    }
    read_affixes(quantity, text);
    quantity->is_parenthesized = scanner->parenthesis_depth > 0;
    scanner->position = quantity->text.end;
    return true;
  }
  return false;
}

bool msv_is_reference_number(const msv_quantity *quantity, msv_span sentence) {
  msv_span before = {sentence.start, quantity->text.start}, after = {quantity->text.end, sentence.end};
  if (msv_ends_with_phrase(before, &MSV_REFERENCE_PREFIX_PHRASES) ||
      msv_starts_with_phrase(after, &MSV_REFERENCE_SUFFIX_PHRASES))
    return true;
  if (quantity->tolerance > 0 || (quantity->values[0] > 31 && !quantity->may_be_year))
    return false;
  after.start += msv_starts_with_any_word(after, "st|nd|rd|th|er") ? strlen("th") : 0;
  after.start += msv_starts_with_any_word(after, " of| de") ? strlen(" of") : 0;
  return msv_ends_with_phrase(before, &MSV_MONTH_PHRASES) || msv_starts_with_phrase(after, &MSV_MONTH_PHRASES);
}

static bool is_within_tolerance(const msv_quantity *quantity, double number) {
  double tolerance = quantity->tolerance + number * 1e-12;
  bool is_grouped = quantity->values[1] != quantity->values[0];
  return fabs(quantity->values[0] - number) <= tolerance ||
         (is_grouped && fabs(quantity->values[1] - number) <= number * 1e-12);
}

bool msv_quantity_matches_number(const msv_quantity *quantity, msv_span sentence, double number) {
  static const double MULTIPLIERS[] = {1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e12};
  if (quantity->is_negative && number > 0)
    return false;
  number = fabs(number);
  if (is_within_tolerance(quantity, number) || (quantity->is_percentage && is_within_tolerance(quantity, number * 100)))
    return true;
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(MULTIPLIERS); index++)
    if (is_within_tolerance(quantity, number / MULTIPLIERS[index]))
      return msv_starts_with_phrase((msv_span){quantity->text.end, sentence.end}, &MSV_MULTIPLIER_PHRASES);
  return false;
}
