/* A growable byte buffer on the C heap. */
#ifndef MSV_HTTP_BYTE_BUFFER_H
#define MSV_HTTP_BYTE_BUFFER_H

#include <stdckdint.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A zero-initialized buffer is empty. The owner frees `data`. */
typedef struct msv_byte_buffer {
  char *data;
  size_t size, capacity;
} msv_byte_buffer;

/* Appends `size` bytes. Returns false, and leaves `buffer` unchanged, when out of memory. */
[[nodiscard]] static inline bool msv_byte_buffer_append(msv_byte_buffer *buffer, const char *bytes, size_t size) {
  if (size == 0)
    return true;
  if (!buffer->data || size > buffer->capacity - buffer->size) {
    constexpr size_t MIN_GROWTH_BYTES = 256;
    size_t capacity;
    if (ckd_mul(&capacity, buffer->capacity, 2) || ckd_add(&capacity, capacity, size) ||
        ckd_add(&capacity, capacity, MIN_GROWTH_BYTES))
      return false;
    char *data = realloc(buffer->data, capacity);
    if (!data)
      return false;
    buffer->data = data;
    buffer->capacity = capacity;
  }
  memcpy(buffer->data + buffer->size, bytes, size);
  buffer->size += size;
  return true;
}

#endif
