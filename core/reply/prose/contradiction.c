#include "reply/prose/contradiction.h"
#include "base/number.h"
#include "formats/flat/cell.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"
#include "reply/prose/quantities.h"
#include <math.h>

constexpr int MAX_FIELD_COUNT = 24;
constexpr int MAX_NUMBER_COUNT = 32;
constexpr int MAX_QUANTITY_COUNT = 16;
constexpr int MAX_FIELD_BYTES = 80;

/* A scalar of the value that is not an explanation. */
typedef struct field {
  msv_span key; /* of the nearest member; absent at the root */
  const msv_node *node;
  bool is_list_item;
} field;

typedef struct field_number {
  double value;
  const field *owner;
} field_number;

typedef struct value_summary {
  const msv_node *root;
  field fields[MAX_FIELD_COUNT];
  field_number numbers[MAX_NUMBER_COUNT];
  size_t field_count, number_count;
  bool is_numeric_answer; /* one field is the whole answer, and `numbers` are its own */
} value_summary;

/* ---- The value ---- */

static bool is_explanation_key(msv_span key) {
  return key.start &&
         (msv_equals_phrase(key, &MSV_REMARK_LABEL_PHRASES) || msv_starts_with_phrase(key, &MSV_CONFIDENCE_PHRASES));
}

static bool is_answer_key(msv_span key) {
  return key.start && msv_ends_with_phrase(key, &MSV_ANSWER_LABEL_PHRASES);
}

static void collect_fields(value_summary *summary, const msv_node *node, msv_span key, bool is_list_item) {
  if (node->type == MSV_OBJECT) {
    MSV_EACH_KEY (name, node) {
      if (summary->field_count < MAX_FIELD_COUNT && (node->size == 1 || !is_explanation_key(msv_node_get_span(name))))
        collect_fields(summary, name + 1, msv_node_get_span(name), is_list_item);
    }
  } else if (node->type == MSV_ARRAY) {
    MSV_EACH_ITEM (item, node) {
      collect_fields(summary, item, key, is_list_item || node->size > 1);
    }
  } else if (summary->field_count < MAX_FIELD_COUNT && node->type != MSV_NULL &&
             (node->type != MSV_STRING || node->size <= MAX_FIELD_BYTES || is_answer_key(key))) {
    summary->fields[summary->field_count++] = (field){key, node, is_list_item};
  }
}

static size_t count_words(msv_span text) {
  size_t count = 0;
  for (const char *position = text.start; position < text.end; position++)
    count += (msv_is_letter(*position) || (unsigned char)*position >= 0xC3) &&
             (position == text.start || (msv_is_ascii(position[-1]) && !msv_is_letter(position[-1])));
  return count;
}

static double get_number(const msv_node *node) {
  double value = 0;
  msv_number_to_double(node->text, node->size, &value);
  return value;
}

static void add_number(value_summary *summary, const field *owner, double value) {
  if (summary->number_count < MAX_NUMBER_COUNT)
    summary->numbers[summary->number_count++] = (field_number){value, owner};
}

/* A string counts if it is a number with a unit, or if its key calls it the answer. */
static void add_numbers(value_summary *summary, const field *owner) {
  const msv_node *node = owner->node;
  if (node->type == MSV_NUMBER)
    add_number(summary, owner, get_number(node));
  if (node->type != MSV_STRING || (count_words(msv_node_get_span(node)) > 1 && !is_answer_key(owner->key)))
    return;
  msv_quantity_scanner scanner = {msv_node_get_span(node), node->text, 0};
  for (msv_quantity quantity; msv_scan_quantity(&scanner, &quantity);) {
    double sign = quantity.text.start > node->text && quantity.text.start[-1] == '-' ? -1 : 1;
    add_number(summary, owner, sign * quantity.values[0]);
    if (quantity.values[1] != quantity.values[0])
      add_number(summary, owner, sign * quantity.values[1]);
  }
}

static void summarize_value(value_summary *summary, const msv_node *value) {
  summary->root = value;
  summary->field_count = summary->number_count = 0;
  collect_fields(summary, value, (msv_span){}, false);
  for (const field *each = summary->fields; each < summary->fields + summary->field_count; each++)
    if (summary->number_count == 0 && !each->is_list_item && (summary->field_count == 1 || is_answer_key(each->key)))
      add_numbers(summary, each);
  summary->is_numeric_answer = summary->number_count > 0;
  for (size_t index = 0; !summary->is_numeric_answer && index < summary->field_count; index++)
    add_numbers(summary, &summary->fields[index]);
}

/* Whether `quantity` is any number of the value, also one inside a string, or the length of one of its lists. */
static bool occurs_in_value(const msv_node *value, const msv_quantity *quantity, msv_span sentence) {
  for (const msv_node *node = value; node < msv_get_next_sibling(value); node++) {
    if ((node->type == MSV_NUMBER && msv_quantity_matches_number(quantity, sentence, get_number(node))) ||
        (node->type == MSV_ARRAY && node->size == quantity->values[0]))
      return true;
    if (node->type != MSV_STRING)
      continue;
    msv_quantity_scanner scanner = {msv_node_get_span(node), node->text, 0};
    for (msv_quantity other; msv_scan_quantity(&scanner, &other);)
      if (other.values[0] == quantity->values[0] || other.values[1] == quantity->values[1])
        return true;
  }
  return false;
}

/* ---- Mentions of keys and strings ---- */

/* Returns the first occurrence of `words` in `text` as whole words, or nullptr. It ignores ASCII case and reads '_' as
 * a space. */
static const char *find_words(msv_span text, msv_span words) {
  size_t size = msv_span_get_size(words);
  for (const char *match = text.start; size > 0 && size <= (size_t)(text.end - match); match++) {
    if ((*match | 0x20) != (*words.start | 0x20))
      continue;
    size_t index = 0;
    while (index < size && (msv_ascii_to_lower(match[index]) == msv_ascii_to_lower(words.start[index]) ||
                            (words.start[index] == '_' && match[index] == ' ')))
      index++;
    if (index == size && (match == text.start || !msv_is_alphanumeric(match[-1])) &&
        (match + size == text.end || !msv_is_alphanumeric(match[size])))
      return match;
  }
  return nullptr;
}

static bool is_negated(msv_span mention, msv_span sentence) {
  return msv_ends_with_phrase((msv_span){sentence.start, mention.start}, &MSV_NEGATION_PREFIX_PHRASES) ||
         msv_starts_with_phrase((msv_span){mention.end, sentence.end}, &MSV_NEGATION_SUFFIX_PHRASES);
}

/* ---- Numbers ---- */

typedef enum stance : uint8_t { NEUTRAL, CONFIRMS, CONTRADICTS } stance;

/* A sentence with its quantities. */
typedef struct statement {
  const value_summary *summary;
  msv_span text;
  bool is_correction; /* it has "the correct answer is" or the like */
  bool is_conclusion; /* it has "therefore", "result" or the like */
  msv_quantity quantities[MAX_QUANTITY_COUNT];
  size_t count;
} statement;

/* Whether the words right next to `quantity` include `key`. */
static bool is_next_to_key(const statement *self, const msv_quantity *quantity, msv_span key, ptrdiff_t max_gap) {
  ptrdiff_t key_size = (ptrdiff_t)msv_span_get_size(key);
  msv_span before = {self->text.start, quantity->text.start}, after = {quantity->text.end, self->text.end};
  before.start = before.end - before.start > key_size + max_gap ? before.end - key_size - max_gap : before.start;
  after.end = after.end - after.start > key_size + 1 ? after.start + key_size + 1 : after.end;
  return key.start && (find_words(before, key) || find_words(after, key));
}

static bool is_within_factor(const msv_quantity *quantity, double number, double factor) {
  number = fabs(number);
  return quantity->values[1] * factor >= number && quantity->values[0] <= number * factor;
}

static bool states_field(const statement *self, const msv_quantity *quantity) {
  for (size_t index = 0; index < self->summary->number_count; index++)
    if (msv_quantity_matches_number(quantity, self->text, self->summary->numbers[index].value))
      return true;
  return false;
}

static bool follows_equals_sign(const statement *self, const msv_quantity *quantity) {
  const char *position = quantity->text.start;
  while (position > self->text.start && msv_is_one_of(position[-1], " $\\*`"))
    position--;
  return position > self->text.start && position[-1] == '=';
}

/* False for a reference, a year or a level of confidence, unless the value has such a field. */
static bool is_relevant(const statement *self, const msv_quantity *quantity) {
  bool has_year = false;
  for (size_t index = 0; index < self->summary->number_count; index++) {
    const field_number *number = &self->summary->numbers[index];
    if (is_next_to_key(self, quantity, number->owner->key, 1))
      return true;
    has_year |= number->value >= 1000 && number->value < 3000;
  }
  if (follows_equals_sign(self, quantity))
    return true;
  if (quantity->may_be_year && !has_year && !self->is_conclusion)
    return false;
  bool may_be_confidence = quantity->is_percentage || quantity->is_fraction || quantity->values[0] < 1;
  return !msv_is_reference_number(quantity, self->text) &&
         !(may_be_confidence && msv_contains_phrase(self->text, &MSV_CONFIDENCE_PHRASES));
}

/* Keeps the last MAX_QUANTITY_COUNT. */
static void collect_quantities(statement *self) {
  msv_quantity_scanner scanner = {self->text, self->text.start, 0};
  const char *skipped_end = nullptr; /* of the previous quantity, if it was not relevant */
  self->count = 0;
  for (msv_quantity quantity; msv_scan_quantity(&scanner, &quantity);) {
    bool continues_range = skipped_end && msv_equals_any_word(skipped_end, (size_t)(quantity.text.start - skipped_end),
                                                              "-|–| to | and | through | bis | à | a ");
    skipped_end = continues_range || !is_relevant(self, &quantity) ? quantity.text.end : nullptr;
    if (skipped_end)
      continue;
    if (self->count == MAX_QUANTITY_COUNT)
      memmove(self->quantities, self->quantities + 1, --self->count * sizeof quantity);
    self->quantities[self->count++] = quantity;
  }
}

/* The last quantity outside parentheses, or else the last. */
static const msv_quantity *get_final_quantity(const statement *self) {
  for (size_t index = self->count; index-- > 0;)
    if (!self->quantities[index].is_parenthesized)
      return &self->quantities[index];
  return &self->quantities[self->count - 1];
}

static size_t count_words_after(const statement *self, const msv_quantity *quantity) {
  msv_span after = {quantity->text.end, self->text.end};
  return msv_get_terminator_size(after.start) > 0 ? 0 : count_words(after);
}

/* Whether the sentence lists the terms or the two factors of the value's only number. */
static bool lists_operands(const statement *self) {
  double sum = 0, product = 1, number = self->summary->numbers[0].value;
  for (size_t index = 0; index < self->count; index++) {
    sum += self->quantities[index].values[0];
    product *= self->quantities[index].values[0];
  }
  return self->count > 1 && (fabs(sum - number) < 1e-6 || fabs(product - number) < 1e-6);
}

/* Whether `final` is plainly an amount other than the value's own. */
static bool is_related_amount(const statement *self, const msv_quantity *final) {
  constexpr int MAX_LABEL_BYTES = 20;
  if (self->is_conclusion || follows_equals_sign(self, final))
    return false;
  bool may_be_percentage = fabs(self->summary->numbers[0].value) <= 100 && count_words_after(self, final) <= 1;
  if ((final->is_percentage && !may_be_percentage) || lists_operands(self))
    return true;
  if (!self->summary->is_numeric_answer)
    return msv_contains_phrase(self->text, &MSV_RELATED_AMOUNT_PHRASES);
  /* "The tax is 4" names another amount, but "With tax, it is 52" replaces the value. */
  msv_span before = {self->text.start, final->text.start};
  before.start = msv_span_get_size(before) > MAX_LABEL_BYTES ? before.end - MAX_LABEL_BYTES : before.start;
  return final->values[0] < self->summary->numbers[0].value &&
         msv_contains_phrase(before, &MSV_RELATED_AMOUNT_PHRASES) &&
         !msv_span_contains_any_word((msv_span){self->text.start, final->text.start},
                                     ", |with|after|without|before|less|minus");
}

/* For a value that is one number: prose contradicts it by ending on any other. `mention` is the last quantity that
 * states the value, or nullptr. */
static stance compare_with_answer(const statement *self, const msv_quantity *final, const msv_quantity *mention) {
  if (occurs_in_value(self->summary->root, final, self->text))
    return mention ? CONFIRMS : self->is_conclusion && !final->is_parenthesized ? CONTRADICTS : NEUTRAL;
  if (self->summary->number_count > 2 && !self->is_conclusion && !follows_equals_sign(self, final))
    return NEUTRAL;                      /* the answer is a list or a formula in a string */
  if (mention && mention + 1 == final) { /* as in "48 across all 6 rows" */
    msv_span between = {mention->text.end, final->text.start};
    bool is_same_clause =
        !msv_span_contains_any_word(between, ", |; |=|，|、") && !msv_contains_phrase(between, &MSV_CONTRAST_PHRASES);
    if (is_same_clause && count_words_after(self, final) > 0)
      return CONFIRMS;
  }
  return is_related_amount(self, final) ? NEUTRAL : CONTRADICTS;
}

/* Prose about a record has other numbers too. One contradicts a field if it stands next to the field's name, or if the
 * record has few numbers and it is close to one. */
static stance compare_with_record(const statement *self, const msv_quantity *final, size_t mention_count) {
  constexpr int MAX_KEY_GAP = 16;
  constexpr int MAX_UNNAMED_COUNT = 3;
  constexpr int MIN_DISTINCTIVE_NUMBER = 10;
  const value_summary *summary = self->summary;
  bool is_result = self->is_conclusion || follows_equals_sign(self, final), is_close = false;
  for (const field_number *number = summary->numbers; number < summary->numbers + summary->number_count; number++) {
    bool is_distinctive = fabs(number->value) >= MIN_DISTINCTIVE_NUMBER || count_words_after(self, final) == 0;
    is_close |=
        is_next_to_key(self, final, number->owner->key, MAX_KEY_GAP) && is_within_factor(final, number->value, 10);
    is_close |= summary->number_count <= MAX_UNNAMED_COUNT && mention_count < 2 && is_distinctive &&
                is_within_factor(final, number->value, is_result ? 4 : 2);
  }
  if (!((is_close && !final->is_parenthesized) || self->is_correction) ||
      occurs_in_value(summary->root, final, self->text))
    return NEUTRAL;
  return is_related_amount(self, final) ? NEUTRAL : CONTRADICTS;
}

static stance get_stance(const statement *self, bool is_numeric_answer) {
  const msv_quantity *final = get_final_quantity(self), *mention = nullptr;
  size_t mention_count = 0;
  bool has_negated_mention = false;
  for (const msv_quantity *quantity = self->quantities; quantity < self->quantities + self->count; quantity++) {
    if (!states_field(self, quantity))
      continue;
    bool negated = is_negated(quantity->text, self->text);
    has_negated_mention |= negated;
    mention = negated ? mention : quantity;
    mention_count += !negated;
  }
  if (!mention && has_negated_mention)
    return CONTRADICTS;
  if (mention && (mention >= final || is_negated(final->text, self->text)))
    return CONFIRMS;
  return is_numeric_answer ? compare_with_answer(self, final, mention)
                           : compare_with_record(self, final, mention_count);
}

static bool follows_answer_label(const statement *self) {
  return msv_contains_phrase((msv_span){self->text.start, get_final_quantity(self)->text.start},
                             &MSV_ANSWER_LABEL_PHRASES);
}

static bool is_citation(msv_span sentence) {
  msv_span label = {sentence.start, msv_find_any_byte(sentence.start, sentence.end, ':', ',', ' ')};
  bool has_mark = *sentence.start == '[' && msv_is_one_of(sentence.start[1], "^0123456789") &&
                  label.end < sentence.end && label.end[-1] == ']';
  return has_mark ||
         (label.end < sentence.end && *label.end == ':' && msv_starts_with_phrase(label, &MSV_CITATION_PHRASES));
}

static bool has_digit(msv_span text) {
  int digit;
  for (const char *position = text.start; position < text.end; position++)
    if (msv_scan_digit(position, text.end, &digit))
      return true;
  return false;
}

/* The last sentence with a stance decides, but only a conclusion overrides an earlier correction. */
static const char *find_other_number(const value_summary *summary, const msv_sentence_list *sentences,
                                     const msv_sentence_index *index, msv_sentence_set corrections,
                                     msv_sentence_set excluded) {
  constexpr int MAX_EXAMINED_COUNT = 6;
  msv_sentence_set conclusions = corrections | msv_find_matching_sentences(index, &MSV_CONCLUSION_PHRASES);
  msv_sentence_set labels = msv_find_matching_sentences(index, &MSV_ANSWER_LABEL_PHRASES);
  msv_sentence_set sign_offs = msv_find_matching_sentences(index, &MSV_SIGN_OFF_PHRASES);
  statement self;
  self.summary = summary;
  bool is_confirmed = false;
  for (size_t number = sentences->count, examined_count = 0; number-- > 0 && examined_count < MAX_EXAMINED_COUNT;) {
    self.text = sentences->items[number];
    self.is_correction = corrections >> number & 1;
    self.is_conclusion = conclusions >> number & 1;
    if ((excluded >> number & 1) || (is_confirmed && !self.is_correction) || !has_digit(self.text) ||
        is_citation(self.text))
      continue;
    collect_quantities(&self);
    if (self.count == 0 || ((sign_offs >> number & 1) && msv_starts_with_phrase(self.text, &MSV_SIGN_OFF_PHRASES)))
      continue;
    examined_count++;
    self.is_conclusion |= (labels >> number & 1) && follows_answer_label(&self);
    stance result = get_stance(&self, summary->is_numeric_answer);
    if (result == CONTRADICTS)
      return self.text.start;
    if (result == CONFIRMS && self.is_conclusion)
      break;
    is_confirmed |= result == CONFIRMS;
  }
  return nullptr;
}

/* ---- Strings and booleans ---- */

/* Whether `sentence` gives the field `key` a new value, as "the city should be", "the city is Bergen" and "the correct
 * city is" do. A participle, as in "should be checked", is not a value. */
static bool replaces_field(msv_span sentence, msv_span key) {
  const char *match = find_words(sentence, key);
  if (!match)
    return false;
  msv_span before = {sentence.start, match}, after = {match + msv_span_get_size(key), sentence.end};
  after.start += after.start < after.end && msv_is_one_of(*after.start, "`\"'");
  after.start += msv_starts_with_any_word(after, " field| value") ? strlen(" field") : 0;
  if (msv_starts_with_phrase(after, &MSV_REPLACEMENT_PHRASES))
    return !msv_span_contains_any_word(
        (msv_span){after.start, after.end - after.start > 24 ? after.start + 24 : after.end}, "*ed");
  if (msv_starts_with_any_word(after, " is") && msv_span_get_size(after) > 4 && msv_is_uppercase(after.start[4]))
    return true;
  return match - sentence.start > 8 && msv_starts_with_any_word((msv_span){before.end - 8, before.end}, "correct") &&
         msv_starts_with_any_word(after, " is| was");
}

/* Whether the sentence negates a field's text, or corrects the answer or a named field, and confirms no field. */
static bool states_other_text(const value_summary *summary, msv_span sentence, bool is_correction) {
  bool contradicts = is_correction && !(summary->number_count > 0 && has_digit(sentence));
  for (const field *each = summary->fields; each < summary->fields + summary->field_count; each++) {
    const msv_node *node = each->node;
    if (node->type == MSV_NUMBER)
      continue;
    if (node->type == MSV_BOOLEAN && msv_span_contains_any_word(sentence, node->size ? "true|yes" : "false|no"))
      return false;
    msv_span text = node->type == MSV_STRING ? msv_node_get_span(node) : (msv_span){};
    while (msv_is_enclosed_by(text, '"', '"') || msv_is_enclosed_by(text, '\'', '\''))
      text = (msv_span){text.start + 1, text.end - 1};
    const char *match = find_words(sentence, text);
    if (match) {
      msv_span mention = {match, match + msv_span_get_size(text)};
      msv_span after = {mention.end, sentence.end};
      bool ends_clause = after.start == after.end || *after.start != ' ' || !msv_is_letter(after.start[1]);
      if (!ends_clause || each->is_list_item || !is_negated(mention, sentence))
        return false;
      contradicts = true;
    }
    msv_span first_word = {text.start, text.start ? memchr(text.start, ' ', msv_span_get_size(text)) : nullptr};
    contradicts |= !summary->is_numeric_answer && replaces_field(sentence, each->key) &&
                   !(first_word.end && find_words(sentence, first_word));
  }
  return contradicts;
}

const char *msv_find_contradiction(const msv_node *value, const msv_sentence_list *sentences,
                                   const msv_sentence_index *index, bool repeats_prompt) {
  value_summary summary;
  summarize_value(&summary, value);
  summary.is_numeric_answer &= !repeats_prompt;
  msv_sentence_set corrections = msv_find_matching_sentences(index, &MSV_CORRECTION_PHRASES);
  for (size_t number = 0; number < sentences->count; number++) {
    msv_span sentence = sentences->items[number];
    if (sentence.end[-1] != ':' && !msv_starts_with_any_word(sentence, "if") &&
        !(summary.is_numeric_answer && has_digit(sentence)) &&
        states_other_text(&summary, sentence, corrections >> number & 1))
      return sentence.start;
  }
  bool has_numbers = false;
  for (size_t number = 0; summary.number_count > 0 && !has_numbers && number < sentences->count; number++)
    has_numbers = has_digit(sentences->items[number]);
  if (!has_numbers)
    return nullptr;
  msv_sentence_set instructions =
      repeats_prompt ? msv_find_matching_sentences(index, &MSV_FORMAT_MENTION_PHRASES) & ~corrections : 0;
  return find_other_number(&summary, sentences, index, corrections, instructions);
}
