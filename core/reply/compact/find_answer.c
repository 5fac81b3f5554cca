/* Finding the one answer among the lines of a reply. A line outside it is dropped only when it is plainly prose. */
#include "document/compare.h"
#include "reply/coerce/coerce.h"
#include "reply/compact/compact.h"
#include "reply/compact/reader.h"
#include "reply/extract/extract.h"
#include "reply/lexer/word_list.h"
#include "reply/markup/markers.h"
#include "reply/prose/free_text.h"
#include "reply/prose/placeholders.h"
#include "reply/prose/prose.h"

constexpr int MOST_REPEATS = 8;

static const char MAY_BE_REASONING[] = "this may be reasoning round a draft; give the answer alone";

typedef struct finder {
  msv_reply *reply;
  msv_compact_reader compact;
  msv_compact_format format;
  const msv_node *answer;
  size_t answer_count;
  msv_span lead_in;             /* the line of prose last seen */
  msv_syntax_error misgiving;   /* the first about a line that was dropped */
  msv_syntax_error stray_field; /* this one counts against JSON too */
  const char *prose_in_tag;     /* the first line of it in an unknown tag */
  msv_prose prose;
  bool answers_in_tag, saw_json, skipped_lines;
  bool skips_templates, skipped_template;
  bool ends_in_text; /* the answer does, and nothing has followed it yet */
} finder;

static void misgive(msv_syntax_error *first, const char *at, const char *problem) {
  if (!first->message)
    *first = (msv_syntax_error){at, problem};
}

/* Takes the lines up to the one that closes the brackets of `line`, and tells whether there were any. */
static bool skip_json(msv_span line, msv_span *rest) {
  const char *before = rest->start;
  size_t depth = 0;
  do {
    for (const char *at = line.start; at < line.end; at++) {
      if (*at == '"' && depth)
        at = msv_find_closing_quote(at, line.end);
      else if (*at == '{' || *at == '[')
        depth++;
      else if (*at == '}' || *at == ']')
        depth -= depth > 0;
    }
  } while (depth && msv_consume_line(rest, &line));
  return rest->start != before;
}

static bool is_labelled(msv_span line) {
  const char *colon = msv_find_byte(line.start, line.end, ':');
  while (colon < line.end && (colon[1] == '/' || (msv_is_digit(colon[-1]) && msv_is_digit(colon[1]))))
    colon = msv_find_byte(colon + 1, line.end, ':');
  while (colon < line.end && msv_is_one_of(*colon, ":* "))
    colon++;
  return colon < line.end || msv_span_contains_any_word((msv_span){line.start, line.end - 1}, "：");
}

/* `nearby` gathers what counts only if an answer shares the line's region. */
static void weigh_prose(finder *self, msv_span line, msv_syntax_error *nearby) {
  msv_compact_reader *compact = &self->compact;
  self->lead_in = line;
  if (msv_contains_field_assignment(compact, compact->layout.record ? compact->layout.record : compact->root, line))
    misgive(&self->stray_field, line.start, "this line names a field but cannot be read as part of the answer");
  if (!self->answer && compact->layout.record && msv_reorders_fields(compact, compact->layout.record, line))
    misgive(&self->misgiving, line.start, "this line may give the columns another order; use a header for that");
  if (!msv_is_prose_line(line) || (compact->format != MSV_FORMAT_ROWS && is_labelled(line)))
    misgive(nearby, line.start, "this line is neither part of the answer nor plainly a remark");
}

static bool ends_in_free_text(const msv_compact_reader *compact) {
  const msv_node *cell = &compact->last_cell;
  return compact->last_view && cell->size && cell->text[cell->size - 1] != '"' && cell->text[cell->size - 1] != ']' &&
         msv_view_allows_any_string(compact->last_view);
}

/* Whether the answer's last cell may end in a remark, or the lines after it may be more of it. */
static bool may_run_on(finder *self, const msv_node *value, msv_span rest, bool fenced) {
  msv_compact_reader *compact = &self->compact;
  bool after_blank, is_text = ends_in_free_text(compact);
  msv_span line, ahead = rest, last = is_text ? msv_node_get_span(&compact->last_cell) : rest;
  if (is_text && msv_has_closing_remark(value, last))
    return true;
  if (!msv_consume_nonblank_line(&ahead, &line, &after_blank) ||
      self->format.starts_answer(compact, msv_trim_span(line.start, line.end), ahead))
    return false;
  if (fenced || msv_is_space(*line.start) || msv_match_list_marker(line))
    return true;
  if (is_text)
    return msv_may_continue_text(last, rest, self->lead_in.start != nullptr);
  if (msv_is_final_sign_off(rest))
    return false;
  if (compact->last_view && !compact->last_cell.size && compact->format != MSV_FORMAT_ROWS)
    return true;
  return !after_blank && (compact->format == MSV_FORMAT_ROWS || !msv_is_sentence_like(line));
}

/* Prose with colons can pass for an object whose fields are all optional. */
static bool is_about_something_else(msv_compact_reader *compact, const msv_node *value) {
  msv_view *root = compact->root;
  if (value->type != MSV_OBJECT || compact->format == MSV_FORMAT_ROWS)
    return false;
  if (value->size == 1 && ends_in_free_text(compact) && msv_starts_with_refusal(msv_node_get_span(&compact->last_cell)))
    return true;
  MSV_EACH_KEY (key, value) {
    if (msv_view_find_field(&compact->views, root, key->text, key->size))
      return false;
  }
  return root->fields.count && !root->is_map;
}

[[noreturn]] static void refuse_rival(const msv_compact_reader *compact, const msv_node *rival) {
  msv_abort(compact->ws, MSV_AMBIGUOUS, msv_node_get_offset(rival), "the reply holds two different answers; give one");
}

static void weigh_lead_in(finder *self) {
  const char *heading_end = msv_find_reasoning_heading_end(self->lead_in.start);
  if (heading_end && heading_end >= self->lead_in.end)
    misgive(&self->misgiving, self->lead_in.start, MAY_BE_REASONING);
}

/* Every stretch that reads as an answer must be valid and agree, for a broken one may be a correction. */
static bool take_answer(finder *self, msv_span *rest, bool fenced) {
  msv_compact_reader *compact = &self->compact;
  const char *start = rest->start;
  size_t repairs = compact->ws->repairs.count;
  if (++self->answer_count > MOST_REPEATS)
    msv_compact_abort_at(compact, MSV_AMBIGUOUS, start, "the reply keeps repeating its answer; give it once");
  const msv_node *raw = self->format.read_answer(compact, rest);
  if (self->skips_templates && rest->start > start && msv_is_raw_template(raw)) {
    compact->ws->repairs.count = repairs;
    msv_record_layout_repair(compact, start, "other_value");
    self->skipped_template = true;
    self->ends_in_text = false;
    self->prose.repeats_prompt = self->answer != nullptr;
    self->prose.lead_in_start = self->answer ? self->prose.lead_in_start : rest->start;
    return true;
  }
  const msv_node *value = msv_resolve_cell_types(compact, raw);
  if (value)
    value = msv_coerce_and_report(self->reply, value);
  if (self->answer && (!value || !msv_values_equal(compact->ws, self->answer, value))) {
    if (compact->ws->error.status == MSV_LIMIT)
      return false;
    msv_clear_failure(compact->ws);
    msv_compact_abort_at(compact, MSV_AMBIGUOUS, start, "this differs from the answer above it; give one answer alone");
  }
  if (!value)
    return false;
  if (rest->start == start || is_about_something_else(compact, value))
    msv_compact_abort_at(compact, MSV_NO_ANSWER, start, "the reply holds no answer");
  if (self->lead_in.start)
    weigh_lead_in(self);
  if (may_run_on(self, value, *rest, fenced))
    misgive(&self->misgiving, compact->last_view ? compact->last_cell.text : start,
            "what follows this may be a remark or more of the answer; quote text that has line breaks, with \\n, and "
            "write nothing after the answer");
  self->ends_in_text = ends_in_free_text(compact);
  if (self->answer) {
    compact->ws->repairs.count = repairs;
    msv_record_layout_repair(compact, start, "other_value");
  } else {
    self->answer = value;
    self->prose.before.end = start;
  }
  self->prose.after.start = rest->start;
  return true;
}

static bool search(finder *self, const msv_region *region) {
  msv_compact_reader *compact = &self->compact;
  msv_syntax_error nearby = {};
  bool answers = false, in_prose = false, after_blank;
  for (msv_span rest = {region->start, region->end}, line; msv_consume_nonblank_line(&rest, &line, &after_blank);) {
    msv_span content = msv_trim_span(line.start, line.end);
    if (self->format.starts_answer(compact, content, rest)) {
      rest.start = line.start;
      if (!take_answer(self, &rest, region->is_fenced))
        return false;
      answers = true;
      self->answers_in_tag |= region->in_unknown_tag;
      in_prose = false;
      continue;
    }
    if (!in_prose)
      msv_record_layout_repair(compact, content.start, "prose");
    in_prose = true;
    if (region->in_unknown_tag && !self->prose_in_tag)
      self->prose_in_tag = content.start;
    if (self->ends_in_text && !msv_starts_json(content) && (region->is_fenced || !msv_is_prose_line(content)))
      misgive(&self->misgiving, content.start, "this may be more of the last value; quote text that has line breaks");
    self->ends_in_text = false;
    if (msv_starts_json(content) && !msv_is_elision(content)) {
      self->saw_json = true;
      misgive(&nearby, content.start, "this line is neither part of the answer nor plainly a remark");
      self->skipped_lines |= skip_json(content, &rest);
      self->prose.lead_in_start = self->answer ? self->prose.lead_in_start : rest.start;
    } else {
      weigh_prose(self, content, &nearby);
    }
  }
  if (self->answers_in_tag && self->prose_in_tag)
    misgive(&self->misgiving, self->prose_in_tag, MAY_BE_REASONING);
  if (answers && nearby.message)
    misgive(&self->misgiving, nearby.position, nearby.message);
  return true;
}

/* JSON beside the answer must say the same, or be no answer at all. */
static void compare_with_json(finder *self) {
  msv_workspace *ws = self->compact.ws;
  size_t repairs = ws->repairs.count;
  const msv_node *json = msv_extract_json_answer(self->reply);
  bool agrees =
      json ? msv_values_equal(ws, json, self->answer) : ws->error.status == MSV_NO_ANSWER && !self->skipped_lines;
  msv_clear_failure(ws);
  ws->repairs.count = repairs;
  if (!agrees)
    refuse_rival(&self->compact, json ? json : self->answer);
}

/* Returns nullptr, without failing, when no line starts an answer. */
static const msv_node *find_answer(finder *self, const msv_region_list *regions) {
  msv_workspace *ws = self->compact.ws;
  size_t repair_count = ws->repairs.count;
  self->prose.before.start = self->prose.lead_in_start = regions->count ? regions->items[0].start : nullptr;
  self->prose.after.end = self->compact.text.end;
  for (size_t index = 0; index < regions->count; index++) {
    if (!search(self, &regions->items[index]))
      return nullptr;
  }
  if (!self->answer && self->skipped_template) { /* then the template is the only candidate */
    ws->repairs.count = repair_count;
    *self = (finder){self->reply, self->compact, self->format, .skips_templates = false};
    return find_answer(self, regions);
  }
  if (!self->answer)
    return nullptr;
  if ((self->lead_in.start || self->saw_json) && !msv_check_prose(ws, self->compact.text, self->answer, &self->prose))
    return nullptr;
  if (self->saw_json)
    compare_with_json(self);
  msv_syntax_error flaw = self->misgiving.message ? self->misgiving : self->stray_field;
  if (flaw.message)
    msv_compact_abort_at(&self->compact, MSV_AMBIGUOUS, flaw.position, flaw.message);
  self->compact.ws->value_format = self->compact.format;
  return self->answer;
}

const msv_node *msv_extract_compact_answer(msv_reply *reply) {
  msv_workspace *ws = reply->ws;
  size_t repairs = ws->repairs.count;
  msv_region_list regions = {};
  if (!msv_find_regions(ws, reply->text, &regions))
    return nullptr;
  finder self = {reply, msv_compact_reader_create(reply), msv_get_compact_format(reply->options.format),
                 .skips_templates = true};
  const msv_node *answer = find_answer(&self, &regions);
  if (answer || ws->error.status != MSV_OK)
    return answer;

  ws->repairs.count = repairs;
  answer = msv_extract_json_answer(reply);
  bool has_json_value = answer || (ws->error.status == MSV_NO_ANSWER && ws->error.offset != MSV_NO_OFFSET);
  if (has_json_value && self.stray_field.message)
    msv_compact_abort_at(&self.compact, MSV_AMBIGUOUS, self.stray_field.position, self.stray_field.message);
  if (ws->error.status != MSV_NO_ANSWER)
    return answer;

  msv_clear_failure(ws);
  finder wide = {reply, self.compact, self.format, .skips_templates = true};
  regions.count = 0;
  if (msv_find_regions(ws, reply->text, &regions) && msv_normalize_full_width_separators(&wide.compact, &regions))
    answer = find_answer(&wide, &regions);
  if (!answer && ws->error.status == MSV_OK)
    msv_fail(ws, MSV_NO_ANSWER, MSV_NO_OFFSET, "the reply holds no answer in the format that was asked for");
  return answer;
}
