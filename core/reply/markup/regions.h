/* Splits a reply into the regions that may contain an answer, for formats that have no enclosing brackets. */
#ifndef MSV_REPLY_MARKUP_REGIONS_H
#define MSV_REPLY_MARKUP_REGIONS_H

#include "base/text.h"

/* A non-blank range of the reply, from its first line's indentation to its last non-whitespace character. */
typedef struct msv_region {
  const char *start, *end;
  bool is_fenced, in_unknown_tag;
  const char *label; /* the fence's language, such as "toon" */
  size_t label_size;
} msv_region;

typedef MSV_LIST(msv_region) msv_region_list;

/* Splits `text` at fences and special tokens, omits excluded blocks, and appends the regions to *regions. Reports
 * each removal as a repair. If `text` ends inside reasoning or an unknown tag, fails with MSV_TRUNCATED and returns
 * false. */
[[nodiscard]] bool msv_find_regions(msv_workspace *ws, msv_padded_text text, msv_region_list *regions);

#endif
