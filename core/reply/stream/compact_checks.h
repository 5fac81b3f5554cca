/* Detects early failures and emits early items for a bare stream in TOON, pairs or rows. */
#ifndef MSV_REPLY_STREAM_COMPACT_CHECKS_H
#define MSV_REPLY_STREAM_COMPACT_CHECKS_H

#include "base/workspace.h"

/* Each check reparses only the open text: the header of the current list, if any, and everything from its last item
 * or field on. Offsets count from the start of the stream's text. Zero-initialize it for each stream. */
typedef struct msv_incremental_checker {
  size_t header_start, header_end, tail_start;
  size_t tail_item_index; /* the list index of the item at `tail_start` */
  /* `reparse_cost` is charged against a budget that is linear in the input. */
  size_t checked_size, reparse_cost;
  bool has_known_key, is_stopped; /* `has_known_key`: the root has a declared key, so is not a wrapper */
} msv_incremental_checker;

/* Checks the text that was appended since the last call. A failure is recorded in `stream->ws`. */
void msv_stream_check_compact(msv_stream *stream);

#endif
