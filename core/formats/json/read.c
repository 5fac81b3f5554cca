#include "formats/json/read.h"
#include "formats/json/scan.h"

typedef struct reader {
  msv_doc *doc;
  const char *start;
  msv_json_result result;
} reader;

static const char *fault(reader *in, const char *at, const char *expected) {
  in->result.position = at;
  in->result.expected = expected;
  return nullptr;
}

static const char *read_container(reader *in, const char *at, size_t depth);

MSV_INLINE const char *read_string(reader *in, const char *at) {
  msv_scanned_string string;
  const char *stop = msv_scan_string(in->doc->ws, at + 1, &string);
  if (MSV_UNLIKELY(*stop != '"'))
    return fault(in, stop, *stop == '\\' ? "a valid escape" : "more of the string or its closing quote");
  msv_doc_append_node(in->doc, MSV_STRING, string.text, string.size, (size_t)(at - in->start));
  return stop + 1;
}

MSV_INLINE const char *read_word(reader *in, const char *at, const char *word, msv_type type) {
  if (memcmp(at, word, strlen(word)) != 0)
    return fault(in, at, "a value");
  msv_doc_append_node(in->doc, type, nullptr, *word == 't', (size_t)(at - in->start));
  return at + strlen(word);
}

MSV_INLINE const char *read_number(reader *in, const char *at) {
  msv_scanned_number number;
  const char *end = msv_scan_padded_number(at, &number);
  if (MSV_UNLIKELY(!end))
    return fault(in, at, *at == '-' || msv_is_digit(*at) ? "a JSON number" : "a value");
  msv_doc_append_node(in->doc, MSV_NUMBER, at, (size_t)(end - at), (size_t)(at - in->start));
  return end;
}

MSV_INLINE const char *read_value(reader *in, const char *at, size_t depth) {
  if (*at == '"')
    return read_string(in, at);
  if (*at <= '9')
    return read_number(in, at);
  if (*at == '{' || *at == '[')
    return read_container(in, at, depth);
  if (*at == 't')
    return read_word(in, at, "true", MSV_BOOLEAN);
  return *at == 'f' ? read_word(in, at, "false", MSV_BOOLEAN) : read_word(in, at, "null", MSV_NULL);
}

/* Both start at the first item or member, and return the closing bracket. */
MSV_INLINE const char *read_items(reader *in, const char *at, size_t depth, size_t *size) {
  for (;; at = msv_skip_space(at + 1)) {
    if (!(at = read_value(in, at, depth)))
      return nullptr;
    ++*size;
    if (*(at = msv_skip_space(at)) != ',')
      return *at == ']' ? at : fault(in, at, "',' or ']'");
  }
}

/* Sets one of 256 bits by a key's size and ends. Keys whose bits differ cannot be equal. */
MSV_INLINE bool looks_repeated(const msv_node *key, uint64_t seen[4]) {
  const unsigned char *text = (const unsigned char *)key->text;
  unsigned mark = key->size ? (key->size * 37 + text[0] * 11U + text[key->size - 1]) & 0xFF : 0;
  uint64_t bit = (uint64_t)1 << (mark & 63), before = seen[mark >> 6];
  seen[mark >> 6] = before | bit;
  return (before & bit) != 0;
}

MSV_INLINE const char *read_members(reader *in, const char *at, size_t depth, size_t *size, bool *suspect) {
  for (uint64_t seen[4] = {};; at = msv_skip_space(at + 1)) {
    if (*at != '"')
      return fault(in, at, "a key in double quotes");
    if (!(at = read_string(in, at)))
      return nullptr;
    *suspect |= looks_repeated(&in->doc->nodes[in->doc->count - 1], seen);
    if (*(at = msv_skip_space(at)) != ':')
      return fault(in, at, "':'");
    if (!(at = read_value(in, msv_skip_space(at + 1), depth)))
      return nullptr;
    ++*size;
    if (*(at = msv_skip_space(at)) != ',')
      return *at == '}' ? at : fault(in, at, "',' or '}'");
  }
}

static const char *read_container(reader *in, const char *at, size_t depth) {
  msv_doc *doc = in->doc;
  if (MSV_UNLIKELY(depth >= doc->ws->limits->depth)) {
    in->result.exceeds_depth = true;
    return fault(in, at, "less nesting");
  }
  bool object = *at == '{', suspect = false;
  size_t opened = msv_doc_open_container(doc, object ? MSV_OBJECT : MSV_ARRAY, (size_t)(at - in->start)), size = 0;
  at = msv_skip_space(at + 1);
  if (*at != (object ? '}' : ']'))
    at = object ? read_members(in, at, depth + 1, &size, &suspect) : read_items(in, at, depth + 1, &size);
  if (!at)
    return nullptr;
  msv_doc_close_container(doc, opened, size);
  if (suspect && msv_may_have_duplicate_keys(doc->ws, &doc->nodes[opened]))
    in->result.may_have_duplicate_keys = true;
  return at + 1;
}

msv_json_result msv_json_read_value(msv_doc *doc, msv_padded_text text, const char *position, size_t depth) {
  reader in = {.doc = doc, .start = text.start};
  size_t count = doc->count;
  const char *end = read_value(&in, msv_skip_space(position), depth);
  if (end)
    in.result.position = end;
  else
    doc->count = count;
  return in.result;
}

static void put_found(msv_buffer *out, const char *at, const char *end) {
  constexpr int LONGEST_WORD = 16;
  uint32_t code_point = 0;
  size_t size = msv_utf8_decode(at, end, &code_point);
  if (at >= end) {
    msv_append_text(out, "the end of the text");
  } else if (code_point == '\n' || code_point == '\r') {
    msv_append_text(out, "a line break");
  } else if (code_point <= ' ' || (code_point >= 0x7F && code_point <= 0xA0) || code_point == 0xFEFF) {
    msv_append_format(out, "U+%04X", code_point);
  } else {
    bool word = msv_is_alphanumeric(*at) || msv_is_one_of(*at, "\\-");
    while (word && size < LONGEST_WORD && (msv_is_alphanumeric(at[size]) || msv_is_one_of(at[size], ".+-")))
      size++;
    msv_append_format(out, "'%.*s'", (int)size, at);
  }
}

void msv_fail_expected(msv_workspace *ws, msv_padded_text text, const char *position, const char *expected) {
  msv_buffer found = {.ws = ws};
  put_found(&found, position, text.end);
  msv_fail(ws, MSV_SYNTAX, (size_t)(position - text.start), "expected %s but found %s", expected,
           msv_buffer_get_text(&found));
}

const msv_node *msv_json_read(msv_workspace *ws, msv_padded_text text, msv_duplicate_policy policy) {
  if (!msv_require_utf8(ws, text))
    return nullptr;
  size_t size = (size_t)(text.end - text.start);
  msv_doc doc = msv_doc_create_for_text(ws, size);

  msv_json_result result = msv_json_read_value(&doc, text, text.start + msv_get_bom_size(text.start, size), 0);
  if (result.exceeds_depth)
    msv_abort_depth(ws, (size_t)(result.position - text.start));
  if (!result.expected && (result.position = msv_skip_space(result.position)) != text.end)
    result.expected = "the end of the text";
  if (result.expected) {
    msv_fail_expected(ws, text, result.position, result.expected);
    return nullptr;
  }
  return result.may_have_duplicate_keys ? msv_merge_duplicate_keys(ws, doc.nodes, policy) : doc.nodes;
}
