/* Checking the prose around a JSON value: the rules of prose.h, and those for a value inside a sentence. */
#include "reply/extract/candidates.h"
#include "reply/lexer/punctuation.h"
#include "reply/markup/markers.h"
#include "reply/phrases/search.h"
#include "reply/prose/placeholders.h"

/* The last `max_size` bytes before `end`. Empty when `start` lies after `end`. */
static msv_span get_suffix(const char *start, const char *end, ptrdiff_t max_size) {
  return (msv_span){end - start > max_size ? end - max_size : start < end ? start : end, end};
}

/* The sentence that leads up to the value. One that ends just before it counts too. */
static msv_span lead_in(const char *prose, const char *start) {
  constexpr int LONGEST = 120;
  constexpr int FENCE = 12;
  msv_span text = get_suffix(prose, start, LONGEST);
  for (const char *at = start - 1; at > text.start; at--) {
    bool full_stop = msv_is_space(*at) && msv_is_one_of(at[-1], ".!?") && at[-3] != '.' && start - at > FENCE;
    if (full_stop || at[-1] == '}')
      return (msv_span){at, start};
  }
  return text;
}

/* Under a heading of reasoning, the answer comes after that: neither in its place nor in the middle of a sentence. */
static bool is_amid_reasoning(const char *prose, const msv_candidate *candidate) {
  const char *body = msv_find_reasoning_heading_end(prose);
  if (!body)
    return false;
  const char *next = candidate->end + strspn(candidate->end, " \t\r\n>");
  return msv_skip_unicode_space(body) >= candidate->start || !candidate->ends_line ||
         (msv_is_letter(*next) && *next == msv_ascii_to_lower(*next));
}

/* Whether the candidate continues a sentence, without a colon before it. */
static bool continues_sentence(const char *prose, const msv_candidate *candidate) {
  return !candidate->starts_line && candidate->start - prose > 1 && msv_is_letter(candidate->start[-2]);
}

bool msv_is_mention_only(const msv_candidate_list *list, const msv_candidate *candidate) {
  constexpr int MAX_HEDGE_BYTES = 32;
  const char *prose = list->prose_start, *start = candidate->start;
  if (*candidate->end == '?' || msv_is_template(&list->doc.nodes[candidate->node_index], 2) ||
      (prose < start && is_amid_reasoning(prose, candidate)))
    return true;
  if (candidate->starts_line)
    return false;
  if (msv_contains_phrase(get_suffix(prose, start, MAX_HEDGE_BYTES), &MSV_HEDGE_PHRASES))
    return true;
  msv_span lead = lead_in(prose, start);
  return continues_sentence(prose, candidate) && msv_contains_phrase(lead, &MSV_INABILITY_PHRASES) &&
         !msv_contains_phrase(lead, &MSV_CONTRAST_PHRASES);
}

bool msv_is_inline(const msv_candidate_list *list, const msv_candidate *candidate) {
  if (candidate->starts_line)
    return false;
  const msv_node *value = &list->doc.nodes[candidate->node_index];
  bool may_cite = value->type == MSV_ARRAY && value->size > 0 && value[1].type == MSV_NUMBER;
  return may_cite || (continues_sentence(list->prose_start, candidate) && *candidate->end == ' ') ||
         msv_contains_phrase(lead_in(list->prose_start, candidate->start), &MSV_QUOTED_INPUT_PHRASES);
}
