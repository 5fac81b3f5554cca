/* Recognising keys, rows and JSON in the lines of a reply. */
#include "reply/compact/reader.h"

msv_compact_reader msv_compact_reader_create(const msv_reply *reply) {
  msv_compact_reader reader = {.ws = reply->ws,
                               .text = reply->text,
                               .format = reply->options.format,
                               .strict = reply->options.strict,
                               .drops_unknown_keys = reply->schema->drop_unknown_keys,
                               .views = {.ws = reply->ws}};
  reader.root = msv_view_get_for_rule(&reader.views, reply->schema->root);
  if (reader.format == MSV_FORMAT_ROWS)
    reader.layout = msv_compute_rows_layout(&reader.views, reader.root);
  return reader;
}

msv_compact_format msv_get_compact_format(msv_format format) {
  return format == MSV_FORMAT_TOON    ? msv_get_toon_format()
         : format == MSV_FORMAT_PAIRS ? msv_get_pairs_format()
                                      : msv_get_rows_format();
}

static bool names_a_field(msv_compact_reader *compact, msv_view *object, const char *start, const char *end) {
  bool quoted = msv_is_enclosed_by((msv_span){start, end}, '"', '"');
  return msv_view_find_field(&compact->views, object, start + quoted, (size_t)(end - start) - 2 * (size_t)quoted) !=
         nullptr;
}

bool msv_is_known_key(msv_compact_reader *reader, msv_view *object, msv_span key) {
  return names_a_field(reader, object, key.start, key.end) ||
         names_a_field(reader, object, key.start, msv_find_segment_end(key.start, key.end));
}

/* How far a field's name can reach once it is respelt with spaces. */
static size_t longest_spelling(const msv_view *object) {
  constexpr int ADDED_SPACES = 8;
  constexpr int LONGEST = 128;
  return object->max_name_size < LONGEST ? object->max_name_size + ADDED_SPACES : LONGEST;
}

static const char *after_bold(const char *at, const char *end) {
  return end - at >= 2 && at[0] == '*' && at[1] == '*' ? at + 2 : nullptr;
}

const char *msv_scan_reply_key(void *context, const char *position, const char *end, msv_span *key) {
  msv_compact_reader *reader = context;
  position = msv_trim_span(position, end).start;
  const char *value = msv_scan_pair_key(nullptr, position, end, key), *bold = after_bold(position, end);
  if (value)
    return value;
  const char *start = bold ? bold : position, *stop = start;
  while (stop < end && (size_t)(stop - start) <= longest_spelling(reader->root) && !msv_is_one_of(*stop, ":*|;"))
    stop++;
  *key = msv_trim_span(start, stop);
  if (stop == end || !names_a_field(reader, reader->root, key->start, key->end) || msv_match_list_marker(*key))
    return nullptr;
  if (*stop == ':')
    return bold ? after_bold(stop + 1, end) : stop + 1;
  stop = bold ? after_bold(stop, end) : nullptr;
  return stop && stop < end && *stop == ':' ? stop + 1 : nullptr;
}

bool msv_starts_json(msv_span line) {
  for (const char *position = line.start; (position = msv_find_any_byte(position, line.end, '{', '[', '[')) < line.end;
       position++) {
    const char *next = msv_skip_blanks(position + 1, line.end);
    if (next == line.end || msv_is_one_of(*next, "\"'{") || position == line.start)
      return true;
    const char *after_name = *position == '{' ? msv_find_segment_end(next, line.end) : next;
    if (after_name > next && after_name < line.end && *after_name == ':')
      return true;
  }
  return false;
}

bool msv_is_answer_start_key(msv_compact_reader *reader, msv_span key, msv_span value) {
  msv_view *root = reader->root;
  if (msv_is_known_key(reader, root, key))
    return true;
  bool capital = msv_is_uppercase(*key.start) || (unsigned char)*key.start >= 0x80; /* other scripts may have no case */
  if ((capital && msv_is_remark_label(key)) || memcmp(key.end, "://", 3) == 0)
    return false;
  if (root->is_map || (!root->fields.count && msv_view_allows_type(root, MSV_OBJECT)))
    return true;
  bool is_json = value.start < value.end && msv_is_one_of(*value.start, "{[") && !msv_is_one_of(value.start[1], "}]");
  return !capital && !(is_json && (*value.start == '{' || msv_span_get_size(value) == 1 || value.start[1] == '{'));
}

/* `mark` is a colon or an equals sign. */
static bool ends_in_a_field(msv_compact_reader *compact, msv_view *object, const char *start, const char *mark) {
  constexpr int INNER_SEGMENTS = 32;
  const char *end = mark;
  if (end > start && end[-1] == ']') { /* TOON's count */
    while (end > start && *--end != '[')
      continue;
  }
  while (end > start && msv_is_one_of(end[-1], " *`\"'"))
    end--;
  size_t reach = longest_spelling(object);
  for (const char *at = end; at > start && (size_t)(end - at) < reach;) {
    if (*--at == '.' && msv_is_letter(at[1]))
      reach = longest_spelling(object) + INNER_SEGMENTS;
    bool joined = at > start && (msv_is_alphanumeric(at[-1]) || msv_is_one_of(at[-1], *mark == '=' ? "_-/?&" : "_-/"));
    if (joined || (*at & 0xC0) == 0x80 || *at == ' ')
      continue;
    const char *dot = msv_find_byte(at, end, '.');
    if (names_a_field(compact, object, at, end) ||
        (dot < end && dot[1] != ' ' && names_a_field(compact, object, at, dot)))
      return true;
  }
  return false;
}

bool msv_contains_field_assignment(msv_compact_reader *reader, msv_view *object, msv_span text) {
  static const char wide_colon[] = "：";
  const char *start = text.start;
  for (const char *position = start;
       (position = msv_find_any_byte(position, text.end, ':', '=', *wide_colon)) < text.end; position++) {
    size_t size = *position != *wide_colon ? 1 : memcmp(position, wide_colon, 3) == 0 ? 3 : 0;
    if (!size)
      continue;
    const char *value = position + size;
    while (value < text.end && *value == '*')
      value++;
    if (value < text.end && memcmp(value, "//", 2) != 0 && ends_in_a_field(reader, object, start, position))
      return true;
    start = position + size;
  }
  return false;
}

bool msv_reorders_fields(msv_compact_reader *reader, msv_view *object, msv_span line) {
  const msv_view_field *previous = nullptr;
  for (const char *position = line.start; position < line.end; position++) {
    const char *end = *position == '"' ? position : msv_find_segment_end(position, line.end);
    if (end == position) {
      previous = msv_is_one_of(*position, " ,|`*\"") ? previous : nullptr;
      continue;
    }
    const msv_view_field *field = msv_view_find_field(&reader->views, object, position, (size_t)(end - position));
    if (field && previous && field != previous + 1)
      return true;
    previous = field;
    position = end - 1;
  }
  return false;
}

static bool ends_a_sentence(msv_span text) {
  return text.start && text.start < text.end && msv_is_one_of(text.end[-1], ".!?");
}

static bool pads_its_cells(msv_span row, char separator) {
  const char *first = msv_find_cell_end(row.start, row.end, separator, separator);
  return first + 1 < row.end && first[1] == ' ';
}

void msv_require_unambiguous_edge_row(const msv_compact_reader *reader, msv_span row, msv_span adjacent_row,
                                      char separator) {
  msv_span first = msv_trim_span(row.start, msv_find_cell_end(row.start, row.end, separator, separator));
  bool is_one_sentence = ends_a_sentence(row) && !ends_a_sentence(first) && !ends_a_sentence(adjacent_row) &&
                         msv_count_cells(first, ' ') > 2;
  bool stands_out = is_one_sentence || (adjacent_row.start && !pads_its_cells(adjacent_row, separator));
  if ((stands_out && pads_its_cells(row, separator)) || row.end[-1] == ':' || msv_starts_with_remark(row))
    msv_compact_abort_at(reader, MSV_AMBIGUOUS, row.start, "this line may be a row or a remark; write the rows alone");
}
