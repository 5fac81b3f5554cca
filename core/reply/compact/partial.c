/* Answers that are still being written. */
#include "document/duplicate_keys.h"
#include "reply/coerce/coerce.h"
#include "reply/compact/compact.h"
#include "reply/compact/reader.h"
#include "reply/markup/regions.h"

typedef struct attempt {
  msv_compact_reader *compact;
  msv_span rest;
  const msv_node *value;
} attempt;

static void read_cells([[maybe_unused]] msv_workspace *ws, void *context) {
  attempt *self = context;
  self->value = msv_resolve_cell_types(
      self->compact, msv_get_compact_format(self->compact->format).read_answer(self->compact, &self->rest));
}

const msv_node *msv_read_partial_answer(msv_compact_reader *reader, msv_span *rest) {
  msv_workspace *ws = reader->ws;
  attempt self = {reader, *rest, nullptr};
  if (msv_run_protected(ws, read_cells, &self) != MSV_OK && rest->end[-1] != '\n') {
    const char *end = rest->end;
    while (end > rest->start && end[-1] != '\n')
      end--;
    if (end == rest->start) {
      msv_fail(ws, MSV_NO_ANSWER, MSV_NO_OFFSET, "no line is complete");
      return nullptr;
    }
    msv_clear_failure(ws);
    self.rest = (msv_span){rest->start, reader->text.end = end};
    msv_run_protected(ws, read_cells, &self);
  }
  *rest = self.rest;
  return ws->error.status == MSV_OK ? self.value : nullptr;
}

/* The first answer in a region, unless JSON comes before it. */
[[nodiscard]] static const msv_node *read_region(msv_compact_reader *compact, const msv_region *region) {
  msv_span rest = {region->start, region->end}, line;
  /* A region is trimmed, but its line feed shows that its last line is whole. */
  if (msv_trim_span(region->end, compact->text.end).start == compact->text.end)
    rest.end = compact->text.end;
  for (bool after_blank; msv_consume_nonblank_line(&rest, &line, &after_blank);) {
    msv_span content = msv_trim_span(line.start, line.end);
    /* Half a header is not the JSON list that it starts like. */
    static const msv_node no_items = {.node_count = 1, .offset = MSV_NODE_NO_OFFSET, .type = MSV_ARRAY};
    const char *close = msv_find_byte(content.start, content.end, ']');
    if (compact->format == MSV_FORMAT_TOON && *content.start == '[' && close < content.end && close[1] == '{' &&
        msv_may_continue_at(compact, content.end))
      return &no_items;
    if (msv_get_compact_format(compact->format).starts_answer(compact, content, rest))
      return msv_read_partial_answer(compact, &(msv_span){line.start, rest.end});
    if (msv_starts_json(content))
      break;
  }
  return nullptr;
}

const msv_node *msv_read_compact_partial(msv_reply *reply) {
  msv_workspace *ws = reply->ws;
  msv_region_list regions = {};
  if (!msv_find_regions(ws, reply->text, &regions))
    return nullptr;
  msv_compact_reader reader = msv_compact_reader_create(reply);
  reader.is_partial = true;
  const msv_node *value = nullptr;
  for (size_t index = 0; !value && index < regions.count && ws->error.status == MSV_OK; index++)
    value = read_region(&reader, &regions.items[index]);
  if (!value || (reader.layout.is_single_record && value->type != MSV_OBJECT))
    return nullptr;
  msv_schema schema = *reply->schema;
  schema.fill_defaults = false;
  value = msv_merge_duplicate_keys(ws, value, MSV_DUPLICATES_KEEP_LAST);
  msv_coerce_result coerced =
      msv_coerce_to_rule(msv_coercer_new(ws, &schema, reply->options.strict), schema.root, value, nullptr);
  return coerced.ambiguity.message ? nullptr : coerced.value;
}
