#include "reply/prose/prose.h"
#include "formats/flat/cell.h"
#include "formats/toon/header.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"
#include "reply/markup/markers.h"
#include "reply/prose/contradiction.h"
#include "reply/prose/cues.h"
#include "reply/prose/free_text.h"
#include "reply/prose/placeholders.h"

constexpr int NEARBY_SENTENCE_COUNT = 5;
constexpr int HEAD_SENTENCE_COUNT = 12;

/* The prose on one side of the value. */
typedef struct passage {
  msv_sentence_list sentences;
  msv_sentence_index index;
} passage;

static void index_passage(passage *self) {
  msv_index_sentences(&self->index, self->sentences.items, self->sentences.count);
}

/* Drops final sentences that are only a sign-off, which no rule objects to. "Feel free to ignore this" is more. */
static void drop_sign_offs(msv_sentence_list *sentences) {
  for (; sentences->count > 0; sentences->count--) {
    msv_span last = sentences->items[sentences->count - 1];
    for (const char *position = last.start; position < last.end - 1; position++)
      if (!msv_is_letter(*position) && !msv_is_one_of(*position, " '"))
        return;
    if (!msv_starts_with_phrase(last, &MSV_SIGN_OFF_PHRASES) || msv_starts_with_any_word(last, "feel free"))
      return;
  }
}

static const char *get_first_sentence(const passage *self, msv_sentence_set set) {
  return set ? self->sentences.items[__builtin_ctz(set)].start : nullptr;
}

/* The value itself, or a list that is its only member or holds most of its nodes. */
static const msv_node *find_list(const msv_node *value) {
  const msv_node *list = value->type == MSV_ARRAY ? value : nullptr;
  for (const msv_node *node = value + 1; !list && node < msv_get_next_sibling(value); node++)
    if (node->type == MSV_ARRAY && (value->size == 1 || 2 * node->node_count > value->node_count))
      list = node;
  return list;
}

/* ---- Examples and refusals ---- */

static bool is_filler(const msv_node *node) {
  return (node->type == MSV_STRING || node->type == MSV_NUMBER) &&
         (msv_equals_any_word(node->text, node->size, "0|0.0|unknown") || msv_is_null_literal(msv_node_get_span(node)));
}

/* Whether at least two members, and more than half of them, are such as "unknown" and 0. */
static bool is_mostly_filler(const msv_node *value) {
  size_t filler_count = 0;
  if (value->type != MSV_OBJECT)
    return false;
  MSV_EACH_KEY (key, value) {
    filler_count += is_filler(key + 1);
  }
  return filler_count >= 2 && 2 * filler_count > value->size;
}

/* Whether the value's only scalar says that there is no answer. */
static bool is_abstention(const msv_node *value) {
  const msv_node *last = msv_get_next_sibling(value) - 1;
  return value->node_count <= 3 && (last->type == MSV_NULL || (last->type == MSV_STRING && is_filler(last)));
}

/* Returns `lead_in` if it may introduce a sample of the format and not the answer, else 0. */
static msv_sentence_set find_hypothetical_lead_in(const msv_node *value, const msv_sentence_index *index,
                                                  msv_sentence_set lead_in) {
  if (msv_find_matching_sentences(index, &MSV_FORMAT_MENTION_PHRASES) & lead_in)
    return lead_in;
  if (!(msv_find_matching_sentences(index, &MSV_HYPOTHETICAL_PHRASES) & lead_in))
    return 0;
  msv_sentence_set definite = msv_find_matching_sentences(index, &MSV_OWN_ANSWER_PHRASES) |
                              msv_find_matching_sentences(index, &MSV_CONCLUSION_PHRASES);
  return lead_in &
         (msv_find_matching_sentences(index, &MSV_CONDITION_PHRASES) | (is_abstention(value) ? 0 : ~definite));
}

/* `lead_in` is the last sentence of `before`, or empty if a value stands between it and this one. */
static const char *find_example_cue(const msv_node *value, const msv_prose *prose, const passage *before,
                                    const passage *after, msv_sentence_set lead_in) {
  const msv_sentence_index *index = &before->index;
  msv_sentence_set introduction = 0;
  for (size_t number = 0; number < before->sentences.count; number++)
    introduction |= (msv_sentence_set)(before->sentences.items[number].start >= prose->lead_in_start) << number;
  msv_sentence_set cues = (msv_find_matching_sentences(index, &MSV_EXAMPLE_PHRASES) & lead_in) |
                          (msv_find_matching_sentences(index, &MSV_FABRICATION_PHRASES) & introduction);
  bool is_empty = value->type >= MSV_ARRAY && value->size == 0;
  msv_sentence_set refusals =
      msv_find_matching_sentences(index, &MSV_REFUSAL_PHRASES) & (is_empty ? introduction : lead_in);
  if (refusals && !is_empty && before->sentences.items[before->sentences.count - 1].end[-1] == ':')
    refusals &= ~msv_find_matching_sentences(index, &MSV_CONTRAST_PHRASES); /* "..., but here is the rest:" */
  cues |= refusals;
  if (cues)
    return get_first_sentence(before, cues);
  msv_sentence_set nearby = (1U << NEARBY_SENTENCE_COUNT) - 1;
  cues = msv_find_matching_sentences(&after->index, &MSV_FABRICATION_PHRASES) & nearby;
  if (cues)
    return get_first_sentence(after, cues);

  msv_sentence_set hypothetical = find_hypothetical_lead_in(value, index, lead_in);
  if (hypothetical && (prose->has_invalid_successor || msv_is_template(value, 1) ||
                       msv_span_contains_any_word((msv_span){before->sentences.items[0].start, prose->before.end},
                                                  "there is no|there are no|has no|contains no")))
    return get_first_sentence(before, hypothetical);
  cues = is_empty ? msv_find_matching_sentences(index, &MSV_INABILITY_PHRASES) & introduction : 0;
  if (cues && !msv_span_contains_any_word(prose->before, "find|found|no|any"))
    return get_first_sentence(before, cues);
  if (!hypothetical && !prose->is_inline && !msv_is_template(value, 1) && !is_mostly_filler(value))
    return nullptr;
  cues = msv_find_matching_sentences(index, &MSV_INABILITY_PHRASES);
  return cues ? get_first_sentence(before, cues)
              : get_first_sentence(after, msv_find_matching_sentences(&after->index, &MSV_INABILITY_PHRASES) & nearby);
}

/* ---- Retractions ---- */

static msv_sentence_set find_retractions(const msv_sentence_index *index) {
  msv_sentence_set errors = msv_find_matching_sentences(index, &MSV_ERROR_PREDICATE_PHRASES);
  return msv_find_matching_sentences(index, &MSV_RETRACTION_PHRASES) |
         (errors ? errors & msv_find_matching_sentences(index, &MSV_SELF_REFERENCE_PHRASES) : 0);
}

/* Whether the value has `false` or a word for "no", which a denial after it repeats. */
static bool has_negative_scalar(const msv_node *value) {
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++)
    if ((node->type == MSV_BOOLEAN && !node->size) ||
        (node->type == MSV_STRING &&
         msv_equals_any_word(node->text, node->size, "no|false|não|non|nein|нет|否|不|いいえ")))
      return true;
  return false;
}

/* Whether the first sentence after the value starts with an interjection or a denial, or is short and names an error.
 */
static bool starts_with_objection(const msv_node *value, const passage *after) {
  constexpr int MAX_SHORT_SENTENCE_LENGTH = 48;
  if (after->sentences.count == 0)
    return false;
  msv_span first = after->sentences.items[0];
  if (msv_starts_with_phrase(first, &MSV_INTERJECTION_PHRASES))
    return !msv_span_contains_any_word(first,
                                       "could not|couldn't|couldn’t|cannot|can't|can’t|unable|no pude|pas pu|konnte");
  if (msv_starts_with_phrase(first, &MSV_DENIAL_PHRASES))
    return !has_negative_scalar(value);
  return msv_utf8_count_code_points(first.start, msv_span_get_size(first)) <= MAX_SHORT_SENTENCE_LENGTH &&
         !msv_starts_with_any_word(first, "sorry|apologies|i apologi|my apologies") &&
         (msv_find_matching_sentences(&after->index, &MSV_ERROR_TERM_PHRASES) & 1);
}

/* ---- Elisions ---- */

/* Returns the number in "Here are the 3 rows:", or 0. */
static size_t get_announced_count(msv_span sentence) {
  bool is_lead_in = msv_starts_with_phrase(sentence, &MSV_LEAD_IN_PHRASES) &&
                    !msv_span_contains_any_word(sentence, "of the|from|out of|among");
  for (const char *position = sentence.start; position < sentence.end; position++) {
    size_t count;
    if (!msv_is_digit(*position) || (position > sentence.start && !msv_is_one_of(position[-1], " [(")))
      continue;
    msv_span after = {msv_scan_count(position, &count), sentence.end};
    bool is_header = position - sentence.start > 1 && position[-1] == '[' && msv_is_letter(position[-2]);
    if (after.start < after.end &&
        (((is_header || position[-1] == '(') && msv_starts_with_any_word(after, "]:|):")) ||
         (is_lead_in && msv_starts_with_any_word(after, " rows| items| records| entries| results"))))
      return count;
  }
  return 0;
}

/* Such as "(12 weitere Zeilen)", in any language: brackets that start with a number other than `item_count`. */
static bool counts_omitted_items(msv_span sentence, size_t item_count) {
  size_t opener_size = *sentence.start == '(' ? 1 : MSV_MATCH_LITERAL(sentence.start, "（"), count;
  const char *number = sentence.start + opener_size + (sentence.start[opener_size] == '+');
  return opener_size > 0 && msv_is_digit(*number) && *msv_scan_count(number, &count) != ')' && count != item_count;
}

static bool is_ellipsis(msv_span sentence) {
  while (sentence.start < sentence.end && msv_is_one_of(*sentence.start, "`*(/#, "))
    sentence.start++;
  return sentence.start < sentence.end && (MSV_MATCH_LITERAL(sentence.start, "..") || msv_is_elision(sentence));
}

static const char *find_trailing_elision(const msv_node *list, const passage *after) {
  if (after->sentences.count == 0)
    return nullptr;
  msv_span first = after->sentences.items[0];
  if (is_ellipsis(first) || (list && counts_omitted_items(first, list->size)) ||
      (list && msv_ends_with_ellipsis(first) && !msv_starts_with_phrase(first, &MSV_SIGN_OFF_PHRASES)))
    return first.start;
  msv_sentence_set cues = msv_find_matching_sentences(&after->index, &MSV_ELISION_PHRASES) & (list ? UINT32_MAX : 1);
  cues |= list ? msv_find_matching_sentences(&after->index, &MSV_LIST_ELISION_PHRASES) : 0;
  cues &= cues ? ~msv_find_matching_sentences(&after->index, &MSV_SIGN_OFF_PHRASES) : 0;
  return get_first_sentence(after, cues);
}

static const char *find_leading_elision(const msv_node *list, const passage *before, msv_sentence_set lead_in) {
  if (!list || !lead_in)
    return nullptr;
  msv_span last = before->sentences.items[before->sentences.count - 1];
  bool is_partial = (msv_find_matching_sentences(&before->index, &MSV_PARTIAL_LIST_PHRASES) & lead_in) != 0;
  return is_partial || get_announced_count(last) > list->size ? last.start : nullptr;
}

bool msv_has_retraction(msv_span text) {
  passage self;
  self.sentences = (msv_sentence_list){.capacity = 1, .count = 1, .items = {text}};
  index_passage(&self);
  return find_retractions(&self.index) || starts_with_objection(&(msv_node){.node_count = 1}, &self) ||
         msv_find_matching_sentences(&self.index, &MSV_FABRICATION_PHRASES) ||
         find_trailing_elision(&(msv_node){.type = MSV_ARRAY}, &self);
}

/* ---- All rules ---- */

[[nodiscard]] static bool fail_at(msv_workspace *ws, msv_padded_text text, msv_status status, const char *position,
                                  const char *message, const char *feedback) {
  msv_fail(ws, status, (size_t)(position - text.start), "%s", message);
  ws->error.feedback = feedback;
  return false;
}

bool msv_check_prose(msv_workspace *ws, msv_padded_text text, const msv_node *value, const msv_prose *prose) {
  passage before, after;
  before.sentences = (msv_sentence_list){.capacity = NEARBY_SENTENCE_COUNT};
  after.sentences = (msv_sentence_list){.head_count = HEAD_SENTENCE_COUNT, .capacity = MSV_MAX_SENTENCE_COUNT};
  msv_split_sentences(&before.sentences, (msv_span){prose->before.start, prose->lead_in_start});
  msv_split_sentences(&before.sentences, (msv_span){prose->lead_in_start, prose->before.end});
  msv_split_sentences(&after.sentences, prose->after);
  drop_sign_offs(&after.sentences);
  index_passage(&before);
  index_passage(&after);
  size_t before_count = before.sentences.count;
  bool has_lead_in = before_count > 0 && before.sentences.items[before_count - 1].start >= prose->lead_in_start;
  msv_sentence_set lead_in = has_lead_in ? 1U << (before_count - 1) : 0;

  const char *position = find_example_cue(value, prose, &before, &after, lead_in);
  if (position)
    return fail_at(ws, text, MSV_NO_ANSWER, position, "the reply mentions a value but does not give it as the answer",
                   "The reply does not give a final answer. Give the answer and nothing else.");
  position = get_first_sentence(&after, find_retractions(&after.index) | starts_with_objection(value, &after));
  if (position)
    return fail_at(ws, text, MSV_NO_ANSWER, position, "the text after the value retracts it",
                   "The reply retracts its answer. Give the final answer and nothing else.");
  const msv_node *list = find_list(value);
  position = find_leading_elision(list, &before, lead_in);
  position = position ? position : find_trailing_elision(list, &after);
  if (position)
    return fail_at(ws, text, MSV_NO_ANSWER, position, "the text says that the value is incomplete",
                   "The reply omits part of the answer. Give the whole answer and nothing else.");
  position = after.sentences.count > 0
                 ? msv_find_contradiction(value, &after.sentences, &after.index, prose->repeats_prompt)
                 : nullptr;
  if (position)
    return fail_at(ws, text, MSV_AMBIGUOUS, position, "the text after the value states a different answer",
                   "The text after the answer disagrees with it. Give the final answer and nothing else.");
  return true;
}

/* Returns the longest string of `value` that `answer` ends with, as a span of `answer`. It may be empty. */
static msv_span find_final_text(const msv_node *value, msv_span answer) {
  msv_span text = {answer.end, answer.end};
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++)
    if (node->type == MSV_STRING && node->size > msv_span_get_size(text) && node->size <= msv_span_get_size(answer) &&
        memcmp(node->text, answer.end - node->size, node->size) == 0)
      text.start = answer.end - node->size;
  return text;
}

bool msv_check_grammar_answer(msv_workspace *ws, msv_padded_text text, const msv_node *value, const msv_prose *prose,
                              bool is_fenced) {
  msv_span answer = {prose->before.end, prose->after.start};
  bool has_lead_in = prose->before.start < answer.start,
       has_prose = has_lead_in || msv_skip_space(answer.end) < text.end;
  if (has_prose && !msv_check_prose(ws, text, value, prose))
    return false;
  msv_span last = find_final_text(value, answer), rest = {msv_skip_inline_space(answer.end), text.end};
  rest.start += *rest.start == '\n';
  bool has_next_line = !is_fenced && *msv_skip_space(rest.start) && !msv_read_marker(msv_skip_space(rest.start)).kind;
  if (last.start < last.end &&
      (msv_ends_in_sign_off(last) || (has_next_line && msv_may_continue_text(last, rest, has_lead_in))))
    return fail_at(ws, text, MSV_AMBIGUOUS, last.start, "the end of this text is unclear, since a remark may follow it",
                   "The answer's last text may include a remark. Write nothing after the answer.");
  return true;
}
