#include "reply/lexer/word_list.h"

static bool same_letters(const char *text, const char *word, size_t size) {
  for (size_t index = 0; index < size; index++)
    if (msv_ascii_to_lower(text[index]) != word[index])
      return false;
  return true;
}

static const char *word_end(const char *word) {
  while (*word && *word != '|')
    word++;
  return word;
}

bool msv_equals_any_word(const char *text, size_t size, const char *words) {
  for (const char *word = words, *end;; word = end + 1) {
    end = word_end(word);
    if ((size_t)(end - word) == size && same_letters(text, word, size))
      return true;
    if (!*end)
      return false;
  }
}

bool msv_starts_with_any_word(msv_span text, const char *words) {
  for (const char *word = words;; word++) {
    const char *position = text.start;
    while (position < text.end && *word && *word != '|' && msv_ascii_to_lower(*position) == *word)
      position++, word++;
    if ((!*word || *word == '|') && (position == text.end || !msv_is_letter(*position) || !msv_is_letter(position[-1])))
      return true;
    if (!*(word = word_end(word)))
      return false;
  }
}

/* Which bytes follow which in a text, by their low five bits, which the two cases share. That rules out most words
 * without a search. */
typedef struct neighbours {
  uint32_t after[32];
} neighbours;

static bool may_hold(const neighbours *seen, const char *word, size_t length) {
  for (size_t index = 1; index < length; index++)
    if (!(seen->after[word[index - 1] & 31] >> (word[index] & 31) & 1))
      return false;
  return true;
}

static bool mentions_word(const char *text, size_t size, const neighbours *seen, const char *word, size_t length) {
  bool stem = word[length - 1] == '*', inner = *word == '*';
  length -= stem + inner;
  word += inner;
  if (!may_hold(seen, word, length))
    return false;
  bool bounded_before = !inner && msv_is_letter(word[0]), bounded_after = !stem && msv_is_letter(word[length - 1]);
  for (size_t at = 0; at + length <= size; at++) {
    if (!same_letters(text + at, word, length) || (bounded_before && at > 0 && msv_is_letter(text[at - 1])))
      continue;
    if (!bounded_after || at + length == size || !msv_is_letter(text[at + length]))
      return true;
  }
  return false;
}

bool msv_contains_any_word(const char *text, size_t size, const char *words) {
  if (size < 2)
    return false;
  neighbours seen = {};
  for (size_t index = 1; index < size; index++)
    seen.after[text[index - 1] & 31] |= 1U << (text[index] & 31);
  for (const char *word = words, *end;; word = end + 1) {
    end = word_end(word);
    if (mentions_word(text, size, &seen, word, (size_t)(end - word)))
      return true;
    if (!*end)
      return false;
  }
}
