#include "base/normalize_name.h"
#include "base/case_fold.h"

uint32_t msv_to_lowercase(uint32_t code_point) {
  uint32_t folded[MSV_MAX_FOLDED_CODE_POINTS];
  char bytes[4];
  bool is_single = msv_fold_case(code_point, folded) == 1;
  return is_single && msv_utf8_encode(bytes, folded[0]) == msv_utf8_encode(bytes, code_point) ? folded[0] : code_point;
}

static size_t separator_size(const char *at, const char *end) {
  if (*at == ' ' || *at == '_' || *at == '-')
    return 1;
  return end - at >= 2 && memcmp(at, "\xC2\xA0", 2) == 0 ? 2 : 0;
}

size_t msv_normalize_name(const char *name, size_t size, char *out) {
  const char *position = name, *end = name + size;
  char *next = out;
  while (position < end) {
    size_t hyphens = 0;
    const char *run = position;
    for (size_t step; position < end && (step = separator_size(position, end)); position += step)
      hyphens += *position == '-';
    /* "A-" is not "A", "-1" is not "1", and "1-2" is not "12". */
    if (next == out || position == end) {
      memset(next, '-', hyphens);
      next += hyphens;
    } else if (position > run && msv_is_digit(next[-1]) && msv_is_digit(*position)) {
      *next++ = '_';
    }
    if (position == end)
      break;
    uint32_t letter;
    size_t step = (unsigned char)*position < 0x80 ? 0 : msv_utf8_decode(position, end, &letter);
    if (step == 0) {
      *next++ = msv_ascii_to_lower(*position++);
    } else {
      uint32_t folded[MSV_MAX_FOLDED_CODE_POINTS];
      for (size_t index = 0, count = msv_fold_case(letter, folded); index < count; index++)
        next += msv_utf8_encode(next, folded[index]);
      position += step;
    }
  }
  return (size_t)(next - out);
}

bool msv_normalized_names_equal(msv_workspace *ws, const char *left, size_t left_size, const char *right,
                                size_t right_size) {
  char usual[MSV_NORMALIZED_NAME_CAPACITY(256)];
  size_t capacity = MSV_NORMALIZED_NAME_CAPACITY(left_size + right_size);
  char *both = capacity <= sizeof usual ? usual : msv_alloc(ws, capacity);
  size_t size = msv_normalize_name(left, left_size, both);
  return size > 0 && msv_normalize_name(right, right_size, both + size) == size && memcmp(both, both + size, size) == 0;
}
