#include "base/buffer.h"
#include "base/number.h"
#include <stdio.h>

constexpr int SMALLEST_BUFFER = 64;
constexpr int LONGEST_COUNT = 20;
constexpr int USUAL_MESSAGE = 120;

void msv_buffer_grow(msv_buffer *out, size_t extra_size) {
  size_t needed = msv_add_sizes(out->ws, out->size + 1, extra_size);
  size_t capacity = out->capacity ? 2 * out->capacity : SMALLEST_BUFFER;
  if (capacity < needed)
    capacity = needed;
  out->data = msv_realloc(out->ws, out->data, out->capacity, capacity);
  out->capacity = capacity;
}

void msv_append_repeated(msv_buffer *out, char byte, size_t count) {
  memset(msv_buffer_reserve(out, count), byte, count);
  out->size += count;
}

void msv_append_uint(msv_buffer *out, uint64_t value) {
  out->size += msv_uint_to_text(value, msv_buffer_reserve(out, LONGEST_COUNT));
}

void msv_append_vformat(msv_buffer *out, const char *format, va_list arguments) {
  char *room = msv_buffer_reserve(out, USUAL_MESSAGE);
  va_list trial;
  va_copy(trial, arguments); // NOLINT(clang-analyzer-security.VAList): the caller has started `arguments`
  int written = vsnprintf(room, out->capacity - out->size, format, trial);
  va_end(trial);
  size_t size = written > 0 ? (size_t)written : 0;
  if (size >= out->capacity - out->size)
    vsnprintf(msv_buffer_reserve(out, size), size + 1, format, arguments);
  out->size += size;
}

void msv_append_format(msv_buffer *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  msv_append_vformat(out, format, arguments);
  va_end(arguments);
}
