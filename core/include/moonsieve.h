/* moonsieve: turns what a language model wrote into a value that a program can trust.
 *
 * Threads. A compiled schema is immutable: any number of threads may use one at once. A workspace serves one thread
 * at a time. The library has no global state, never prints and never exits.
 *
 * Ownership. Calls borrow their arguments until they return, and text needs no terminating NUL. Whatever a call hands
 * back (error, issues, repairs, JSON text) belongs to the workspace and lasts until its next compile, check, parse or
 * validate call, unless the comment says otherwise. */
#ifndef MOONSIEVE_H
#define MOONSIEVE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MSV_API __attribute__((visibility("default")))

typedef struct msv_workspace msv_workspace;
typedef struct msv_schema msv_schema;
struct cJSON;

/* Such as "0.1.0". Static. */
MSV_API const char *msv_version(void);

/* ---- Outcomes ---- */

typedef enum msv_status {
  MSV_OK,
  MSV_NO_ANSWER, /* the reply holds no answer */
  MSV_SYNTAX,
  MSV_TRUNCATED, /* the reply was cut off */
  MSV_AMBIGUOUS, /* more than one reading is reasonable */
  MSV_INVALID,   /* the value breaks the schema: see the issues */
  MSV_LIMIT,
  MSV_SCHEMA, /* the schema itself is malformed */
  MSV_MEMORY,
  MSV_USAGE /* the arguments make no sense together */
} msv_status;

/* Such as "no_answer". Static. */
MSV_API const char *msv_status_name(msv_status status);

#define MSV_NO_OFFSET ((size_t)-1)

typedef struct msv_error {
  msv_status status;
  const char *message;  /* one line */
  const char *feedback; /* text ready to send back to a model */
  size_t offset;        /* bytes from the start of the text, or MSV_NO_OFFSET */
  size_t line, column;  /* from 1, the column in characters; 0 without an offset */
} msv_error;

typedef struct msv_issue {
  const char *path; /* a JSON Pointer; a key may hold NUL, hence the size */
  size_t path_size;
  const char *code;    /* the keyword that failed */
  const char *message; /* what was expected and what came */
  size_t offset;
} msv_issue;

typedef struct msv_repair {
  const char *kind;
  const char *path;
  size_t path_size;
  size_t offset;
  size_t more; /* how many later ones of its kind are not listed: a habit of spelling is listed only a few times */
} msv_repair;

/* ---- Workspaces: scratch memory, reused from call to call ---- */

typedef struct msv_allocator {
  /* As realloc, but a size of 0 frees. Called from whichever thread uses the workspace or frees a schema. */
  void *(*resize)(void *context, void *block, size_t size);
  void *context;
} msv_allocator;

/* The allocator is copied; NULL means the C library's. Returns NULL when out of memory. The caller frees it. */
MSV_API msv_workspace *msv_workspace_new(const msv_allocator *allocator);
MSV_API void msv_workspace_free(msv_workspace *ws);

/* The outcome of the workspace's last call. The `_at` calls return NULL past the end. */
MSV_API const msv_error *msv_last_error(const msv_workspace *ws);
MSV_API size_t msv_issue_count(const msv_workspace *ws);
MSV_API const msv_issue *msv_issue_at(const msv_workspace *ws, size_t index);
MSV_API size_t msv_repair_count(const msv_workspace *ws);
MSV_API const msv_repair *msv_repair_at(const msv_workspace *ws, size_t index);

/* ---- Schemas ---- */

/* A field left 0 takes its default. */
typedef struct msv_limits {
  size_t depth;        /* levels of nesting: 512, at most 2048 */
  size_t reply_bytes;  /* 64 MiB, at most 2 GiB */
  size_t schema_bytes; /* 16 MiB, resources included */
  size_t issues;       /* in one report: 100 */
  size_t work;         /* validation steps for each byte of input: 256 */
} msv_limits;

typedef enum msv_draft {
  MSV_DRAFT_DEFAULT, /* 2020-12 */
  MSV_DRAFT_4,
  MSV_DRAFT_6,
  MSV_DRAFT_7,
  MSV_DRAFT_2019_09,
  MSV_DRAFT_2020_12
} msv_draft;

/* A `format` of the host's own. `accepts` runs on each thread that validates, and must not use that workspace. */
typedef struct msv_string_format {
  const char *name;
  bool (*accepts)(void *context, const char *text, size_t size);
  void *context; /* must outlive the schema */
} msv_string_format;

/* All zero is the default. */
typedef struct msv_compile_options {
  msv_draft draft;      /* for documents without `$schema` */
  const char *base_uri; /* what relative references resolve against */
  /* Returns the JSON text of the document at `uri`, or NULL. The text is copied before the next call. */
  const char *(*load_resource)(void *context, const char *uri, size_t *size);
  void *resource_context;
  bool ignore_formats;
  const msv_string_format *string_formats; /* these win over the built-in ones */
  size_t string_format_count;
  bool fill_defaults;     /* msv_parse fills absent optional fields from `default` */
  bool drop_unknown_keys; /* msv_parse drops keys that the schema does not name */
  msv_limits limits;      /* for this call and every later use of the schema */
} msv_compile_options;

/* On MSV_OK the caller owns *schema, which needs neither the text nor the workspace. `options` may be NULL. */
MSV_API msv_status msv_compile(msv_workspace *ws, const char *text, size_t size, const msv_compile_options *options,
                               msv_schema **schema);
/* Once no thread uses it. NULL is allowed. */
MSV_API void msv_schema_free(msv_schema *schema);

/* ---- Strict validation ---- */

/* The verdict on a strict JSON text. It keeps no value, and allocates nothing once the workspace is warm. */
MSV_API msv_status msv_check(msv_workspace *ws, const msv_schema *schema, const char *text, size_t size);

/* The verdict on a cJSON tree, which is only read. A cJSON_Raw item is read as JSON text. */
MSV_API msv_status msv_validate_cjson(msv_workspace *ws, const msv_schema *schema, const struct cJSON *tree);

/* ---- Replies ---- */

typedef enum msv_format { MSV_FORMAT_JSON, MSV_FORMAT_TOON, MSV_FORMAT_PAIRS, MSV_FORMAT_ROWS } msv_format;

typedef enum msv_finish {
  MSV_FINISH_UNKNOWN,
  MSV_FINISH_STOP,  /* the model ended by itself */
  MSV_FINISH_LENGTH /* anything else ended it */
} msv_finish;

/* All zero is the default. */
typedef struct msv_parse_options {
  msv_format format; /* what the prompt asked for; all but JSON need `finish` */
  msv_finish finish;
  bool strict; /* no coercion */
} msv_parse_options;

/* Locates, repairs, coerces and validates a raw reply. On MSV_OK the workspace holds the repairs, and
 * the value for as long as the schema lives too. `options` may be NULL. */
MSV_API msv_status msv_parse(msv_workspace *ws, const msv_schema *schema, const char *reply, size_t size,
                             const msv_parse_options *options);

/* The format in which the last parsed value really came. */
MSV_API msv_format msv_value_format(const msv_workspace *ws);

/* The last parsed value as minified, NUL-terminated JSON. NULL without a value or memory. `size` may be NULL. */
MSV_API const char *msv_value_json(msv_workspace *ws, size_t *size);

/* The last parsed value as a new tree, which the caller frees with cJSON_Delete. What cJSON would alter (a number
 * that it would round, a string holding NUL, an object with NUL in a key) comes as a cJSON_Raw item of JSON text.
 * NULL without a value or memory. */
MSV_API struct cJSON *msv_value_cjson(msv_workspace *ws);

/* ---- Streams: a reply that arrives in chunks ---- */

typedef struct msv_stream msv_stream;

/* All zero is the default. */
typedef struct msv_stream_options {
  msv_format format;
  bool strict;
  bool bare; /* the reply is the answer alone, so feeding can fail early and give items at once */
  /* Gets each validated item of the list, in order, as minified JSON that lasts until it returns. It runs inside
   * msv_stream_feed and msv_stream_finish, and must use neither the stream nor their workspace. */
  void (*on_item)(void *context, size_t index, const char *json, size_t size);
  void *context;
  const char *list; /* the root object's key for that list; NULL means the root, or its only list */
} msv_stream_options;

/* On MSV_OK the caller owns *stream, which takes memory from the workspace's allocator and must not outlive the schema.
 * One thread at a time may use it, with any workspace. `options` may be NULL. */
MSV_API msv_status msv_stream_new(msv_workspace *ws, const msv_schema *schema, const msv_stream_options *options,
                                  msv_stream **stream);
/* NULL is allowed. */
MSV_API void msv_stream_free(msv_stream *stream);

/* Takes a chunk that is cut anywhere. It fails only when no continuation can be valid, and then on every later chunk.
 */
MSV_API msv_status msv_stream_feed(msv_workspace *ws, msv_stream *stream, const char *chunk, size_t size);

/* Makes what is complete so far the workspace's value, which is provisional and NOT validated, and lasts until the
 * stream's next use. MSV_NO_ANSWER while there is none. */
MSV_API msv_status msv_stream_partial(msv_workspace *ws, msv_stream *stream);

/* As msv_parse on all that was fed. */
MSV_API msv_status msv_stream_finish(msv_workspace *ws, msv_stream *stream, msv_finish finish);

#ifdef __cplusplus
}
#endif

#endif
