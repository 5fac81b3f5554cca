/* The strict RFC 8259 reader. */
#ifndef MSV_FORMATS_JSON_READ_H
#define MSV_FORMATS_JSON_READ_H

#include "base/text.h"
#include "document/duplicate_keys.h"

/* The result of msv_json_read_value. */
typedef struct msv_json_result {
  const char *position;         /* the end of the value, or the position of the error */
  const char *expected;         /* the token that was expected at `position`; nullptr on success */
  bool exceeds_depth;           /* the error is that nesting exceeds `limits->depth` */
  bool may_have_duplicate_keys; /* the value must go through msv_merge_duplicate_keys */
} msv_json_result;

/* Appends the value at `position`, after optional whitespace, to `doc`, and ignores the text after it. `text` must
 * be valid UTF-8, and offsets count from `text.start`. `depth` is the nesting level of the value. A syntax error
 * leaves `doc` and the workspace's error unchanged. */
[[nodiscard]] msv_json_result msv_json_read_value(msv_doc *doc, msv_padded_text text, const char *position,
                                                  size_t depth);

/* Fails with MSV_SYNTAX and "expected X but found Y", where Y describes the text at `position`. */
void msv_fail_expected(msv_workspace *ws, msv_padded_text text, const char *position, const char *expected);

/* Reads `text` as exactly one value, after an optional byte-order mark. The result is allocated in `ws`, and borrows
 * from `text`. Fails and returns nullptr on invalid UTF-8, a syntax error, or duplicate keys that `policy` rejects. */
[[nodiscard]] const msv_node *msv_json_read(msv_workspace *ws, msv_padded_text text, msv_duplicate_policy policy);

#endif
