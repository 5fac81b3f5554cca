/* Finds the JSON values in a reply that could be the answer, and ranks them by their surrounding text. */
#ifndef MSV_REPLY_EXTRACT_CANDIDATES_H
#define MSV_REPLY_EXTRACT_CANDIDATES_H

#include "reply/context.h"
#include "reply/repair/repair.h"

/* How strongly a value's position suggests that it is the answer. */
typedef enum msv_candidate_rank : uint8_t {
  MSV_RANK_NOT_CANDIDATE, /* part of a sentence, such as a citation, an interval or a placeholder */
  MSV_RANK_CONFLICTING,   /* not the answer, but makes a different answer ambiguous */
  MSV_RANK_FALLBACK,      /* the answer only if the reply has nothing else */
  MSV_RANK_PRIMARY
} msv_candidate_rank;

/* A value, or a broken attempt at one, in the reply's text. */
typedef struct msv_candidate {
  const char *start, *end;
  msv_repair_result repair_result;
  uint32_t node_index;                       /* in the `doc` of its list */
  uint32_t first_repair_index, repair_count; /* its range of `ws->repairs` */
  msv_candidate_rank rank;
  bool starts_line, ends_line;
  bool is_fenced, in_code; /* `in_code`: the fence names a programming language */
  bool may_be_draft;       /* it is beside prose inside an unknown tag */
  bool is_unbalanced;      /* it has a syntax error, and its brackets never close */
} msv_candidate;

/* The start of text that is part of no candidate. Between two candidates, only the first of each kind is kept. */
typedef struct msv_discarded_span {
  const char *position, *repair_kind;
} msv_discarded_span;

/* The result of msv_find_candidates. The workspace owns its contents. */
typedef struct msv_candidate_list {
  msv_doc doc;
  MSV_LIST(msv_candidate) candidates;
  MSV_LIST(msv_discarded_span) discarded_spans;
  const char *prose_start; /* the first prose outside reasoning, or nullptr */
} msv_candidate_list;

/* Fills *list, which must be zero-initialized except for `doc`. If the reply ends inside reasoning or an unknown
 * tag, fails with MSV_TRUNCATED and returns false. */
[[nodiscard]] bool msv_find_candidates(const msv_reply *reply, msv_candidate_list *list);

/* The prose directly before a value. */
typedef struct msv_preceding_text {
  const char *start, *end; /* the sentence so far, without the markup before the value */
  bool is_first;           /* no prose or candidate precedes the value */
} msv_preceding_text;

/* Returns the rank of `candidate`, which was read as `value` without a syntax error. */
msv_candidate_rank msv_rank_candidate(const msv_reply *reply, const msv_candidate *candidate, const msv_node *value,
                                      msv_preceding_text preceding);

/* Returns whether `candidate`, which has a syntax error, starts as JSON and not as brackets in a sentence. `value`
 * is the part that was read. */
bool msv_starts_as_json(const msv_candidate *candidate, const msv_node *value, msv_preceding_text preceding);

/* Returns whether the text around `candidate` shows that `value` is part of a larger value. The search goes back no
 * further than `lower_bound`. */
bool msv_is_fragment(const msv_candidate *candidate, const msv_node *value, const char *lower_bound);

/* Returns whether the sentence of `candidate` asks about it, guesses it or is reasoning. `list->prose_start` must
 * not be nullptr. */
bool msv_is_mention_only(const msv_candidate_list *list, const msv_candidate *candidate);

/* Returns the `is_inline` field of msv_prose for `candidate`. `list->prose_start` must not be nullptr. */
bool msv_is_inline(const msv_candidate_list *list, const msv_candidate *candidate);

#endif
