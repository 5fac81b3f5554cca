#include "schema/regex/pattern.h"
#include "schema/regex/class_sequence.h"
#include "schema/regex/ecma_to_pcre.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct msv_pattern {
  const msv_class_sequence *runs; /* or else `code` */
  pcre2_code *code;
  bool jitted;
  const msv_node *source;
  msv_allocator allocator; /* PCRE2 keeps its address for as long as `code` lives */
  msv_pattern *next;
};

static void *allocate(size_t size, void *context) {
  const msv_allocator *allocator = context;
  return allocator->resize(allocator->context, nullptr, size ? size : 1);
}

static void release(void *block, void *context) {
  const msv_allocator *allocator = context;
  if (block)
    allocator->resize(allocator->context, block, 0);
}

static pcre2_code *compile(msv_workspace *ws, const msv_buffer *source, msv_allocator *allocator, int *error) {
  const uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF |
                           PCRE2_NEVER_BACKSLASH_C | PCRE2_DUPNAMES;
  pcre2_general_context *general = pcre2_general_context_create(allocate, release, allocator);
  pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : nullptr;
  pcre2_code *code = nullptr;
  *error = PCRE2_ERROR_HEAP_FAILED;
  if (context) {
    PCRE2_SIZE offset;
    pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    code =
        pcre2_compile((PCRE2_SPTR)(source->size ? source->data : ""), source->size, options, error, &offset, context);
  }
  pcre2_compile_context_free(context);
  pcre2_general_context_free(general);
  if (!code && *error == PCRE2_ERROR_HEAP_FAILED)
    msv_abort_memory(ws);
  return code;
}

const msv_pattern *msv_pattern_compile(msv_workspace *ws, const msv_node *source, msv_pattern **list,
                                       const char **error_message) {
  constexpr int MESSAGE_SIZE = 128;
  msv_pattern *pattern = msv_alloc(ws, sizeof *pattern);
  *pattern = (msv_pattern){.source = source, .allocator = ws->arena.allocator, .next = *list};
  if ((pattern->runs = msv_class_sequence_compile(ws, source->text, source->size)))
    return pattern;
  msv_buffer translated = {.ws = ws};
  if ((*error_message = msv_translate_pattern(&translated, source->text, source->size)))
    return nullptr;
  int error;
  if (!(pattern->code = compile(ws, &translated, &pattern->allocator, &error))) {
    char *message = msv_alloc(ws, MESSAGE_SIZE);
    pcre2_get_error_message(error, (PCRE2_UCHAR *)message, MESSAGE_SIZE);
    *error_message = message;
    return nullptr;
  }
  pattern->jitted = pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE) == 0;
  return *list = pattern;
}

void msv_patterns_free(msv_pattern *list) {
  for (; list; list = list->next)
    pcre2_code_free(list->code);
}

const msv_node *msv_pattern_get_source(const msv_pattern *pattern) {
  return pattern->source;
}

bool msv_is_regex(msv_workspace *ws, const char *text, size_t size) {
  msv_buffer translated = {.ws = ws};
  if (msv_translate_pattern(&translated, text, size))
    return false;
  int error;
  pcre2_code *code = compile(ws, &translated, &ws->arena.allocator, &error);
  pcre2_code_free(code);
  return code || error == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH; /* ECMA-262 allows what PCRE2 cannot run */
}

typedef struct matcher {
  pcre2_general_context *general;
  pcre2_match_context *context;
  pcre2_match_data *data;
  pcre2_jit_stack *stack; /* made when the JIT's own small one first overflows */
} matcher;

constexpr int BACKTRACKING_KIB = 32 * 1024;

static void free_matcher(msv_workspace *ws) {
  matcher *state = ws->matcher;
  pcre2_jit_stack_free(state->stack);
  pcre2_match_data_free(state->data);
  pcre2_match_context_free(state->context);
  pcre2_general_context_free(state->general);
  release(state, &ws->arena.allocator);
  ws->matcher = nullptr;
}

static matcher *new_matcher(msv_workspace *ws) {
  matcher *state = ws->matcher = allocate(sizeof *state, &ws->arena.allocator);
  if (!state)
    msv_abort_memory(ws);
  ws->free_matcher = free_matcher;
  *state = (matcher){.general = pcre2_general_context_create(allocate, release, &ws->arena.allocator)};
  if (!state->general || !(state->context = pcre2_match_context_create(state->general)) ||
      !(state->data = pcre2_match_data_create(1, state->general))) {
    free_matcher(ws);
    msv_abort_memory(ws);
  }
  pcre2_set_heap_limit(state->context, BACKTRACKING_KIB);
  return state;
}

/* A match starts on a small allowance of steps. Each larger one is paid for from the call's limit on work. */
[[gnu::noinline]] static bool search(msv_workspace *ws, const msv_pattern *pattern, const char *text, size_t size) {
  constexpr int FIRST_STEPS = 256;
  constexpr int STEPS_FOR_A_BYTE = 16;
  constexpr int GROWTH = 4;
  constexpr int FIRST_STACK = 64 * 1024;
  matcher *state = ws->matcher ? ws->matcher : new_matcher(ws);
  for (uint64_t steps = FIRST_STEPS + STEPS_FOR_A_BYTE * (uint64_t)size;;) {
    pcre2_set_match_limit(state->context, steps < UINT32_MAX ? (uint32_t)steps : UINT32_MAX);
    int result = (pattern->jitted ? pcre2_jit_match : pcre2_match)(pattern->code, (PCRE2_SPTR)text, size, 0,
                                                                   PCRE2_NO_UTF_CHECK, state->data, state->context);
    if (result >= PCRE2_ERROR_NOMATCH)
      return result >= 0;
    if (result == PCRE2_ERROR_MATCHLIMIT) {
      msv_charge_work(ws, steps *= GROWTH);
    } else if (result == PCRE2_ERROR_JIT_STACKLIMIT && !state->stack) {
      if (!(state->stack = pcre2_jit_stack_create(FIRST_STACK, (size_t)BACKTRACKING_KIB * 1024, state->general)))
        msv_abort_memory(ws);
      pcre2_jit_stack_assign(state->context, nullptr, state->stack);
    } else if (result == PCRE2_ERROR_NOMEMORY) {
      msv_abort_memory(ws);
    } else {
      msv_abort(ws, MSV_LIMIT, MSV_NO_OFFSET, "a pattern passes the limit of %d MiB for backtracking",
                BACKTRACKING_KIB / 1024);
    }
  }
}

bool msv_pattern_matches(msv_workspace *ws, const msv_pattern *pattern, const char *text, size_t size) {
  return pattern->runs ? msv_class_sequence_matches(pattern->runs, text, size)
                       : search(ws, pattern, size ? text : "", size);
}
