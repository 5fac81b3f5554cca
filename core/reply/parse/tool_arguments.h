/* Parses the arguments of a tool call, with fewer repairs than an answer gets, because a handler has side effects. */
#ifndef MSV_REPLY_PARSE_TOOL_ARGUMENTS_H
#define MSV_REPLY_PARSE_TOOL_ARGUMENTS_H

#include "reply/parse/parse.h"

/* As msv_parse_reply, with syntax repairs and type coercion only. Rejects text around the value, a missing closing
 * bracket, "" for an absent member, a dropped key, and any wrapper but `tool_name` or a neutral one such as
 * "arguments". Blank text is {}. `tool_name` is NUL-terminated, and must outlive `reply`. */
void msv_parse_tool_arguments(msv_reply *reply, const char *tool_name, const char *bytes, size_t size);

/* As msv_coerce_and_report with the same restrictions, for a `value` from another reader. Sets `ws->value`, or
 * fails. */
void msv_coerce_tool_arguments(msv_reply *reply, const char *tool_name, const msv_node *value);

#endif
