/* The schemas and options that the reply fuzz targets select by the first byte of an input. */
#ifndef MSV_FUZZ_REPLY_SCHEMAS_H
#define MSV_FUZZ_REPLY_SCHEMAS_H

#include "moonsieve.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With ' for ". */
static const char *const SCHEMAS[] = {
    "{}",
    "{'type':'object','properties':{'a':{'type':'string','maxLength':3},'b':{'type':'integer','minimum':2},"
    "'c':{'enum':['x_y','z',null]},'d':{'type':'array','maxItems':2,'items':{'$ref':'#'}}},'additionalProperties':"
    "false}",
    "{'type':'array','maxItems':3,'items':{'type':'number'}}",
    "{'type':'array','items':{'type':'object','properties':{'a':{'type':'boolean','default':true},"
    "'b':{'type':'array','items':{'type':'string'}},'c':{'type':'integer','x-strict':true}},'required':['b']}}",
    "{'oneOf':[{'type':'object','properties':{'a':{'const':'x'},'b':{'type':'integer'}},'required':['a']},"
    "{'type':'object','properties':{'a':{'const':'y'},'b':{'type':'string','maxLength':1}},'required':['a']}]}",
    "{'anyOf':[{'type':'integer'},{'enum':['a']},{'type':'array','items':{'$ref':'#'}},"
    "{'type':'object','additionalProperties':{'$ref':'#'}}]}",
    "{'type':'object','allOf':[{'properties':{'a':{'type':'boolean'}}}],'if':{'required':['a']},"
    "'then':{'properties':{'b':{'type':'number'}}},'patternProperties':{'^c':{'type':'string'}}}",
    "{'type':'string','maxLength':9}",
};
constexpr int SCHEMA_COUNT = sizeof SCHEMAS / sizeof *SCHEMAS;

#define REQUIRE(condition)                                                                                             \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      (void)fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                                            \
      abort();                                                                                                         \
    }                                                                                                                  \
  } while (0)

static const msv_schema *select_schema(msv_workspace *ws, uint8_t selector) {
  static msv_schema *compiled[2 * SCHEMA_COUNT];
  size_t index = selector % (2 * SCHEMA_COUNT);
  if (!compiled[index]) {
    char text[512];
    size_t size = 0;
    for (const char *position = SCHEMAS[index % SCHEMA_COUNT]; *position; position++)
      text[size++] = *position == '\'' ? '"' : *position;
    msv_compile_options options = {.fill_defaults = index >= SCHEMA_COUNT, .drop_unknown_keys = index >= SCHEMA_COUNT};
    REQUIRE(msv_compile(ws, text, size, &options, &compiled[index]) == MSV_OK);
  }
  return compiled[index];
}

static msv_parse_options select_options(uint8_t selector) {
  return (msv_parse_options){.finish = selector & 0x10 ? MSV_FINISH_STOP : MSV_FINISH_UNKNOWN,
                             .strict = selector >= 0xE0};
}

#endif
