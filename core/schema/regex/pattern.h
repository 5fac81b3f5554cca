/* Compiles and matches ECMA-262 regular expressions. */
#ifndef MSV_SCHEMA_REGEX_PATTERN_H
#define MSV_SCHEMA_REGEX_PATTERN_H

#include "schema/rule.h"

/* Compiles the string `source`, which must outlive the result, into `ws`. A pattern that holds PCRE2 memory is
 * linked into *list, which the caller frees with msv_patterns_free. Returns nullptr and sets *error_message if
 * `source` is malformed. */
[[nodiscard]] const msv_pattern *msv_pattern_compile(msv_workspace *ws, const msv_node *source, msv_pattern **list,
                                                     const char **error_message);

/* Frees the PCRE2 memory of every pattern in `list`, which may be nullptr. */
void msv_patterns_free(msv_pattern *list);

const msv_node *msv_pattern_get_source(const msv_pattern *pattern);

/* Returns whether `pattern` matches anywhere in `text`, which must be valid UTF-8. Aborts with MSV_LIMIT if matching
 * exceeds its budget. */
bool msv_pattern_matches(msv_workspace *ws, const msv_pattern *pattern, const char *text, size_t size);

/* Returns whether `text` is a valid pattern, for `format: regex`. */
bool msv_is_regex(msv_workspace *ws, const char *text, size_t size);

#endif
