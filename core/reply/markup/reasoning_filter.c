#include "reply/markup/reasoning_filter.h"
#include "reply/lexer/punctuation.h"

/* The bytes after a marker that can still change how it reads. */
constexpr int MARKER_LOOKAHEAD = 32;

/* Ordinary text is not delayed for the rare markers that start with a letter or with punctuation. */
static bool is_incomplete(const char *position, const char *end, const msv_marker *marker) {
  bool may_be_marker =
      msv_is_one_of(*position, "<[`~") ||
      (!msv_is_ascii(*position) && msv_may_start_marker(*position) && (unsigned char)position[-1] < ' ');
  return may_be_marker && !(marker->kind && end - marker->end > MARKER_LOOKAHEAD) &&
         msv_is_marker_incomplete(position, end);
}

static bool is_at_line_start(const char *position) {
  return position[-1] == '\n' || position[-1] == '\0';
}

/* As in "models write <think> first". */
static bool is_inside_sentence(const char *position) {
  return position[-1] == ' ' && position[-2] && !msv_is_one_of(position[-2], " \n.!?>");
}

static bool opens_reasoning(const msv_reasoning_filter *filter, const char *position, const msv_marker *marker) {
  msv_reasoning_scope scope = msv_get_reasoning_scope(position, marker);
  if (!filter->has_text)
    return scope != MSV_NOT_REASONING;
  return scope == MSV_REASONING_ANYWHERE && !is_inside_sentence(position) && !msv_is_one_of(position[-1], "`\"'(");
}

/* A chat template may open the block in the prompt, so that the reply has only the closing tag. */
static bool closes_unopened_reasoning(const msv_reasoning_filter *filter, const char *position,
                                      const msv_marker *marker) {
  if (msv_get_reasoning_scope(position, marker) != MSV_REASONING_ANYWHERE)
    return false;
  bool ends_line = *msv_skip_inline_space(marker->end) == '\n';
  return is_at_line_start(position) || (!filter->has_quoted_tag && (ends_line || !is_inside_sentence(position)));
}

static void void_output(msv_reasoning_filter *filter, msv_buffer *out) {
  out->size = 0;
  filter->discards_previous_output = true;
  filter->has_text = false;
}

/* Returns whether the marker at `position` is removed. */
static bool apply_marker(msv_reasoning_filter *filter, const char *position, const msv_marker *marker,
                         msv_buffer *out) {
  if (marker->kind == MSV_MARKER_FENCE && (is_at_line_start(position) || !is_inside_sentence(position)))
    filter->in_code_fence = !filter->in_code_fence;
  if (filter->in_code_fence)
    return false;
  bool opens = marker->kind == MSV_MARKER_BLOCK_START && opens_reasoning(filter, position, marker);
  bool closes = marker->kind == MSV_MARKER_BLOCK_END && closes_unopened_reasoning(filter, position, marker);
  if (!opens && !closes) {
    filter->has_quoted_tag |= marker->kind == MSV_MARKER_BLOCK_START;
    return marker->kind == MSV_MARKER_TOKEN && filter->skips_tokens;
  }
  if (closes || !filter->has_text)
    void_output(filter, out);
  filter->block = (msv_excluded_block){.family = opens ? marker->family : 0};
  filter->has_removed_reasoning = true;
  filter->skips_space = !filter->has_text || msv_is_space(position[-1]);
  filter->skips_tokens = msv_is_channel_marker(marker);
  return true;
}

/* Skips blank lines, and spaces that do not indent a line. */
static const char *skip_separator(const char *position) {
  const char *next = position;
  while (next - position < MSV_MAX_MARKER_BYTES && msv_is_one_of(*next, " \t\r"))
    next++;
  return *next == '\n' ? next + 1 : is_at_line_start(position) ? position : next;
}

const char *msv_filter_reasoning(msv_reasoning_filter *filter, msv_padded_text text, const char *position,
                                 bool is_final, msv_buffer *out) {
  filter->discards_previous_output = false;
  while (position < text.end) {
    msv_marker marker = msv_read_marker(position);
    if (!is_final && is_incomplete(position, text.end, &marker))
      break;
    const char *next = marker.kind ? marker.end : position + 1;
    if (filter->block.family) {
      if (marker.kind && msv_advance_excluded_block(&filter->block, &marker))
        filter->block.family = 0;
    } else if (filter->skips_space && msv_is_space(*position)) {
      next = skip_separator(position);
      filter->skips_space = next > position;
    } else if (!marker.kind || !apply_marker(filter, position, &marker, out)) {
      msv_append_bytes(out, position, (size_t)(next - position));
      filter->has_text |= !msv_is_space(*position);
      filter->skips_space = filter->skips_tokens = false;
    }
    position = next;
  }
  return position;
}
