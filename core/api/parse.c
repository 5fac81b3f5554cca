#include "reply/parse/parse.h"

typedef struct parsing {
  msv_reply reply;
  const char *bytes;
  size_t size;
} parsing;

static void parse([[maybe_unused]] msv_workspace *ws, void *context) {
  parsing *job = context;
  msv_parse_reply(&job->reply, job->bytes, job->size);
}

msv_status msv_parse(msv_workspace *ws, const msv_schema *schema, const char *reply, size_t size,
                     const msv_parse_options *options) {
  parsing job = {{.ws = ws, .schema = schema, .options = options ? *options : (msv_parse_options){}}, reply, size};
  msv_workspace_begin_call(ws, &schema->limits);
  return msv_run_protected(ws, parse, &job);
}
