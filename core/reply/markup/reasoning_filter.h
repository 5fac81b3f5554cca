/* Removes reasoning blocks from a reply that is plain text, whole or in chunks. */
#ifndef MSV_REPLY_MARKUP_REASONING_FILTER_H
#define MSV_REPLY_MARKUP_REASONING_FILTER_H

#include "reply/markup/markers.h"

/* The state between chunks. Zero-initialize it for each reply. */
typedef struct msv_reasoning_filter {
  msv_excluded_block block;   /* the open reasoning block; its family is 0 outside one */
  bool has_text;              /* the output has more than whitespace */
  bool has_removed_reasoning; /* reasoning was found */
  bool has_quoted_tag;        /* an opening tag was kept as text, so a closing tag may be text too */
  bool in_code_fence;
  bool skips_space, skips_tokens; /* what separates the last block from the text after it */
  bool discards_previous_output;  /* set by the last call: the output of earlier calls was not part of the answer */
} msv_reasoning_filter;

/* Appends the answer's text from `position` on to `out`, and returns where the next call must continue. That is
 * `text.end` if `is_final`; otherwise a marker may be incomplete there. `text` includes the two bytes before
 * `position`, unless the reply starts there. */
const char *msv_filter_reasoning(msv_reasoning_filter *filter, msv_padded_text text, const char *position,
                                 bool is_final, msv_buffer *out);

#endif
