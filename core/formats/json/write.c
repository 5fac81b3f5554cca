#include "formats/json/write.h"
#include "base/hash.h"
#include "formats/json/scan.h"

static inline char *write_escape(char *to, unsigned char byte) {
  static const char LETTERS[128] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                    ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
  if (LETTERS[byte])
    return (char *)memcpy(to, (char[]){'\\', LETTERS[byte]}, 2) + 2;
  return (char *)memcpy(to, (char[]){'\\', 'u', '0', '0', (char)('0' + (byte >> 4)), "0123456789abcdef"[byte & 0xF]},
                        6) +
         6;
}

MSV_INLINE uint64_t copy_lanes(char *to, msv_byte_vector bytes) {
  memcpy(to, &bytes, MSV_LANE_COUNT);
  return msv_mask_string_specials(bytes);
}

/* Copies up to the first byte that needs an escape, and returns how many that is. It writes whole vectors. */
MSV_INLINE size_t copy_plain(char *to, const char *text, size_t size) {
  if (size < MSV_LANE_COUNT) /* the zeros after the last byte are stops */
    return msv_simd_find_first_lane(copy_lanes(to, msv_key_prefix_to_vector(msv_load_key_prefix(text, size))));
  for (size_t done = 0; done + MSV_LANE_COUNT < size; done += MSV_LANE_COUNT) {
    uint64_t stops = copy_lanes(to + done, msv_simd_load(text + done));
    if (stops)
      return done + msv_simd_find_first_lane(stops);
  }
  size_t last = size - MSV_LANE_COUNT;
  uint64_t stops = copy_lanes(to + last, msv_simd_load(text + last));
  return stops ? last + msv_simd_find_first_lane(stops) : size;
}

/* The writers pass on `to`, the end of the text, which is faster than keeping the buffer's size true. Each leaves room
 * for the punctuation that may follow it. */
MSV_INLINE char *with_room(msv_buffer *out, char *to, size_t size) {
  constexpr int SPARE = 2 * MSV_LANE_COUNT;
  if (MSV_LIKELY((size_t)(out->data + out->capacity - to) > size + SPARE))
    return to;
  out->size = (size_t)(to - out->data);
  return msv_buffer_reserve(out, size + SPARE);
}

/* `text` starts with a byte that needs an escape. */
static char *write_escaped(msv_buffer *out, char *to, const char *text, size_t size) {
  for (const char *end = text + size; text < end;) {
    to = write_escape(with_room(out, to, (size_t)(end - text)), (unsigned char)*text);
    size_t plain = copy_plain(to, text + 1, (size_t)(end - text - 1));
    to += plain;
    text += 1 + plain;
  }
  return to;
}

MSV_INLINE char *write_string(msv_buffer *out, char *to, const char *text, size_t size) {
  to = with_room(out, to, size);
  *to++ = '"';
  size_t plain = copy_plain(to, text, size);
  to = MSV_LIKELY(plain >= size) ? to + size : write_escaped(out, to + plain, text + plain, size - plain);
  *to++ = '"';
  return to;
}

static inline char *write_line_break(msv_buffer *out, char *to, size_t indent, size_t level) {
  if (MSV_LIKELY(indent == 0))
    return to;
  to = with_room(out, to, indent * level);
  *to++ = '\n';
  return (char *)memset(to, ' ', indent * level) + indent * level;
}

static char *write_container(msv_buffer *out, char *to, const msv_node *container, size_t indent, size_t level);

MSV_INLINE char *write_value(msv_buffer *out, char *to, const msv_node *value, size_t indent, size_t level) {
  static const char WORDS[][8] = {"false", "true", "null"};
  if (value->type == MSV_STRING)
    return write_string(out, to, value->text, value->size);
  if (value->type >= MSV_ARRAY)
    return write_container(out, to, value, indent, level);
  if (value->type == MSV_NUMBER) {
    to = with_room(out, to, value->size);
    copy_plain(to, value->text, value->size);
    return to + value->size;
  }
  size_t word = value->type == MSV_NULL ? 2 : value->size != 0;
  return (char *)memcpy(with_room(out, to, 0), WORDS[word], sizeof *WORDS) + 4 + (word == 0);
}

static char *write_container(msv_buffer *out, char *to, const msv_node *container, size_t indent, size_t level) {
  bool object = container->type == MSV_OBJECT;
  to = with_room(out, to, 0);
  *to++ = object ? '{' : '[';
  for (const msv_node *child = container + 1, *end = msv_get_next_sibling(container); child < end;
       child = msv_get_next_sibling(child)) {
    to = write_line_break(out, to, indent, level + 1);
    if (object) {
      to = write_string(out, to, child->text, child->size);
      to = (char *)memcpy(to, (char[]){':', ' '}, 2) + 1 + (indent > 0);
      child++;
    }
    to = write_value(out, to, child, indent, level + 1);
    *to++ = ',';
  }
  if (container->size > 0)
    to = write_line_break(out, to - 1, indent, level);
  to = with_room(out, to, 0);
  *to++ = object ? '}' : ']';
  return to;
}

void msv_append_json(msv_buffer *out, const msv_node *value, size_t indent) {
  char *end = write_value(out, msv_buffer_reserve(out, 0), value, indent, 0);
  out->size = (size_t)(end - out->data);
}

void msv_append_json_string(msv_buffer *out, const char *text, size_t size) {
  char *end = write_string(out, msv_buffer_reserve(out, 0), text, size);
  out->size = (size_t)(end - out->data);
}

void msv_append_excerpt(msv_buffer *out, const msv_node *value) {
  constexpr int LONGEST_EXCERPT = 60;
  if (value->type == MSV_ARRAY || value->type == MSV_OBJECT) {
    msv_append_text(out, value->type == MSV_ARRAY ? "an array" : "an object");
    return;
  }
  msv_node clipped = *value;
  if (value->type == MSV_STRING || value->type == MSV_NUMBER)
    clipped.size = (uint32_t)msv_utf8_truncate(value->text, value->size, LONGEST_EXCERPT);
  msv_append_json(out, &clipped, 0);
  if (clipped.size < value->size)
    msv_append_text(out, "...");
}
