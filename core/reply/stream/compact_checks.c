#include "document/duplicate_keys.h"
#include "reply/compact/reader.h"
#include "reply/stream/stream.h"

/* Reading again is paid for by the bytes that arrive, which keeps the total linear. */
constexpr int FREE_BYTES = 1 << 20;
constexpr int EARNED_FOR_A_BYTE = 48;
constexpr int COST_OF_A_LOOK = 128;
constexpr int LARGEST_STEP = 4096;

/* One reading of the open text, in a workspace of its own. */
typedef struct look {
  msv_stream *stream;
  msv_workspace *ws;
  size_t end;                 /* in the stream's text */
  msv_incremental_checker at; /* as it was when the text was copied */
  msv_compact_reader compact;
  const msv_node *unsure; /* the leaf that may yet grow */
  const msv_node *value;
  MSV_LIST(const msv_node *) items;
} look;

typedef struct spot {
  const msv_path *path;
  msv_view *shape;
  bool strict, optional;
} spot;

static size_t stream_offset(const look *self, size_t offset) {
  size_t head_size = self->at.header_end - self->at.header_start;
  return offset == MSV_NO_OFFSET ? offset
         : offset < head_size    ? self->at.header_start + offset
                                 : self->at.tail_start + offset - head_size;
}

static const char *line_of(const look *self, const msv_node *node) {
  const char *at = self->compact.text.start + node->offset;
  while (at > self->compact.text.start && at[-1] != '\n')
    at--;
  return at;
}

static bool is_on_whole_line(const look *self, const msv_node *node) {
  msv_padded_text text = self->compact.text;
  return msv_find_byte(text.start + node->offset, text.end, '\n') < text.end;
}

/* ---- Checks ---- */

static void check_growing(look *self, const spot *at, const msv_node *string) {
  bool may_mean_null =
      string->size <= sizeof "undefined" && (at->optional || msv_view_allows_type(at->shape, MSV_NULL));
  if (may_mean_null || string->type != MSV_STRING)
    return;
  msv_partial_string growing = {*string, msv_utf8_count_code_points(string->text, string->size), false};
  if (msv_reject_string_prefix(self->ws, (msv_value_expectation){.rule = at->shape->single_rule, .is_only_rule = true},
                               &growing))
    msv_abort_at_path(self->ws, at->path);
}

static const msv_node *check_whole(look *self, const spot *at, const msv_node *value) {
  msv_workspace *ws = self->ws;
  if (!(value = msv_merge_duplicate_keys(ws, value, MSV_DUPLICATES_REJECT_CONFLICTS)))
    msv_abort_at_path(ws, at->path);
  msv_coerce_result coerced =
      msv_coerce_to_rule(msv_coercer_new(ws, self->stream->schema, at->strict), at->shape->single_rule, value, nullptr);
  if (coerced.is_valid)
    return coerced.value;
  msv_fail_coercion(ws, at->shape->single_rule, &coerced);
  msv_abort_at_path(ws, at->path);
}

static void check_value(look *self, spot at, const msv_node *value, size_t first_index);

static void check_count(look *self, const spot *at, const msv_node *list, size_t count) {
  for (size_t index = 0; index < at->shape->sources.count; index++) {
    msv_view_source source = at->shape->sources.items[index];
    if (source.is_unconditional && msv_reject_item_count(self->ws, source.rule->array, count, list->offset))
      msv_abort_at_path(self->ws, at->path);
  }
}

static bool is_wanted(const look *self, const msv_path *path) {
  const msv_property *list = self->stream->list_property;
  if (!self->stream->emits_items || !list || !path)
    return self->stream->emits_items && !list && !path;
  return !path->parent && path->key == list->name;
}

static bool is_table(const look *self, const msv_node *list) {
  const char *header = self->compact.text.start + list->offset;
  const char *header_end = msv_find_byte(header, self->compact.text.end, '\n');
  return self->compact.format == MSV_FORMAT_ROWS ||
         (msv_is_one_of(*header, "[{") && header_end[-1] != ']' && msv_find_byte(header, header_end, '{') < header_end);
}

/* A record on one line ends with it; a TOON item that starts with a hyphen ends when something else starts. */
static bool has_ended(const look *self, const msv_node *list, const msv_node *item) {
  if (item->type < MSV_ARRAY)
    return item != self->unsure;
  if (msv_get_next_sibling(item) < msv_get_next_sibling(self->value))
    return true;
  return is_table(self, list) && is_on_whole_line(self, item);
}

static void check_list(look *self, const spot *at, const msv_node *list, size_t first_index) {
  msv_view_cache *shapes = &self->compact.views;
  /* Half a nested list splits at the wrong commas. */
  if (!is_on_whole_line(self, list) && msv_view_allows_containers(msv_view_get_item(shapes, at->shape, 0)))
    return;
  msv_path step = {at->path, nullptr, first_index};
  MSV_EACH_ITEM (item, list) {
    spot inner = {&step, msv_view_get_item(shapes, at->shape, step.size), at->strict, false};
    check_count(self, at, list, step.size + 1);
    if (inner.shape->single_rule && has_ended(self, list, item)) {
      const msv_node *valid = check_whole(self, &inner, item);
      if (is_wanted(self, at->path) &&
          step.size == self->stream->emitted_item_count + self->stream->items.count + self->items.count)
        *MSV_LIST_PUSH(self->ws, self->items) = valid;
    } else {
      check_value(self, inner, item, 0);
    }
    step.size++;
  }
}

static void check_members(look *self, const spot *at, const msv_node *object, size_t first_index) {
  msv_view_cache *shapes = &self->compact.views;
  /* Until a key is known, the object may be a wrapper. */
  bool own_flag = false, *knows_a_key = at->path ? &own_flag : &self->stream->compact_checker.has_known_key;
  MSV_EACH_KEY (key, object) {
    msv_view_field *field = msv_view_find_field(shapes, at->shape, key->text, key->size);
    /* A key that was not respelt may be one of its own. */
    if (field && !msv_is_exact_field_name(field, key))
      continue;
    msv_path step = {at->path, field ? field->property->name : key->text, key->size};
    if (field) {
      *knows_a_key = true;
      spot inner = {&step, msv_view_get_member(shapes, at->shape, field, key), at->strict, !field->required};
      check_value(self, inner, key + 1, key == object + 1 ? first_index : 0);
    } else if (*knows_a_key && at->shape->is_closed && !self->compact.drops_unknown_keys) {
      msv_abort_at_unknown_key(self->ws, &step, key);
    }
  }
}

/* `first_index` is that of the first item here, in the first list. */
static void check_value(look *self, spot at, const msv_node *value, size_t first_index) {
  at.strict |= at.shape->strict;
  if (value->type == MSV_OBJECT && msv_view_allows_only(at.shape, MSV_OBJECT))
    check_members(self, &at, value, first_index);
  else if (value->type == MSV_ARRAY && msv_view_allows_only(at.shape, MSV_ARRAY))
    check_list(self, &at, value, first_index);
  else if (value->type >= MSV_ARRAY || !at.shape->single_rule || value->type == MSV_NULL ||
           msv_node_equals_text(value, "null"))
    return;
  else if (value == self->unsure)
    check_growing(self, &at, value);
  else if (!at.optional || msv_view_allows_any_string(at.shape) || value->type != MSV_STRING ||
           !(msv_may_mean_absent(value) || msv_is_null_literal(msv_node_get_span(value))))
    check_whole(self, &at, value);
}

/* ---- Moving on ---- */

static void move_on(look *self, const msv_node *value) {
  msv_incremental_checker *watch = &self->stream->compact_checker;
  msv_padded_text text = self->compact.text;
  if (self->compact.format == MSV_FORMAT_PAIRS) {
    watch->tail_start += (size_t)(line_of(self, &(msv_node){.offset = (uint32_t)(text.end - text.start)}) - text.start);
    return;
  }
  const msv_node *list = value;
  if (value->type == MSV_OBJECT) {
    /* The keys of a single row, or of a keyed table, do not start lines of their own. */
    if (self->compact.layout.is_single_record || text.start[value->offset] == '[' || !value->size)
      return;
    MSV_EACH_KEY (key, value) {
      list = key + 1;
    }
    if (list > value + 2 && !is_on_whole_line(self, list - 1))
      return;
    if (list > value + 2) {
      watch->tail_start = stream_offset(self, (size_t)(line_of(self, list - 1) - text.start));
      watch->header_start = watch->header_end = watch->tail_item_index = 0;
      return;
    }
  }
  if (list->type != MSV_ARRAY || list->size < 2)
    return;
  const msv_node *last = list + 1;
  while (msv_get_next_sibling(last) < msv_get_next_sibling(list))
    last = msv_get_next_sibling(last);
  const char *first_line = line_of(self, list + 1), *last_line = line_of(self, last);
  /* An item below a bare hyphen does not start on the line of its value. */
  bool start_lines = is_table(self, list) || (*msv_trim_span(first_line, text.end).start == '-' &&
                                              *msv_trim_span(last_line, text.end).start == '-');
  if (first_line == last_line || !is_on_whole_line(self, last) || !start_lines)
    return;
  if (!watch->tail_item_index) {
    watch->header_start = watch->tail_start;
    watch->header_end = stream_offset(self, (size_t)(first_line - text.start));
  }
  watch->tail_start = stream_offset(self, (size_t)(last_line - text.start));
  watch->tail_item_index += list->size - 1;
}

/* The leaf that comes last in the text, if its line is unfinished. */
static const msv_node *find_unsure(const look *self, const msv_node *value) {
  const msv_node *last = nullptr;
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++) {
    if (node->type < MSV_ARRAY && node->offset != MSV_NODE_NO_OFFSET && (!last || node->offset >= last->offset))
      last = node;
  }
  return last && last->offset >= self->compact.last_cell.offset && !is_on_whole_line(self, last) ? last : nullptr;
}

static bool has_whole_line(msv_span rest) {
  const char *content = msv_trim_span(rest.start, rest.end).start;
  return msv_find_byte(content, rest.end, '\n') < rest.end;
}

/* A bare reply has no fence or special token. The watch stops at one, and waits at what may become one. */
static const char *before_markup(look *self, const char *at, const char *end) {
  const char *fed_end = msv_stream_get_text(self->stream) + self->stream->size;
  for (; at < end; at++) {
    if (*at != '<' && *at != '`')
      continue;
    msv_marker_kind kind = msv_read_marker(at).kind;
    self->stream->compact_checker.is_stopped |= kind != MSV_MARKER_NONE && kind != MSV_MARKER_TAG;
    if (self->stream->compact_checker.is_stopped || msv_is_marker_incomplete(at, fed_end))
      break;
  }
  return at;
}

static void read_open_text(msv_workspace *ws, void *context) {
  look *self = context;
  msv_incremental_checker *watch = &self->stream->compact_checker;
  const char *fed = msv_stream_get_text(self->stream), *tail = fed + watch->tail_start;
  msv_buffer open = {.ws = ws};
  msv_append_bytes(&open, fed + watch->header_start, watch->header_end - watch->header_start);
  msv_append_bytes(&open, tail, (size_t)(before_markup(self, tail, fed + self->end) - tail));
  msv_reply reply = msv_stream_create_reply(self->stream, ws, MSV_FINISH_UNKNOWN);
  reply.text = msv_copy_padded(ws, open.data, open.size);
  msv_compact_reader *compact = &self->compact;
  *compact = msv_compact_reader_create(&reply);
  compact->is_partial = compact->keeps_partial_enum_values = true;

  msv_span rest = {reply.text.start + msv_get_bom_size(open.data, open.size), reply.text.end}, ahead = rest, line;
  bool after_blank;
  if (!msv_consume_nonblank_line(&ahead, &line, &after_blank))
    return;
  rest.start = line.start;
  bool starts =
      msv_get_compact_format(compact->format).starts_answer(compact, msv_trim_span(line.start, line.end), ahead);
  const msv_node *value = starts ? msv_read_partial_answer(compact, &rest) : nullptr;
  if (!value && ws->error.status == MSV_SYNTAX)
    return;
  if (!value || ws->issues.count) {
    watch->is_stopped |=
        !value ? has_whole_line((msv_span){line.start, reply.text.end}) : open.data[open.size - 1] == '\n';
    msv_clear_failure(ws);
    return;
  }
  watch->is_stopped |= has_whole_line(rest);
  self->unsure = find_unsure(self, value);
  self->value = value;
  check_value(self, (spot){nullptr, compact->root, self->stream->options.strict, false}, value, watch->tail_item_index);
  move_on(self, value);
}

/* ---- Handing over to the stream's own workspace ---- */

static const char *kept_text(msv_workspace *ws, const char *text, size_t size) {
  msv_buffer copy = {.ws = ws};
  msv_append_bytes(&copy, text, size);
  return msv_buffer_get_text(&copy);
}

/* A Markdown rule below the first line would make it a header, whatever it names. */
static bool may_be_header(const look *self) {
  const msv_compact_reader *compact = &self->compact;
  if (!compact->layout.record || self->at.tail_item_index ||
      (compact->layout.record->is_closed && !compact->drops_unknown_keys))
    return false;
  msv_span rest = msv_trim_span(compact->text.start, compact->text.end), line;
  if (msv_consume_line(&rest, &line) && msv_is_rows_header(line)) {
    rest = msv_trim_span(rest.start, rest.end);
    msv_consume_line(&rest, &line);
  }
  return msv_is_separator_line(rest);
}

static void keep_results(msv_workspace *ws, void *context) {
  const look *self = context;
  for (size_t index = 0; index < self->items.count; index++) {
    const msv_node *item = self->items.items[index];
    msv_node *copy = memcpy(msv_alloc_array(ws, item->node_count, sizeof *item), item, item->node_count * sizeof *item);
    for (msv_node *node = copy; node < copy + item->node_count; node++) {
      if (node->type == MSV_STRING || node->type == MSV_NUMBER)
        node->text = memcpy(msv_alloc(ws, node->size + 1), node->text, node->size);
    }
    *MSV_LIST_PUSH(ws, self->stream->items) = copy;
  }
  msv_error error = self->ws->error;
  /* Limits on a piece of the text say nothing about the whole. */
  if (error.status == MSV_OK || error.status == MSV_LIMIT || error.status == MSV_MEMORY) {
    self->stream->compact_checker.is_stopped |= error.status != MSV_OK;
    return;
  }
  if (may_be_header(self))
    return;
  for (size_t index = 0; index < self->ws->issues.count; index++) {
    msv_issue issue = self->ws->issues.items[index];
    issue.path = kept_text(ws, issue.path, issue.path_size);
    issue.message = kept_text(ws, issue.message, strlen(issue.message));
    issue.offset = stream_offset(self, issue.offset);
    *MSV_LIST_PUSH(ws, ws->issues) = issue;
  }
  if (ws->issues.count)
    msv_fail_with_issues(ws, error.status);
  else
    msv_fail(ws, error.status, stream_offset(self, error.offset), "%s", error.message);
}

/* A large chunk is taken in steps, so that the open text stays small. */
static size_t next_end(const msv_stream *stream) {
  const char *text = msv_stream_get_text(stream), *end = text + stream->valid_utf8_size;
  if (stream->valid_utf8_size - stream->compact_checker.checked_size <= LARGEST_STEP)
    return stream->valid_utf8_size;
  const char *line_end = msv_find_byte(text + stream->compact_checker.checked_size + LARGEST_STEP, end, '\n');
  return (size_t)(line_end - text) + (line_end < end);
}

void msv_stream_check_compact(msv_stream *stream) {
  msv_incremental_checker *watch = &stream->compact_checker;
  msv_workspace *scratch = nullptr;
  while (!watch->is_stopped && watch->checked_size < stream->valid_utf8_size && stream->ws->error.status == MSV_OK) {
    size_t end = next_end(stream), earned = FREE_BYTES + EARNED_FOR_A_BYTE * end;
    size_t cost = COST_OF_A_LOOK + watch->header_end - watch->header_start + end - watch->tail_start;
    /* A look in the middle of a line is dearer, and leaves enough for one at its end. */
    bool ends_a_line = memchr(msv_stream_get_text(stream) + watch->checked_size, '\n', end - watch->checked_size);
    watch->checked_size = end;
    cost *= ends_a_line ? 1 : 4;
    if (watch->reparse_cost + (ends_a_line ? cost : 2 * cost) > earned)
      continue;
    if (!scratch && !(scratch = msv_workspace_new(&stream->ws->arena.allocator)))
      return;
    look self = {.stream = stream, .ws = scratch, .end = end, .at = *watch};
    msv_workspace_begin_call(scratch, stream->ws->limits);
    msv_run_protected(scratch, read_open_text, &self);
    watch->reparse_cost += cost + scratch->work_count / EARNED_FOR_A_BYTE;
    msv_run_protected(stream->ws, keep_results, &self);
  }
  msv_workspace_free(scratch);
}
