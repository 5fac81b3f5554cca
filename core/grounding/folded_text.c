#include "grounding/folded_text.h"
#include "base/case_fold.h"
#include <utf8proc.h>

constexpr int SOFT_HYPHEN = 0xAD;
constexpr int ZERO_WIDTH_SPACE = 0x200B;
constexpr int REPLACEMENT_CHARACTER = 0xFFFD;
constexpr int MAX_DECOMPOSITION = 18;
constexpr int MAX_REORDERED_MARKS = 8;
constexpr int MAX_UTF8_SIZE = 4;

/* CLASS_UNSPACED is a letter of a script in which a word may end at any character. */
typedef enum character_class : uint8_t {
  CLASS_OTHER,
  CLASS_LETTER,
  CLASS_DIGIT,
  CLASS_UNSPACED,
  CLASS_MARK
} character_class;

typedef struct source_character {
  uint32_t code_point, offset, size;
} source_character;

typedef struct folding_state {
  msv_folded_text *text;
  size_t segment_start;
  character_class last_class;
  character_class class_before_hyphen; /* CLASS_OTHER unless the last byte is a hyphen */
  size_t space_count;                  /* since the last byte */
  source_character first_space;
  bool has_line_break, has_soft_hyphen, has_zero_width_space;
  uint32_t marks[MAX_REORDERED_MARKS]; /* the combining marks that end the text */
  size_t mark_count, marks_start;
} folding_state;

static void *grow_array(const msv_folded_text *text, void *items, size_t item_size, size_t capacity) {
  size_t margin = MSV_FOLDED_MARGIN * item_size;
  size_t size = msv_multiply_sizes(text->ws, capacity + 2 * MSV_FOLDED_MARGIN, item_size);
  char *block = items ? msv_realloc(text->ws, (char *)items - margin, text->capacity * item_size + 2 * margin, size)
                      : memset(msv_alloc(text->ws, size), 0, margin);
  return block + margin;
}

static void reserve_bytes(msv_folded_text *text, size_t extra) {
  if (MSV_LIKELY(text->capacity - text->size >= extra))
    return;
  size_t capacity = text->size + extra + text->capacity / 2;
  if (capacity > UINT32_MAX)
    msv_abort_memory(text->ws);
  text->bytes = grow_array(text, text->bytes, sizeof *text->bytes, capacity);
  text->flags = grow_array(text, text->flags, sizeof *text->flags, capacity);
  text->offsets = grow_array(text, text->offsets, sizeof *text->offsets, capacity);
  text->capacity = capacity;
}

MSV_INLINE void append_byte(msv_folded_text *text, char byte, unsigned flags, source_character source) {
  text->bytes[text->size] = byte;
  text->flags[text->size] = (uint16_t)(flags | source.size << MSV_SOURCE_SIZE_SHIFT);
  text->offsets[text->size++] = source.offset;
}

static bool is_word_class(character_class class) {
  return class == CLASS_LETTER || class == CLASS_DIGIT;
}

static bool is_no_break_space(uint32_t code_point) {
  return code_point == 0xA0 || code_point == 0x2007 || code_point == 0x2009 || code_point == 0x202F;
}

static void append_space(folding_state *state) {
  uint32_t first = state->first_space.code_point;
  unsigned width = state->space_count > 1     ? MSV_FOLDED_WIDE_SPACE
                   : first == ' '             ? 0
                   : is_no_break_space(first) ? MSV_FOLDED_NO_BREAK_SPACE
                                              : MSV_FOLDED_WIDE_SPACE;
  append_byte(state->text, ' ', MSV_FOLDED_AT_BOUNDARY | width, state->first_space);
  state->last_class = CLASS_OTHER;
}

/* Writes or removes what lies between the last character and the next, and returns the flags that this gives the next.
 */
static unsigned resolve_separator(folding_state *state, character_class class) {
  unsigned flags = state->has_line_break ? MSV_FOLDED_STARTS_LINE : 0;
  bool has_space = state->space_count > 0, may_wrap = state->has_line_break || state->space_count == 1;
  bool follows_hyphen = is_word_class(state->class_before_hyphen) && is_word_class(class);
  bool follows_soft_hyphen = state->has_soft_hyphen && state->last_class == CLASS_LETTER && class == CLASS_LETTER;
  if (state->class_before_hyphen == CLASS_LETTER && class == CLASS_LETTER && (!has_space || may_wrap)) {
    state->text->size--;
    flags |= MSV_FOLDED_HYPHEN_JOINER | (has_space ? MSV_FOLDED_OPTIONAL_JOINER : MSV_FOLDED_REQUIRED_JOINER);
  } else if (!has_space) {
    flags |= state->has_zero_width_space ? MSV_FOLDED_AT_BOUNDARY : 0;
  } else if ((follows_hyphen || follows_soft_hyphen) && may_wrap) {
    flags |= MSV_FOLDED_OPTIONAL_JOINER;
  } else if (state->last_class == CLASS_UNSPACED && class == CLASS_UNSPACED) {
    flags |= state->has_line_break ? MSV_FOLDED_OPTIONAL_JOINER : MSV_FOLDED_REQUIRED_JOINER;
  } else if (state->text->size > state->segment_start) {
    append_space(state);
  }
  state->space_count = 0;
  state->has_line_break = state->has_soft_hyphen = state->has_zero_width_space = false;
  return flags;
}

/* Keeps the trailing combining marks in canonical order. Their bytes are already in the text. */
static void reorder_marks(folding_state *state, uint32_t mark) {
  int combining_class = utf8proc_get_property((int32_t)mark)->combining_class;
  if (combining_class == 0 || state->mark_count == MAX_REORDERED_MARKS) {
    state->mark_count = 0;
    state->marks_start = state->text->size;
    return;
  }
  size_t index = state->mark_count++;
  for (; index > 0 && utf8proc_get_property((int32_t)state->marks[index - 1])->combining_class > combining_class;
       index--)
    state->marks[index] = state->marks[index - 1];
  state->marks[index] = mark;
  char *out = state->text->bytes + state->marks_start;
  for (index = 0; index < state->mark_count; index++)
    out += msv_utf8_encode(out, state->marks[index]);
}

/* `is_first` is false for the later code points that one source character folds to. */
MSV_INLINE void append_code_point(folding_state *state, uint32_t code_point, character_class class,
                                  source_character source, bool is_first) {
  msv_folded_text *text = state->text;
  reserve_bytes(text, MAX_UTF8_SIZE + 1);
  bool has_separator = state->space_count > 0 || state->class_before_hyphen != CLASS_OTHER || state->has_soft_hyphen ||
                       state->has_zero_width_space;
  unsigned flags = has_separator ? resolve_separator(state, class) : 0;
  bool is_mark = class == CLASS_MARK;
  bool continues_word = !is_first || is_mark || (is_word_class(class) && is_word_class(state->last_class));
  if (!continues_word || text->size == state->segment_start)
    flags |= MSV_FOLDED_AT_BOUNDARY;
  state->class_before_hyphen = code_point == '-' ? state->last_class : CLASS_OTHER;
  state->last_class = is_mark ? state->last_class : class;
  unsigned word_flag = is_word_class(state->last_class) ? MSV_FOLDED_IN_WORD : 0;
  char bytes[MAX_UTF8_SIZE] = {(char)code_point};
  size_t size = code_point < 0x80 ? 1 : msv_utf8_encode(bytes, code_point);
  if (is_mark && state->mark_count == 0)
    state->marks_start = text->size;
  for (size_t index = 0; index < size; index++)
    append_byte(text, bytes[index], (index == 0 ? flags : 0) | word_flag, source);
  if (is_mark && !has_separator)
    reorder_marks(state, code_point);
  else
    state->mark_count = 0;
}

MSV_INLINE void add_space(folding_state *state, source_character source) {
  uint32_t code_point = source.code_point;
  if (state->space_count++ == 0)
    state->first_space = source;
  state->has_line_break |=
      (code_point >= '\n' && code_point <= '\r') || code_point == 0x85 || code_point == 0x2028 || code_point == 0x2029;
}

static bool is_unspaced_script(uint32_t code_point) {
  static const uint32_t RANGES[][2] = {
      {0x0E00, 0x109F},                     /* Thai, Lao, Tibetan, Myanmar */
      {0x1100, 0x11FF},                     /* Hangul, whose particles join the word before */
      {0x1780, 0x17FF},                     /* Khmer */
      {0x2E80, 0xA4CF},                     /* Han, kana, Bopomofo, Yi */
      {0xF900, 0xFAFF}, {0x20000, 0x3FFFF}, /* more Han */
  };
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(RANGES); index++)
    if (code_point >= RANGES[index][0] && code_point <= RANGES[index][1])
      return true;
  return false;
}

static character_class classify(uint32_t code_point) {
  utf8proc_category_t category = utf8proc_category((int32_t)code_point);
  bool is_trailing_jamo = code_point >= 0x1160 && code_point <= 0x11FF;
  if (is_trailing_jamo || (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME))
    return CLASS_MARK;
  if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO)
    return is_unspaced_script(code_point) ? CLASS_UNSPACED : CLASS_LETTER;
  return category == UTF8PROC_CATEGORY_ND ? CLASS_DIGIT : CLASS_OTHER;
}

/* The ASCII form of a digit, dash or quote; any other code point is returned as it is. */
static uint32_t map_to_ascii(uint32_t code_point) {
  constexpr int ARABIC_DECIMAL_SEPARATOR = 0x66B;
  constexpr int ARABIC_THOUSANDS_SEPARATOR = 0x66C;
  constexpr int MINUS_SIGN = 0x2212;
  if (utf8proc_category((int32_t)code_point) == UTF8PROC_CATEGORY_ND) {
    /* Unicode encodes each script's digits in a run from 0 to 9. */
    uint32_t value = 0;
    while (utf8proc_category((int32_t)(code_point - value - 1)) == UTF8PROC_CATEGORY_ND)
      value++;
    return '0' + value % 10;
  }
  if ((code_point >= 0x2010 && code_point <= 0x2013) || code_point == MINUS_SIGN)
    return '-';
  if ((code_point >= 0x2018 && code_point <= 0x201B) || code_point == 0x2BC || code_point == 0xB4)
    return '\'';
  if (code_point >= 0x201C && code_point <= 0x201F)
    return '"';
  return code_point == ARABIC_DECIMAL_SEPARATOR ? '.' : code_point == ARABIC_THOUSANDS_SEPARATOR ? ',' : code_point;
}

/* A compatibility decomposition would join a footnote mark, a fraction or a trade mark sign to what precedes it. */
static bool has_safe_compatibility_form(const utf8proc_property_t *property) {
  int type = property->decomp_type, category = property->category;
  return type == UTF8PROC_DECOMP_TYPE_WIDE || type == UTF8PROC_DECOMP_TYPE_NARROW ||
         (type != UTF8PROC_DECOMP_TYPE_SUPER && type != UTF8PROC_DECOMP_TYPE_SUB && category != UTF8PROC_CATEGORY_NO &&
          (category < UTF8PROC_CATEGORY_SM || category > UTF8PROC_CATEGORY_SO));
}

static void fold_non_ascii(folding_state *state, source_character source) {
  const utf8proc_property_t *property = utf8proc_get_property((int32_t)source.code_point);
  if (property->ignorable) {
    state->has_soft_hyphen |= source.code_point == SOFT_HYPHEN && state->space_count == 0;
    state->has_zero_width_space |= source.code_point == ZERO_WIDTH_SPACE;
    return;
  }
  if (property->category >= UTF8PROC_CATEGORY_ZS && property->category <= UTF8PROC_CATEGORY_CC) {
    add_space(state, source);
    return;
  }
  int32_t parts[MAX_DECOMPOSITION];
  int options = UTF8PROC_DECOMPOSE | (has_safe_compatibility_form(property) ? UTF8PROC_COMPAT : 0);
  int32_t code_point = (int32_t)source.code_point;
  /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the options are flags */
  utf8proc_ssize_t part_count = utf8proc_decompose_char(code_point, parts, MAX_DECOMPOSITION, options, nullptr);
  for (utf8proc_ssize_t part = 0; part < part_count; part++) {
    if (parts[part] == ' ') {
      add_space(state, source);
      continue;
    }
    uint32_t folded[MSV_MAX_FOLDED_CODE_POINTS];
    size_t folded_count = msv_fold_case(map_to_ascii((uint32_t)parts[part]), folded);
    for (size_t index = 0; index < folded_count; index++) {
      bool is_superscript = property->decomp_type == UTF8PROC_DECOMP_TYPE_SUPER;
      append_code_point(state, folded[index], is_superscript ? CLASS_OTHER : classify(folded[index]), source,
                        part == 0 && index == 0);
    }
  }
}

/* The size of the character or escape at `at`, in the JSON string that `code_point` was decoded from. */
static uint32_t get_json_size(const char *at, uint32_t code_point, uint32_t utf8_size) {
  constexpr int ESCAPE_SIZE = 6;
  return *at != '\\' ? utf8_size : at[1] != 'u' ? 2 : code_point > 0xFFFF ? 2 * ESCAPE_SIZE : ESCAPE_SIZE;
}

/* `offset` is where the segment starts in the source. `json` is that source, if the segment is a decoded string of it.
 */
static void fold_segment(msv_folded_text *text, msv_span segment, uint32_t offset, const char *json, unsigned flags) {
  reserve_bytes(text, msv_span_get_size(segment) + MAX_UTF8_SIZE + 2);
  folding_state state = {.text = text, .segment_start = text->size};
  for (const char *at = segment.start; at < segment.end;) {
    char byte = *at;
    source_character source = {(unsigned char)byte, offset, 1};
    if (source.code_point >= 0x80)
      source.size = (uint32_t)msv_utf8_decode(at, segment.end, &source.code_point);
    if (source.size == 0)
      source = (source_character){REPLACEMENT_CHARACTER, offset, 1};
    at += source.size;
    if (json)
      source.size = get_json_size(json + offset, source.code_point, source.size);
    offset += source.size;
    if (source.code_point >= 0x80)
      fold_non_ascii(&state, source);
    else if (source.code_point <= ' ')
      add_space(&state, source);
    else
      append_code_point(&state, (uint32_t)msv_ascii_to_lower(byte),
                        msv_is_letter(byte)  ? CLASS_LETTER
                        : msv_is_digit(byte) ? CLASS_DIGIT
                                             : CLASS_OTHER,
                        source, true);
  }
  reserve_bytes(text, 1);
  append_byte(text, '\0', MSV_FOLDED_AT_BOUNDARY, (source_character){0, offset, 0});
  text->flags[state.segment_start] |= MSV_FOLDED_STARTS_LINE | flags;
  memset(text->bytes + text->size, 0, MSV_FOLDED_MARGIN);
  memset(text->flags + text->size, 0, MSV_FOLDED_MARGIN * sizeof *text->flags);
}

void msv_fold_segment(msv_folded_text *text, const char *source, size_t size, bool is_json_number) {
  fold_segment(text, (msv_span){source, source + size}, 0, nullptr, is_json_number ? MSV_FOLDED_JSON_NUMBER : 0);
}

void msv_fold_json(msv_folded_text *text, const char *source, const msv_node *value) {
  msv_fold_segment(text, "", 0, false);
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++) {
    if (node->type == MSV_STRING)
      fold_segment(text, (msv_span){node->text, node->text + node->size}, node->offset + 1, source, 0);
    else if (node->type == MSV_NUMBER)
      fold_segment(text, (msv_span){node->text, node->text + node->size}, node->offset, nullptr,
                   MSV_FOLDED_JSON_NUMBER);
  }
}
