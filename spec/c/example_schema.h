/* A schema and replies that exercise most of the library, for the memory and thread tests. */
#ifndef MSV_EXAMPLE_SCHEMA_H
#define MSV_EXAMPLE_SCHEMA_H

#include "moonsieve.h"

static const char SCHEMA[] =
    "{\"type\":\"object\",\"required\":[\"id\"],\"additionalProperties\":false,\"properties\":{"
    "\"id\":{\"type\":\"string\",\"pattern\":\"^(a|b)+[0-9]$\"},\"n\":{\"type\":\"integer\",\"minimum\":1},"
    "\"re\":{\"format\":\"regex\"},\"tags\":{\"type\":\"array\",\"uniqueItems\":true,\"items\":{\"enum\":[\"x\",\"y\"]}"
    "},"
    "\"pet\":{\"oneOf\":[{\"$ref\":\"#/$defs/cat\"},{\"properties\":{\"is\":{\"const\":\"dog\"}}}]}},"
    "\"$defs\":{\"cat\":{\"properties\":{\"is\":{\"const\":\"cat\"}},\"unevaluatedProperties\":false}}}";

static const struct example {
  msv_format format;
  msv_status status;
  const char *text;
} EXAMPLES[] = {
    {MSV_FORMAT_JSON, MSV_OK, "{\"id\":\"ab1\",\"re\":\"\\\\d+\",\"tags\":[\"x\",\"y\"],\"pet\":{\"is\":\"cat\"}}"},
    {MSV_FORMAT_JSON, MSV_OK, "<think>{}</think>Here:\n```json\n{ID: 'a1', n: \"2\", tags: \"X\", n: \"2\",}\n```"},
    {MSV_FORMAT_JSON, MSV_INVALID, "{\"id\":\"c\",\"n\":0,\"tags\":[\"x\",\"x\"],\"pet\":{\"is\":\"cow\"},\"z\":1}"},
    {MSV_FORMAT_JSON, MSV_AMBIGUOUS, "{\"id\":\"a1\"} or {\"id\":\"a2\"}"},
    {MSV_FORMAT_JSON, MSV_TRUNCATED, "{\"id\":\"a"},
    {MSV_FORMAT_TOON, MSV_OK, "id: a1\nn: 3\ntags[2]: x,y"},
    {MSV_FORMAT_PAIRS, MSV_OK, "id:a1 | n:3 | tags:x,y"},
};

constexpr int EXAMPLE_COUNT = sizeof EXAMPLES / sizeof EXAMPLES[0];

#endif
