/* Parses the header of a TOON array or keyed table, such as `[2|]{id|owner{name}}:`. */
#ifndef MSV_FORMATS_TOON_HEADER_H
#define MSV_FORMATS_TOON_HEADER_H

#include "formats/toon/record.h"
#include "formats/toon/scan.h"

/* The count of a header that declares none. */
constexpr size_t MSV_NO_DECLARED_COUNT = SIZE_MAX;

/* A parsed header. */
typedef struct msv_toon_header {
  const char *start; /* the opening bracket */
  const char *rest;  /* the text after the colon and its spaces */
  size_t count;      /* MSV_NO_DECLARED_COUNT only in lenient mode */
  char delimiter;
  bool is_keyed;
  bool was_repaired;                   /* only lenient mode accepts this header */
  bool has_duplicate_field;            /* within one field list */
  msv_record_template record_template; /* its `nodes` is nullptr unless the header has fields */
} msv_toon_header;

/* Parses from `bracket` up to `end`, the end of the line, into *header. If `is_lenient`, also accepts a missing
 * count, brackets or colon, and fields separated by another delimiter than the declared one. */
[[nodiscard]] msv_syntax_error msv_toon_read_header(msv_workspace *ws, msv_padded_text text, const char *bracket,
                                                    const char *end, bool is_lenient, msv_toon_header *header);

/* Scans decimal digits without a leading zero into *count, and returns their end. *count saturates at UINT32_MAX. */
const char *msv_scan_count(const char *position, size_t *count);

/* Returns the first key of `object` that equals an earlier key, or nullptr. Nested objects are not searched. */
const msv_node *msv_find_duplicate_key(msv_workspace *ws, const msv_node *object);

#endif
