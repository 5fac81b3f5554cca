/* The scratch memory, limits and error state of one API call.
 *
 * Everything allocated in a workspace belongs to its arena, and is valid until its next call begins. Comments
 * throughout the library use two terms. A function that "fails" sets `ws->error` and returns. A function that
 * "aborts" sets `ws->error` and leaves by longjmp to the innermost msv_run_protected, which leaks nothing. Every
 * function that allocates in a workspace aborts when out of memory, so callers do not check for nullptr. */
#ifndef MSV_BASE_WORKSPACE_H
#define MSV_BASE_WORKSPACE_H

#include "base/arena.h"
#include <setjmp.h>
#include <stdckdint.h>
#include <stdint.h>

/* Marks a printf-like function whose format string is parameter `format_index`, counted from 1. */
#define MSV_PRINTF(format_index) [[gnu::format(printf, format_index, (format_index) + 1)]]
#define MSV_ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MSV_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MSV_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Sanitizer builds do not force inlining: instrumenting the inlined code takes the compiler many minutes. */
#ifdef MSV_SANITIZED
#define MSV_INLINE static inline
#else
#define MSV_INLINE [[gnu::always_inline]] static inline
#endif

/* The type of a dynamic array in a workspace. A zero-initialized list is empty. Lower `count` to remove items. */
#define MSV_LIST(type)                                                                                                 \
  struct {                                                                                                             \
    type *items; /* NOLINT(bugprone-macro-parentheses) */                                                              \
    size_t count, capacity;                                                                                            \
  }

/* Appends an uninitialized item to an MSV_LIST, and evaluates to its address. Earlier items may move. */
#define MSV_LIST_PUSH(ws, list)                                                                                        \
  ((list).count == (list).capacity                                                                                     \
       ? (void)((list).items = msv_list_grow(ws, (list).items, &(list).capacity, sizeof(*(list).items)))               \
       : (void)0,                                                                                                      \
   &(list).items[(list).count++])

struct msv_node;

/* Holds the state of the current call. */
struct msv_workspace {
  msv_arena arena;
  const msv_limits *limits; /* borrowed */
  jmp_buf *abort_target;    /* set by the innermost msv_run_protected */

  msv_error error;
  MSV_LIST(msv_issue) issues;
  MSV_LIST(msv_repair) repairs;
  const struct msv_node *value; /* the parsed value, or nullptr */
  msv_format value_format;

  const char *source; /* the text that offsets refer to, or nullptr before msv_copy_padded */
  size_t source_size;
  size_t input_size;               /* bytes read so far, which determine the work budget */
  size_t work_count;               /* steps charged by msv_charge_work */
  MSV_LIST(uint64_t) key_hashes;   /* a stack, for detecting duplicate keys */
  uint64_t initial_key_hashes[32]; /* the stack's storage until it grows */

  /* These let a clean reply skip searches. msv_decode_string sets both; only msv_parse_reply clears `may_have_tag`. */
  bool has_escapes, may_have_tag;

  bool in_use; /* set by a binding while a call holds the workspace */

  void *matcher; /* PCRE2 state that persists between calls, or nullptr */
  void (*free_matcher)(msv_workspace *ws);
};

extern const msv_limits msv_default_limits;

/* Returns `limits` with each 0 replaced by its default, and each value clamped to its maximum. */
msv_limits msv_resolve_limits(const msv_limits *limits);

/* Releases the previous call's memory and clears its result. `limits` must be resolved, and must outlive the call. */
static inline void msv_workspace_begin_call(msv_workspace *ws, const msv_limits *limits) {
  msv_arena_reset(&ws->arena);
  ws->limits = limits;
  ws->error = (msv_error){MSV_OK, "", "", MSV_NO_OFFSET, 0, 0};
  ws->issues.count = ws->issues.capacity = 0;
  ws->repairs.count = ws->repairs.capacity = 0;
  ws->key_hashes.items = ws->initial_key_hashes;
  ws->key_hashes.count = 0;
  ws->key_hashes.capacity = MSV_ARRAY_LENGTH(ws->initial_key_hashes);
  ws->value = nullptr;
  ws->value_format = MSV_FORMAT_JSON;
  ws->source = nullptr;
  ws->has_escapes = false;
  ws->may_have_tag = true;
  ws->input_size = ws->work_count = 0;
}

/* Calls `callback(ws, context)`, catches an abort, and returns `ws->error.status`. After a failure it fills in the
 * error's line, column and default feedback. Calls may nest. Code that allocates in `ws` must run inside one. */
msv_status msv_run_protected(msv_workspace *ws, void (*callback)(msv_workspace *ws, void *context), void *context);

/* Replaces `ws->error`. `offset` may be MSV_NO_OFFSET. Set `ws->error.feedback` afterwards to override the default
 * feedback, which is derived from the message. */
MSV_PRINTF(4) void msv_fail(msv_workspace *ws, msv_status status, size_t offset, const char *format, ...);

/* As msv_fail, then jumps to the innermost msv_run_protected. */
[[noreturn]] MSV_PRINTF(4) void msv_abort(msv_workspace *ws, msv_status status, size_t offset, const char *format, ...);

/* Aborts with MSV_MEMORY, and discards the issues and repairs. */
[[noreturn]] void msv_abort_memory(msv_workspace *ws);

/* Both abort with MSV_LIMIT: for `limits->depth` and for `limits->work`. */
[[noreturn]] void msv_abort_depth(msv_workspace *ws, size_t offset);
[[noreturn]] void msv_abort_work(msv_workspace *ws);

/* Aborts with MSV_LIMIT if `size` exceeds `limits->reply_bytes`. */
void msv_require_reply_size(msv_workspace *ws, size_t size);

/* Charges `step_count` steps of work that could be superlinear. Aborts with MSV_LIMIT once the total exceeds
 * `limits->work` steps for each input byte. */
static inline void msv_charge_work(msv_workspace *ws, size_t step_count) {
  constexpr int MIN_BUDGET_BYTES = 32768;
  ws->work_count += step_count;
  if (MSV_UNLIKELY(ws->work_count > ws->limits->work * (ws->input_size + MIN_BUDGET_BYTES)))
    msv_abort_work(ws);
}

/* Returns `size` uninitialized bytes owned by `ws`. Never returns nullptr. */
static inline void *msv_alloc(msv_workspace *ws, size_t size) {
  void *allocation = msv_arena_alloc(&ws->arena, size);
  if (MSV_UNLIKELY(!allocation))
    msv_abort_memory(ws);
  return allocation;
}

void *msv_alloc_zeroed(msv_workspace *ws, size_t size);

/* Returns `left + right`. Aborts with MSV_MEMORY on overflow. */
static inline size_t msv_add_sizes(msv_workspace *ws, size_t left, size_t right) {
  size_t sum;
  if (MSV_UNLIKELY(ckd_add(&sum, left, right)))
    msv_abort_memory(ws);
  return sum;
}

/* Returns `left * right`. Aborts with MSV_MEMORY on overflow. */
static inline size_t msv_multiply_sizes(msv_workspace *ws, size_t left, size_t right) {
  size_t product;
  if (MSV_UNLIKELY(ckd_mul(&product, left, right)))
    msv_abort_memory(ws);
  return product;
}

/* As msv_alloc for `count` items, with the multiplication checked for overflow. */
static inline void *msv_alloc_array(msv_workspace *ws, size_t count, size_t item_size) {
  return msv_alloc(ws, msv_multiply_sizes(ws, count, item_size));
}

static inline void *msv_alloc_zeroed_array(msv_workspace *ws, size_t count, size_t item_size) {
  return msv_alloc_zeroed(ws, msv_multiply_sizes(ws, count, item_size));
}

/* Grows `allocation` from `size` to `new_size` bytes, and returns its new address. `allocation` may be nullptr if
 * `size` is 0. */
void *msv_realloc(msv_workspace *ws, void *allocation, size_t size, size_t new_size);

/* The slow path of MSV_LIST_PUSH. Doubles *capacity, and returns the new address of `items`. */
void *msv_list_grow(msv_workspace *ws, void *items, size_t *capacity, size_t item_size);

#endif
