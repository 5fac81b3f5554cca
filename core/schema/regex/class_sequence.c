#include "schema/regex/class_sequence.h"
#include "base/text.h"

/* The pattern's final `$` lies at `end` and stops every scan. Each reader returns nullptr on anything unusual. */
typedef struct builder {
  msv_class_sequence runs;
  const char *end;
} builder;

static void add_range(builder *to, char first, char last) {
  for (int byte = (unsigned char)first; byte <= (unsigned char)last; byte++)
    to->runs.class_bits[byte] |= (uint16_t)(1U << to->runs.class_count);
}

static bool is_set_escape(const char *at) {
  return at[0] == '\\' && (at[1] == 'd' || at[1] == 'w');
}

static const char *read_literal(const builder *to, const char *at, const char *special, char *literal) {
  bool escaped = at < to->end && *at == '\\';
  at += escaped;
  *literal = *at;
  bool plain = escaped ? !msv_is_alphanumeric(*at) : !msv_is_one_of(*at, special);
  return at < to->end && plain && (unsigned char)*at < 0x80 ? at + 1 : nullptr;
}

static const char *read_set_or_literal(builder *to, const char *at, const char *special, char *literal) {
  if (!is_set_escape(at)) {
    at = read_literal(to, at, special, literal);
    add_range(to, *literal, *literal);
    return at;
  }
  add_range(to, '0', '9');
  if (at[1] == 'w') {
    add_range(to, 'a', 'z');
    add_range(to, 'A', 'Z');
    add_range(to, '_', '_');
  }
  return at + 2;
}

static const char *read_class(builder *to, const char *at) {
  if (*at == '^')
    return nullptr;
  while (at && at < to->end && *at != ']') {
    char first = 0, last = 0;
    bool set = is_set_escape(at);
    at = read_set_or_literal(to, at, "", &first);
    if (at && at[0] == '-' && at[1] != ']') {
      if (set || !(at = read_literal(to, at + 1, "", &last)) || last < first)
        return nullptr;
      add_range(to, first, last);
    }
  }
  return at && at < to->end ? at + 1 : nullptr;
}

static const char *read_count(const char *at, uint32_t *count) {
  constexpr int MOST_DIGITS = 4;
  const char *start = at;
  for (*count = 0; msv_is_digit(*at) && at - start < MOST_DIGITS; at++)
    *count = *count * 10 + (uint32_t)(*at - '0');
  return at > start ? at : nullptr;
}

static const char *read_quantifier(const char *at, msv_count_range *length) {
  if (*at != '{') {
    *length = (msv_count_range){*at != '*' && *at != '?', *at == '*' || *at == '+' ? MSV_UNBOUNDED : 1};
    return at + msv_is_one_of(*at, "*+?");
  }
  if (!(at = read_count(at + 1, &length->min)))
    return nullptr;
  length->max = *at == ',' ? MSV_UNBOUNDED : length->min;
  if (*at == ',' && *++at != '}')
    at = read_count(at, &length->max);
  return at && *at == '}' && length->min <= length->max ? at + 1 : nullptr;
}

/* Taking all that it can is right for a run when nothing that may come next shares a byte with it. */
static bool is_greedy_safe(const msv_class_sequence *runs, size_t run) {
  unsigned followers = 0;
  for (size_t next = run + 1; next < runs->class_count; next++) {
    followers |= 1U << next;
    if (runs->repeat_ranges[next].min > 0)
      break;
  }
  for (int byte = 0; byte < 0x80 && runs->repeat_ranges[run].min != runs->repeat_ranges[run].max; byte++)
    if ((runs->class_bits[byte] >> run & 1) && (runs->class_bits[byte] & followers))
      return false;
  return true;
}

/* Lanes after the last place stay zero, as a head's are. */
static size_t fix_places(msv_class_sequence *runs) {
  size_t size = 0;
  for (size_t run = 0; run < runs->class_count; run++) {
    int lowest = 0, highest = 0, members = 0;
    for (int byte = 0; byte < 0x80; byte++) {
      if (runs->class_bits[byte] >> run & 1) {
        lowest = members++ ? lowest : byte;
        highest = byte;
      }
    }
    msv_count_range length = runs->repeat_ranges[run];
    if (length.min != length.max || size + length.min > MSV_LANE_COUNT || highest - lowest + 1 != members)
      return 0;
    memset(runs->range_starts + size, lowest, length.min);
    memset(runs->range_widths + size, highest - lowest, length.min);
    size += length.min;
  }
  return size;
}

const msv_class_sequence *msv_class_sequence_compile(msv_workspace *ws, const char *text, size_t size) {
  if (size < 2 || text[0] != '^' || text[size - 1] != '$')
    return nullptr;
  builder to = {.end = text + size - 1};
  for (const char *position = text + 1; position < to.end; to.runs.class_count++) {
    char literal;
    if (to.runs.class_count == MSV_MAX_CLASS_COUNT)
      return nullptr;
    position =
        *position == '[' ? read_class(&to, position + 1) : read_set_or_literal(&to, position, "^$.*+?(){}|]", &literal);
    if (!position || !(position = read_quantifier(position, &to.runs.repeat_ranges[to.runs.class_count])))
      return nullptr;
  }
  for (size_t run = 0; run < to.runs.class_count; run++)
    if (!is_greedy_safe(&to.runs, run))
      return nullptr;
  to.runs.fixed_size = fix_places(&to.runs);
  return memcpy(msv_alloc(ws, sizeof to.runs), &to.runs, sizeof to.runs);
}
