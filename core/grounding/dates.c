/* The first pass over the text learns the order of its numeric dates, and the second reads each date. */
#include "grounding/dates.h"

constexpr int MONTH_COUNT = 12;
constexpr int MAX_DAY = 31;
constexpr int CENTURY_PIVOT = 70;
constexpr int MAX_MONTH_NAME_SIZE = 12;
constexpr int MAX_ORDINAL_SIZE = 2;
constexpr int SHORT_YEAR_SIZE = 2;
constexpr int FULL_YEAR_SIZE = 4;
constexpr int MAX_PART_SIZE = 2;
/* A set of orders. */
constexpr int DAY_FIRST = 1;
constexpr int MONTH_FIRST = 2;

static const char SEPARATORS[] = "-./";

/* English, German, French, Spanish, Italian, Portuguese and Dutch, without accents. */
static const char *const MONTH_NAMES[MONTH_COUNT] = {
    " jan january januar janner janv janvier ene enero gen gennaio janeiro januari ",
    " feb february februar fevr fevrier febrero febbraio fev fevereiro februari ",
    " mar march marz mrz mars marzo marco maart mrt ",
    " apr april avr avril abr abril aprile ",
    " may mai mayo mag maggio maio mei ",
    " jun june juni juin junio giu giugno junho ",
    " jul july juli juil juillet julio lug luglio julho ",
    " aug august aout ago agosto augustus ",
    " sep sept september septembre septiembre set settembre setembro ",
    " oct october okt oktober octobre octubre ott ottobre out outubro ",
    " nov november novembre noviembre novembro ",
    " dec december dez dezember decembre dic diciembre dicembre dezembro ",
};

typedef struct date_scanner {
  const msv_folded_text *text;
  msv_occurrence_table *dates; /* nullptr in the first pass */
  unsigned given_order;        /* 0 if it is to be inferred */
  unsigned orders_by_separator[sizeof SEPARATORS - 1];
} date_scanner;

/* A run of digits. `size` is 0 if there is none; `value` is right up to FULL_YEAR_SIZE digits. */
typedef struct date_part {
  int value;
  size_t size;
} date_part;

static date_part read_part(const char **at) {
  date_part part = {0, 0};
  for (; msv_is_digit(**at); (*at)++)
    part.value = part.size++ < FULL_YEAR_SIZE ? part.value * 10 + (**at - '0') : part.value;
  return part;
}

static bool is_day_or_month(date_part part) {
  return part.size > 0 && part.size <= MAX_PART_SIZE;
}

static bool skip_literal(const char **at, const char *literal) {
  size_t size = strlen(literal);
  bool is_present = strncmp(*at, literal, size) == 0;
  *at += is_present ? size : 0;
  return is_present;
}

static bool is_valid_date(date_part year, int month, int day) {
  return (year.size == SHORT_YEAR_SIZE || year.size == FULL_YEAR_SIZE) && month >= 1 && month <= MONTH_COUNT &&
         day >= 1 && day <= MAX_DAY;
}

static void add_date(const date_scanner *scanner, date_part year, int month, int day, msv_span source) {
  if (!scanner->dates || !is_valid_date(year, month, day))
    return;
  int century = year.size == FULL_YEAR_SIZE ? 0 : year.value < CENTURY_PIVOT ? 2000 : 1900;
  char key[] = "YYYY-MM-DD";
  int digits = (century + year.value) * 10000 + month * 100 + day;
  for (size_t index = strlen(key); index-- > 0;) {
    if (key[index] != '-') {
      key[index] = (char)('0' + digits % 10);
      digits /= 10;
    }
  }
  const char *bytes = scanner->text->bytes;
  msv_add_occurrence(scanner->dates, key, strlen(key),
                     msv_get_source_span(scanner->text, (size_t)(source.start - bytes), (size_t)(source.end - bytes)));
}

/* Dates with the same separator decide first. Dates with points are day-first unless one of them shows otherwise. */
static unsigned get_orders(const date_scanner *scanner, size_t separator) {
  const unsigned *orders = scanner->orders_by_separator;
  unsigned others = SEPARATORS[separator] == '.' ? DAY_FIRST : orders[0] | orders[1] | orders[2];
  return scanner->given_order ? scanner->given_order
         : orders[separator]  ? orders[separator]
         : others             ? others
                              : DAY_FIRST | MONTH_FIRST;
}

/* `at` is just after `first`, which begins at `start`. */
static void read_numeric_date(date_scanner *scanner, const char *start, date_part first, const char *at) {
  char mark = *at++;
  if (!msv_is_one_of(mark, SEPARATORS))
    return;
  bool is_spaced = mark == '.' && skip_literal(&at, " ");
  date_part second = read_part(&at);
  if (!is_day_or_month(second) || !skip_literal(&at, is_spaced ? ". " : (const char[]){mark, 0}))
    return;
  date_part third = read_part(&at);
  if (first.size == FULL_YEAR_SIZE && is_day_or_month(third))
    add_date(scanner, first, second.value, third.value, (msv_span){start, at});
  if (!is_day_or_month(first))
    return;
  size_t separator = (size_t)(strchr(SEPARATORS, mark) - SEPARATORS);
  unsigned valid_orders = (is_valid_date(third, second.value, first.value) ? DAY_FIRST : 0) |
                          (is_valid_date(third, first.value, second.value) ? MONTH_FIRST : 0);
  /* A version, an address or a part number, such as 1.13.10 or 12-25-10-4, is no evidence. */
  bool may_be_code = (mark == '.' && third.size != FULL_YEAR_SIZE) || (*at == mark && msv_is_digit(at[1])) ||
                     msv_is_letter(start[-1]) || (start[-1] == mark && msv_is_alphanumeric(start[-2]));
  if (!scanner->dates && !may_be_code && valid_orders != (DAY_FIRST | MONTH_FIRST))
    scanner->orders_by_separator[separator] |= valid_orders;
  unsigned orders = valid_orders & get_orders(scanner, separator);
  if (orders & DAY_FIRST)
    add_date(scanner, third, second.value, first.value, (msv_span){start, at});
  if ((orders & MONTH_FIRST) && !((orders & DAY_FIRST) && first.value == second.value))
    add_date(scanner, third, first.value, second.value, (msv_span){start, at});
}

static bool skip_unit(const char **at, const char *unit) {
  skip_literal(at, " ");
  bool is_present = skip_literal(at, unit);
  skip_literal(at, " ");
  return is_present;
}

static void read_cjk_date(const date_scanner *scanner, const char *start, date_part year, const char *at) {
  if (!skip_unit(&at, "年"))
    return;
  date_part month = read_part(&at);
  if (!is_day_or_month(month) || !skip_unit(&at, "月"))
    return;
  date_part day = read_part(&at);
  skip_literal(&at, "日");
  if (is_day_or_month(day))
    add_date(scanner, year, month.value, day.value, (msv_span){start, at});
}

static bool is_letter_at(const msv_folded_text *text, const char *at) {
  return (text->flags[at - text->bytes] & MSV_FOLDED_IN_WORD) && !msv_is_digit(*at);
}

/* The month, from 1, that the word at `*at` names; 0 for any other word. It moves `*at` past a month's name. */
static int read_month_name(const msv_folded_text *text, const char **at) {
  char name[MAX_MONTH_NAME_SIZE + sizeof "  "] = " ";
  size_t size = 1;
  const char *end = *at;
  for (; is_letter_at(text, end) && size <= MAX_MONTH_NAME_SIZE; end++) {
    /* These bytes encode the combining accents. */
    if (*end == '\xCC' || *end == '\xCD')
      end++;
    else
      name[size++] = *end;
  }
  name[size] = ' ';
  for (int month = 0; month < MONTH_COUNT && size > 1; month++) {
    if (strstr(MONTH_NAMES[month], name)) {
      *at = end;
      return month + 1;
    }
  }
  return 0;
}

static const char *skip_ordinal_suffix(const char *at) {
  for (int count = 0; count < MAX_ORDINAL_SIZE && msv_is_letter(*at); count++)
    at++;
  skip_literal(&at, ".");
  skip_literal(&at, "º");
  return at;
}

/* Skips the space or hyphen between two parts of a date, and a preposition after it. */
static bool skip_part_separator(const char **at) {
  return skip_literal(at, " de ") || skip_literal(at, " of ") || skip_literal(at, " ") || skip_literal(at, "-");
}

static void read_day_first_date(const date_scanner *scanner, const char *start, int day, const char *at) {
  int month = skip_part_separator(&at) ? read_month_name(scanner->text, &at) : 0;
  skip_literal(&at, ".");
  skip_literal(&at, ",");
  if (month == 0 || !skip_part_separator(&at))
    return;
  date_part year = read_part(&at);
  bool is_time_or_amount = year.size == SHORT_YEAR_SIZE && msv_is_one_of(*at, ":.") && msv_is_digit(at[1]);
  if (!is_time_or_amount)
    add_date(scanner, year, month, day, (msv_span){start, at});
}

static void read_month_first_date(const date_scanner *scanner, const char *day_start, int day, const char *at) {
  skip_literal(&at, ",");
  if (day_start[-1] != ' ' || !skip_literal(&at, " "))
    return;
  date_part year = read_part(&at);
  if (year.size != FULL_YEAR_SIZE)
    return;
  const char *start = day_start - 1 - (day_start[-2] == '.');
  while (is_letter_at(scanner->text, start - 1))
    start--;
  const char *name_end = start;
  add_date(scanner, year, read_month_name(scanner->text, &name_end), day, (msv_span){start, at});
}

static void scan_dates(date_scanner *scanner) {
  const char *bytes = scanner->text->bytes;
  for (const char *at = bytes; at < bytes + scanner->text->size; at++) {
    if (!msv_is_digit(*at))
      continue;
    const char *start = at;
    date_part first = read_part(&at);
    read_numeric_date(scanner, start, first, at);
    if (scanner->dates && first.size == FULL_YEAR_SIZE) {
      read_cjk_date(scanner, start, first, at);
    } else if (scanner->dates && is_day_or_month(first)) {
      read_day_first_date(scanner, start, first.value, skip_ordinal_suffix(at));
      read_month_first_date(scanner, start, first.value, skip_ordinal_suffix(at));
    }
  }
}

/* A form's own legend, such as "Date (DD/MM/YYYY)", shows the order too. */
static void learn_from_legends(date_scanner *scanner) {
  const char *bytes = scanner->text->bytes;
  for (const char *at = bytes; at < bytes + scanner->text->size; at++) {
    if (*at != '/' && *at != '.')
      continue;
    unsigned *orders = &scanner->orders_by_separator[strchr(SEPARATORS, *at) - SEPARATORS];
    if (at[3] == *at && at[4] == 'y' && !msv_is_letter(at[-3]))
      *orders |= (memcmp(at - 2, "dd", 2) == 0 && memcmp(at + 1, "mm", 2) == 0 ? DAY_FIRST : 0) |
                 (memcmp(at - 2, "mm", 2) == 0 && memcmp(at + 1, "dd", 2) == 0 ? MONTH_FIRST : 0);
  }
}

void msv_index_dates(const msv_folded_text *text, msv_date_order order, msv_occurrence_table *dates) {
  date_scanner scanner = {text, .given_order = order == MSV_ORDER_DMY   ? DAY_FIRST
                                               : order == MSV_ORDER_MDY ? MONTH_FIRST
                                                                        : 0};
  if (!scanner.given_order) {
    learn_from_legends(&scanner);
    scan_dates(&scanner);
  }
  scanner.dates = dates;
  scan_dates(&scanner);
  msv_finish_occurrences(dates);
}
