#include "formats/toon/header.h"
#include "base/hash.h"
#include "document/duplicate_keys.h"

typedef struct field_reader {
  msv_doc pattern;
  const char *source, *at, *end;
  msv_toon_header *header;
} field_reader;

/* The keys of a small object nearly always differ in their size or their ends, which is cheaper to see than a hash. */
static bool differ_at_a_glance(const msv_node *object) {
  uint64_t seen[4] = {};
  MSV_EACH_KEY (key, object) {
    uint8_t mark =
        key->size ? (uint8_t)(key->text[0] * 11 + key->text[key->size - 1] * 37 + (int)(key->size % 256)) : 0;
    if (seen[mark / 64] >> mark % 64 & 1)
      return false;
    seen[mark / 64] |= (uint64_t)1 << mark % 64;
  }
  return true;
}

const msv_node *msv_find_duplicate_key(msv_workspace *ws, const msv_node *object) {
  if (differ_at_a_glance(object) || !msv_may_have_duplicate_keys(ws, object))
    return nullptr;
  msv_string_map seen = {};
  MSV_EACH_KEY (key, object) {
    uint32_t index = (uint32_t)(key - object);
    if (msv_string_map_add(ws, &seen, key->text, key->size, index) != index)
      return key;
  }
  return nullptr;
}

static bool is_delimiter(char byte) {
  return byte == ',' || byte == '|' || byte == '\t';
}

static const char *end_of_name(const char *at, const char *end) {
  for (; at < end && *at != '{' && *at != '}' && !is_delimiter(*at); at++) {
    if (*at == '"' && (at = msv_find_closing_quote(at, end)) == end)
      break;
  }
  return at;
}

static msv_syntax_error read_name(field_reader *reader) {
  const char *start = msv_skip_blanks(reader->at, reader->end);
  reader->at = end_of_name(start, reader->end);
  const char *end = msv_trim_trailing_blanks(start, reader->at);
  if (start == end)
    return (msv_syntax_error){start, "a field needs a name"};
  if (*reader->at == '{' && end != reader->at)
    return (msv_syntax_error){end, "no space may stand between a field and its '{'"};
  msv_node *key =
      msv_doc_append_node(&reader->pattern, MSV_STRING, start, (size_t)(end - start), (size_t)(start - reader->source));
  return *start == '"' ? msv_toon_unquote(reader->pattern.ws, start, end, key) : (msv_syntax_error){};
}

static msv_syntax_error read_fields(field_reader *reader, size_t depth) {
  msv_doc *pattern = &reader->pattern;
  size_t offset = (size_t)(reader->at - reader->source), count = 0;
  if (depth >= pattern->ws->limits->depth)
    msv_abort_depth(pattern->ws, offset);
  size_t object = msv_doc_open_container(pattern, MSV_OBJECT, offset);
  do {
    reader->at++;
    count++;
    msv_syntax_error flaw = read_name(reader);
    if (!flaw.message && *reader->at == '{')
      flaw = read_fields(reader, depth + 1);
    else
      msv_doc_append_node(pattern, MSV_NULL, nullptr, 0, MSV_NODE_NO_OFFSET);
    if (flaw.message)
      return flaw;
    reader->at = msv_skip_blanks(reader->at, reader->end);
  } while (reader->at < reader->end && *reader->at == reader->header->delimiter);

  if (reader->at == reader->end || *reader->at != '}')
    return (msv_syntax_error){reader->at, "expected the header's delimiter or '}' after a field"};
  reader->at++;
  msv_doc_close_container(pattern, object, count);
  reader->header->has_duplicate_field |= msv_find_duplicate_key(pattern->ws, &pattern->nodes[object]) != nullptr;
  return (msv_syntax_error){};
}

const char *msv_scan_count(const char *position, size_t *count) {
  *count = 0;
  if (*position == '0')
    return position + 1;
  for (; msv_is_digit(*position); position++)
    *count = *count < UINT32_MAX / 10 ? *count * 10 + (size_t)(*position - '0') : UINT32_MAX;
  return position;
}

static msv_syntax_error read_brackets(bool lenient, msv_toon_header *header) {
  const char *at = header->start + 1;
  if (*header->start == '{') {
    *header = (msv_toon_header){header->start, header->start, MSV_NO_DECLARED_COUNT, ',', .was_repaired = true};
    return (msv_syntax_error){};
  }
  if (lenient && *at == '#') { /* the length marker of earlier versions */
    header->was_repaired = true;
    at++;
  }
  if (msv_is_digit(*at)) {
    at = msv_scan_count(at, &header->count);
  } else if (lenient) {
    header->count = MSV_NO_DECLARED_COUNT;
    header->was_repaired = true;
    at += msv_is_one_of(*at, "Nn?*");
  } else {
    return (msv_syntax_error){at, "expected a count after '['; quote a key that holds a bracket"};
  }
  header->is_keyed = *at == ':';
  at += header->is_keyed;
  if (*at == '|' || *at == '\t' || (lenient && *at == ',')) {
    header->was_repaired |= *at == ',';
    header->delimiter = *at++;
  }
  header->rest = at + 1;
  return (msv_syntax_error){at, *at == ']' ? nullptr : "expected ']' after the count"};
}

msv_syntax_error msv_toon_read_header(msv_workspace *ws, msv_padded_text text, const char *bracket, const char *end,
                                      bool is_lenient, msv_toon_header *header) {
  *header = (msv_toon_header){.start = bracket, .delimiter = ','};
  msv_syntax_error error = read_brackets(is_lenient, header);
  if (error.message)
    return error;
  const char *position = header->rest;
  if (*position == '{') {
    const char *split = is_lenient ? msv_find_any_byte(position, end, ',', '|', '\t') : end;
    if (split < end && header->delimiter == ',' && *split != ',' && msv_find_byte(position, split, '"') == split) {
      header->delimiter = *split;
      header->was_repaired = true;
    }
    field_reader reader = {{.ws = ws}, text.start, position, end, header};
    if ((error = read_fields(&reader, 0)).message)
      return error;
    header->record_template = msv_create_record_template(ws, reader.pattern.nodes);
    position = reader.at;
  } else if (header->is_keyed) {
    return (msv_syntax_error){position, "a keyed header needs a list of fields"};
  }
  if (position == end && is_lenient)
    header->was_repaired = true;
  else if (*position++ != ':')
    return (msv_syntax_error){position - 1, "expected ':' at the end of the header"};
  header->rest = msv_skip_blanks(position, end);
  if (header->record_template.nodes && header->rest != end)
    return (msv_syntax_error){header->rest, "a table's rows go on the lines below its header"};
  return (msv_syntax_error){};
}
