/* A growable byte buffer in a workspace's arena. */
#ifndef MSV_BASE_BUFFER_H
#define MSV_BASE_BUFFER_H

#include "base/workspace.h"
#include <stdarg.h>
#include <string.h>

/* Initialize as `msv_buffer out = {.ws = ws}`. `ws` owns `data`, which any append may move. Every function here
 * aborts when out of memory. */
typedef struct msv_buffer {
  msv_workspace *ws;
  char *data; /* nullptr until the first append; not NUL-terminated */
  size_t size, capacity;
} msv_buffer;

/* The slow path of msv_buffer_reserve. */
void msv_buffer_grow(msv_buffer *out, size_t extra_size);

/* Returns the end of the contents, with capacity for `extra_size` more bytes and a NUL. The caller adds the number
 * of bytes that it writes to `out->size`. */
static inline char *msv_buffer_reserve(msv_buffer *out, size_t extra_size) {
  if (MSV_UNLIKELY(out->capacity - out->size <= extra_size))
    msv_buffer_grow(out, extra_size);
  return out->data + out->size;
}

static inline void msv_append_bytes(msv_buffer *out, const char *bytes, size_t size) {
  memcpy(msv_buffer_reserve(out, size), bytes, size);
  out->size += size;
}

static inline void msv_append_char(msv_buffer *out, char byte) {
  *msv_buffer_reserve(out, 1) = byte;
  out->size++;
}

/* Appends the NUL-terminated `text`, without its terminator. */
static inline void msv_append_text(msv_buffer *out, const char *text) {
  msv_append_bytes(out, text, strlen(text));
}

/* Appends `count` copies of `byte`. */
void msv_append_repeated(msv_buffer *out, char byte, size_t count);

/* Appends `value` in decimal. */
void msv_append_uint(msv_buffer *out, uint64_t value);

/* Both append what printf would write for `format`. */
MSV_PRINTF(2) void msv_append_format(msv_buffer *out, const char *format, ...);
void msv_append_vformat(msv_buffer *out, const char *format, va_list arguments);

/* Returns the contents, NUL-terminated. The pointer is valid until the next append to `out`. */
static inline const char *msv_buffer_get_text(msv_buffer *out) {
  *msv_buffer_reserve(out, 0) = '\0';
  return out->data;
}

#endif
