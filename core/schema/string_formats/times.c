/* Dates, times and durations, after RFC 3339. */
#include "schema/string_formats/registry.h"

constexpr int DATE_SIZE = 10;
constexpr int CLOCK_SIZE = 8;
constexpr int OFFSET_SIZE = 5;
constexpr int MINUTES_IN_A_DAY = 24 * 60;

/* Above 99 unless both are digits. */
static inline int two_digits(const char *at) {
  return msv_is_digit(at[0]) && msv_is_digit(at[1]) ? (at[0] - '0') * 10 + (at[1] - '0') : 100;
}

bool msv_is_date([[maybe_unused]] void *context, const char *text, size_t size) {
  static const int DAYS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  if (size != DATE_SIZE || text[4] != '-' || text[7] != '-')
    return false;
  int century = two_digits(text), year = two_digits(text + 2), month = two_digits(text + 5), day = two_digits(text + 8);
  if (century > 99 || year > 99 || month < 1 || month > 12)
    return false;
  bool leap = (year ? year : century) % 4 == 0;
  return day >= 1 && day <= DAYS[month - 1] + (month == 2 && leap);
}

/* HH:MM as minutes, or -1. */
static int minutes_at(const char *at) {
  int hours = two_digits(at), minutes = two_digits(at + 3);
  return at[2] == ':' && hours < 24 && minutes < 60 ? hours * 60 + minutes : -1;
}

bool msv_is_time([[maybe_unused]] void *context, const char *text, size_t size) {
  if (size <= CLOCK_SIZE || text[5] != ':')
    return false;
  int minutes = minutes_at(text), seconds = two_digits(text + 6), offset = 0;
  msv_span rest = {text + CLOCK_SIZE, text + size};
  if (minutes < 0 || (msv_consume_byte(&rest, '.') && msv_consume_digits(&rest) == 0))
    return false;
  if (!msv_consume_letter(&rest, 'Z')) {
    bool ahead = msv_consume_byte(&rest, '+');
    if (!(ahead || msv_consume_byte(&rest, '-')) || msv_span_get_size(rest) != OFFSET_SIZE ||
        (offset = minutes_at(rest.start)) < 0)
      return false;
    offset = ahead ? offset : -offset;
    rest.start = rest.end;
  }
  bool last_minute_in_utc = (minutes - offset + MINUTES_IN_A_DAY) % MINUTES_IN_A_DAY == MINUTES_IN_A_DAY - 1;
  return rest.start == rest.end && seconds < 60 + last_minute_in_utc;
}

bool msv_is_date_time(void *context, const char *text, size_t size) {
  return size > DATE_SIZE && msv_ascii_to_lower(text[DATE_SIZE]) == 't' && msv_is_date(context, text, DATE_SIZE) &&
         msv_is_time(context, text + DATE_SIZE + 1, size - DATE_SIZE - 1);
}

/* Takes amounts whose units follow one another in `units` without a gap. Returns how many. */
static size_t take_amounts(msv_span *text, const char *units) {
  size_t count = 0;
  for (; *units; units++) {
    msv_span rest = *text;
    if (msv_consume_digits(&rest) > 0 && msv_consume_letter(&rest, *units)) {
      *text = rest;
      count++;
    } else if (count > 0) {
      break;
    }
  }
  return count;
}

bool msv_is_duration([[maybe_unused]] void *context, const char *text, size_t size) {
  msv_span rest = {text, text + size};
  if (!msv_consume_letter(&rest, 'P'))
    return false;
  size_t amounts = take_amounts(&rest, "W");
  if (amounts == 0) {
    amounts = take_amounts(&rest, "YMD");
    if (msv_consume_letter(&rest, 'T'))
      amounts = take_amounts(&rest, "HMS");
  }
  return amounts > 0 && rest.start == rest.end;
}
