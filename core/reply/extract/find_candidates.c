/* One pass over the reply. What a read has covered is never read again, which keeps the time linear. */
#include "reply/coerce/coerce.h"
#include "reply/extract/candidates.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"
#include "reply/markup/markers.h"
#include "reply/phrases/search.h"

static const char PROSE[] = "prose", EXTRA_CLOSER[] = "extra_closer";

typedef struct locator {
  const msv_reply *reply;
  msv_workspace *ws;
  msv_padded_text text;
  msv_candidate_list *found;
  msv_coercer *coercer;
  size_t first_repair;
  size_t first_litter;         /* after the last candidate */
  size_t last_firm;            /* a candidate's number, from 1 */
  const char *floor;           /* the end of the last marker or bracket read */
  const char *sentence, *said; /* the start and end of the latest words */
  const char *no_scalar_before;
  msv_open_tag tag;
  size_t first_in_tag;  /* a candidate's index */
  size_t open_brackets; /* of the prose */
  bool line_is_blank, fenced, in_code;
  bool key_in_prose; /* since the last candidate */
  bool words_in_tag;
  bool wants_scalar;
} locator;

static void note_litter(locator *scan, const char *at, const char *kind) {
  msv_candidate_list *found = scan->found;
  for (size_t index = scan->first_litter; index < found->discarded_spans.count; index++)
    if (found->discarded_spans.items[index].repair_kind == kind)
      return;
  *MSV_LIST_PUSH(scan->ws, found->discarded_spans) = (msv_discarded_span){at, kind};
}

static void note_words(locator *scan, const char *at, const char *end) {
  if (scan->said <= scan->floor)
    note_litter(scan, at, PROSE);
  if (!scan->found->prose_start)
    scan->found->prose_start = at;
  if (scan->line_is_blank || scan->sentence < scan->floor)
    scan->sentence = at;
  scan->said = end;
  scan->words_in_tag = true;
  scan->line_is_blank = false;
}

static msv_preceding_text lead_in(const locator *scan) {
  constexpr int LONGEST_LEAD_IN = 80;
  const char *start = scan->said - scan->sentence > LONGEST_LEAD_IN ? scan->said - LONGEST_LEAD_IN : scan->sentence;
  return (msv_preceding_text){start, scan->said, !scan->found->prose_start && scan->found->candidates.count == 0};
}

static bool ends_line(const locator *scan, const char *at) {
  for (int marks = 0; marks < 8 && msv_is_one_of(*at, "*_`.;}])") && !MSV_MATCH_LITERAL(at, "```"); marks++)
    at++;
  at = msv_skip_inline_space(at);
  return *at == '\n' || at >= scan->text.end || MSV_MATCH_LITERAL(at, "//") || MSV_MATCH_LITERAL(at, "# ") ||
         msv_read_marker(at).kind;
}

static const char *skip_line_string(const char *at) {
  const char *end = msv_skip_string(at + 1);
  return *end == '"' ? end + 1 : at + 1;
}

/* A draft may break off inside a string, so that reading it runs past the end of the reasoning. But the tag may as
 * well be text in an answer that is broken. */
static bool ends_draft(const char *at, const msv_marker *marker, bool after_prose) {
  return marker->kind == MSV_MARKER_BLOCK_END &&
         (at[-1] == '\n' || *msv_skip_inline_space(marker->end) == '\n' ||
          (after_prose && msv_is_one_of(*msv_skip_inline_space(marker->end), "{[`")));
}

/* Where the candidate's text ends, or the reasoning that it is a draft in. */
static const char *end_of_draft(locator *scan, const msv_candidate *candidate, bool after_prose) {
  for (const char *at = candidate->start + 1; at < candidate->end; at++) {
    msv_marker marker = msv_read_marker(at);
    if (ends_draft(at, &marker, after_prose)) {
      msv_charge_work(scan->ws, 16 * (size_t)(candidate->end - at));
      return at;
    }
    at = marker.kind == MSV_MARKER_FENCE ? marker.end - 1 : at;
  }
  return candidate->end;
}

/* Strings cannot be trusted after a fault, so this only counts brackets, up to a fence or the end of reasoning. */
static const char *skip_broken(locator *scan, msv_candidate *broken, bool after_prose) {
  const char *at = end_of_draft(scan, broken, after_prose);
  size_t depth = broken->repair_result.unclosed_count;
  at += *at == '"';
  while (depth > 0 && at < scan->text.end) {
    msv_marker marker = msv_read_marker(at);
    if (marker.kind == MSV_MARKER_FENCE || ends_draft(at, &marker, after_prose))
      break;
    depth += *at == '{' || *at == '[';
    depth -= *at == '}' || *at == ']';
    at = *at == '"' && msv_is_one_of(at[-1], " :,[{") ? skip_line_string(at) : at + 1 + (*at == '\\');
  }
  broken->is_unbalanced = depth > 0;
  return at < scan->text.end ? at : scan->text.end;
}

static bool is_escaped_json(const char *at) {
  for (int marks = 0; marks < 64 && (*at == '{' || *at == '[' || msv_is_space(*at) || MSV_MATCH_LITERAL(at, "\\n") ||
                                     MSV_MATCH_LITERAL(at, "\\t"));
       marks++)
    at += 1 + (*at == '\\');
  return MSV_MATCH_LITERAL(at, "\\\"");
}

/* JSON that was escaped as a string's contents, without the quotes round it. */
static msv_repair_result read_escaped(locator *scan, const char *start) {
  msv_buffer json = {.ws = scan->ws};
  const char *at = start;
  size_t depth = 0, offset = (size_t)(start - scan->text.start);
  bool in_string = false, escaped = false;
  do {
    uint32_t character = (unsigned char)*at;
    const char *next = *at == '\\' ? msv_scan_escape(at, &character) : at + 1;
    if (!next || *at == '"' || at >= scan->text.end)
      break;
    if (*at == '\\')
      json.size += msv_utf8_encode(msv_buffer_reserve(&json, 4), character);
    else
      msv_append_char(&json, *at);
    in_string ^= character == '"' && !escaped;
    escaped = character == '\\' && !escaped;
    depth += !in_string && (character == '{' || character == '[');
    depth -= !in_string && (character == '}' || character == ']');
    at = next;
  } while (depth > 0);
  msv_add_repair(scan->ws, nullptr, offset, "json_in_string");
  msv_syntax_status fault =
      msv_repair_embedded_value(&scan->found->doc, json.data, json.size, offset, (msv_repair_context){});
  return (msv_repair_result){fault, at, at, "JSON without escapes", (uint32_t)depth, false};
}

static void forget(locator *scan, const msv_candidate *candidate) {
  scan->found->doc.count = candidate->node_index;
  scan->ws->repairs.count = candidate->first_repair_index;
}

/* Skips the comma that ends a finished reply after its only object. Under a list schema, it may precede lost items. */
static void skip_final_comma(locator *scan, msv_candidate *candidate) {
  const char *comma = candidate->repair_result.position;
  if (*comma != ',' || *candidate->start != '{' || msv_skip_space(comma + 1) != scan->text.end ||
      scan->found->candidates.count > 0 || (msv_get_answer_types(scan->reply->schema) & MSV_TYPE_BIT(MSV_ARRAY)))
    return;
  msv_add_repair(scan->ws, nullptr, (size_t)(comma - scan->text.start), "extra_comma");
  candidate->repair_result.position = candidate->repair_result.scan_end = comma + 1;
}

static msv_candidate read_candidate(locator *scan, const char *at) {
  msv_candidate candidate = {.start = at,
                             .node_index = (uint32_t)scan->found->doc.count,
                             .first_repair_index = (uint32_t)scan->ws->repairs.count,
                             .starts_line = scan->line_is_blank,
                             .is_fenced = scan->fenced,
                             .in_code = scan->in_code};
  msv_repair_context site = {.is_finished = scan->reply->options.finish == MSV_FINISH_STOP};
  bool escaped = (*at == '{' || *at == '[') && is_escaped_json(at);
  if (escaped)
    candidate.repair_result = read_escaped(scan, at);
  /* With an unescaped quote in the value, only some of its delimiters were escaped. */
  if (!escaped || (candidate.repair_result.status && *candidate.repair_result.position == '"' &&
                   candidate.repair_result.unclosed_count > 0)) {
    forget(scan, &candidate);
    candidate.repair_result = msv_repair_value(&scan->found->doc, scan->text, at, site);
  }
  if (site.is_finished && !candidate.repair_result.status)
    skip_final_comma(scan, &candidate);
  candidate.repair_count = (uint32_t)scan->ws->repairs.count - candidate.first_repair_index;
  candidate.end = candidate.repair_result.scan_end;
  candidate.ends_line = !candidate.repair_result.status && ends_line(scan, candidate.end);
  return candidate;
}

static void mark_fragment(msv_candidate *candidate, const char *at) {
  if (!candidate->repair_result.status)
    candidate->repair_result = (msv_repair_result){.status = MSV_SYNTAX_FRAGMENT, .position = at};
}

static const char *keep(locator *scan, msv_candidate *candidate) {
  if (!candidate->repair_result.status &&
      msv_is_fragment(candidate, &scan->found->doc.nodes[candidate->node_index], scan->floor))
    mark_fragment(candidate, candidate->start);
  *MSV_LIST_PUSH(scan->ws, scan->found->candidates) = *candidate;
  if (candidate->rank == MSV_RANK_PRIMARY)
    scan->last_firm = scan->found->candidates.count;
  scan->first_litter = scan->found->discarded_spans.count;
  scan->floor = scan->sentence = scan->said = candidate->end;
  scan->line_is_blank = scan->key_in_prose = false;
  return candidate->end;
}

static const char *take_bracket(locator *scan, const char *at) {
  if (msv_is_one_of(at[1], "'\"`") && at[-1] == at[1] && !msv_is_alphanumeric(at[2]) && msv_is_ascii(at[2])) {
    note_words(scan, at, at + 2);
    return at + 2;
  }
  msv_preceding_text lead = lead_in(scan);
  msv_candidate candidate = read_candidate(scan, at);
  const msv_node *value = &scan->found->doc.nodes[candidate.node_index];
  if (!candidate.repair_result.status) {
    candidate.rank = msv_rank_candidate(scan->reply, &candidate, value, lead);
    if (scan->open_brackets > 0 && msv_is_one_of(*msv_skip_unicode_space(candidate.end), "]}") && candidate.rank)
      mark_fragment(&candidate, at);
  } else if (msv_starts_as_json(&candidate, value, lead)) {
    candidate.rank = MSV_RANK_PRIMARY;
    candidate.end = skip_broken(scan, &candidate, !lead.is_first && !scan->fenced);
  } else {
    scan->open_brackets += candidate.repair_result.unclosed_count;
    candidate.end = end_of_draft(scan, &candidate, true);
  }
  if (candidate.rank)
    return keep(scan, &candidate);
  forget(scan, &candidate);
  note_words(scan, at, candidate.end);
  /* The same words must not be weighed again for each bracket after them. */
  scan->sentence = candidate.end;
  return candidate.end;
}

/* Any line of prose reads as a bare word, so only an enum can make one a candidate. */
static bool is_member(locator *scan, const msv_node *word) {
  const msv_schema *schema = scan->reply->schema;
  size_t repairs = scan->ws->repairs.count;
  scan->coercer = scan->coercer ? scan->coercer : msv_coercer_new(scan->ws, schema, false);
  bool valid = msv_coerce_to_rule(scan->coercer, schema->root, word, nullptr).is_valid;
  scan->ws->repairs.count = repairs;
  return valid;
}

static bool is_last_string(const locator *scan, const char *at) {
  const char *end = *at == '"' ? msv_skip_string(at + 1) : at;
  return *end == '"' && msv_skip_space(end + 1) == scan->reply->text.end;
}

/* Returns `at` when no scalar stands there by itself. */
static const char *take_scalar(locator *scan, const char *at) {
  bool quoted = msv_read_quote(at).family && *at != '`' && (scan->wants_scalar || at[1] != *at);
  if (at < scan->no_scalar_before || !(quoted || scan->wants_scalar || !scan->found->prose_start))
    return at;
  if (!quoted && !scan->wants_scalar && !msv_is_digit(*at) && !msv_is_one_of(msv_ascii_to_lower(*at), "-tfn"))
    return at;
  msv_preceding_text lead = lead_in(scan);
  msv_candidate candidate = read_candidate(scan, at);
  scan->no_scalar_before = candidate.end;
  const msv_node *value = &scan->found->doc.nodes[candidate.node_index];
  bool cut_off = candidate.repair_result.status == MSV_SYNTAX_TRUNCATED && quoted && *at == '"' && lead.is_first &&
                 msv_skip_string(at + 1)[0] != '"';
  bool a_phrase = (value->flags & MSV_NODE_IDENTIFIER) && (value->size > 64 || !scan->wants_scalar);
  if (cut_off ||
      (candidate.repair_result.status == MSV_SYNTAX_AMBIGUOUS_ESCAPES && lead.is_first && is_last_string(scan, at)))
    candidate.rank = MSV_RANK_PRIMARY;
  else if (!candidate.repair_result.status && !a_phrase && end_of_draft(scan, &candidate, false) == candidate.end)
    candidate.rank = msv_rank_candidate(scan->reply, &candidate, value, lead);
  if (candidate.rank && (value->flags & MSV_NODE_IDENTIFIER) && !is_member(scan, value))
    candidate.rank = MSV_RANK_NOT_CANDIDATE;
  if (cut_off)
    candidate.end = end_of_draft(scan, &candidate, false);
  if (candidate.rank)
    return keep(scan, &candidate);
  forget(scan, &candidate);
  return at;
}

/* A closer that nothing opened, after a quote or a key, shows that the last value ended too soon. */
static void take_closer(locator *scan, const char *at, msv_punctuation closer) {
  msv_candidate_list *found = scan->found;
  msv_candidate *last = found->candidates.count ? &found->candidates.items[found->candidates.count - 1] : nullptr;
  if (last && last->rank == MSV_RANK_FALLBACK) {
    last->rank = MSV_RANK_CONFLICTING;
    mark_fragment(last, at);
    last = scan->last_firm ? &found->candidates.items[scan->last_firm - 1] : nullptr;
  }
  if (last && scan->said == scan->floor && scan->open_brackets == 0) {
    /* A record before the end of a list may be the last of several. */
    bool for_list = msv_get_answer_types(scan->reply->schema) & MSV_TYPE_BIT(MSV_ARRAY);
    if (closer.ascii == ']' && msv_read_punctuation(last->start).ascii == '{' &&
        (for_list || found->candidates.count > 1))
      mark_fragment(last, at);
    note_litter(scan, at, EXTRA_CLOSER);
    return;
  }
  if (scan->open_brackets > 0)
    scan->open_brackets--;
  else if (last && (scan->key_in_prose || msv_is_one_of(scan->said[-1], "\"'")))
    mark_fragment(last, at);
  note_words(scan, at, at + closer.size);
}

static void forget_all(locator *scan) {
  scan->found->candidates.count = scan->found->discarded_spans.count = scan->found->doc.count = 0;
  scan->found->prose_start = nullptr;
  scan->last_firm = scan->first_litter = 0;
  scan->ws->repairs.count = scan->first_repair;
  scan->fenced = scan->in_code = false;
}

static void leave_tag(locator *scan) {
  for (size_t index = scan->first_in_tag; scan->words_in_tag && index < scan->found->candidates.count; index++)
    scan->found->candidates.items[index].may_be_draft = true;
}

/* Returns nullptr having failed. */
static const char *take_marker(locator *scan, const char *at, const msv_marker *marker) {
  if (msv_track_open_tag(&scan->tag, at, marker, scan->line_is_blank)) {
    leave_tag(scan);
  } else if (scan->tag.position == at) {
    scan->first_in_tag = scan->found->candidates.count;
    scan->words_in_tag = false;
  }
  if (marker->kind == MSV_MARKER_TAG && !scan->line_is_blank && scan->said != scan->floor) {
    note_words(scan, at, marker->end);
    return marker->end;
  }
  if (marker->kind == MSV_MARKER_BLOCK_END)
    forget_all(scan);
  note_litter(scan, at, msv_get_marker_repair_kind(marker));
  if (marker->kind == MSV_MARKER_FENCE) {
    scan->fenced = !scan->fenced || marker->label_size > 0;
    scan->in_code = marker->label_size > 0 && !msv_equals_any_word(marker->label, marker->label_size,
                                                                   "json|jsonc|json5|jsonl|text|txt|plaintext|yaml");
  }
  scan->floor =
      marker->kind == MSV_MARKER_BLOCK_START ? msv_skip_excluded_block(scan->ws, scan->text, marker) : marker->end;
  scan->line_is_blank = true;
  scan->open_brackets = 0;
  if (marker->kind == MSV_MARKER_BLOCK_END)
    scan->sentence = scan->said = scan->floor;
  return scan->floor;
}

static bool announces_answer(const locator *scan) {
  msv_preceding_text lead = lead_in(scan);
  constexpr int LABEL = 20;
  const char *start = lead.end - lead.start > LABEL ? lead.end - LABEL : lead.start;
  return lead.end > scan->floor && lead.end[-1] == ':' &&
         msv_contains_phrase((msv_span){start, lead.end}, &MSV_ANSWER_LABEL_PHRASES);
}

static const char *take_words(locator *scan, const char *at) {
  if (scan->line_is_blank || (scan->said[-1] == ':' && announces_answer(scan))) {
    const char *after = take_scalar(scan, at);
    if (after > at)
      return after;
  }
  scan->key_in_prose |= *at == ':' && (at[-1] == '"' || at[-1] == '\'');
  const char *end = at + 1;
  while (msv_is_alphanumeric(*at) && msv_is_alphanumeric(*end) &&
         !(*end == 'a' && MSV_MATCH_LITERAL(end, "assistantfinal")))
    end++;
  note_words(scan, at, end);
  return end;
}

static const char *take_next(locator *scan, const char *at) {
  size_t space = msv_is_space(*at) ? 1 : msv_match_unicode_space(at);
  if (space) {
    scan->line_is_blank |= *at == '\n';
    if (!msv_is_space(*at) && !(at == scan->text.start && msv_get_bom_size(at, space)))
      note_litter(scan, at, "odd_space");
    return at + space;
  }
  msv_marker marker = msv_read_marker(at);
  if (marker.kind)
    return take_marker(scan, at, &marker);
  msv_punctuation mark = msv_read_punctuation(at);
  switch (mark.ascii) {
  case '{':
  case '[':
    return take_bracket(scan, at);
  case '}':
  case ']':
    take_closer(scan, at, mark);
    return at + mark.size;
  case '`':
  case '*':
    note_litter(scan, at, PROSE);
    return at + 1;
  default:
    return take_words(scan, at);
  }
}

bool msv_find_candidates(const msv_reply *reply, msv_candidate_list *list) {
  const char *position = reply->text.start;
  locator scan = {.reply = reply, .ws = reply->ws, .text = reply->text, .found = list, .line_is_blank = true};
  scan.floor = scan.sentence = scan.said = scan.no_scalar_before = position;
  scan.first_repair = reply->ws->repairs.count;
  scan.wants_scalar = !(msv_get_answer_types(reply->schema) & MSV_CONTAINER_TYPES);
  while (position && position < reply->text.end)
    position = take_next(&scan, position);
  if (position && scan.tag.marker.kind == MSV_MARKER_TOKEN) {
    leave_tag(&scan);
  } else if (position && scan.tag.position && list->candidates.count > scan.first_in_tag) {
    msv_fail_inside_tag(reply->ws, reply->text, &scan.tag);
    return false;
  }
  return position != nullptr;
}
