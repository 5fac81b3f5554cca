#include "reply/phrases/search.h"
#include "base/normalize_name.h"
#include "base/simd.h"

constexpr int MAX_PHRASE_BYTES = 64;
constexpr int MAX_QUOTATION_BYTES = 200;
constexpr int GRAM_SIZE = 4;
constexpr int FIRST_NON_LATIN = 0x370;

static bool is_continuation_byte(char byte) {
  return (byte & 0xC0) == 0x80;
}

size_t msv_scan_digit(const char *position, const char *end, int *digit) {
  static const uint16_t ZEROS[] = {0x660, 0x6F0, 0x966, 0x9E6, 0xFF10};
  if (position >= end)
    return 0;
  *digit = *position - '0';
  if ((unsigned char)*position < 0xD9)
    return msv_is_digit(*position);
  uint32_t code_point = 0;
  size_t size = msv_utf8_decode(position, end, &code_point);
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(ZEROS); index++) {
    *digit = (int)code_point - ZEROS[index];
    if (*digit >= 0 && *digit <= 9)
      return size;
  }
  return 0;
}

const char *msv_skip_quotation(const char *position, const char *end) {
  static const char PAIRS[][2][4] = {{"\"", "\""}, {"`", "`"}, {"“", "”"}, {"„", "“"}, {"«", "»"}, {"「", "」"}};
  end = end - position > MAX_QUOTATION_BYTES ? position + MAX_QUOTATION_BYTES : end;
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(PAIRS); index++) {
    ptrdiff_t size = (ptrdiff_t)strlen(PAIRS[index][0]);
    if (*position != *PAIRS[index][0] || end - position < size || memcmp(position, PAIRS[index][0], size) != 0)
      continue;
    for (const char *closer = position + size; end - closer >= size && *closer != '\n'; closer++)
      if (*closer == *PAIRS[index][1] && memcmp(closer, PAIRS[index][1], size) == 0)
        return closer + size;
  }
  return nullptr;
}

/* ---- Normalization ---- */

/* Returns 0 for a character that is dropped. */
static uint32_t normalize_non_ascii(uint32_t code_point) {
  static const uint16_t REPLACEMENTS[][2] = {{0x451, 0x435}, {0x60C, ','},  {0x61F, '?'},  {0x93C, 0},
                                             {0x964, '.'},   {0x2013, '-'}, {0x2014, '-'}, {0x2019, '\''},
                                             {0x2026, '.'},  {0x3001, ','}, {0x3002, '.'}};
  code_point = msv_to_lowercase(code_point);
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(REPLACEMENTS) && REPLACEMENTS[index][0] <= code_point; index++)
    if (code_point == REPLACEMENTS[index][0])
      return REPLACEMENTS[index][1];
  if (code_point >= 0x64B && code_point <= 0x652) /* Arabic vowel marks */
    return 0;
  if (code_point >= 0xFF01 && code_point <= 0xFF5E) /* full-width ASCII */
    return (unsigned char)msv_ascii_to_lower((char)(code_point - 0xFEE0));
  bool is_symbol = code_point < 0xC0 || (code_point >= 0x2000 && code_point <= 0x303F) || code_point >= 0xFE00;
  return is_symbol ? ' ' : code_point;
}

typedef struct normalizer {
  char *start, *end; /* of the output, which is never longer than the input */
  bool skips_quotations, has_non_latin;
} normalizer;

static void append_ascii(normalizer *output, char byte) {
  char previous = output->end > output->start ? output->end[-1] : ' ';
  if (byte == '*' || byte == '`')
    return;
  if ((unsigned char)byte <= ' ' || msv_is_one_of(byte, "_^$#"))
    byte = ' ';
  else if (byte == '|')
    byte = '/';
  if (previous == ' ' && byte == ' ')
    return;
  output->end -= previous == ' ' && byte == ':' && output->end > output->start;
  *output->end++ = byte;
}

static void normalize_text(normalizer *output, msv_span text) {
  for (const char *position = text.start; position < text.end;) {
    if (msv_is_letter(*position)) {
      *output->end++ = (char)(*position++ | 0x20);
      continue;
    }
    int digit;
    size_t size = msv_scan_digit(position, text.end, &digit);
    bool may_quote = output->skips_quotations && msv_is_one_of(*position, "\"`\xC2\xE2\xE3");
    const char *quotation_end = may_quote ? msv_skip_quotation(position, text.end) : nullptr;
    uint32_t code_point = (unsigned char)*position;
    if (size > 0) {
      if (output->end == output->start || output->end[-1] != '#')
        *output->end++ = '#';
    } else if (quotation_end) {
      size = (size_t)(quotation_end - position);
    } else if (code_point < 0x80) {
      append_ascii(output, *position);
    } else {
      size = msv_utf8_decode(position, text.end, &code_point);
      code_point = size > 0 ? normalize_non_ascii(code_point) : 0; /* a window may cut a character */
      output->has_non_latin |= code_point >= FIRST_NON_LATIN;
      if (code_point >= 0x80)
        output->end += msv_utf8_encode(output->end, code_point);
      else if (code_point > 0)
        append_ascii(output, (char)code_point);
    }
    position += size > 0 ? size : 1;
  }
}

static void trim_output(normalizer *output, const char *leading, const char *trailing) {
  char *first = output->start;
  while (first < output->end && strchr(leading, *first))
    first++;
  while (output->end > first && strchr(trailing, output->end[-1]))
    output->end--;
  if (first > output->start)
    memmove(output->start, first, (size_t)(output->end - first));
  output->end -= first - output->start;
  *output->end = '\0';
}

/* ---- Word boundaries in normalized text, which has a byte that is not a letter at each end ---- */

/* Whether the character that has a byte at `position` is a letter of a script that separates words with spaces. */
static bool is_word_character(const char *position) {
  while (is_continuation_byte(*position))
    position--;
  return msv_is_letter(*position) || ((unsigned char)*position >= 0xC3 && (unsigned char)*position <= 0xE1);
}

static bool is_word_start(const char *position) {
  bool is_arabic = *position == '\xD8' || *position == '\xD9'; /* conjunctions and articles are prefixes */
  return is_arabic || !is_word_character(position) || !is_word_character(position - 1);
}

static bool is_word_end(const char *position) {
  return !is_word_character(position - 1) || !is_word_character(position);
}

/* ---- Searching sentences ---- */

static uint32_t hash_gram(const char *bytes) {
  uint32_t gram;
  memcpy(&gram, bytes, GRAM_SIZE);
  return gram * 0x9E3779B1U >> 19;
}

static bool may_contain_gram(const msv_sentence_index *index, const char *bytes) {
  uint32_t hash = hash_gram(bytes);
  return index->bloom_filter[hash / 64] >> hash % 64 & 1;
}

void msv_index_sentences(msv_sentence_index *index, const msv_span *sentences, size_t count) {
  normalizer output = {.end = index->text, .skips_quotations = true};
  for (size_t number = 0; number < count; number++) {
    msv_span sentence = sentences[number];
    if (msv_span_get_size(sentence) > MSV_MAX_SENTENCE_BYTES)
      sentence.end = sentence.start + MSV_MAX_SENTENCE_BYTES;
    *output.end++ = '^';
    output.start = output.end;
    normalize_text(&output, sentence);
    trim_output(&output, " .,;:-+/>([!'\"", " .!?)]");
    *output.end++ = '$';
    index->sentence_ends[number] = (uint16_t)(output.end - index->text);
  }
  *output.end = '\0';
  index->size = (size_t)(output.end - index->text);
  index->sentence_count = count;
  index->has_non_latin = output.has_non_latin;
  memset(index->bloom_filter, 0, sizeof index->bloom_filter);
  for (const char *gram = index->text; gram + GRAM_SIZE <= output.end; gram++)
    index->bloom_filter[hash_gram(gram) / 64] |= UINT64_C(1) << hash_gram(gram) % 64;
}

static msv_sentence_set find_phrase(const msv_sentence_index *index, const char *phrase, size_t size) {
  bool is_stem = phrase[size - 1] == '*';
  size -= is_stem;
  if (size >= MAX_PHRASE_BYTES || (size > GRAM_SIZE && !may_contain_gram(index, phrase + size - GRAM_SIZE)))
    return 0;
  char needle[MAX_PHRASE_BYTES];
  ((char *)memcpy(needle, phrase, size))[size] = '\0';
  msv_sentence_set found = 0;
  size_t number = 0;
  for (const char *match = index->text; (match = strstr(match, needle)); match++) {
    if (!is_word_start(match) || !(is_stem || is_word_end(match + size)))
      continue;
    while (match >= index->text + index->sentence_ends[number])
      number++;
    found |= (msv_sentence_set)1 << number;
  }
  return found;
}

/* `separator` is the '|' before a phrase, or the last one of its list. */
static inline msv_sentence_set search_entry(const msv_sentence_index *index, const char *separator) {
  const char *phrase = separator + 1;
  bool is_short = !phrase[0] || phrase[1] == '|' || phrase[2] == '|' || phrase[3] == '|' || phrase[3] == '*';
  if (is_short ? !*phrase : !may_contain_gram(index, phrase))
    return 0;
  return find_phrase(index, phrase, (size_t)(strchr(phrase, '|') - phrase));
}

static msv_sentence_set search_list(const msv_sentence_index *index, const char *list) {
  const char *block = list, *end = list + strlen(list);
  msv_sentence_set found = 0;
  for (; end - block >= MSV_LANE_COUNT; block += MSV_LANE_COUNT) {
    for (uint64_t mask = msv_simd_to_mask(msv_simd_load(block) == '|'); mask; mask = msv_simd_clear_first_lane(mask))
      found |= search_entry(index, block + msv_simd_find_first_lane(mask));
  }
  for (; block < end; block++)
    found |= *block == '|' ? search_entry(index, block) : 0;
  return found;
}

msv_sentence_set msv_find_matching_sentences(const msv_sentence_index *index, const msv_phrase_table *table) {
  if (index->sentence_count == 0)
    return 0;
  msv_sentence_set found =
      search_list(index, table->latin) | (index->has_non_latin ? search_list(index, table->non_latin) : 0);
  return found && table->exceptions ? found & ~msv_find_matching_sentences(index, table->exceptions) : found;
}

bool msv_contains_phrase(msv_span text, const msv_phrase_table *table) {
  msv_sentence_index index;
  bool is_long = msv_span_get_size(text) > MSV_MAX_SENTENCE_BYTES;
  const msv_span ends[] = {text, {is_long ? text.end - MSV_MAX_SENTENCE_BYTES : text.end, text.end}};
  msv_index_sentences(&index, ends, (size_t)(text.start < text.end) + is_long);
  return msv_find_matching_sentences(&index, table) != 0;
}

/* ---- Matching at the ends of a text ---- */

/* A '|', normalized text, and room for another '|' and a NUL. */
typedef char phrase_buffer[1 + MAX_PHRASE_BYTES + 2];

static normalizer normalize_window(phrase_buffer buffer, msv_span text) {
  *buffer = '|';
  normalizer output = {.start = buffer + 1, .end = buffer + 1};
  normalize_text(&output, text);
  return output;
}

static const char *select_list(const msv_phrase_table *table, const char *character) {
  while (is_continuation_byte(*character))
    character--;
  return (unsigned char)*character >= 0xD0 ? table->non_latin : table->latin;
}

bool msv_equals_phrase(msv_span text, const msv_phrase_table *table) {
  constexpr int MAX_LITERAL_BYTES = 32;
  if (msv_span_get_size(text) > MAX_LITERAL_BYTES)
    return false;
  phrase_buffer buffer;
  normalizer output = normalize_window(buffer, text);
  output.end -= output.end - output.start > 1 && output.end[-1] == '.' && output.end[-2] != '.';
  memcpy(output.end, "|", 2);
  return strstr(output.has_non_latin ? table->non_latin : table->latin, buffer) != nullptr;
}

bool msv_starts_with_phrase(msv_span text, const msv_phrase_table *table) {
  if (msv_span_get_size(text) > MAX_PHRASE_BYTES)
    text.end = text.start + MAX_PHRASE_BYTES;
  phrase_buffer buffer;
  normalizer output = normalize_window(buffer, text);
  trim_output(&output, " .", "");
  if (output.start == output.end)
    return false;
  const char needle[] = {'|', *output.start, '\0'};
  for (const char *entry = select_list(table, output.start); (entry = strstr(entry, needle));) {
    const char *position = output.start;
    for (entry++; *entry == *position; entry++)
      position++;
    if (*entry == '*' || (*entry == '|' && is_word_end(position)))
      return true;
  }
  return false;
}

bool msv_ends_with_phrase(msv_span text, const msv_phrase_table *table) {
  if (msv_span_get_size(text) > MAX_PHRASE_BYTES)
    text.start = text.end - MAX_PHRASE_BYTES;
  phrase_buffer buffer;
  normalizer output = normalize_window(buffer, text);
  trim_output(&output, "", " .(\\{'\"");
  if (output.start == output.end)
    return false;
  const char needle[] = {output.end[-1], '|', '\0'};
  for (const char *last = select_list(table, output.end - 1); (last = strstr(last, needle)); last++) {
    const char *entry = last, *position = output.end - 1;
    for (; *entry != '|' && *entry == *position; entry--)
      position--;
    if (*entry == '|' && is_word_start(position + 1))
      return true;
  }
  return false;
}
