/* Parses a reply that arrives in chunks.
 *
 * Each byte is scanned once, for the partial value and for early failures. The final result is always that of
 * msv_parse_reply on the whole text. */
#ifndef MSV_REPLY_STREAM_STREAM_H
#define MSV_REPLY_STREAM_STREAM_H

#include "reply/coerce/coerce.h"
#include "reply/markup/markers.h"
#include "reply/parse/parse.h"
#include "reply/stream/compact_checks.h"
#include "reply/stream/prefix_checks.h"

/* The state of the JSON scanner between two bytes. */
typedef enum msv_scanner_state : uint8_t {
  MSV_SCANNER_SEEKING,        /* outside any value */
  MSV_SCANNER_DESYNCHRONIZED, /* inside a value that only a parse of the whole text can read */
  MSV_SCANNER_IN_EXCLUDED_BLOCK,
  MSV_SCANNER_BEFORE_ENTRY,
  MSV_SCANNER_BEFORE_COLON,
  MSV_SCANNER_BEFORE_VALUE,
  MSV_SCANNER_AFTER_VALUE,
  MSV_SCANNER_IN_STRING,
  MSV_SCANNER_AFTER_QUOTE,
  MSV_SCANNER_IN_WORD,
  MSV_SCANNER_IN_COMMENT
} msv_scanner_state;

/* An open array or object. */
typedef struct msv_stream_frame {
  size_t node_index;
  msv_node key; /* of the member being read */
  msv_value_expectation expected;
  const msv_rule *resolved_rule; /* from msv_resolve_rule_for_type; may be nullptr */
  bool has_known_key, emits_items;
} msv_stream_frame;

/* `ws` owns everything that the stream allocates. */
struct msv_stream {
  msv_workspace *ws; /* private to the stream, with one call that lasts as long as the stream */
  const msv_schema *schema;
  msv_stream_options options;
  const msv_property *list_property; /* the list whose items are emitted; nullptr for the root */
  bool emits_items, has_seen_list;

  msv_buffer buffer; /* the text, with its padding */
  size_t size, valid_utf8_size, scanned_size;
  bool has_dropped_text; /* a chunk could not be stored, so the stream cannot succeed */

  msv_scanner_state state, resume_state; /* `resume_state` is restored after a comment */
  msv_excluded_block excluded_block;
  bool is_mid_line, is_after_prose, root_starts_line;
  bool is_checkable; /* the reply is bare, and strict JSON so far */

  msv_doc doc;       /* the partial value */
  size_t generation; /* incremented whenever `doc` is reset */
  MSV_LIST(msv_stream_frame) frames;
  size_t token_offset;       /* of the current string, word or comment */
  size_t pending_node_index; /* of a scalar that has not been checked; 0 for none */
  msv_value_expectation expected;
  msv_buffer string; /* the current string, decoded */
  size_t character_count, closing_quote_offset;
  char quote;
  bool in_key, has_escapes;

  msv_incremental_checker compact_checker;

  msv_coercer *coercers[2];         /* indexed by strictness; created on first use */
  MSV_LIST(const msv_node *) items; /* validated items that have not been emitted */
  size_t emitted_item_count;
};

/* Initializes *stream, whose `ws` must be set and have begun a call. Copies `options`; `schema` must outlive
 * `stream`. If `emits_items` and the schema has no such list, fails with MSV_USAGE in `ws`, which may differ from
 * `stream->ws`. */
void msv_stream_init(msv_workspace *ws, msv_stream *stream, const msv_schema *schema, const msv_stream_options *options,
                     bool emits_items);

/* Copies and scans `chunk`. Returns the status of `stream->ws`, and does not abort. */
[[nodiscard]] msv_status msv_stream_append_chunk(msv_stream *stream, const char *chunk, size_t size);

/* Returns all the text so far, which is padded, and valid until the next chunk. */
const char *msv_stream_get_text(const msv_stream *stream);

/* Returns a reply in `ws` with the schema and options of `stream`, and no text. */
static inline msv_reply msv_stream_create_reply(const msv_stream *stream, msv_workspace *ws, msv_finish finish) {
  return (msv_reply){
      .ws = ws, .schema = stream->schema, .options = {stream->options.format, finish, stream->options.strict}};
}

/* Returns the JSON value so far, or nullptr. It may have duplicate keys, and is valid until the next chunk. Later
 * chunks only extend it, until `generation` changes. */
const msv_node *msv_stream_get_partial_value(msv_stream *stream);

/* As msv_stream_get_partial_value for a compact format, reparsed into `reply->ws`. Returns nullptr if the text is
 * not in that format. */
const msv_node *msv_stream_read_compact_value(msv_stream *stream, msv_reply *reply);

/* Parses the whole text into `reply`. Returns the first item that has not been emitted, and sets *end to the node
 * after the last. Returns nullptr if there is none or parsing fails. */
[[nodiscard]] const msv_node *msv_stream_parse_all(msv_stream *stream, msv_reply *reply, const msv_node **end);

/* ---- For the files of this directory ---- */

/* Advances the scanner to `valid_utf8_size`, or to a token that needs more input. */
void msv_stream_scan_json(msv_stream *stream);

/* Returns the innermost open container, or nullptr. */
static inline msv_stream_frame *msv_stream_get_top_frame(const msv_stream *stream) {
  return stream->frames.count ? &stream->frames.items[stream->frames.count - 1] : nullptr;
}

/* The scanner calls these as it reads. Each checks nothing unless `is_checkable`, and aborts if no continuation can
 * be valid. */
void msv_stream_begin_value(msv_stream *stream, msv_type type, size_t offset);
void msv_stream_begin_container(msv_stream *stream, msv_stream_frame *frame);
void msv_stream_check_key(msv_stream *stream);
void msv_stream_check_partial_string(msv_stream *stream);
void msv_stream_check_complete_value(msv_stream *stream, msv_value_expectation expected, size_t node_index);

#endif
