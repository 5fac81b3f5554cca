/* The state and functions that the files of the JSON repairer share.
 *
 * A function that reads a token advances `repairer->position`, and returns false after recording a syntax error. */
#ifndef MSV_REPLY_REPAIR_REPAIRER_H
#define MSV_REPLY_REPAIR_REPAIRER_H

#include "reply/context.h"
#include "reply/lexer/punctuation.h"
#include "reply/markup/markers.h"
#include "reply/repair/repair.h"

/* Repairs of notation that a model repeats throughout an answer. Only the first few of each kind are listed. */
typedef enum msv_recurring_repair : uint8_t {
  MSV_RECURRING_QUOTES,
  MSV_RECURRING_UNQUOTED_KEY,
  MSV_RECURRING_LITERAL,
  MSV_RECURRING_TRAILING_COMMA,
  MSV_RECURRING_FULL_WIDTH,
  MSV_RECURRING_REPAIR_COUNT
} msv_recurring_repair;

/* The state of one msv_repair_value call. */
typedef struct msv_repairer {
  msv_doc *doc;
  msv_padded_text text;
  const char *position;
  msv_repair_context context;
  msv_repair_result result;
  struct {
    uint32_t reported_count, last_repair_index; /* the second is an index into `ws->repairs` */
  } recurring[MSV_RECURRING_REPAIR_COUNT];
  size_t first_repair_index, open_array_count, open_object_count, doubled_brace_depth;
  const char *key_start; /* of the last member */
  const char *value_end; /* of the last entry, until the next one starts; otherwise nullptr */
  bool in_blockquote;
  bool is_after_line_end, is_after_comment; /* of the last whitespace that was skipped */
  /* The last string whose backslashes were, or could have been, kept. */
  const char *literal_string, *path_like_string;
  const char *formula_string; /* the last string whose escapes could be LaTeX */

  /* A closing bracket or quote was inserted before the end of the text; and another value followed it. */
  bool has_inserted_closer, has_value_after_inserted_closer;
} msv_repairer;

/* The syntactic position of a token. */
typedef enum msv_token_role : uint8_t {
  MSV_ROLE_ROOT,
  MSV_ROLE_KEY,
  MSV_ROLE_MEMBER_VALUE,
  MSV_ROLE_ARRAY_ITEM,
  MSV_ROLE_TUPLE_ITEM
} msv_token_role;

/* Returns the bracket that closes the container of a token with `role`. */
static inline char msv_get_closing_bracket(msv_token_role role) {
  return role == MSV_ROLE_ARRAY_ITEM ? ']' : role == MSV_ROLE_TUPLE_ITEM ? ')' : '}';
}

static inline size_t msv_repairer_get_offset(const msv_repairer *repairer, const char *position) {
  return (size_t)(position - repairer->text.start);
}

/* Reports a repair at `position`. `kind` must be static. */
void msv_record_repair(msv_repairer *repairer, const msv_path *path, const char *position, const char *kind);

/* As msv_record_repair, but past a limit only increments `more` of the last listed repair of this `kind`. */
void msv_record_recurring_repair(msv_repairer *repairer, const msv_path *path, const char *position,
                                 msv_recurring_repair kind);

/* Stores the error in `repairer->result`. Always returns false. */
[[nodiscard]] bool msv_record_syntax_error(msv_repairer *repairer, msv_syntax_status status, const char *position);

/* Records MSV_SYNTAX_MALFORMED at the current position, or MSV_SYNTAX_TRUNCATED or MSV_SYNTAX_ELIDED if the text
 * ends or has an ellipsis there. `expected` must be static. Always returns false. */
[[nodiscard]] bool msv_record_expected_token(msv_repairer *repairer, const char *expected);

/* Returns whether a final paragraph without JSON punctuation starts at `position`. */
bool msv_is_trailing_prose_at(const msv_repairer *repairer, const char *position);

/* Returns whether `position` is at the end of the text, a fence, a special token or trailing prose. */
static inline bool msv_is_answer_end(const msv_repairer *repairer, const char *position) {
  if (position >= repairer->text.end)
    return true;
  msv_marker_kind kind =
      *position == '<' || *position == '`' || *position == '~' ? msv_read_marker(position).kind : MSV_MARKER_NONE;
  return kind == MSV_MARKER_FENCE || kind == MSV_MARKER_TOKEN ||
         (position[-1] == '\n' && msv_is_trailing_prose_at(repairer, position));
}

/* Returns the size of an escaped line break or tab, or a Markdown blockquote marker, at `position`; else 0. */
static inline size_t msv_match_whitespace_substitute(const char *position) {
  if (*position == '\\')
    return position[1] == 'n' || position[1] == 't' || position[1] == 'r' ? 2 : 0;
  return *position == '>' && position[-1] == '\n';
}

/* Returns whether a #, C-style or HTML comment starts at `position`. */
bool msv_is_comment_at(const char *position);

/* The slow path of msv_skip_whitespace_and_comments. */
[[nodiscard]] bool msv_skip_whitespace_and_comments_slow(msv_repairer *repairer, msv_token_role role,
                                                         const msv_path *path);

/* Returns false if a comment is unterminated, replaces data or may be part of a string. */
[[nodiscard]] MSV_INLINE bool msv_skip_whitespace_and_comments(msv_repairer *repairer, msv_token_role role,
                                                               const msv_path *path) {
  const char *position = msv_skip_space(repairer->position);
  if (MSV_UNLIKELY(*position == '/' || *position == '#' || *position == '<' || *position == '>' || *position == '\\' ||
                   (signed char)*position < ' '))
    return msv_skip_whitespace_and_comments_slow(repairer, role, path);
  repairer->is_after_comment = false;
  repairer->is_after_line_end =
      position > repairer->position &&
      (*repairer->position == '\n' || (position - repairer->position > 1 &&
                                       memchr(repairer->position, '\n', (size_t)(position - repairer->position))));
  repairer->position = position;
  return true;
}

/* Appends the string that starts with the quote, or the backslash of an escaped quote, at the current position. For
 * a key, `path` is that of the object, and repairs are reported at the member. */
[[nodiscard]] bool msv_repair_string(msv_repairer *repairer, msv_token_role role, const msv_path *path);

/* Appends the number, literal or unquoted text at the current position. */
[[nodiscard]] bool msv_repair_unquoted_value(msv_repairer *repairer, msv_token_role role, const msv_path *path);

#endif
