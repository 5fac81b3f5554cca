#include "reply/prose/placeholders.h"
#include "formats/flat/cell.h"
#include "reply/lexer/word_list.h"
#include "reply/phrases/search.h"

/* "<name>", "[your text]" or "{{name}}", but not data such as "[1, 2]", "[True]" or "<b>a</b>". */
static bool is_bracketed_name(msv_span text) {
  bool is_square = msv_is_enclosed_by(text, '[', ']');
  if (!is_square && !msv_is_enclosed_by(text, '<', '>') && !msv_is_enclosed_by(text, '{', '}'))
    return false;
  msv_span name = {text.start + 1, text.end - 1};
  if (msv_is_enclosed_by(name, '{', '}'))
    name = (msv_span){name.start + 1, name.end - 1};
  const char *data_marks = *text.start == '<' ? "<>" : "[]{}(),:'\"";
  for (const char *position = name.start; position < name.end; position++)
    if (*position && strchr(data_marks, *position))
      return false;
  return name.start < name.end &&
         (*text.start == '<' || (!msv_is_one_of(*name.start, "-0123456789") &&
                                 !msv_equals_any_word(name.start, msv_span_get_size(name), "true|false|none|null")));
}

/* A run of underscores, dots or question marks. */
static bool is_blank_line(msv_span text) {
  const char *position = text.start;
  while (position < text.end && *position == *text.start)
    position++;
  return position == text.end && msv_span_get_size(text) >= 3 && msv_is_one_of(*text.start, "_.?");
}

static bool is_placeholder(const msv_node *string) {
  constexpr int MAX_INSTRUCTION_BYTES = 64;
  if (string->type != MSV_STRING || string->size == 0)
    return false;
  msv_span text = msv_node_get_span(string);
  if (msv_is_enclosed_by(text, '"', '"'))
    text = (msv_span){text.start + 1, text.end - 1};
  size_t size = msv_span_get_size(text);
  bool is_instruction = size > 9 && size <= MAX_INSTRUCTION_BYTES && memcmp(text.end - 5, " here", 5) == 0 &&
                        (msv_starts_with_any_word(text, "your|insert") || memcmp(text.end - 9, "goes", 4) == 0);
  return is_instruction || is_blank_line(text) || is_bracketed_name(text) ||
         msv_equals_any_word(text.start, size, "…|……") || msv_equals_phrase(text, &MSV_TYPE_NAME_PHRASES);
}

/* Adds the placeholders to *count. Returns false at the first value that is data. */
static bool count_placeholders(const msv_node *value, size_t *count) {
  if (value->type == MSV_OBJECT) {
    MSV_EACH_KEY (key, value) {
      if (!count_placeholders(key + 1, count))
        return false;
    }
  } else if (value->type == MSV_ARRAY) {
    MSV_EACH_ITEM (item, value) {
      if (!count_placeholders(item, count))
        return false;
    }
  } else if (is_placeholder(value)) {
    ++*count;
  } else if (value->type == MSV_STRING || value->type == MSV_NUMBER) {
    return value->size == 0 || msv_equals_any_word(value->text, value->size, "0|0.0");
  }
  return true;
}

bool msv_is_template(const msv_node *value, size_t min_count) {
  size_t count = 0;
  return count_placeholders(value, &count) && count >= min_count;
}

bool msv_is_raw_template(const msv_node *cells) {
  if (!msv_is_template(cells, 1))
    return false;
  for (const msv_node *node = cells; node < msv_get_next_sibling(cells); node++)
    if (node->type == MSV_STRING && node->size > 0 && *node->text == '[')
      return false;
  return true;
}

bool msv_is_abbreviated_copy(const msv_node *copy, const msv_node *original) {
  if (copy->node_count != original->node_count)
    return false;
  for (const msv_node *node = copy; node < msv_get_next_sibling(copy); node++, original++) {
    bool has_text = node->type == MSV_STRING || node->type == MSV_NUMBER;
    bool is_equal = node->type == original->type && node->size == original->size &&
                    (!has_text || node->size == 0 || memcmp(node->text, original->text, node->size) == 0);
    if (!is_equal && !is_placeholder(node))
      return false;
  }
  return true;
}
