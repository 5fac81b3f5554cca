/* Iterates over the backslashes of an undecoded JSON string in padded text. */
#ifndef MSV_REPLY_ESCAPES_BACKSLASHES_H
#define MSV_REPLY_ESCAPES_BACKSLASHES_H

#include "base/text.h"

/* Returns the first backslash in [`position`, `end`), or nullptr. */
static inline const char *msv_find_backslash(const char *position, const char *end) {
  return position < end ? memchr(position, '\\', (size_t)(end - position)) : nullptr;
}

/* Visits a doubled backslash once. `name` is a declarator, which takes no parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MSV_EACH_BACKSLASH(name, start, end)                                                                           \
  for (const char *name = msv_find_backslash(start, end); name; name = msv_find_backslash(name + 2, end))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether `backslash` starts \b, \f, \n, \r or \t. */
static inline bool msv_is_control_escape(const char *backslash) {
  return msv_is_one_of(backslash[1], "bfnrt");
}

/* Whether `backslash` directly follows a control escape, as in indentation and blank lines. */
static inline bool msv_follows_control_escape(const char *backslash) {
  return backslash[-2] == '\\' && msv_is_control_escape(backslash - 2);
}

/* Skips letters, digits, underscores and hyphens. */
static inline const char *msv_skip_file_name(const char *position) {
  while (msv_is_alphanumeric(*position) || *position == '_' || *position == '-')
    position++;
  return position;
}

#endif
