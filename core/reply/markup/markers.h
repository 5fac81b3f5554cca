/* Recognizes the markers that models and chat templates write around an answer: fences, special tokens and tags.
 *
 * An excluded block is a range that never contains the answer, such as reasoning or another role's turn. Every
 * position must be in padded text. */
#ifndef MSV_REPLY_MARKUP_MARKERS_H
#define MSV_REPLY_MARKUP_MARKERS_H

#include "base/text.h"

/* The kind of a marker. */
typedef enum msv_marker_kind : uint8_t {
  MSV_MARKER_NONE,
  MSV_MARKER_FENCE,
  MSV_MARKER_TOKEN,       /* a chat template's special token, or a tag that wraps answers */
  MSV_MARKER_TAG,         /* any other tag, which may be ordinary text */
  MSV_MARKER_BLOCK_START, /* opens an excluded block */
  MSV_MARKER_BLOCK_END    /* closes an excluded block */
} msv_marker_kind;

/* A recognized marker. It borrows the text. */
typedef struct msv_marker {
  msv_marker_kind kind;
  uint8_t family; /* pairs the start and end of an excluded block; 0 for none */
  bool ends_turn;
  bool may_be_text;            /* a token that also occurs in text, such as List<Result> or "[JSON]" */
  bool is_unknown, is_closing; /* of a tag or token; `is_unknown`: its name is not a known one */
  const char *end;
  const char *label; /* a fence's language, or the name of a tag or token */
  size_t label_size;
} msv_marker;

constexpr int MSV_MAX_MARKER_BYTES = 160;

/* Returns true for the first byte of every marker. */
static inline bool msv_may_start_marker(char byte) {
  return byte == '<' || byte == '`' || byte == '~' || byte == '[' || byte == '.' || byte == 'a' || byte == '&' ||
         byte == '\\' || byte == '\xE2' || byte == '\xE3' || byte == '\xEF';
}

/* The slow path of msv_read_marker. */
msv_marker msv_read_marker_slow(const char *position);

/* Returns the marker at `position`. Its kind is MSV_MARKER_NONE if there is none. Reads bytes before `position` too. */
static inline msv_marker msv_read_marker(const char *position) {
  return msv_may_start_marker(*position) ? msv_read_marker_slow(position) : (msv_marker){};
}

/* Returns the start of the first marker in [`position`, `end`), and sets *marker. Returns `end` if there is none. */
const char *msv_find_marker(const char *position, const char *end, msv_marker *marker);

/* Returns whether text after `end` is needed to determine which marker, if any, starts at `position`. */
bool msv_is_marker_incomplete(const char *position, const char *end);

/* The state of an open excluded block. */
typedef struct msv_excluded_block {
  uint8_t family;
  bool in_fence; /* a fence is open inside a fenced block */
} msv_excluded_block;

/* Updates `block` for the next `marker` inside it. Returns whether `marker` closes the block. */
bool msv_advance_excluded_block(msv_excluded_block *block, const msv_marker *marker);

/* Returns the end of the block that `opening_marker` opens. If `text` ends inside reasoning, fails with
 * MSV_TRUNCATED and returns nullptr. */
[[nodiscard]] const char *msv_skip_excluded_block(msv_workspace *ws, msv_padded_text text,
                                                  const msv_marker *opening_marker);

/* Returns the end of a heading such as "Thinking..." or "== thought ==" at `start`, or nullptr. Such a heading has
 * no closing marker. */
const char *msv_find_reasoning_heading_end(const char *start);

/* The unknown tag or token that is currently open, which may enclose reasoning. A value inside one is not an answer
 * if there is prose beside it, or if the reply ends inside the tag. A token needs no closing marker.
 * Zero-initialized when none is open. */
typedef struct msv_open_tag {
  const char *position;
  msv_marker marker;
} msv_open_tag;

/* Updates *tag for the next `marker`, which starts at `position`. Returns whether `marker` closes the open tag. */
bool msv_track_open_tag(msv_open_tag *tag, const char *position, const msv_marker *marker, bool starts_line);

/* Fails with MSV_TRUNCATED, because `text` ends inside `tag`. */
void msv_fail_inside_tag(msv_workspace *ws, msv_padded_text text, const msv_open_tag *tag);

/* Where a block counts as reasoning in a plain-text answer. Blocks such as <draft> and <example> may be requested
 * content. */
typedef enum msv_reasoning_scope : uint8_t {
  MSV_NOT_REASONING,
  MSV_REASONING_AT_START,
  MSV_REASONING_ANYWHERE
} msv_reasoning_scope;

/* `marker` is the MSV_MARKER_BLOCK_START or MSV_MARKER_BLOCK_END at `position`. */
msv_reasoning_scope msv_get_reasoning_scope(const char *position, const msv_marker *marker);

/* Returns whether `marker` starts or ends a channel, whose text is delimited by further tokens. */
bool msv_is_channel_marker(const msv_marker *marker);

/* Returns the static repair kind that is reported when `marker` is removed. */
const char *msv_get_marker_repair_kind(const msv_marker *marker);

#endif
