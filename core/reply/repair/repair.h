/* Reads one JSON value whose syntax may be broken, without reference to a schema. */
#ifndef MSV_REPLY_REPAIR_REPAIR_H
#define MSV_REPLY_REPAIR_REPAIR_H

#include "base/text.h"
#include "document/path.h"

/* The reason that a value could not be repaired. */
typedef enum msv_syntax_status : uint8_t {
  MSV_SYNTAX_OK,
  MSV_SYNTAX_MALFORMED,
  MSV_SYNTAX_TRUNCATED,
  MSV_SYNTAX_ELIDED,      /* an ellipsis or a comment replaces part of the data */
  MSV_SYNTAX_PLACEHOLDER, /* such as <name> in place of a value */
  MSV_SYNTAX_NOT_FINITE,  /* NaN or Infinity */
  MSV_SYNTAX_AMBIGUOUS_QUOTES,
  MSV_SYNTAX_MISPLACED_COMMA, /* a comma before a closing quote may be the missing separator */
  MSV_SYNTAX_AMBIGUOUS_ESCAPES,
  MSV_SYNTAX_FRAGMENT /* the value is part of a larger one */
} msv_syntax_status;

/* The result of msv_repair_value. */
typedef struct msv_repair_result {
  msv_syntax_status status;
  const char *position;    /* the end of the value, or the position of the error */
  const char *scan_end;    /* the end of the text that was scanned */
  const char *expected;    /* the expected token, for MSV_SYNTAX_MALFORMED */
  uint32_t unclosed_count; /* brackets that are open at the error */
  bool has_bare_words;
} msv_repair_result;

/* The location of the value to read. */
typedef struct msv_repair_context {
  const msv_path *path;
  size_t depth;
  bool is_finished; /* the model stopped by itself, so missing closing brackets may be inserted */
} msv_repair_context;

/* Appends the value at `position` to `doc`, and reports its repairs. After an error, `doc` has what was read, with
 * null for the broken value, and the workspace has not failed: see msv_fail_repair. */
[[nodiscard]] msv_repair_result msv_repair_value(msv_doc *doc, msv_padded_text text, const char *position,
                                                 msv_repair_context context);

/* As msv_repair_value, for the contents of a string, which must be exactly one value without bare words. `bytes` is
 * copied. Every node and repair gets the source offset `offset`. */
[[nodiscard]] msv_syntax_status msv_repair_embedded_value(msv_doc *doc, const char *bytes, size_t size, size_t offset,
                                                          msv_repair_context context);

/* Fails with the status, message and feedback for the error in `result`. */
void msv_fail_repair(msv_workspace *ws, msv_padded_text text, const msv_repair_result *result);

#endif
