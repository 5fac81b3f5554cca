/* Runs the pipeline from a raw reply to a validated value. */
#ifndef MSV_REPLY_PARSE_PARSE_H
#define MSV_REPLY_PARSE_PARSE_H

#include "reply/context.h"

/* The body of msv_parse, which must run inside msv_run_protected. Copies `bytes` to `reply->text`, then sets
 * `ws->value`, fails or aborts. */
void msv_parse_reply(msv_reply *reply, const char *bytes, size_t size);

#endif
