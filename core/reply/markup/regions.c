#include "reply/markup/regions.h"
#include "document/path.h"
#include "reply/lexer/punctuation.h"
#include "reply/markup/markers.h"

typedef struct splitter {
  msv_workspace *ws;
  msv_padded_text text;
  msv_region_list *regions;
  msv_region current;
  bool line_is_blank, in_quotes;
  msv_open_tag tag;
} splitter;

static void end_region(splitter *split, const char *end) {
  msv_region region = split->current;
  const char *first = msv_skip_unicode_space(region.start);
  if (first >= end)
    return;
  const char *line = first;
  while (line > region.start && (line[-1] == ' ' || line[-1] == '\t'))
    line--;
  region.start = line[-1] == '\n' || line[-1] == '\0' ? line : first;
  region.end = msv_trim_trailing_space(first, end);
  *MSV_LIST_PUSH(split->ws, *split->regions) = region;
}

/* In the middle of a line, a marker may be part of a value. */
static bool counts(const splitter *split, const msv_marker *marker) {
  const char *next = msv_skip_inline_space(marker->end);
  bool ends_line = *next == '\n' || next == split->text.end;
  if (split->line_is_blank)
    return marker->kind != MSV_MARKER_TAG || ends_line;
  if (marker->kind == MSV_MARKER_TAG || marker->may_be_text || split->in_quotes)
    return false;
  if (marker->kind == MSV_MARKER_FENCE)
    return ends_line && (split->current.is_fenced || marker->label_size > 0);
  if (marker->kind == MSV_MARKER_BLOCK_END)
    return ends_line || next == marker->end;
  return ends_line || (marker->kind == MSV_MARKER_TOKEN && msv_read_marker(next).kind > MSV_MARKER_NONE);
}

/* Returns where the next region starts, or nullptr having failed. */
static const char *take_marker(splitter *split, const char *at, const msv_marker *marker) {
  end_region(split, at);
  msv_add_repair(split->ws, nullptr, (size_t)(at - split->text.start), msv_get_marker_repair_kind(marker));
  msv_region *current = &split->current;
  if (marker->kind == MSV_MARKER_BLOCK_END) {
    split->regions->count = 0;
    *current = (msv_region){.label = ""};
  } else if (marker->kind == MSV_MARKER_FENCE) {
    current->is_fenced = !current->is_fenced || marker->label_size > 0;
    current->label = marker->label;
    current->label_size = marker->label_size;
  }
  current->in_unknown_tag = split->tag.position != nullptr;
  split->line_is_blank = true;
  current->start =
      marker->kind == MSV_MARKER_BLOCK_START ? msv_skip_excluded_block(split->ws, split->text, marker) : marker->end;
  return current->start;
}

bool msv_find_regions(msv_workspace *ws, msv_padded_text text, msv_region_list *regions) {
  const char *position = text.start + msv_get_bom_size(text.start, (size_t)(text.end - text.start));
  splitter split = {ws, text, regions, {.start = position, .label = ""}, true, false, {}};
  while (position < text.end) {
    msv_marker marker = msv_read_marker(position);
    if (marker.kind && !split.in_quotes)
      msv_track_open_tag(&split.tag, position, &marker, split.line_is_blank);
    if (marker.kind && counts(&split, &marker)) {
      if (!(position = take_marker(&split, position, &marker)))
        return false;
      continue;
    }
    split.current.in_unknown_tag |= split.tag.position != nullptr;
    split.in_quotes = *position != '\n' && split.in_quotes != (*position == '"');
    split.line_is_blank = *position == '\n' || (split.line_is_blank && msv_is_space(*position));
    position = marker.kind == MSV_MARKER_FENCE
                   ? marker.end
                   : position + 1 + (*position == '\\' && (position[1] == '\\' || position[1] == '"'));
    /* Words after the start of a line change no state. The only marker that starts with a letter starts with "as". */
    while (!split.line_is_blank && (msv_is_alphanumeric(*position) || *position == ' ') &&
           !(*position == 'a' && position[1] == 's'))
      position++;
  }
  end_region(&split, text.end);
  if (split.tag.marker.kind != MSV_MARKER_TAG || regions->count == 0 ||
      regions->items[regions->count - 1].end <= split.tag.marker.end)
    return true;
  msv_fail_inside_tag(ws, text, &split.tag);
  return false;
}
