/* Reads and writes replies in the compact formats (TOON, pairs and rows), guided by a schema. */
#ifndef MSV_REPLY_COMPACT_COMPACT_H
#define MSV_REPLY_COMPACT_COMPACT_H

#include "reply/context.h"

/* Returns the valid answer in `reply->text`, in the requested format or in JSON, allocated in `reply->ws`. Otherwise
 * aborts, or fails and returns nullptr. */
[[nodiscard]] const msv_node *msv_extract_compact_answer(msv_reply *reply);

/* Returns the complete part of an unfinished reply, not validated, or nullptr. It may fail in either case, so the
 * caller clears the failure. */
[[nodiscard]] const msv_node *msv_read_compact_partial(msv_reply *reply);

/* The options of msv_append_in_format. */
typedef struct msv_write_options {
  msv_format format;
  const msv_schema *schema; /* if nullptr, the text shows each value's type */
  size_t indent;
  char delimiter;
  bool has_header;     /* for rows */
  bool quotes_strings; /* quote every string that is not an enum member, as the GBNF grammars require */
} msv_write_options;

/* Appends `value` in any of the four formats, so that parsing it as a reply gives `value`. Aborts if the format
 * cannot represent it. */
void msv_append_in_format(msv_buffer *out, const msv_node *value, const msv_write_options *options);

#endif
