/* Telling the candidates apart. One is the answer only when nothing else in the reply could have been meant as it. */
#include "document/compare.h"
#include "document/duplicate_keys.h"
#include "reply/coerce/coerce.h"
#include "reply/extract/candidates.h"
#include "reply/extract/extract.h"
#include "reply/extract/schema_echo.h"
#include "reply/extract/schema_similarity.h"
#include "reply/prose/placeholders.h"
#include "reply/prose/prose.h"

typedef enum standing : uint8_t { IGNORED, ECHO, TEMPLATE, BROKEN, CONFLICTED, INVALID, VALID } standing;

typedef struct verdict {
  const msv_candidate *candidate;
  const msv_node *written;
  msv_coerce_result coerced;
  size_t first_repair, repair_count; /* of the coercion */
  standing standing;
  msv_schema_similarity likeness;
} verdict;

typedef struct chooser {
  msv_reply *reply;
  msv_workspace *ws;
  msv_candidate_list found;
  msv_coercer *coercer;
  verdict *verdicts, *end;
  size_t first_repair;
} chooser;

static standing judge_sound(chooser *choice, verdict *judged) {
  msv_workspace *ws = choice->ws;
  const msv_schema *schema = choice->reply->schema;
  const msv_node *value = msv_try_merge_duplicate_keys(ws, judged->written, MSV_DUPLICATES_REPORT_MERGES);
  if (!value)
    return CONFLICTED;
  if (msv_is_schema_echo(ws, schema, value, false))
    return ECHO;
  if (choice->found.candidates.count > 1 && value->type >= MSV_ARRAY && msv_is_template(value, 1))
    return TEMPLATE;
  judged->coerced = msv_coerce_to_rule(choice->coercer, schema->root, value, nullptr);
  if (judged->coerced.is_valid)
    return msv_is_schema_echo(ws, schema, judged->coerced.value, true) ? ECHO : VALID;
  return msv_is_properties_echo(ws, schema, value) ? ECHO : INVALID;
}

static void judge(chooser *choice, verdict *judged, const msv_candidate *candidate) {
  *judged = (verdict){.candidate = candidate,
                      .written = &choice->found.doc.nodes[candidate->node_index],
                      .first_repair = choice->ws->repairs.count};
  msv_syntax_status fault = candidate->repair_result.status;
  if (candidate->rank == MSV_RANK_FALLBACK && (choice->found.prose_start || choice->found.candidates.count > 1))
    judged->standing = IGNORED;
  else if (fault == MSV_SYNTAX_PLACEHOLDER || fault == MSV_SYNTAX_ELIDED)
    judged->standing = msv_is_template(judged->written, 0) && !candidate->is_unbalanced ? TEMPLATE : BROKEN;
  else
    judged->standing = fault ? BROKEN : judge_sound(choice, judged);
  judged->repair_count = choice->ws->repairs.count - judged->first_repair;
}

/* Prose may quote some of the answer's members. */
static bool is_excerpt(chooser *choice, const msv_node *part, const msv_node *whole) {
  if (part->type != MSV_OBJECT || part->size == 0)
    return false;
  MSV_EACH_KEY (key, part) {
    msv_charge_work(choice->ws, whole->size);
    const msv_node *member = msv_find_member_sized(whole, key->text, key->size);
    if (!member || !msv_values_equal(choice->ws, member, key + 1))
      return false;
  }
  return true;
}

/* Whether a candidate that is not valid may be the real answer, and the valid one an example or a draft. */
static bool outweighs(chooser *choice, const verdict *other, const verdict *answer) {
  const msv_candidate *candidate = other->candidate;
  bool later = other > answer;
  switch (other->standing) {
  case TEMPLATE:
    return later && candidate->repair_result.status && other->likeness == MSV_SIMILARITY_HIGH && !candidate->in_code;
  case BROKEN:
    if (candidate->rank != MSV_RANK_PRIMARY)
      return false;
    if ((candidate->is_unbalanced || (later && candidate->repair_result.status == MSV_SYNTAX_FRAGMENT)) &&
        !candidate->in_code)
      return true;
    return other->likeness == MSV_SIMILARITY_HIGH ||
           (other->likeness == MSV_SIMILARITY_PARTIAL && (later || candidate->starts_line) &&
            !msv_is_schema_echo(choice->ws, choice->reply->schema, other->written, false) &&
            !msv_find_member(other->written, "properties"));
  case CONFLICTED:
  case INVALID:
    if (other->standing == INVALID && !(later && candidate->starts_line) &&
        is_excerpt(choice, other->written, answer->coerced.value))
      return false;
    return (other->likeness == MSV_SIMILARITY_HIGH && (candidate->rank == MSV_RANK_PRIMARY || later)) ||
           (other->likeness == MSV_SIMILARITY_PARTIAL && later && candidate->rank == MSV_RANK_PRIMARY &&
            candidate->ends_line);
  default:
    return false;
  }
}

static void fail_as(chooser *choice, const verdict *failed) {
  msv_reply *reply = choice->reply;
  if (failed->candidate->repair_result.status) {
    msv_fail_repair(choice->ws, reply->text, &failed->candidate->repair_result);
  } else if (failed->standing == CONFLICTED) {
    (void)msv_merge_duplicate_keys(choice->ws, failed->written, MSV_DUPLICATES_REJECT_CONFLICTS);
  } else {
    msv_fail_coercion(choice->ws, reply->schema->root, &failed->coerced);
    reply->unvalidated = failed->coerced.ambiguity.message ? nullptr : failed->coerced.value;
  }
}

static void fail_at(chooser *choice, msv_status status, const verdict *cause, const char *message,
                    const char *feedback) {
  size_t offset = cause ? (size_t)(cause->candidate->start - choice->reply->text.start) : MSV_NO_OFFSET;
  msv_fail(choice->ws, status, offset, "%s", message);
  choice->ws->error.feedback = feedback;
}

static void fail_as_ambiguous(chooser *choice, const verdict *second) {
  fail_at(choice, MSV_AMBIGUOUS, second, "the reply holds more than one answer",
          "The reply holds more than one answer. Give exactly one, with no drafts, examples or alternatives.");
}

/* Explains the candidate that was most likely meant. */
static void fail_without_answer(chooser *choice) {
  const verdict *best = nullptr, *echo = nullptr;
  for (const verdict *each = choice->verdicts; each < choice->end; each++) {
    echo = each->standing == ECHO ? each : echo;
    bool explains =
        each->standing > TEMPLATE ? each->standing != VALID : each->candidate->repair_result.status != MSV_SYNTAX_OK;
    if (explains && each->candidate->rank != MSV_RANK_CONFLICTING && (!best || each->likeness >= best->likeness))
      best = each;
  }
  if (best)
    fail_as(choice, best);
  else if (echo)
    fail_at(choice, MSV_NO_ANSWER, echo, "the reply repeats the schema and gives no answer",
            "The reply repeats the schema. Give a value that matches it instead.");
  else
    fail_at(choice, MSV_NO_ANSWER, nullptr, "the reply holds no JSON answer",
            "The reply holds no JSON answer. Give the answer as JSON and nothing else.");
}

static void append_repairs(msv_workspace *ws, size_t first, size_t count) {
  for (size_t index = first; index < first + count; index++) {
    msv_repair repair = ws->repairs.items[index];
    *MSV_LIST_PUSH(ws, ws->repairs) = repair;
  }
}

/* Each kind is reported once for either side of the answer. */
static void append_litter(chooser *choice, const char *from, const char *to) {
  msv_workspace *ws = choice->ws;
  size_t first = ws->repairs.count;
  for (size_t index = 0; index < choice->found.discarded_spans.count; index++) {
    const msv_discarded_span *litter = &choice->found.discarded_spans.items[index];
    size_t seen = first;
    while (seen < ws->repairs.count && ws->repairs.items[seen].kind != litter->repair_kind)
      seen++;
    if (litter->position >= from && litter->position < to && seen == ws->repairs.count)
      msv_add_repair(ws, nullptr, (size_t)(litter->position - choice->reply->text.start), litter->repair_kind);
  }
}

/* Leaves only the repairs that led to the answer. */
static void report(chooser *choice, const verdict *answer) {
  msv_workspace *ws = choice->ws;
  msv_padded_text text = choice->reply->text;
  const msv_candidate *candidate = answer->candidate;
  if (choice->found.discarded_spans.count == 0 && choice->found.candidates.count == 1)
    return;
  size_t first = ws->repairs.count;
  append_litter(choice, text.start, candidate->start);
  append_repairs(ws, candidate->first_repair_index, candidate->repair_count);
  append_repairs(ws, answer->first_repair, answer->repair_count);
  append_litter(choice, candidate->start, text.end);
  for (const verdict *each = choice->verdicts; each < choice->end; each++)
    if (each != answer)
      msv_add_repair(ws, nullptr, (size_t)(each->candidate->start - text.start),
                     each->standing == ECHO ? "schema_echo" : "other_value");
  size_t count = ws->repairs.count - first;
  if (count > 0)
    memmove(ws->repairs.items + choice->first_repair, ws->repairs.items + first, count * sizeof(msv_repair));
  ws->repairs.count = choice->first_repair + count;
}

static bool is_firm(const verdict *judged) {
  return judged->standing == VALID && judged->candidate->rank != MSV_RANK_CONFLICTING &&
         !judged->candidate->may_be_draft;
}

/* An open schema takes any object, so one that has its keys goes before one that has none. */
static const verdict *likeliest(const chooser *choice) {
  const verdict *best = nullptr;
  for (const verdict *each = choice->verdicts; each < choice->end; each++)
    if (is_firm(each) && (!best || (each->likeness != MSV_SIMILARITY_NONE &&
                                    (best->likeness == MSV_SIMILARITY_NONE ||
                                     (each->candidate->starts_line && !best->candidate->starts_line)))))
      best = each;
  return best;
}

/* Prose may quote one of the answer's items. */
static bool is_quoted_item(chooser *choice, const verdict *other, const msv_node *list) {
  if (other->candidate->starts_line || other->written->type != MSV_OBJECT || list->type != MSV_ARRAY)
    return false;
  MSV_EACH_ITEM (item, list) {
    msv_charge_work(choice->ws, item->node_count);
    if (msv_values_equal(choice->ws, item, other->written))
      return true;
  }
  return false;
}

static bool contradicts(chooser *choice, const verdict *other, const verdict *answer) {
  if (other->likeness == MSV_SIMILARITY_NONE && answer->likeness != MSV_SIMILARITY_NONE)
    return other > answer && other->candidate->starts_line;
  if (answer->written->type == MSV_ARRAY && is_quoted_item(choice, other, answer->coerced.value))
    return false;
  /* The same record twice, for a list, may be a list of two. */
  bool listed = answer->coerced.value->type == MSV_ARRAY && answer->written->type != MSV_ARRAY &&
                other->written->type != MSV_ARRAY;
  return listed || !(msv_values_equal(choice->ws, other->coerced.value, answer->coerced.value) ||
                     msv_is_abbreviated_copy(other->coerced.value, answer->coerced.value));
}

/* Whether a sentence quotes `other` from one of the answer's strings, or mentions an empty container that is not valid.
 */
static bool is_quoted_text(chooser *choice, const verdict *other, const msv_node *answer) {
  const msv_candidate *candidate = other->candidate;
  size_t size = (size_t)(candidate->end - candidate->start);
  if (candidate->starts_line || other->standing == VALID)
    return false;
  if (other->standing == INVALID && other->written->type >= MSV_ARRAY && other->written->size == 0)
    return true;
  msv_charge_work(choice->ws, answer->node_count);
  for (const msv_node *node = answer; node < msv_get_next_sibling(answer); node++)
    if (node->type == MSV_STRING && node->size == size && memcmp(node->text, candidate->start, size) == 0)
      return true;
  return false;
}

/* The prose before the answer, and that after its last repetition on a line of its own. */
static msv_prose get_prose(const chooser *choice, const verdict *answer) {
  const msv_candidate *candidate = answer->candidate;
  const char *start = choice->found.prose_start < candidate->start ? choice->found.prose_start : candidate->start;
  msv_prose prose = {.before = {start, candidate->start},
                     .after = {candidate->end, choice->reply->text.end},
                     .lead_in_start = start,
                     .is_inline = msv_is_inline(&choice->found, candidate)};
  if (answer > choice->verdicts && answer[-1].candidate->end > start)
    prose.lead_in_start = answer[-1].candidate->end;
  for (const verdict *other = answer + 1; other < choice->end; other++) {
    prose.has_invalid_successor |= other->standing >= BROKEN && other->standing != VALID;
    prose.repeats_prompt |= other->standing == TEMPLATE;
    if (other->standing == VALID && other->candidate->starts_line && other->candidate->ends_line &&
        msv_values_equal(choice->ws, other->coerced.value, answer->coerced.value))
      prose.after.start = other->candidate->end;
  }
  return prose;
}

[[nodiscard]] static bool stands(chooser *choice, const verdict *answer) {
  for (const verdict *other = choice->verdicts; other < choice->end; other++) {
    if (other == answer ||
        !(other->standing == VALID ? contradicts(choice, other, answer) : outweighs(choice, other, answer)) ||
        is_quoted_text(choice, other, answer->coerced.value))
      continue;
    if (other->standing == BROKEN && other->candidate->repair_result.status == MSV_SYNTAX_TRUNCATED && other > answer)
      fail_as(choice, other);
    else
      fail_as_ambiguous(choice, other > answer ? other : answer);
    return false;
  }
  const msv_candidate *candidate = answer->candidate;
  bool foreign = answer->likeness == MSV_SIMILARITY_NONE ||
                 (answer->likeness == MSV_SIMILARITY_PARTIAL && answer->written->size == 1);
  bool in_passing =
      foreign && answer->repair_count == 0 && (choice->found.prose_start || choice->found.candidates.count > 1);
  if (!in_passing && !choice->found.prose_start)
    return true;
  if (!in_passing && !msv_is_mention_only(&choice->found, candidate)) {
    msv_prose prose = get_prose(choice, answer);
    return msv_check_prose(choice->ws, choice->reply->text, answer->coerced.value, &prose);
  }
  fail_at(choice, MSV_NO_ANSWER, answer, "the reply mentions a value but does not give it as the answer",
          "The reply does not give a final answer. Give the answer as JSON and nothing else.");
  return false;
}

const msv_node *msv_extract_json_answer(msv_reply *reply) {
  msv_workspace *ws = reply->ws;
  chooser choice = {.reply = reply, .ws = ws, .first_repair = ws->repairs.count};
  choice.found.doc = msv_doc_create_for_text(ws, (size_t)(reply->text.end - reply->text.start));
  const verdict *answer = nullptr;
  if (msv_find_candidates(reply, &choice.found)) {
    size_t count = choice.found.candidates.count;
    choice.coercer = msv_coercer_new(ws, reply->schema, reply->options.strict);
    choice.verdicts = msv_alloc_array(ws, count + 1, sizeof(verdict));
    choice.end = choice.verdicts + count;
    bool plain = count == 1 && !choice.found.prose_start;
    msv_root_summary outline = plain ? (msv_root_summary){} : msv_summarize_root(ws, reply->schema);
    for (size_t index = 0; index < count; index++) {
      verdict *judged = &choice.verdicts[index];
      judge(&choice, judged, &choice.found.candidates.items[index]);
      bool unpacked = judged->standing == VALID && judged->coerced.value->type != judged->written->type;
      judged->likeness =
          plain || unpacked ? MSV_SIMILARITY_HIGH : msv_compute_schema_similarity(&outline, judged->written);
    }
    if (!(answer = likeliest(&choice)))
      fail_without_answer(&choice);
  }
  if (!answer || !stands(&choice, answer)) {
    ws->repairs.count = choice.first_repair;
    return nullptr;
  }
  report(&choice, answer);
  return answer->coerced.value;
}
