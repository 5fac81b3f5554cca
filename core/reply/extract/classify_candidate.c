/* What the text round a value says about it. The cue words only ever lead to a refusal, or let a doubtful bracket
 * count; the place of a value on its line does the rest, in any language. */
#include "reply/extract/candidates.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"
#include "reply/phrases/search.h"

static const char RANGE_WORDS[] =
    "note|notes|range|interval|bounds|domain|scale|between|within|valid|allowed|possible|limits";
static const char ALTERNATIVE_WORDS[] = "actually|wait|correct*|meant|instead|oops|sorry|rather|alternative*|or";
static const char PRESENTING[] = "is|are|here|following|list|array|ids|found";

static size_t lead_size(msv_preceding_text lead) {
  return (size_t)(lead.end - lead.start);
}

static bool lead_has_phrase(msv_preceding_text lead, const msv_phrase_table *table) {
  return msv_contains_phrase((msv_span){lead.start, lead.end}, table);
}

static bool lead_ends_with(msv_preceding_text lead, const char *words) {
  const char *word = lead.end;
  while (word > lead.start && msv_is_letter(word[-1]))
    word--;
  return msv_equals_any_word(word, (size_t)(lead.end - word), words);
}

static bool is_introduced(msv_preceding_text lead) {
  const char *end = lead.end;
  return end > lead.start &&
         (msv_is_one_of(end[-1], ":=") || MSV_MATCH_LITERAL(end - 3, "：") || MSV_MATCH_LITERAL(end - 3, "→") ||
          MSV_MATCH_LITERAL(end - 2, "->") || MSV_MATCH_LITERAL(end - 2, "=>"));
}

static bool ends_sentence(const msv_candidate *candidate) {
  const char *at = candidate->end + (*candidate->end == '`');
  return candidate->ends_line || (*at == '.' && msv_is_space(at[1])) || MSV_MATCH_LITERAL(at, "。");
}

/* Whether its last words cite, as "Sources:" and "in the range" do. */
static bool cites(msv_preceding_text lead) {
  constexpr int LAST_WORDS = 24;
  const char *start = lead_size(lead) > LAST_WORDS ? lead.end - LAST_WORDS : lead.start;
  msv_span words = {start, lead.end};
  return msv_span_contains_any_word(words, RANGE_WORDS) || msv_contains_phrase(words, &MSV_CITATION_PHRASES);
}

static msv_candidate_rank in_passing(msv_preceding_text lead) {
  bool is_alternative = !lead.is_first && (msv_contains_any_word(lead.start, lead_size(lead), ALTERNATIVE_WORDS) ||
                                           lead_has_phrase(lead, &MSV_HEDGE_PHRASES));
  return is_alternative ? MSV_RANK_CONFLICTING : MSV_RANK_NOT_CANDIDATE;
}

/* Small whole numbers. */
static bool may_be_citations(const msv_node *list) {
  MSV_EACH_ITEM (item, list) {
    if (item->type != MSV_NUMBER || item->size > 3 || !msv_is_digit(*item->text) || memchr(item->text, '.', item->size))
      return false;
  }
  return true;
}

/* For brackets that prose has too: numbers, bare words, or nothing. */
static msv_candidate_rank claim_of_plain(const msv_candidate *candidate, const msv_node *value,
                                         msv_preceding_text lead) {
  bool alone = candidate->starts_line && candidate->ends_line, words = candidate->repair_result.has_bare_words;
  bool introduced = is_introduced(lead), few = value->type == MSV_ARRAY && value->size == 1;
  if (alone && candidate->is_fenced)
    return MSV_RANK_PRIMARY;
  if (words && few)
    return MSV_RANK_NOT_CANDIDATE;
  if (value->size > 0 && value->size < 3 && !lead.is_first && cites(lead))
    return MSV_RANK_NOT_CANDIDATE;
  if (!lead.is_first && MSV_MATCH_LITERAL(candidate->start, "[ ]"))
    return MSV_RANK_NOT_CANDIDATE;
  if (alone)
    return lead.is_first || introduced || !few ? MSV_RANK_PRIMARY : MSV_RANK_CONFLICTING;
  if (!words && value->size > 2 && !cites(lead) &&
      (lead.is_first || introduced || lead_ends_with(lead, "is|are|be") || !may_be_citations(value)))
    return MSV_RANK_PRIMARY;
  if (!ends_sentence(candidate) || cites(lead))
    return in_passing(lead);
  /* "Ids: [7]" answers, and "It was said earlier: [7]" cites. */
  if (introduced)
    return !few || !may_be_citations(value) || msv_contains_any_word(lead.start, lead_size(lead), PRESENTING) ||
                   lead_has_phrase(lead, &MSV_ANSWER_LABEL_PHRASES)
               ? MSV_RANK_PRIMARY
               : MSV_RANK_CONFLICTING;
  if (words || !lead_ends_with(lead, "is|are|be"))
    return in_passing(lead);
  if (lead_ends_with(lead, "are") || lead_has_phrase(lead, &MSV_ANSWER_LABEL_PHRASES))
    return MSV_RANK_PRIMARY;
  return in_passing(lead);
}

static bool has_quotes(const msv_node *value) {
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++)
    if (node->type == MSV_STRING && !node->flags)
      return true;
  return false;
}

/* {x: 1} in a sentence may be notation. */
static msv_candidate_rank claim_of_unquoted(const msv_candidate *candidate) {
  if (candidate->repair_result.has_bare_words)
    return MSV_RANK_NOT_CANDIDATE;
  return candidate->starts_line || ends_sentence(candidate) ? MSV_RANK_PRIMARY : MSV_RANK_CONFLICTING;
}

static msv_candidate_rank claim_of_scalar(const msv_reply *reply, const msv_candidate *candidate, const msv_node *value,
                                          msv_preceding_text lead) {
  if (!candidate->ends_line)
    return MSV_RANK_NOT_CANDIDATE;
  bool takes_containers = msv_get_answer_types(reply->schema) & MSV_CONTAINER_TYPES;
  if (takes_containers) {
    bool holds_json =
        value->type == MSV_STRING && !value->flags && value->size > 0 && msv_is_one_of(*value->text, "{[\"");
    return holds_json ? MSV_RANK_PRIMARY : value->flags ? MSV_RANK_NOT_CANDIDATE : MSV_RANK_FALLBACK;
  }
  return candidate->is_fenced || lead.is_first || is_introduced(lead) ? MSV_RANK_PRIMARY : MSV_RANK_CONFLICTING;
}

msv_candidate_rank msv_rank_candidate(const msv_reply *reply, const msv_candidate *candidate, const msv_node *value,
                                      msv_preceding_text preceding) {
  if (value->type < MSV_ARRAY)
    return claim_of_scalar(reply, candidate, value, preceding);
  const char *start = candidate->start;
  bool set_apart = (candidate->starts_line || is_introduced(preceding)) && ends_sentence(candidate);
  /* In code, a bare word is a variable. */
  if (candidate->repair_result.has_bare_words && candidate->in_code)
    return MSV_RANK_CONFLICTING;
  if (value->type == MSV_OBJECT && value->size > 0)
    return set_apart || has_quotes(value) ? MSV_RANK_PRIMARY : claim_of_unquoted(candidate);
  bool subscript = !candidate->starts_line && (msv_is_alphanumeric(start[-1]) || msv_is_one_of(start[-1], "_)]"));
  if (*candidate->end == '(' || (subscript && value->size <= 1 && value->node_count <= 2))
    return MSV_RANK_NOT_CANDIDATE;
  bool has_records = value->node_count > 2 && value[1].type == MSV_OBJECT;
  if (!has_records && !(msv_get_answer_types(reply->schema) & MSV_TYPE_BIT(value->type)) && !set_apart)
    return MSV_RANK_NOT_CANDIDATE;
  if (!has_records && !has_quotes(value) && !(value->node_count > 3 && value[1].type == MSV_ARRAY))
    return claim_of_plain(candidate, value, preceding);
  bool stands_out = has_records || value->node_count > 2 || candidate->starts_line || is_introduced(preceding) ||
                    lead_ends_with(preceding, "is|are|be");
  return stands_out ? MSV_RANK_PRIMARY : in_passing(preceding);
}

bool msv_starts_as_json(const msv_candidate *candidate, const msv_node *value, msv_preceding_text preceding) {
  const char *first = candidate->start;
  while (first < candidate->end && (*first == '[' || *first == '{'))
    first = msv_skip_unicode_space(first + 1);
  bool set_apart = candidate->starts_line || is_introduced(preceding);
  msv_syntax_status fault = candidate->repair_result.status;
  bool names_only = value->type == MSV_OBJECT && value->size == 0 && fault == MSV_SYNTAX_MALFORMED && !set_apart;
  if (msv_read_quote(first).family == MSV_QUOTE_DOUBLE || *first == '\'' || (*first == '\\' && first[1] == '"'))
    return !names_only;
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++)
    if ((node->type == MSV_STRING && !node->flags) || (node->type == MSV_OBJECT && node->size > 0 && set_apart))
      return true;
  if (fault == MSV_SYNTAX_TRUNCATED && !*candidate->repair_result.position)
    return set_apart || value->size > 1;
  if (value->type != MSV_ARRAY || !set_apart)
    return false;
  if (fault == MSV_SYNTAX_ELIDED || fault == MSV_SYNTAX_NOT_FINITE)
    return value->size > 0 || *first != '.' || *msv_skip_unicode_space(first + 3) == ',';
  return value->size > 0 && value[1].type != MSV_STRING && *candidate->repair_result.position != ')' &&
         !cites(preceding) &&
         !(value->size == 2 && candidate->repair_result.position[-1] != ' ' &&
           *candidate->repair_result.position == '[');
}

/* `"key": ` at the start of a line, or after a comma. */
static bool follows_key(const char *before, const char *floor) {
  if (before - floor < 4 || before[-1] != ':')
    return false;
  const char *closing = msv_trim_trailing_space(floor, before - 1) - 1, *opening = closing - 1;
  if (closing <= floor || (*closing != '"' && *closing != '\''))
    return false;
  while (opening > floor && *opening != *closing && *opening != '\n')
    opening--;
  const char *ahead = msv_trim_trailing_space(floor, opening);
  return *opening == *closing &&
         (ahead == floor || msv_is_one_of(ahead[-1], ",{") || memchr(ahead, '\n', (size_t)(opening - ahead)));
}

bool msv_is_fragment(const msv_candidate *candidate, const msv_node *value, const char *lower_bound) {
  const char *before = msv_trim_trailing_space(lower_bound, candidate->start), *after = candidate->end;
  if (follows_key(before, lower_bound) ||
      (before > lower_bound && before[-1] == ',' && (!before[-2] || msv_is_one_of(before[-2], "\"}]")) &&
       candidate->rank == MSV_RANK_PRIMARY))
    return true;
  if (value->type < MSV_ARRAY)
    return false;
  if (*after == '"' && candidate->start[-1] != '"')
    return true;
  while (after = msv_skip_unicode_space(after), *after == '}' || *after == ']')
    after++;
  bool comma = *after == ',';
  after = msv_skip_unicode_space(after + comma);
  if (msv_is_quoted_key_at(after) || (comma && (msv_is_one_of(*after, value->type == MSV_OBJECT ? "\"[" : "\"{[") ||
                                                MSV_MATCH_LITERAL(after, "...") || MSV_MATCH_LITERAL(after, "…"))))
    return true;
  return comma &&
         (!*after || (value->type == MSV_OBJECT
                          ? msv_is_bare_key_at(after) && !memchr(after, ' ', (size_t)(msv_skip_bare_key(after) - after))
                          : msv_is_digit(*after)));
}
